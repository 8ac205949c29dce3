"""A model whose answers the test dictates, so that every figure can be worked out on paper."""

from pathlib import Path

import numpy as np

from cascade.inference.answering import Answerer
from cascade.inference.outside import OutsideDetector
from cascade.inference.prediction import Request
from cascade.inference.scorer import Scorer
from cascade.models.manifest import Components, Manifest, SelectionComponent
from cascade.models.scores import Ranked
from cascade.models.tree import Disease, RelationTree
from cascade.note import Diagnosis, Note

DISEASES = [
    Disease(label="acné", code="L70", relations={"type": "inflamatoria"}, notes=60),
    Disease(label="psoriasis", code="L40", relations={"type": "inflamatoria"}, notes=30),
    Disease(label="melanoma", code=None, relations={"type": "tumor"}, notes=8),
    Disease(label="nevus", code="D22", relations={"type": "tumor"}, notes=3),
]


class ScriptedModel(Scorer):
    """A note's text lists the indices of its suggestions: "2 0" gives 70% and 20%.

    All that follows the ranking is the real thing. If `blended`, its words alone answer as it does,
    and its cascade alone the other way round.
    """

    chunk_notes = 3

    def __init__(self, diseases=DISEASES, *, blended=False, threshold=None, calibrated_on=40):
        epochs = [
            {"epoch": n, "loss": 1 / n, "validation_loss": 1.2 / n, "validation_accuracy": n / 4}
            for n in (1, 2, 3)
        ]
        manifest = Manifest.model_construct(
            id="0123456789ab",
            order=["type"],
            diseases=diseases,
            components=Components(conformal=[threshold] * calibrated_on if threshold else None),
            label_from="label",
            label_map={},
            settings={"encoder": "tiny", "order": ["type"], "lists": None, "lexical": blended},
            versions={"torch": "2.13.0"},
            data_fingerprint="f1e2d3",
            split_sizes={"train": sum(disease.notes for disease in diseases)},
            dropped_classes={"rosácea": 1},
            history={"type": epochs, "disease": epochs},
        )
        super().__init__(Path("scripted"), manifest)
        self.outside, self.scorer, self.blended = OutsideDetector(manifest), self, blended
        self.labels = [disease.label for disease in diseases]

    def probabilities(self, texts, encoder):
        table = np.full((len(texts), len(self.labels)), 0.1 / (len(self.labels) - 2))
        for row, text in zip(table, texts, strict=True):
            row[[int(word) for word in text.split()[:2]]] = 0.7, 0.2
        return table

    def rank(self, notes, whole=None, *, encoder=True):
        log_probs = np.log(self.probabilities(notes.texts, encoder))
        order = self.manifest.order
        stages = RelationTree(self.manifest.diseases, order).guesses(log_probs) if order else {}
        parts = {"words": log_probs, "cascade": -log_probs} if self.blended else {}
        codes = np.tile(np.arange(len(self.labels)), (len(notes), 1))
        return Ranked(notes, codes, log_probs, log_probs, stages, parts).likeliest_first()

    def score_oracle(self, texts, labels):
        return np.eye(len(self.labels))[[self.labels.index(label) for label in labels]]

    def predict(self, notes, k=2, **asked):
        return list(Answerer(self, Request(k, **asked)).stream(notes))


class TableModel(ScriptedModel):
    """A note's text starts with its row in a table of probabilities."""

    def __init__(self, diseases, probabilities, *, several=True, words=None):
        super().__init__(diseases, blended=words is not None)
        self.manifest.components.selection = SelectionComponent(threshold=0.5) if several else None
        self.manifest.order, self.manifest.history, self.manifest.label_from = [], {}, "code"
        self.manifest.settings = {"encoder": "none" if words is None else "tiny"}
        self.tables = {True: probabilities, False: words}

    def probabilities(self, texts, encoder):
        return self.tables[encoder][[int(text.split()[0]) for text in texts]]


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
