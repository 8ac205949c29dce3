"""How likely a suggestion is to be right, from its probability and its diagnosis's training notes.

A model is often sure of a rare code because the note says its title, where the hospital's coders
chose a neighbour. Acceptance thresholds this score, and so passes over such suggestions.
"""

from collections.abc import Callable

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

from cascade.models.logistic import fit_logistic

# The weights under which a suggestion is as reliable as its probability says.
_AT_FACE_VALUE = (0.0, 1.0, 0.0, 0.0)
_SUREST = 1 - 1e-6
_GRID = np.r_[0, expit(np.linspace(-8, 12, 81)), 1]
_FOLDS = 10


class Reliability(BaseModel, frozen=True):
    # One for each column of `_features`.
    weights: tuple[float, ...] = _AT_FACE_VALUE
    # Where the probabilities of `_GRID` lie now, if the model was changed after the fit.
    moved: tuple[float, ...] | None = None

    @classmethod
    def fit(cls, probabilities: np.ndarray, notes: np.ndarray, right: np.ndarray) -> "Reliability":
        """As `of`, with whether each suggestion was right."""
        made = probabilities > 0
        table = _features(probabilities[made], notes[made])
        return cls(weights=tuple(fit_logistic(table, right[made], np.array(_AT_FACE_VALUE))))

    def of(self, probabilities: np.ndarray, notes: np.ndarray) -> np.ndarray:
        """For each suggestion, from its diagnosis's training notes. Zero stays zero."""
        fitted = np.interp(probabilities, self.moved, _GRID) if self.moved else probabilities
        return np.where(probabilities > 0, expit(_features(fitted, notes) @ self.weights), 0)

    def after(self, change: Callable[[np.ndarray], np.ndarray]) -> "Reliability":
        """The same scores, for a model whose probabilities went through a rising function."""
        moved = change(np.array(self.moved) if self.moved else _GRID)
        return Reliability(weights=self.weights, moved=moved.tolist())


def out_of_fold(probabilities: np.ndarray, notes: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each row's reliability from a fit that did not see the row, as a new note's is."""
    folds, scores = np.arange(len(right)) % _FOLDS, np.zeros(right.shape)
    for fold in range(_FOLDS):
        own = folds == fold
        fitted = Reliability.fit(probabilities[~own], notes[~own], right[~own])
        scores[own] = fitted.of(probabilities[own], notes[own])
    return scores


def _features(probabilities: np.ndarray, notes: np.ndarray) -> np.ndarray:
    odds, learned = logit(np.clip(probabilities, 1 - _SUREST, _SUREST)), np.log1p(notes) / 2
    return np.stack([np.ones_like(odds), odds, learned, odds * learned], axis=-1)
