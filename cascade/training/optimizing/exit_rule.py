"""Choosing how sure the words must be to answer alone. It needs no labels."""

import math
import statistics
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from cascade.inference.early_exit import leads, length_allowance, rescaled
from cascade.models.manifest import Components
from cascade.models.optimized import EarlyExit
from cascade.models.task import Task

# In log odds: beside an encoder of equal weight, the words answer alone at seven to one.
_USUAL_LEAD, _LEAST_LEAD = 2.0, 1.0
# Most changed answers were near ties. This is the share of them that may cost a right answer.
_COSTLY_SHARE = 1 / 6
_SCALES = (0.25, 4.0)
_LEAST_NOTES_FOR_A_SCALE = 20
# With the space after it.
_CHARACTERS_IN_A_WORD = 6.5


def usual_exit(components: Components) -> EarlyExit:
    """The rule when there are no notes. The more the encoder weighs, the more it can overturn."""
    weights = components.encoder_weights
    assert weights
    length = components.drift.length.median * _CHARACTERS_IN_A_WORD if components.drift else None
    lead = max(
        _LEAST_LEAD, _USUAL_LEAD * weights.weights.get("cascade", 0) / 2 / max(weights.slope, 0.01)
    )
    return EarlyExit(lead=lead, usual_length=length)


def fit_exit(
    task: Task,
    texts: Sequence[str],
    cheap: np.ndarray,
    full: np.ndarray,
    max_changed: float,
    usual: EarlyExit,
) -> EarlyExit:
    """The least lead at which `max_changed` of new notes, on average, get another answer.

    Args:
        task: The model's.
        texts: Notes that the model did not learn from.
        cheap: The words' log-probabilities for them.
        full: The whole model's.
        max_changed: A share of all notes.
        usual: Stands when there are too few notes to show so small a share.
    """
    rule = usual.model_copy(update={"usual_length": float(statistics.median(map(len, texts)))})
    lead = leads(task, cheap) + length_allowance(rule, texts)
    order = np.argsort(-lead, kind="stable")
    changes = np.cumsum(changed_answers(task, cheap, full)[order])
    # The right answers lost, if the whole model's probabilities are true.
    rows = np.arange(len(full))
    losses = np.cumsum((np.exp(full.max(axis=1)) - np.exp(full[rows, cheap.argmax(axis=1)]))[order])
    # The next note may be one more change, as in conformal risk control.
    allowed = math.floor(max_changed * (len(lead) + 1)) - 1
    too_many = (changes > max(allowed, 0)) | (losses > _COSTLY_SHARE * max_changed * len(lead))
    # The margin covers the rounding of the same note scored again.
    least = lead[order[too_many.argmax()]] + 1e-4 if too_many.any() else lead.min()
    if allowed < 0:
        least = max(least, usual.lead)
    sure = lead >= least
    scale = _fit_scale(task, cheap[sure], full[sure])
    return rule.model_copy(update={"lead": float(least), "scale": scale})


def changed_answers(task: Task, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The notes whose first suggestion differs or, with several diagnoses, whose selection does."""
    return (task.selected(np.exp(first)) != task.selected(np.exp(second))).any(axis=1)


def _fit_scale(task: Task, cheap: np.ndarray, full: np.ndarray) -> float:
    """The scale that brings the words' probabilities nearest to the whole model's."""
    if len(cheap) < _LEAST_NOTES_FOR_A_SCALE:
        return 1.0
    wanted = np.exp(full)

    def distance(scale: float) -> float:
        return float(np.square(np.exp(rescaled(task, cheap, scale)) - wanted).sum())

    best = minimize_scalar(distance, bounds=_SCALES, options={"xatol": 1e-2})
    return float(best.x) if best.fun < distance(1.0) else 1.0
