"""A screening page's statistics, by other code than the page's."""

import numpy as np
from scipy import stats
from sklearn import metrics

from cascade.screening import screen
from tests.reports.recount import Page, drawn

Z = stats.norm.ppf(0.975)


def screened(out, *arguments, **options):
    """A study's model, its page and its plots."""
    with drawn() as plots:
        model = screen(*arguments, out=out, **options).model
    return model, Page((out / "report.html").read_text("utf-8")), plots


def youden(score, ill):
    """The best cut-off, with its sensitivity and specificity."""
    bars = [[bar, np.mean(score[ill] >= bar), np.mean(score[~ill] < bar)] for bar in score]
    return max(bars, key=lambda bar: (round(bar[1] + bar[2], 9), bar[0]))


def wins(score, ill):
    """For each pair of an ill row and a well one, whether the ill one scores higher."""
    return (np.sign(score[ill, None] - score[~ill]) + 1) / 2


def delong_error(pairs):
    return sum(stats.sem(pairs.mean(axis)) ** 2 for axis in (0, 1)) ** 0.5


def wilson(hits):
    bounds = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return [hits.mean(), *bounds]


def shown_p(p):
    return max(p, 0.001)


def accuracy_row(ill, score, called):
    area, right = metrics.roc_auc_score(ill, score), called == ill
    margin = Z * delong_error(wins(score, ill))
    shares = [n for own in (ill, ~ill, called, ill | ~ill) for n in wilson(right[own])]
    f1_bounds = [2 * j / (1 + j) for j in wilson(right[ill | called])[1:]]
    f1 = metrics.f1_score(ill, called)
    return [len(ill), area, area - margin, min(area + margin, 1), *shares, f1, *f1_bounds]
