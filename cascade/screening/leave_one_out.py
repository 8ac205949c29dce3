"""Leave-one-out for a support vector machine, fast enough for thousands of settings.

Leaving out a row that is no support vector changes nothing, so only those are refitted.
"""

import logging
from collections.abc import Sequence

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.utils.parallel import Parallel, delayed

from cascade.screening.columns import Array
from cascade.screening.learners import SVM, Setting

log = logging.getLogger(__name__)

_BATCH = 126


def leave_one_out_scores(setting: Setting, x: Array, truth: Array) -> Array:
    """Each row's score under the machine fitted on all the others."""
    machine = _Machine(setting, x, truth)
    scores = machine.scores.copy()
    for row in machine.support:
        scores[row] = machine.score_without(row)
    return scores


def search(settings: Sequence[Setting], x: Array, truth: Array) -> Setting:
    """The setting with the best Youden index by leave-one-out. Of equals the first wins."""
    best, best_loss = settings[0], np.inf
    with Parallel(n_jobs=-1, prefer="threads") as parallel:
        for start in range(0, len(settings), _BATCH):
            batch = settings[start : start + _BATCH]
            losses = parallel(delayed(_loss)(setting, x, truth, best_loss) for setting in batch)
            if min(losses) < best_loss:
                best_loss = min(losses)
                best = batch[losses.index(best_loss)]
            log.info("Tried %d of %d settings.", start + len(batch), len(settings))
    return best


def _loss(setting: Setting, x: Array, truth: Array, to_beat: float) -> float:
    """One less Youden's index, in whole units; given up once it can't get below `to_beat`."""
    machine = _Machine(setting, x, truth)
    cost = np.where(truth, (~truth).sum(), truth.sum())
    margins = np.where(truth, machine.scores, -machine.scores)
    loss = 0
    for row in machine.support[np.argsort(margins[machine.support])]:
        if loss >= to_beat:
            break
        # A row that is misclassified even when fitted on is also misclassified when left out.
        if margins[row] < 0 or (machine.score_without(row) >= 0) != truth[row]:
            loss += int(cost[row])
    return loss


class _Machine:
    """One setting's machine on all rows, whose kernel every refit shares."""

    def __init__(self, setting: Setting, x: Array, truth: Array) -> None:
        self._kernel = pairwise_kernels(
            x, metric=setting["kernel"], filter_params=True, gamma=setting.get("gamma")
        )
        self._svm = SVM.build(0, **setting).set_params(kernel="precomputed")
        self._outcomes = truth.astype(int)
        self.support, weights, intercept = self._fit(np.arange(len(x)))
        self.scores = self._kernel[:, self.support] @ weights + intercept

    def score_without(self, row: int) -> float:
        support, weights, intercept = self._fit(np.delete(np.arange(len(self._kernel)), row))
        return float(self._kernel[row, support] @ weights + intercept)

    def _fit(self, rows: Array) -> tuple[Array, Array, float]:
        svm = self._svm.fit(self._kernel[rows][:, rows], self._outcomes[rows])
        return rows[svm.support_], svm.dual_coef_[0], svm.intercept_[0]
