"""Fitted models as plain numbers, scored with numpy alone.

A saved model therefore outlives the library release that fitted it, and holds no code.
Each form's `score` takes scaled features, one row a patient, and rises with disease.
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial.distance import cdist

from cascade.screening.columns import Array, Stored

LEAF = -1


class Linear(Stored):
    form: Literal["linear"] = "linear"
    weights: list[float]
    intercept: float

    def score(self, x: Array) -> Array:
        return x @ np.array(self.weights) + self.intercept


class Radial(Stored):
    """A support vector machine with a Gaussian kernel."""

    form: Literal["radial"] = "radial"
    vectors: list[list[float]]
    weights: list[float]
    gamma: float
    intercept: float

    def score(self, x: Array) -> Array:
        kernel = np.exp(-self.gamma * cdist(x, self.vectors, "sqeuclidean"))
        return kernel @ np.array(self.weights) + self.intercept


class Neighbours(Stored):
    """The share of disease among the `k` nearest rows."""

    form: Literal["neighbours"] = "neighbours"
    vectors: list[list[float]]
    outcomes: list[bool]
    k: int = Field(ge=1)

    def score(self, x: Array) -> Array:
        nearest = np.argsort(cdist(x, self.vectors), axis=1, kind="stable")[:, : self.k]
        return np.array(self.outcomes)[nearest].mean(axis=1)


class Gaussians(Stored):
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


class Tree(Stored):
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

    def score(self, x: Array) -> Array:
        feature, left, right, value = map(
            np.array, (self.feature, self.left, self.right, self.value)
        )
        node = np.zeros(len(x), dtype=int)
        while len(rows := np.flatnonzero(feature[node] != LEAF)):
            at = node[rows]
            node[rows] = np.where(x[rows, feature[at]] <= value[at], left[at], right[at])
        return value[node]


class Trees(Stored):
    form: Literal["trees"] = "trees"
    trees: list[Tree]
    divisor: int = Field(default=1, ge=1)
    intercept: float = 0.0

    def score(self, x: Array) -> Array:
        # Both libraries choose their thresholds on single-precision features.
        single = x.astype(np.float32)
        total = sum((tree.score(single) for tree in self.trees), np.zeros(len(x)))
        return total / self.divisor + self.intercept


Form = Annotated[Linear | Radial | Neighbours | Gaussians | Trees, Field(discriminator="form")]


class Scaling(Stored):
    centre: list[float]
    scale: list[float]

    def apply(self, x: Array) -> Array:
        return (x - np.array(self.centre)) / np.array(self.scale)


class Calibration(Stored):
    """Platt's sigmoid from a score to a probability."""

    slope: float
    intercept: float
    compress: bool = False
    """Whether the score spans orders of magnitude, and so passes through asinh first."""

    def probability(self, score: Array) -> Array:
        margin = self.slope * (np.arcsinh(score) if self.compress else score) + self.intercept
        return np.exp(-np.logaddexp(0, -margin))
