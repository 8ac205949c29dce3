import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from cascade.screening import statistics
from cascade.screening.statistics import describe_feature

RANDOM = np.random.default_rng(0)
TRUTH = np.arange(80) % 3 == 0
SCORE = RANDOM.normal(TRUTH * 1.2).round(1)
OTHER = RANDOM.normal(TRUTH * 0.6).round(1)
ROWS = np.arange(80)


def wins(score):
    return (np.sign(score[TRUTH][:, None] - score[~TRUTH]) + 1) / 2


def delong_error(pairs):
    sides = pairs.mean(axis=1), pairs.mean(axis=0)
    return sum(side.var(ddof=1) / len(side) for side in sides) ** 0.5


def test_measures_agree_with_the_libraries():
    predicted = SCORE >= 0.6
    measures = statistics.accuracy_measures(TRUTH, SCORE, predicted, ROWS)
    found = stats.binomtest(int(predicted[TRUTH].sum()), int(TRUTH.sum()))
    assert measures["auc"] == pytest.approx(roc_auc_score(TRUTH, SCORE))
    assert measures["f1"] == pytest.approx(f1_score(TRUTH, predicted))
    assert measures["f1_ci"][0] < measures["f1"] < measures["f1_ci"][1]
    assert measures["sensitivity_ci"] == pytest.approx(found.proportion_ci(method="wilson"))


def test_delong_agrees_with_its_definition_over_all_pairs():
    low, high = statistics.auc_interval(TRUTH, SCORE, ROWS)
    assert (high - low) / 2 == pytest.approx(stats.norm.ppf(0.975) * delong_error(wins(SCORE)))
    gain = wins(SCORE) - wins(OTHER)
    test = statistics.delong_test(TRUTH, SCORE, OTHER, ROWS)
    assert test["z"] == pytest.approx(gain.mean() / delong_error(gain))
    assert statistics.delong_test(TRUTH, SCORE, SCORE, ROWS)["p"] == 1


def test_a_second_copy_of_each_patient_narrows_no_interval():
    once = statistics.accuracy_measures(TRUTH, SCORE, SCORE > 0.5, ROWS)
    truth, score, patients = (np.tile(each, 2) for each in (TRUTH, SCORE, ROWS))
    twice = statistics.accuracy_measures(truth, score, score > 0.5, patients)
    for interval in ("auc_ci", "accuracy_ci", "sensitivity_ci", "f1_ci"):
        assert twice[interval] == pytest.approx(once[interval])


def test_precision_is_absent_without_a_positive_call():
    measures = statistics.accuracy_measures(TRUTH, SCORE, SCORE > 99, ROWS)
    assert (measures["precision"], measures["f1"]) == (None, 0)
    assert statistics.predictive_values(0, 1, 0.1)["ppv"] is None


def test_youden_cutoff_includes_its_own_score():
    truth = np.array([False, False, True, False, True, True])
    found = statistics.youden_cutoff(truth, np.array([1, 2, 5, 3, 4, 6]))
    assert found == {"cutoff": 4, "sensitivity": 1, "specificity": 1}


def test_predictive_values_follow_the_prevalence():
    values = statistics.predictive_values(0.9, 0.96, 0.01)
    assert (values["ppv"], values["npv"]) == pytest.approx((90 / 486, 9504 / 9514))


@given(st.lists(st.integers(0, 5), min_size=6, max_size=20).filter(lambda v: len(set(v)) > 1))
def test_gamma_counts_the_untied_pairs(values):
    values, truth = np.array(values, dtype=float), np.arange(len(values)) % 2 == 0
    signs = np.sign(values[truth][:, None] - values[~truth])
    assert describe_feature(values, truth)["gamma"] == pytest.approx(signs.sum() / abs(signs).sum())


def test_each_kind_of_feature_gets_its_own_tests():
    tea = describe_feature(np.array([1.0, 1, 1, 0, 1, 0, 0, 0]), np.arange(8) < 4)
    assert tea["fisher_p"] == pytest.approx(34 / 70)
    numeric = describe_feature(SCORE, TRUTH)
    assert numeric["f_p"] == pytest.approx(stats.ttest_ind(SCORE[TRUTH], SCORE[~TRUTH]).pvalue)
    ranks = stats.mannwhitneyu(SCORE[TRUTH], SCORE[~TRUTH], use_continuity=False)
    assert numeric["kruskal_p"] == pytest.approx(ranks.pvalue)
    assert describe_feature(np.ones(80), TRUTH) == {"kind": "constant"}
