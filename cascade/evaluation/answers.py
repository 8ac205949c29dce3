"""The right answers for some notes, and how a system's ranking of the diseases meets them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.errors import CascadeError
from cascade.labels.spelling import label_key
from cascade.note import Note

# In place of a label's index: a true label that the model lacks, or no suggestion at all.
NONE = -1
# Reports plot accuracy against k up to here.
PLOTTED_K = 10


@dataclass(frozen=True)
class AnswerKey:
    """Labelled notes as a model with `labels` meets them. Arrays have an entry per note."""

    labels: list[str]
    truth: np.ndarray
    patients: np.ndarray
    has_text: np.ndarray
    # Notes by label, for the labels that are not among `labels`.
    unknown: dict[str, int]

    @classmethod
    def of(cls, notes: Sequence[Note], labels: Sequence[str]) -> "AnswerKey":
        index = {label_key(label): position for position, label in enumerate(labels)}
        truth = [index.get(label_key(note.label or ""), NONE) for note in notes]
        unknown = Counter(n.label or "" for n, t in zip(notes, truth, strict=True) if t == NONE)
        return cls(
            labels=list(labels),
            truth=np.array(truth, dtype=int),
            patients=patient_numbers(notes),
            has_text=np.array([bool(note.text.strip()) for note in notes], dtype=bool),
            unknown=dict(unknown.most_common()),
        )

    @property
    def covered(self) -> np.ndarray:
        """Which notes have a label that the model knows."""
        return self.truth != NONE

    def require_answerable(self, model: str) -> None:
        if not (self.covered & self.has_text).any():
            raise CascadeError(
                f"None of the {len(self.truth)} notes has both a text and a label that {model} "
                "knows, so there is nothing to evaluate. Check --text-column and --label-column."
            )

    def rank(self, scores: np.ndarray, k: int) -> np.ndarray:
        """Each note's best labels, from `scores` with a row per note that has text."""
        depth = min(max(k, PLOTTED_K), scores.shape[1])
        ranking = np.full((len(self.truth), depth), NONE)
        ranking[self.has_text] = np.argsort(-scores, axis=1, kind="stable")[:, :depth]
        return ranking

    def hits(self, ranking: np.ndarray, k: int = 1) -> np.ndarray:
        """Whether each note's label is among its first `k` suggestions."""
        return self.covered & (ranking[:, :k] == self.truth[:, None]).any(axis=1)


def patient_numbers(notes: Sequence[Note]) -> np.ndarray:
    """Number the patients. A note that names none counts as a patient of its own."""
    numbers: dict[str | int, int] = {}
    keys = (note.patient or position for position, note in enumerate(notes))
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def texts_of(notes: Sequence[Note]) -> list[str]:
    """The texts to score: those of the notes that have one."""
    return [note.text for note in notes if note.text.strip()]
