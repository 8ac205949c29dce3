"""A model whose answers the test dictates, so that every figure can be worked out on paper."""

import numpy as np

from cascade.models.manifest import Components, Manifest, SelectionComponent
from cascade.models.scores import Scores
from cascade.models.tree import Disease, RelationTree
from cascade.note import Diagnosis, Note

DISEASES = [
    Disease(label="acné", code="L70", relations={"type": "inflamatoria"}, notes=60),
    Disease(label="psoriasis", code="L40", relations={"type": "inflamatoria"}, notes=30),
    Disease(label="melanoma", code=None, relations={"type": "tumor"}, notes=8),
    Disease(label="nevus", code="D22", relations={"type": "tumor"}, notes=3),
]


class ScriptedModel:
    """A note's text lists the indices of its suggestions: "2 0" gives 70% and 20%."""

    folder, chunk_notes, outside = "scripted", 3, None

    def __init__(self, diseases=DISEASES, *, blended=False, threshold=None, calibrated_on=40):
        epochs = [
            {"epoch": n, "loss": 1 / n, "validation_loss": 1.2 / n, "validation_accuracy": n / 4}
            for n in (1, 2, 3)
        ]
        self.manifest = Manifest.model_construct(
            order=["type"],
            diseases=diseases,
            components=Components(conformal=[threshold] * calibrated_on if threshold else None),
            label_from="label",
            label_map={},
            settings={"encoder": "tiny", "order": ["type"], "lists": None, "lexical": blended},
            versions={"torch": "2.13.0"},
            data_fingerprint="f1e2d3",
            dropped_classes={"rosácea": 1},
            history={"type": epochs, "disease": epochs},
        )
        self.labels = [disease.label for disease in diseases]
        self.scorer = self
        self.blended, self.threshold = blended, threshold

    def score(self, texts):
        probabilities = np.full((len(texts), len(self.labels)), 0.1 / (len(self.labels) - 2))
        for row, text in zip(probabilities, texts, strict=True):
            row[[int(word) for word in text.split()[:2]]] = 0.7, 0.2
        log_probs = np.log(probabilities)
        stages = RelationTree(self.manifest.diseases, ["type"]).guesses(log_probs)
        parts = {"cascade": -log_probs, "lexical": log_probs} if self.blended else {}
        return Scores(log_probs, stages, parts)

    def score_oracle(self, texts, labels):
        return np.eye(len(self.labels))[[self.labels.index(label) for label in labels]]

    def set_threshold(self, coverage):
        return self.threshold


class TableModel(ScriptedModel):
    """A note's text is its row in a table of probabilities, and any number may be assigned."""

    def __init__(self, diseases, probabilities):
        super().__init__(diseases)
        self.manifest.components = Components(selection=SelectionComponent(threshold=0.5))
        self.manifest.order, self.manifest.history, self.manifest.label_from = [], {}, "code"
        self.manifest.settings = {"encoder": "none"}
        self.probabilities = probabilities

    def score(self, texts):
        log_probs = np.log(self.probabilities[[int(text.split()[0]) for text in texts]])
        return Scores(log_probs, {}, {"words": log_probs[:, ::-1], "<b>new</b>": log_probs})


def coded_note(row, codes, words="nota"):
    """As a model trained on codes relabels it."""
    first, *rest = (Diagnosis(code, code) for code in codes)
    return Note(f"n{row}", f"{row} {words}", *first, secondary=tuple(rest))


def notes_of(*pairs):
    return [Note(f"n{row}", text, label) for row, (label, text) in enumerate(pairs)]


# Of the six with a known label, three are right, one more within two, and one is empty.
NOTES = notes_of(
    ("acné", "0 1 confidencial"),
    ("ACNE ", "0 1"),
    ("acné", "1 0"),
    ("psoriasis", "1 0"),
    ("psoriasis", " "),
    ("melanoma", "0 3"),
    ("vitíligo", "0 1"),
    ("vitíligo", "1 0"),
)
