"""A learned model's figures on a screening page, measured again with scikit-learn's own tools."""

from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics, model_selection
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from cascade.screening import TableOptions
from cascade.screening.fitting import Sample, patient_folds
from tests.reports.recount import assert_shows
from tests.screening.recount import accuracy_row, screened, shown_p, youden
from tests.screening.tables import clinic, masses


def logistic(cost):
    return make_pipeline(StandardScaler(), LogisticRegression(C=cost))


def folds(x, ill):
    return patient_folds(Sample(x, ill, np.arange(len(ill))), 5, seed=0)


def tuned(x, ill):
    """The best cost, and its cut-off: halfway from Youden's to the next held-out score down."""
    scores = {
        cost: model_selection.cross_val_predict(
            logistic(cost), x, ill, cv=folds(x, ill), method="decision_function"
        )
        for cost in (0.01, 0.1, 1, 10)
    }
    cost = max(scores, key=lambda cost: round(metrics.roc_auc_score(ill, scores[cost]), 9))
    own = scores[cost]
    bar, _, _ = youden(own, ill)
    return cost, (bar + own[own < bar].max()) / 2


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    table = clinic(75).assign(smoker=lambda rows: (rows.index % 3 == 0).astype(int))
    x, ill = table[["marker", "noise", "smoker"]].to_numpy(), table.index.to_numpy() % 2 == 0
    _, page, plots = screened(
        tmp_path_factory.mktemp("screened"),
        "custom",
        table.drop(columns=["id", "sex"]),
        options=TableOptions(target="outcome", positive="ill"),
        models=["logistic"],
    )
    risk, called = np.zeros(len(ill)), np.zeros(len(ill), bool)
    for train, test in folds(x, ill):
        seen = x[train], ill[train]
        cost, cutoff = tuned(*seen)
        called[test] = logistic(cost).fit(*seen).decision_function(x[test]) >= cutoff
        calibrated = CalibratedClassifierCV(logistic(cost), cv=folds(*seen), ensemble=False)
        risk[test] = calibrated.fit(*seen).predict_proba(x[test])[:, 1]
    return SimpleNamespace(page=page, plots=plots, x=x, ill=ill, risk=risk, called=called)


def test_the_nested_accuracy_and_the_saved_setting(case):
    row = accuracy_row(case.ill, case.risk, case.called)
    case.page.check("accuracy", [row])
    case.page.check("saved", [tuned(case.x, case.ill)])
    sensitivity, specificity, _, accuracy = 100 * np.array(row[4:16:3])
    opening = [sensitivity, specificity, *row[1:4], accuracy, 100 * case.ill.mean()]
    assert_shows(case.page.text(".verdict p"), opening)


def test_the_calibration_curve(case):
    axes, thirds = case.plots["Share with the disease"], np.argsort(case.risk).reshape(3, -1)
    points = np.column_stack([case.risk[thirds].mean(1), case.ill[thirds].mean(1)])
    assert axes.lines[0].get_xydata() == approx(points, abs=1e-3)
    assert_shows(axes.lines[0].get_label(), [np.mean((case.risk - case.ill) ** 2)])


def test_the_validation_curve(case):
    axes = case.plots["AUC"]
    areas = model_selection.validation_curve(
        logistic(1),
        case.x,
        case.ill,
        param_name="logisticregression__C",
        param_range=[float(label.get_text()) for label in axes.get_xticklabels()],
        cv=folds(case.x, case.ill),
        scoring="roc_auc",
    )
    for line, own in zip(axes.lines, areas, strict=True):
        assert line.get_ydata() == approx(own.mean(axis=1))


def test_the_importances_are_right_to_the_shuffles_noise(case):
    x, ill, axes = case.x, case.ill, case.plots["AUC lost"]
    model, options = logistic(tuned(x, ill)[0]), {"scoring": "roc_auc", "random_state": 0}
    lost = [
        permutation_importance(
            model.fit(x[train], ill[train]), x[test], ill[test], n_repeats=20, **options
        ).importances_mean
        for train, test in folds(x, ill)
    ]
    bars = zip(axes.get_yticklabels(), axes.patches, strict=True)
    expected = dict(zip(["marker", "noise", "smoker"], np.mean(lost, axis=0), strict=True))
    shown = {name.get_text().strip(): bar.get_width() for name, bar in bars}
    assert shown == approx(expected, abs=0.06)


def test_a_yes_or_no_feature(case):
    smokes, ill = case.x[:, 2] > 0, case.ill
    (a, b), (c, d) = cells = metrics.confusion_matrix(ill, smokes)
    shares = [100 * smokes[~ill].mean(), 100 * smokes[ill].mean()]
    tests = [shown_p(stats.fisher_exact(cells).pvalue), (a * d - b * c) / (a * d + b * c)]
    assert_shows(dict(case.page.rows("features"))["smoker"], shares + tests)


def test_the_published_holdout(tmp_path):
    _, page, _ = screened(tmp_path, "breast", protocol="published", models=["naive_bayes"])
    x, benign = load_breast_cancer(return_X_y=True)
    train, test, ill, truth = model_selection.train_test_split(
        x, benign == 0, test_size=0.3, random_state=10
    )
    model = make_pipeline(StandardScaler(), GaussianNB()).fit(train, ill)
    odds = np.diff(model.predict_log_proba(test)).ravel()
    page.check("holdout", [accuracy_row(truth, odds, model.predict(test))])


def test_the_luck_of_the_split(tmp_path):
    table = masses()
    model, _, plots = screened(tmp_path, "adnexal", table, protocol="published", models=["rmi2"])
    ill, score = table["resultado"] == "maligno", [r["score"] for r in model.apply(table)]
    splits = (
        model_selection.train_test_split(ill, score, test_size=0.2, random_state=n, stratify=ill)
        for n in range(30)
    )
    areas = [metrics.roc_auc_score(*split[1::2]) for split in splits]
    dots, bar = plots["AUC on a split's test rows"].lines
    assert [*dots.get_xdata(), *bar.get_xdata()] == approx([*areas, np.mean(areas)])
