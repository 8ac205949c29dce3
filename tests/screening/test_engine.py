import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from cascade.screening import fitting, learners, protocols
from cascade.screening.fitting import Model, Sample
from cascade.screening.leave_one_out import leave_one_out_scores, search
from cascade.screening.statistics import auc, youden_index
from cascade.screening.studies import FULL_GRID, WINNER, grid


def synthetic(rows=50, seed=0, signal=1.0):
    truth = np.arange(rows) % 5 < 2
    x = np.random.default_rng(seed).normal(signal * truth[:, None], size=(rows, 3))
    return Sample(x.round(1), truth, np.arange(rows))


def library_score(fitted, x):
    if hasattr(fitted, "get_booster"):
        return fitted.predict(x, output_margin=True)
    if hasattr(fitted, "predict_joint_log_proba"):
        return np.diff(fitted.predict_joint_log_proba(x))[:, 0]
    if hasattr(fitted, "decision_function"):
        return fitted.decision_function(x)
    return fitted.predict_proba(x)[:, 1]


@pytest.mark.parametrize(
    ("learner", "setting"),
    [
        (learners.LOGISTIC, {}),
        (learners.SVM, {"kernel": "linear", "weight": 1.9}),
        (learners.SVM, {"gamma": 0.3}),
        (learners.RANDOM_FOREST, {"n_estimators": 10, "min_samples_leaf": 3}),
        (learners.DECISION_TREE, {"max_depth": 3}),
        (learners.XGBOOST, {"n_estimators": 20}),
        (learners.XGBOOST, {"n_estimators": 20, "tree_method": "exact", "base_score": 0.5}),
        (learners.NAIVE_BAYES, {}),
        (learners.KNN, {"n_neighbors": 3}),
    ],
)
def test_the_saved_numbers_score_as_the_library_does(learner, setting):
    sample = synthetic()
    fitted = fitting.fit(Model("model", learner, []), setting, sample, seed=0)
    library = learner.build(0, **setting).fit(fitted.scaling.apply(sample.x), sample.truth * 1)
    # Rounded values fall right on the trees' thresholds.
    new = synthetic(300, seed=1).x
    x = fitted.scaling.apply(new)
    assert fitted.score(new) == pytest.approx(library_score(library, x), abs=1e-5)
    assert ((fitted.score(new) >= learner.cutoff) == library.predict(x)).all()


@given(
    st.lists(st.sampled_from([(0,), (1,), (0, 0), (0, 1), (1, 1)]), min_size=4), st.integers(0, 9)
)
def test_folds_keep_patients_whole_and_hold_both_outcomes(patients, seed):
    patients = [*patients, (0,), (1,), (0, 1)]
    truth = np.concatenate(patients).astype(bool)
    ids = np.repeat(np.arange(len(patients)), [len(rows) for rows in patients])
    folds = fitting.patient_folds(Sample(truth[:, None], truth, ids), 5, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(truth)))
    for train, test in folds:
        assert not set(ids[train]) & set(ids[test])
        assert set(truth[test]) == set(truth[train]) == {False, True}


def test_nested_is_not_fooled_by_repeated_patients():
    noise = synthetic(100, signal=0)
    repeated = noise[np.repeat(np.arange(100), 3)]
    model = Model("knn", learners.KNN, [], grid(n_neighbors=[1, 3]))
    ungrouped = Sample(repeated.x, repeated.truth, np.arange(300))
    assert auc(repeated.truth, protocols.nested(model, ungrouped, 0).score) > 0.9
    assert auc(repeated.truth, protocols.nested(model, repeated, 0).score) < 0.65


def test_a_held_out_row_has_no_say_in_its_folds_scaling_or_tuning():
    sample = synthetic()
    model = Model("svm", learners.SVM, [], grid(C=[0.1, 10], gamma=[0.3]))
    _, (outlier, *others) = fitting.patient_folds(sample, fitting.FOLDS, 0)[0]
    before = protocols.nested(model, sample, 0)
    sample.x[outlier] = 1000
    assert protocols.nested(model, sample, 0).score[others] == pytest.approx(before.score[others])


def test_the_leave_one_out_shortcuts_equal_refitting_for_every_row():
    sample, settings = synthetic(40), FULL_GRID[::350]
    merits = []
    for setting in settings:
        svm = learners.SVM.build(0, **setting)
        plain = cross_val_predict(
            svm, sample.x, sample.truth.astype(int), cv=LeaveOneOut(), method="decision_function"
        )
        fast = leave_one_out_scores(setting, sample.x, sample.truth)
        assert fast == pytest.approx(plain, abs=0.02)
        merits.append(youden_index(sample.truth, plain >= 0))
    assert search(settings, sample.x, sample.truth) == settings[np.argmax(merits)]


def test_the_full_grid_is_the_published_one():
    assert len({tuple(setting.items()) for setting in FULL_GRID}) == 2394
    assert WINNER in FULL_GRID


def test_screening_imports_no_torch():
    code = "import sys, cascade.screening, cascade.reports.screening; exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
