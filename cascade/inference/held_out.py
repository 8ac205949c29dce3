"""A model's answers for labelled notes that it did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.models.manifest import Manifest
from cascade.note import Note

_KEPT = 10


def best_first(log_probs: np.ndarray, count: int) -> np.ndarray:
    """The columns of one row's highest values. Ties keep their order, as in a full stable sort."""
    if count >= len(log_probs):
        return np.argsort(-log_probs, kind="stable")
    least = np.partition(log_probs, -count)[-count]
    columns = np.flatnonzero(log_probs >= least)
    return columns[np.argsort(-log_probs[columns], kind="stable")[:count]]


@dataclass(frozen=True)
class HeldOut:
    """For each anonymized note, its likeliest diseases' columns and probabilities, best first."""

    notes: Sequence[Note]
    diseases: np.ndarray
    probabilities: np.ndarray
    # Where an encoder leaves few notes unlearned: the other experts' own answers, for many more.
    words_only: "HeldOut | None" = None

    @classmethod
    def of(cls, notes: Sequence[Note], log_probs: np.ndarray) -> "HeldOut":
        count = min(_KEPT, log_probs.shape[1])
        diseases = np.array([best_first(row, count) for row in log_probs], int).reshape(-1, count)
        return cls(notes, diseases, np.exp(np.take_along_axis(log_probs, diseases, axis=1)))

    @classmethod
    def joined(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        width = min(part.diseases.shape[1] for part in parts)
        return cls(
            [note for part in parts for note in part.notes],
            np.concatenate([part.diseases[:, :width] for part in parts]),
            np.concatenate([part.probabilities[:, :width] for part in parts]),
        )

    def select(self, rows: Sequence[int] | np.ndarray) -> "HeldOut":
        rows = np.asarray(rows, int)
        return HeldOut([self.notes[i] for i in rows], self.diseases[rows], self.probabilities[rows])

    def right(self, manifest: Manifest, count: int) -> np.ndarray:
        """Which of the first suggestions were right. None is, if the model lacks the diagnosis."""
        first, task = self.diseases[:, :count], manifest.task
        right = np.zeros(first.shape, bool)
        for row, note in enumerate(self.notes):
            truth = {diagnosis.label for diagnosis in task.targets(note)}
            right[row] = [manifest.diseases[column].label in truth for column in first[row]]
        return right
