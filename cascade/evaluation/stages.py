"""Each stage's own guess at its relation, and oracle mode, where the model is told them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cascade.evaluation.answers import AnswerKey, texts_of
from cascade.evaluation.classes import Classes
from cascade.evaluation.metrics import ClassCounts
from cascade.models.manifest import Manifest
from cascade.models.scores import DISEASE, Ranked
from cascade.note import Note

if TYPE_CHECKING:
    from cascade.inference.cascade import Cascade


class StageGuesses:
    """Ranks a relation's values: the stage's guess, then the rest by summed probability."""

    def __init__(self, name: str, key: AnswerKey, k: int) -> None:
        diseases = key.classes.diseases
        named = [d.label if name == DISEASE else d.relations.get(name, "") for d in diseases]
        self._values = {value: index for index, value in enumerate(dict.fromkeys(named))}
        self._value_of = np.array([self._values[value] for value in named])
        self._name, self._key, self._k, self._top = name, key, k, key.no_answers(k)

    def add(self, rows: np.ndarray, ranked: Ranked) -> None:
        guesses = [
            self._values.get(guess, len(self._values)) for guess in ranked.stages[self._name]
        ]
        values = np.column_stack([guesses, self._value_of[ranked.codes]])
        chances = np.column_stack([np.full(len(rows), np.inf), np.exp(ranked.log_probs)])
        # Each value's sum goes to the first place at which a note has it.
        cells = values + np.arange(len(rows))[:, None] * (len(self._values) + 1)
        _, first, cell_of = np.unique(cells.ravel(), return_index=True, return_inverse=True)
        sums = np.full(values.shape, -np.inf)
        sums.flat[first] = np.bincount(cell_of, chances.ravel())
        self._top.put_best(rows, values, sums)

    def figures(self) -> dict[str, float]:
        notes = self._key.covered
        truth, top = self._value_of[self._key.truth[notes]], self._top.columns[notes]
        return {"values": len(self._values), **_figures(truth, top[:, : self._k])}


def serves_oracle(manifest: Manifest) -> bool:
    return bool(manifest.order) and manifest.task.is_exclusive


def measure_oracle(model: "Cascade", notes: Sequence[Note], k: int) -> dict[str, Any]:
    """The model when told the true relations, and the lookup that shows what they give away."""
    manifest = model.manifest
    # The cascade has an output for the diseases that it was trained on, which come first.
    classes, trained = Classes.of(manifest), manifest.trained_diseases
    truth = AnswerKey.of(notes, classes).truth
    known = [note for note, column in zip(notes, truth, strict=True) if 0 <= column < len(trained)]
    key = AnswerKey.of(known, classes)
    texts, columns = texts_of(known), key.truth[key.has_text]
    paths = [[disease.relations[name] for name in manifest.order] for disease in trained]
    path_of = np.unique(paths, axis=0, return_inverse=True)[1].ravel()
    counts = classes.training_notes[: len(trained)].astype(float)

    def told(at: slice) -> np.ndarray:
        return model.scorer.score_oracle(texts[at], [trained[c].label for c in columns[at]])

    def lookup(at: slice) -> np.ndarray:
        """It never reads the note: the commonest disease with the true relations comes first."""
        return (path_of[columns[at], None] == path_of) * (counts.max() + 1) + counts

    return {
        name: _figures(key.truth, key.rank(score, np.arange(len(trained)), k).columns[:, :k])
        for name, score in (("model", told), ("lookup", lookup))
    }


def _figures(truth: np.ndarray, top: np.ndarray) -> dict[str, float]:
    """From each note's true class and its first k answers."""
    is_among = (top == truth[:, None]).any(axis=1)

    def counts(given: np.ndarray) -> ClassCounts:
        groups = (truth, given[given >= 0], truth[given == truth])
        width = max(truth.max(), given.max()) + 1
        return ClassCounts(*(np.bincount(group, minlength=width) for group in groups))

    first, accuracy = counts(top[:, 0]), float(np.mean(top[:, 0] == truth))
    return {
        "accuracy": accuracy,
        "micro_f1": accuracy,
        "macro_f1": first.macro_f1,
        "weighted_f1": first.weighted_f1,
        "top_k_accuracy": float(is_among.mean()),
        "top_k_f1": counts(np.where(is_among, truth, top[:, 0])).macro_f1,
    }
