"""The runtime of an encoder with no layers: word embeddings and code vectors, in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.models.sources.arrays import Entries, highest, ranges
from cascade.models.stored import Stored
from cascade.models.tokens import Window

# Bounds the memory of the windows' logits.
_CELLS_AT_A_TIME = 4_000_000


@dataclass(frozen=True)
class Embeddings(Stored):
    """Gives the logits of the `CodeNetwork` that it was made from."""

    # A row for each token, in half precision.
    words: np.ndarray
    # A row and an entry for each code.
    vectors: np.ndarray
    biases: np.ndarray
    # The weights of a `Pooling`, which takes thousands of notes to learn. Without, words average.
    query: np.ndarray | None = None
    places: np.ndarray | None = None
    hidden: np.ndarray | None = None
    hidden_biases: np.ndarray | None = None
    output: np.ndarray | None = None

    def logits(self, notes: Sequence[Sequence[Window]], batch_tokens: int) -> np.ndarray:
        batch = np.cumsum([len(note) for note in notes]) * len(self.biases) // _CELLS_AT_A_TIME
        parts = np.split(np.arange(len(notes)), np.flatnonzero(np.diff(batch)) + 1)
        return np.vstack([self._logits([notes[row] for row in rows]) for rows in parts])

    def _logits(self, notes: Sequence[Sequence[Window]]) -> np.ndarray:
        windows = [window.ids for note in notes for window in note]
        logits = self._pooled(windows) @ self.vectors.T
        logits += self.biases
        if len(windows) == len(notes):
            return logits
        by_note = np.split(logits, np.cumsum([len(note) for note in notes])[:-1])
        peaks = np.stack([own.max(axis=0) for own in by_note])
        totals = [np.exp(own - peak).sum(axis=0) for own, peak in zip(by_note, peaks, strict=True)]
        return peaks + np.log(totals)

    def _pooled(self, windows: Sequence[np.ndarray]) -> np.ndarray:
        lengths = np.array([len(ids) for ids in windows])
        rows, places = ranges(np.zeros_like(lengths), lengths)
        used, tokens = np.unique(np.concatenate(windows), return_inverse=True)
        words, logits = self.words[used].astype("f4"), np.zeros(len(rows), "f4")
        if self.places is not None:
            logits = (words @ self.query)[tokens] + self.places.take(places, mode="clip")
        weights = np.exp(logits - highest(rows, logits, len(windows), -np.inf)[rows])
        weights /= np.bincount(rows, weights)[rows]
        pooled = Entries(rows, tokens, weights).table((len(windows), len(used))) @ words
        if self.hidden is None:
            return pooled
        return pooled + np.maximum(pooled @ self.hidden.T + self.hidden_biases, 0) @ self.output
