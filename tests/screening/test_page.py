"""The figures on a screening page, counted again from what `apply` answers."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics

from tests.reports.recount import assert_shows
from tests.screening.recount import accuracy_row, delong_error, screened, shown_p, wins, youden
from tests.screening.tables import masses

# An index learns nothing, so its answers are those that the page tested.
INDICES = ["rmi2", "rmi3"]


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    out, table = tmp_path_factory.mktemp("screened"), masses()
    model, page, plots = screened(out, "adnexal", table, models=INDICES, prevalence=0.1)
    answers = [pd.DataFrame(model.apply(table, model=name)) for name in INDICES]
    return SimpleNamespace(
        page=page,
        plots=plots,
        table=table,
        ill=(table["resultado"] == "maligno").to_numpy(),
        answers=[(rows["score"].to_numpy(), rows["positive"].to_numpy()) for rows in answers],
    )


def test_accuracy_and_its_intervals(case):
    case.page.check("accuracy", [accuracy_row(case.ill, *own) for own in case.answers])


def test_cutoffs_and_predictive_values(case):
    ill, rows = case.ill, []
    for score, called in case.answers:
        found, cleared = called[ill].mean(), 1 - called[~ill].mean()
        values = [found / (found + 9 * (1 - cleared)), 9 * cleared / (9 * cleared + 1 - found)]
        rows.append([sum(ill & ~called), sum(~ill & called), *values, *youden(score, ill)])
    case.page.check("cutoffs", rows)
    case.page.check("saved", [[200], [200]])


def test_the_difference_in_auc(case):
    first, second = (wins(score, case.ill) for score, _ in case.answers)
    z = (first - second).mean() / delong_error(first - second)
    p = shown_p(2 * stats.norm.sf(abs(z)))
    case.page.check("pairs", [[60, (first - second).mean(), z, p]])


def test_the_features_by_outcome(case):
    for (_, text), (score, _) in zip(case.page.rows("features"), case.answers, strict=True):
        sides, signs = (score[~case.ill], score[case.ill]), 2 * wins(score, case.ill) - 1
        quartiles = [n for side in sides for n in np.quantile(side, [0.5, 0.25, 0.75])]
        tests = [shown_p(test(*sides).pvalue) for test in (stats.kruskal, stats.f_oneway)]
        assert_shows(text, [*quartiles, *tests, signs.sum() / abs(signs).sum()])


def test_the_roc_curves_and_their_dots(case):
    ill, (_, *lines) = case.ill, case.plots["Sensitivity"].lines
    for curve, dot, (score, called) in zip(lines[::2], lines[1::2], case.answers, strict=True):
        assert metrics.auc(*curve.get_data()) == approx(wins(score, ill).mean(), abs=1e-4)
        assert dot.get_xydata()[0] == approx([called[~ill].mean(), called[ill].mean()])
