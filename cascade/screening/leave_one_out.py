"""Leave-one-out for a support vector machine, fast enough for thousands of settings."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

from cascade.console import progress
from cascade.screening.columns import Array
from cascade.screening.learners import SVM, Setting
from cascade.screening.statistics import youden_index


def leave_one_out_scores(setting: Setting, x: Array, truth: Array, to_beat: float = -2) -> Array:
    """Each row's score under the machine fitted on all the others.

    Leaving a row out can only worsen its score, so it gives up once Youden's index is down to
    `to_beat`. Leaving out a row that is no support vector changes nothing.
    """
    kernel = pairwise_kernels(x, None, setting["kernel"], filter_params=True, **setting)
    svm = SVM.build(0, **setting).set_params(kernel="precomputed")
    scores = svm.fit(kernel, truth).decision_function(kernel)
    margins = np.where(truth, scores, -scores)
    # The closest calls first, as they are the likeliest to turn into mistakes.
    for row in sorted(svm.support_, key=lambda row: (margins[row] < 0, margins[row])):
        if youden_index(truth, scores >= 0) <= to_beat:
            break
        others = np.arange(len(x)) != row
        svm.fit(kernel[others][:, others], truth[others])
        scores[row] = kernel[row, others][svm.support_] @ svm.dual_coef_[0] + svm.intercept_[0]
    return scores


def search(settings: Sequence[Setting], x: Array, truth: Array) -> Setting:
    """The setting with the best Youden index by leave-one-out. Of equals the first wins."""
    best, to_beat = settings[0], -2.0
    for setting in progress(settings, "Searching the settings"):
        index = youden_index(truth, leave_one_out_scores(setting, x, truth, to_beat) >= 0)
        if index > to_beat:
            # The margin covers the rounding of two equal indices.
            best, to_beat = setting, index + 1e-12
    return best
