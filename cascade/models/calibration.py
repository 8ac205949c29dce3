"""Blending two experts, tempering the result, and conformal sets."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import log_softmax

# Pseudo-counts for the lexical expert and the cascade. A few dozen notes fix the weight so poorly
# that the blend can fall below the lexical expert alone, while thousands outweigh these.
_PRIOR = np.array([24, 8])
USUAL_GROWTH = 0.6


class Blend(BaseModel, frozen=True):
    """A product of experts. `weight` is the lexical expert's share of the exponent."""

    weight: float = 2 / 3
    # From the lexical expert's margins to logits. An SVM's run from about -1 to 1.
    margin_scale: float = 4.0
    # The share of the cascade's probability that is spread evenly, so that when it is sure and
    # wrong it can't veto the other expert.
    doubt: float = 0.01

    def lexical_log_probs(self, margins: np.ndarray) -> np.ndarray:
        return log_softmax(margins * self.margin_scale, axis=1)

    def mix(self, cascade: np.ndarray, lexical: np.ndarray) -> np.ndarray:
        floor = math.log(self.doubt / cascade.shape[1])
        cascade = np.logaddexp(cascade + math.log(1 - self.doubt), floor)
        return log_softmax((1 - self.weight) * cascade + self.weight * lexical, axis=1)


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


def fit_blend(
    cascade: np.ndarray,
    margins: np.ndarray,
    targets: Sequence[int],
    start: Blend | None = None,
    growth: float = USUAL_GROWTH,
) -> Blend:
    """The likeliest blend of the validation notes' scores, under a prior: `start`, reweighed."""
    start = start or Blend()
    lexical = start.lexical_log_probs(margins)

    def cost(weight: float) -> float:
        mixed = Blend(weight=weight).mix(cascade, lexical)
        # Judged at its best temperature, so that overconfidence is not mistaken for error.
        tempered = fit_temperature(mixed, targets, growth).apply(mixed)
        return _log_loss(tempered, targets) - _PRIOR @ np.log([weight, 1 - weight])

    return start.model_copy(update={"weight": _minimize(cost, 0.001, 0.999)})


def fit_temperature(
    log_probs: np.ndarray, targets: Sequence[int], growth: float = USUAL_GROWTH
) -> Temperature:
    """The likeliest temperature. A prior keeps a few easy notes from driving it to zero."""

    def cost(log_value: float) -> float:
        tempered = Temperature(value=math.exp(log_value), growth=growth).apply(log_probs)
        return _log_loss(tempered, targets) + log_value**2

    return Temperature(value=math.exp(_minimize(cost, -3, 3)), growth=growth)


def conformal_threshold(true_probabilities: Sequence[float], coverage: float) -> float:
    """The probability that a disease must reach to be in a set with this coverage.

    `true_probabilities` are those that the calibration notes gave their own diseases. With too
    few of them to guarantee the coverage, the threshold is zero: every disease is in the set.
    """
    misses = math.floor((len(true_probabilities) + 1) * (1 - coverage) + 1e-9)
    return sorted(true_probabilities)[min(misses, len(true_probabilities)) - 1] if misses else 0.0


def _log_loss(log_probs: np.ndarray, targets: Sequence[int]) -> float:
    return -float(log_probs[np.arange(len(targets)), targets].sum())


def _minimize(cost: Callable[[float], float], low: float, high: float) -> float:
    from scipy.optimize import minimize_scalar

    return float(minimize_scalar(cost, bounds=(low, high), options={"xatol": 1e-3}).x)
