"""A temperature for a closed list's probabilities, and conformal sets."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import log_softmax

USUAL_GROWTH = 0.6


class Temperature(BaseModel, frozen=True):
    """Divides a note's log-probabilities, and so changes no ranking.

    One divisor for all notes leaves the clear ones overconfident and the vague ones
    underconfident. So it grows with the lead of a note's best disease over its median one, and is
    `value` at the usual lead.
    """

    value: float
    usual_lead: float = 5.0
    growth: float = USUAL_GROWTH

    def apply(self, log_probs: np.ndarray) -> np.ndarray:
        lead = np.maximum(log_probs.max(axis=1) - np.median(log_probs, axis=1), 0.1)
        divisor = self.value * (lead / self.usual_lead) ** self.growth
        return log_softmax(log_probs / divisor[:, None], axis=1)


def fit_temperature(
    log_probs: np.ndarray, truth: np.ndarray, growth: float = USUAL_GROWTH
) -> Temperature:
    """The likeliest temperature. A prior keeps a few easy notes from driving it to zero."""
    from scipy.optimize import minimize_scalar

    def cost(log_value: float) -> float:
        tempered = Temperature(value=math.exp(log_value), growth=growth).apply(log_probs)
        return log_value**2 - float(tempered[truth].sum())

    best = minimize_scalar(cost, bounds=(-3, 3), options={"xatol": 1e-3})
    return Temperature(value=math.exp(best.x), growth=growth)


def conformal_threshold(true_probabilities: Sequence[float], coverage: float) -> float:
    """The probability that a disease must reach to be in a set with this coverage.

    `true_probabilities` are those that the calibration notes gave their own diseases. With too
    few of them to guarantee the coverage, the threshold is zero: every disease is in the set.
    """
    misses = math.floor((len(true_probabilities) + 1) * (1 - coverage) + 1e-9)
    return sorted(true_probabilities)[min(misses, len(true_probabilities)) - 1] if misses else 0.0
