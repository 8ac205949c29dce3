"""Logistic regression for a handful of weights, which stay near their start on few notes."""

import numpy as np
from scipy.special import expit

# How many notes' worth of evidence the starting weights count for.
_PRIOR_STRENGTH = 2.0
_STEPS = 200


def fit_logistic(
    table: np.ndarray, truth: np.ndarray, start: np.ndarray, counts: np.ndarray | None = None
) -> np.ndarray:
    """A weight for each column, by Newton's method. `counts` says how much each row counts."""
    counts = np.ones(len(table)) if counts is None else counts
    # This bound on the curvature makes every step a safe one.
    curvature = table.T @ (table * counts[:, None]) / 4 + _PRIOR_STRENGTH * np.eye(len(start))
    step, weights = np.linalg.inv(curvature), start
    for _ in range(_STEPS):
        errors = counts * (expit(table @ weights) - truth)
        weights = weights - step @ (table.T @ errors + _PRIOR_STRENGTH * (weights - start))
    return weights.round(4)
