"""One linear SVM for each class against the rest, so that a long run can show its progress."""

import warnings

import numpy as np
from scipy import sparse

from cascade.console import progress


def fit_one_against_rest(
    features: sparse.csr_matrix, targets: sparse.csc_matrix, title: str
) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Coefficients with a column for each class, and intercepts.

    `targets` has a one for each class of each note. A class with no note gets a margin of -1.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import LinearSVC

    features, sizes = features.astype(float), targets.getnnz(axis=0)
    learnable = np.flatnonzero((sizes > 0) & (sizes < features.shape[0]))
    intercepts = np.where(sizes > 0, 1, -1).astype(np.float32)
    rows = [sparse.csr_matrix((1, features.shape[1]), dtype=np.float32)] * len(sizes)
    machine = LinearSVC(dual=True, tol=1e-2, max_iter=200, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for label in progress(learnable, title):
            truth = targets[:, label].toarray().ravel() > 0
            machine.fit(features, truth, np.where(truth, sizes[learnable].mean() / sizes[label], 1))
            rows[label] = sparse.csr_matrix(machine.coef_, dtype=np.float32)
            intercepts[label] = machine.intercept_[0]
    return sparse.vstack(rows).T.tocsr(), intercepts
