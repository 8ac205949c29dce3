"""A model's answers for labelled notes that it did not learn from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.models.manifest import Manifest
from cascade.note import Note

# As many as MAP counts.
_KEPT = 100


@dataclass(frozen=True)
class HeldOut:
    """For each anonymized note, its likeliest diagnoses' columns and probabilities, best first."""

    notes: Sequence[Note]
    diseases: np.ndarray
    probabilities: np.ndarray
    # Where an encoder leaves few notes unlearned: the words' own answers, for many more.
    words_only: "HeldOut | None" = None

    @classmethod
    def of(
        cls, notes: Sequence[Note], codes: np.ndarray, log_probs: np.ndarray, judged: np.ndarray
    ) -> "HeldOut":
        """From shortlists in any order. `judged` marks the model's codes that are diagnoses."""
        probabilities = np.exp(log_probs) * judged[codes]
        best = np.argsort(-probabilities, axis=1, kind="stable")[:, :_KEPT]
        codes, probabilities = (np.take_along_axis(t, best, 1) for t in (codes, probabilities))
        return cls(notes, codes, probabilities)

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
