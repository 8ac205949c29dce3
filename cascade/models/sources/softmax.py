"""A softmax over many classes through a few dimensions, as fastText learns it.

Each step scores only its batch's own classes and a sample of the others, so its cost does not
grow with the classes.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cascade.console import progress
from cascade.models.sources.arrays import renumbered

_DIMENSIONS = 64
_FEWEST_STEPS, _TERM_RATE = 300, 0.2
# Each step sees this share of an example's terms, so that no code rests on a few of them.
_TERMS_SEEN = 0.5
_MANY_EXAMPLES = 130_000
# Rare classes are sampled more often than they occur.
_FLATTENING = 0.6


class _Schedule(NamedTuple):
    batch: int
    sampled_classes: int
    epochs: int
    class_rate: float


_USUAL = _Schedule(batch=256, sampled_classes=1024, epochs=5, class_rate=0.05)
# Among many examples a large batch is as good, and shares the reading of its terms' vectors.
_LARGE = _Schedule(batch=1024, sampled_classes=768, epochs=5, class_rate=0.05)
# Its rate makes it as sure as the full fit, which keeps a ranker that learns from it calibrated.
_DRAFT = _Schedule(batch=1024, sampled_classes=512, epochs=2, class_rate=0.1)


@dataclass
class _Adagrad:
    """Vectors with a learning rate each."""

    vectors: np.ndarray
    rate: float

    def __post_init__(self) -> None:
        self._squares = np.full(len(self.vectors), 1e-6, np.float32)

    def of(self, rows: np.ndarray) -> np.ndarray:
        """The vectors that the next `descend` moves."""
        self._rows, self._taken = rows, self.vectors.take(rows, axis=0)
        return self._taken

    def descend(self, gradients: np.ndarray, share: float) -> None:
        rows = self._rows
        self._squares[rows] += np.einsum("ij,ij->i", gradients, gradients) / _DIMENSIONS
        gradients *= (share * self.rate / np.sqrt(self._squares[rows]))[:, None]
        self.vectors[rows] = np.subtract(self._taken, gradients, out=gradients)


def fit_softmax(
    features: sparse.csr_matrix,
    targets: sparse.csr_matrix,
    groups: sparse.csr_matrix,
    title: str,
    *,
    draft: bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A vector for each feature, one for each class, and the classes' intercepts.

    `groups` has a row for each class. The classes of a group share a part of their vectors.
    Among many examples, a `draft` takes a third of the time and is a little less accurate.
    """
    random, labelled = np.random.default_rng(0), np.flatnonzero(targets.getnnz(axis=1))
    notes, classes = len(labelled), targets.shape[1]
    size, samples, epochs, rate = _USUAL if notes < _MANY_EXAMPLES else _DRAFT if draft else _LARGE
    start = random.standard_normal((features.shape[1], _DIMENSIONS), np.float32) / 10
    terms = _Adagrad(start, _TERM_RATE)
    parts_of = sparse.hstack([sparse.identity(classes), groups], "csr", np.float32)
    parts = _Adagrad(np.zeros((parts_of.shape[1], _DIMENSIONS), np.float32), rate)

    sizes = np.asarray(targets.sum(axis=0)).ravel() + 0.5
    intercepts = np.log(sizes / sizes.sum()).astype(np.float32)
    draws = sizes**_FLATTENING / (sizes**_FLATTENING).sum()
    # A class that is seldom in a step stands for the many like it that are not.
    chances = -np.expm1(-samples * draws - size * sizes / notes)
    allowances = -np.log(chances).astype(np.float32)

    steps = max(epochs * notes // size, _FEWEST_STEPS)
    order = np.concatenate([random.permutation(labelled) for _ in range(steps * size // notes + 1)])
    sampled = random.choice(classes, (steps, samples), p=draws)
    for step in progress(range(steps), title):
        rows = order[step * size : (step + 1) * size]
        (own_terms, batch), truth = _in_use(_thinned(features[rows], random)), targets[rows].tocoo()
        scored = np.union1d(truth.col, sampled[step])
        right = (truth.row, np.searchsorted(scored, truth.col))
        own_parts, sums = _in_use(parts_of[scored])
        hidden, vectors = batch @ terms.of(own_terms), sums @ parts.of(own_parts)

        errors = hidden @ vectors.T
        errors += (intercepts + allowances)[scored]
        errors[right] -= allowances[truth.col]
        errors -= errors.max(axis=1, keepdims=True)
        np.exp(errors, out=errors)
        wanted = np.bincount(truth.row, truth.data, size).astype(np.float32)
        errors *= (wanted / errors.sum(axis=1))[:, None]
        errors[right] -= truth.data

        share = 1 - step / steps
        terms.descend(batch.T @ (errors @ vectors), share)
        parts.descend(sums.T @ (errors.T @ hidden), share)
    return terms.vectors, parts_of @ parts.vectors, intercepts


def _thinned(table: sparse.csr_matrix, random: np.random.Generator) -> sparse.csr_matrix:
    """Dropout, in place."""
    table.data *= (random.random(table.nnz, np.float32) < _TERMS_SEEN) / np.float32(_TERMS_SEEN)
    table.eliminate_zeros()
    return table


def _in_use(table: sparse.csr_matrix) -> tuple[np.ndarray, sparse.csr_matrix]:
    """The columns that have an entry, and the table with just those."""
    columns, places = renumbered(table.indices, table.shape[1])
    shape = (table.shape[0], len(columns))
    return columns, sparse.csr_matrix((table.data, places, table.indptr), shape)
