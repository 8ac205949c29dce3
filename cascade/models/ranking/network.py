"""The ranker's network: one hidden layer from a candidate's features to a change in its logit.

With a few hundred notes it does better than boosted trees, and it predicts with two products.
"""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.models.ranking.shortlist import Candidates
from cascade.models.stored import Stored
from cascade.models.task import Task

_HIDDEN = 32
_BATCH_NOTES = 32
_EPOCHS = 15
_STEPS = (150, 700)
_RATE = 5e-3
# A Gaussian prior on the weights, so it counts for less as the notes grow.
_PRIOR = 20.0
# So many stay in the processor's cache.
_CANDIDATES_AT_A_TIME = 1024


@dataclass(frozen=True)
class RankerNetwork(Stored):
    names: list[str]
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    direct: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(
        cls, candidates: Candidates, start: np.ndarray, truth: np.ndarray, task: Task, seed: int
    ) -> "RankerNetwork":
        """What to add to the logits in `start`. No source may have learned from these notes."""
        # They come feature by feature, and each step gathers whole notes.
        features = np.ascontiguousarray(candidates.features)
        mean, scale = features.mean(axis=(0, 1)), features.std(axis=(0, 1)) + 0.1
        weights = _descend((features - mean) / scale, start, truth, task, seed)
        # Folded into the weights, so that features are used as they come.
        hidden, hidden_bias, output, direct, bias = weights
        hidden, direct = hidden / scale[:, None], direct / scale
        return cls(
            candidates.names,
            hidden,
            hidden_bias - mean @ hidden,
            output,
            direct,
            bias - mean @ direct,
        )

    @classmethod
    def mean_of(cls, networks: Sequence["RankerNetwork"]) -> "RankerNetwork":
        """One wider network, whose logits are the mean of these networks'."""
        return cls(
            networks[0].names,
            np.hstack([each.hidden for each in networks]),
            np.hstack([each.hidden_bias for each in networks]),
            np.hstack([each.output for each in networks]) / len(networks),
            np.mean([each.direct for each in networks], axis=0),
            np.mean([each.bias for each in networks], axis=0),
        )

    def scaled(self, slope: float, bias: float) -> "RankerNetwork":
        output, direct = slope * self.output, slope * self.direct
        return dataclasses.replace(
            self, output=output, direct=direct, bias=slope * self.bias + bias
        )

    def logits(self, candidates: Candidates) -> np.ndarray:
        features = candidates.table(self.names).reshape(-1, len(self.names))
        logits = features @ self.direct + self.bias
        for start in range(0, len(features), _CANDIDATES_AT_A_TIME):
            rows = slice(start, start + _CANDIDATES_AT_A_TIME)
            hidden = features[rows] @ self.hidden
            hidden += self.hidden_bias
            logits[rows] += np.maximum(hidden, 0, out=hidden) @ self.output
        return logits.reshape(candidates.codes.shape).astype(float)


def _descend(
    features: np.ndarray, start: np.ndarray, truth: np.ndarray, task: Task, seed: int
) -> list[np.ndarray]:
    """Adam on the task's log loss, whose gradient in a logit is its probability less the truth."""
    random, (notes, _, width) = np.random.default_rng(seed), features.shape
    first = (random.normal(0, 0.7 / math.sqrt(width), (width, _HIDDEN)), np.zeros(_HIDDEN))
    second = (random.normal(0, 0.1, _HIDDEN), np.zeros(width), np.zeros(1))
    weights = [array.astype(np.float32) for array in (*first, *second)]
    hidden, hidden_bias, output, direct, bias = weights
    means, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    # Notes of many diagnoses have more to teach.
    steps, decay = int(np.clip(_EPOCHS * truth.sum() / _BATCH_NOTES, *_STEPS)), _PRIOR / notes
    order = np.concatenate(
        [random.permutation(notes) for _ in range(steps * _BATCH_NOTES // notes + 1)]
    )
    for step, rows in enumerate(order[: steps * _BATCH_NOTES].reshape(steps, -1), 1):
        inputs = features[rows].reshape(-1, width)
        active = np.maximum(inputs @ hidden + hidden_bias, 0)
        logits = (active @ output + inputs @ direct + bias).reshape(len(rows), -1) + start[rows]
        errors = (np.exp(task.log_probs(logits)) - truth[rows]) / len(rows)
        errors = errors.ravel().astype(np.float32)
        inner = errors[:, None] * (active > 0)
        gradients = (
            inputs.T @ inner * output + decay * hidden,
            inner.sum(axis=0) * output,
            errors @ active + decay * output,
            errors @ inputs + decay * direct,
            errors.sum(keepdims=True),
        )
        rate = _RATE * (1 - step / steps) * math.sqrt(1 - 0.99**step) / (1 - 0.9**step)
        for array, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            array -= rate * mean / (np.sqrt(square) + 1e-8)
    return weights
