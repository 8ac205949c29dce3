"""Ridge regression for all classes in one solve, where notes are few and classes many.

It is as accurate there as an SVM for each class, and several times as fast.
"""

import numpy as np
from scipy import sparse

from cascade.console import progress
from cascade.models.sources.notes import MANY_NOTES

# Its table has a row and a column for each note and name.
_MOST_ROWS, _FEWEST_CLASSES = 3 * MANY_NOTES, 60
_PENALTY = 0.5
# A constant feature's square, which gives each class an intercept.
_CONSTANT = 0.05
# Weights under this share of their class's largest are dropped.
_NEGLIGIBLE = 0.04
_CLASSES_AT_A_TIME = 32


def suits(targets: sparse.csc_matrix) -> bool:
    classes = np.count_nonzero(targets.getnnz(axis=0))
    return bool(targets.shape[0] <= _MOST_ROWS and classes >= _FEWEST_CLASSES)


def fit_ridge(
    features: sparse.csr_matrix, targets: sparse.csc_matrix, title: str
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Coefficients with a column for each class, and intercepts, for margins from -1 to 1."""
    from scipy.linalg import solve

    sizes = targets.getnnz(axis=0)
    present = np.flatnonzero(sizes)
    # A note of a rare class counts for more.
    rarity = (targets @ (1 / np.sqrt(np.maximum(sizes, 1)))) / targets.getnnz(axis=1)
    by_feature = features.T.tocsr()
    kernel = (features @ by_feature).toarray() + _CONSTANT
    kernel += np.diag(_PENALTY * rarity.mean() / rarity)
    duals = 2 * solve(kernel, targets[:, present].toarray(), assume_a="pos").astype(np.float32)
    intercepts = np.full(len(sizes), -1, np.float32)
    intercepts[present] += _CONSTANT * duals.sum(axis=0)

    entries = []
    for first in progress(range(0, len(present), _CLASSES_AT_A_TIME), title):
        weights = by_feature @ duals[:, first : first + _CLASSES_AT_A_TIME]
        size = np.abs(weights)
        kept = np.flatnonzero(size > _NEGLIGIBLE * size.max(axis=0))
        rows, columns = np.divmod(kept, weights.shape[1])
        entries.append((weights.ravel()[kept], rows, present[first + columns]))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_matrix((values, (rows, columns)), (features.shape[1], len(sizes))), intercepts
