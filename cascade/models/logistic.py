"""Logistic regression for a handful of weights, which stay near their start on few notes."""

from collections.abc import Sequence

import numpy as np

from cascade.models.task import SeveralDiagnoses, Task


def fit_weights(
    table: np.ndarray,
    truth: np.ndarray,
    task: Task,
    start: Sequence[float] | np.ndarray,
    strength: float,
    *,
    offsets: np.ndarray | float = 0.0,
    counts: np.ndarray | None = None,
) -> list[float]:
    """A weight for each feature. scikit-learn's prior can only be centred on zero.

    Args:
        table: Notes by candidates by features.
        truth: Which candidates are right.
        task: Whether a note's candidates compete.
        start: The weights with no notes.
        strength: How many notes' worth of evidence those count for.
        offsets: Added to each candidate's logit.
        counts: How much each note counts.
    """
    from scipy.optimize import minimize

    rows = np.ones(len(table)) if counts is None else counts

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, moved = table @ weights + offsets, weights - start
        errors = (np.exp(task.log_probs(logits)) - truth) * rows[:, None]
        loss = rows @ task.losses(logits, truth) + strength * moved @ moved / 2
        return loss, np.tensordot(errors, table, 2) + strength * moved

    return minimize(cost, np.array(start, float), jac=True, method="L-BFGS-B").x.round(4).tolist()


def fit_logistic(
    table: np.ndarray, truth: np.ndarray, start: np.ndarray, counts: np.ndarray | None = None
) -> list[float]:
    """For one yes or no to a row."""
    return fit_weights(table[:, None], truth[:, None], SeveralDiagnoses(), start, 2, counts=counts)
