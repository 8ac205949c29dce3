"""Logistic regression for a handful of weights, which stay near their start on few notes."""

import numpy as np
from scipy.special import expit

# How many notes' worth of evidence the starting weights count for.
_PRIOR_STRENGTH = 2.0
_MOST_STEPS = 50
_DECIMALS = 4


def fit_logistic(
    table: np.ndarray, truth: np.ndarray, start: np.ndarray, counts: np.ndarray | None = None
) -> np.ndarray:
    """A weight for each column, by Newton's method. `counts` says how much each row counts."""
    rows = np.ones(len(table)) if counts is None else counts

    def loss(weights: np.ndarray) -> float:
        odds = table @ weights
        pull = _PRIOR_STRENGTH * np.square(weights - start).sum() / 2
        return float(rows @ (np.logaddexp(0, odds) - truth * odds) + pull)

    weights, least = start, 10.0**-_DECIMALS
    for _ in range(_MOST_STEPS):
        chances = expit(table @ weights)
        slope = table.T @ (rows * (chances - truth)) + _PRIOR_STRENGTH * (weights - start)
        curvature = (table.T * (rows * chances * (1 - chances))) @ table
        step = np.linalg.solve(curvature + _PRIOR_STRENGTH * np.eye(len(start)), slope)
        # Far from the best weights, a whole step can overshoot.
        while np.abs(step).max() > least and loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
        if np.abs(step).max() <= least:
            break
    return weights.round(_DECIMALS)
