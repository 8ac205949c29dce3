"""Fitted models as plain numbers, scored with numpy alone.

So a saved model is the one that was evaluated, holds no code, and outlives its library's release.
Each form's `score` takes scaled features, one row a patient, and rises with disease.
"""

from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial.distance import cdist

from cascade.screening.columns import Array, Saved

LEAF = -1
_BATCH_ROWS = 2000


class Hyperplane(Saved):
    form: Literal["linear"] = "linear"
    weights: list[float]
    intercept: float

    def score(self, x: Array) -> Array:
        return x @ np.array(self.weights) + self.intercept


class Radial(Saved):
    """A support vector machine with a Gaussian kernel."""

    form: Literal["radial"] = "radial"
    vectors: list[list[float]]
    weights: list[float]
    gamma: float
    intercept: float

    def score(self, x: Array) -> Array:
        kernel = np.exp(-self.gamma * cdist(x, self.vectors, "sqeuclidean"))
        return kernel @ np.array(self.weights) + self.intercept


class Neighbours(Saved):
    """The share of disease among the `k` nearest rows."""

    form: Literal["neighbours"] = "neighbours"
    vectors: list[list[float]]
    outcomes: list[bool]
    k: int = Field(ge=1)

    def score(self, x: Array) -> Array:
        nearest = np.argsort(cdist(x, self.vectors), axis=1, kind="stable")[:, : self.k]
        return np.array(self.outcomes)[nearest].mean(axis=1)


class Gaussians(Saved):
    """Naive Bayes, as log-odds. Each field holds the negative class, then the positive."""

    form: Literal["gaussians"] = "gaussians"
    means: tuple[list[float], list[float]]
    variances: tuple[list[float], list[float]]
    priors: tuple[float, float]

    def score(self, x: Array) -> Array:
        variances = np.array(self.variances)
        squares = (x[:, None, :] - np.array(self.means)) ** 2 / variances
        joint = np.log(self.priors) - (squares + np.log(variances)).sum(axis=2) / 2
        return joint[:, 1] - joint[:, 0]


class Tree(Saved):
    """One entry per node. `value` is a leaf's score, or the threshold (≤) to go left."""

    feature: list[int]
    left: list[int]
    right: list[int]
    value: list[float]

    @model_validator(mode="after")
    def _check_that_every_path_ends(self) -> Self:
        nodes = zip(self.feature, self.left, self.right, self.value, strict=True)
        for node, (feature, left, right, _) in enumerate(nodes):
            if feature != LEAF and not node < min(left, right) <= max(left, right) < len(self.left):
                raise ValueError("a node's children must come after it")
        return self


class Trees(Saved):
    form: Literal["trees"] = "trees"
    trees: list[Tree]
    divisor: int = Field(default=1, ge=1)
    intercept: float = 0.0

    @cached_property
    def _nodes(self) -> tuple[Array, ...]:
        """The roots, and each field of `Tree` over the nodes of all the trees."""
        sizes = [len(tree.left) for tree in self.trees]
        roots = np.cumsum(sizes) - sizes
        feature, left, right, value = (
            np.concatenate([getattr(tree, name) for tree in self.trees])
            for name in Tree.model_fields
        )
        return roots, feature, left + roots.repeat(sizes), right + roots.repeat(sizes), value

    def score(self, x: Array) -> Array:
        roots, feature, left, right, value = self._nodes
        # Both libraries choose their thresholds on single-precision features.
        single, node = x.astype(np.float32), np.tile(roots, (len(x), 1))
        while (inner := feature[node] != LEAF).any():
            rows, at = inner.nonzero()[0], node[inner]
            node[inner] = np.where(single[rows, feature[at]] <= value[at], left[at], right[at])
        return value[node].sum(axis=1) / self.divisor + self.intercept


Form = Annotated[Hyperplane | Radial | Neighbours | Gaussians | Trees, Field(discriminator="form")]


class Scaling(Saved):
    centre: list[float]
    scale: list[float]

    def apply(self, x: Array) -> Array:
        return (x - np.array(self.centre)) / np.array(self.scale)


class Fit(Saved):
    scaling: Scaling
    predictor: Form

    def score(self, x: Array) -> Array:
        # Distances and kernels take memory in proportion to the rows scored at once.
        batches = np.split(self.scaling.apply(x), range(_BATCH_ROWS, len(x), _BATCH_ROWS))
        return np.concatenate([self.predictor.score(batch) for batch in batches])


class Calibration(Saved):
    """Platt's sigmoid from a score to a probability."""

    slope: float
    intercept: float
    compress: bool = False
    """Whether the score spans orders of magnitude, and so passes through asinh first."""

    def probability(self, score: Array) -> Array:
        margin = self.slope * (np.arcsinh(score) if self.compress else score) + self.intercept
        return np.exp(-np.logaddexp(0, -margin))
