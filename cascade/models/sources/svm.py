"""One linear SVM for each class against the rest, at a cost that grows with the notes alone.

Where classes are many, each learns from its own notes, the others most like them and a few at
random, and from the features that its own notes weigh most. Each fit takes a moment, so a long
run shows progress and stops when told.
"""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from cascade.console import progress
from cascade.models.sources.arrays import largest

# What all classes together may take, and the least that each one gets.
_NEGATIVES, _FEWEST_NEGATIVES = 100_000, 250
_FEATURES, _FEWEST_FEATURES = 4_000_000, 1_500
_MOST_POSITIVES = 5_000
_RANDOM_SHARE = 0.3
# The features by which the notes most like a class's are sought.
_SEARCH_FEATURES = 48


def fit_one_against_rest(
    features: sparse.csr_matrix,
    targets: sparse.spmatrix,
    *,
    strength: float = 1.0,
    balanced: bool = True,
    title: str = "Fitting",
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Coefficients with a column for each class, and intercepts.

    `targets` has a one for each class of each note. A class with no note gets a margin of -1.
    """
    import sklearn
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    targets = targets.tocsc()
    sizes = targets.getnnz(axis=0)
    learnable = np.flatnonzero((sizes > 0) & (sizes < features.shape[0]))
    intercepts = np.where(sizes > 0, 1, -1).astype(np.float32)
    columns = [(np.empty(0, np.int32), np.empty(0, np.float32))] * len(sizes)
    problems = _problems(features, targets, learnable)
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        sklearn.config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        for label in progress(learnable, title):
            table, used, positives = next(problems)
            weight = sizes[learnable].mean() / sizes[label] if balanced else 1.0
            truth = np.arange(table.shape[0]) < positives
            machine = LinearSVC(C=strength, dual=True, tol=1e-2, max_iter=200, random_state=0)
            machine.fit(table, truth, sample_weight=np.where(truth, weight, 1.0))
            columns[label] = (used, machine.coef_[0].astype(np.float32))
            intercepts[label] = machine.intercept_[0]
    indices, values = map(np.concatenate, zip(*columns, strict=True))
    starts = np.cumsum([0, *(len(used) for used, _ in columns)])
    shape = (features.shape[1], len(sizes))
    return sparse.csc_matrix((values, indices, starts), shape).tocsr(), intercepts


def _problems(
    features: sparse.csr_matrix, targets: sparse.csc_matrix, classes: np.ndarray
) -> Iterator[tuple[sparse.csr_matrix, np.ndarray, int]]:
    """For each class: its table with its own notes first, the features in it, and how many own."""
    random = np.random.default_rng(0)
    by_feature = features.T.tocsr()
    row_sizes, column_sizes = np.diff(features.indptr), np.diff(by_feature.indptr)
    usual = np.asarray(features.mean(axis=0)).ravel()
    present = np.flatnonzero(usual).astype(np.int32)
    most_negatives = max(_FEWEST_NEGATIVES, _NEGATIVES // len(classes))
    most_features = max(_FEWEST_FEATURES, _FEATURES // len(classes))
    for label in classes:
        own = targets.indices[targets.indptr[label] : targets.indptr[label + 1]]
        positives = random.permutation(own)[:_MOST_POSITIVES]
        total = sparse.csr_matrix(np.ones((1, len(positives)), np.float32)) @ features[positives]
        lead = total.data / len(positives) - usual[total.indices]
        search = largest(lead, _SEARCH_FEATURES)
        likeness = by_feature[total.indices[search]].T @ lead[search]
        negatives = _negatives(likeness, own, max(most_negatives, 3 * len(positives)), random)
        used = present
        # A class whose notes have no feature left would have nothing to be fitted on.
        if len(present) > most_features and total.nnz:
            used = np.sort(total.indices[largest(lead, most_features)])
        rows = np.concatenate([positives, negatives])
        # Cut first whichever way leaves less: the notes of a large corpus, or a long note's words.
        if row_sizes[rows].sum() < column_sizes[used].sum():
            yield features[rows][:, used], used, len(positives)
        else:
            yield by_feature[used][:, rows].T.tocsr(), used, len(positives)


def _negatives(
    likeness: np.ndarray, own: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    if len(likeness) - len(own) <= count:
        return np.setdiff1d(np.arange(len(likeness)), own)
    likeness[own] = 0
    alike = np.flatnonzero(likeness > 0)
    hardest = alike[largest(likeness[alike], round(count * (1 - _RANDOM_SHARE)))]
    drawn = random.choice(len(likeness), count - len(hardest), replace=False)
    return np.setdiff1d(np.concatenate([hardest, drawn]), own)
