import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cascade.models.acceptance import fit_acceptance
from cascade.models.logistic import fit_logistic


def simulated(notes, seed, per_note=1):
    """Even probabilities that are true, so those above t are right (1 + t) / 2 of the time."""
    draw = np.random.default_rng(seed)
    probabilities = draw.uniform(size=(notes, 1)).repeat(per_note, axis=1)
    # All of a note's suggestions are right or wrong together, which is the worst case.
    return probabilities, draw.uniform(size=(notes, 1)) < probabilities


def lowest_accepted(acceptance, target, notes=0):
    probabilities = np.linspace(0, 1, 1001)
    scores = acceptance.reliability.of(probabilities, np.full(1001, notes))
    return probabilities[scores >= acceptance.level(target).threshold].min(initial=1)


@pytest.mark.parametrize(("per_note", "least_found", "highest"), [(1, 35, 0.7), (3, 20, 0.9)])
def test_the_guarantee_holds_as_often_as_it_claims(per_note, least_found, highest):
    fits = [fit_acceptance(*simulated(800, seed, per_note), [0.8]) for seed in range(40)]
    lowest = [lowest_accepted(fit, 0.8) for fit in fits if fit.levels]
    assert len(lowest) >= least_found
    assert sum((1 + probability) / 2 < 0.8 for probability in lowest) <= 6
    assert np.median(lowest) < highest


def test_sure_suggestions_of_rare_diagnoses_are_passed_over_if_they_prove_wrong():
    draw = np.random.default_rng(0)
    probabilities, notes = draw.uniform(0.9, 1, (600, 1)), draw.choice([1, 80], (600, 1))
    right = draw.uniform(size=(600, 1)) < np.where(notes > 1, probabilities, 0.5)
    assert fit_acceptance(probabilities, right, [0.9]).levels == []
    acceptance = fit_acceptance(probabilities, right, [0.9], notes)
    assert lowest_accepted(acceptance, 0.9, notes=80) < 0.91
    assert lowest_accepted(acceptance, 0.9, notes=1) > 0.99


def test_it_needs_as_many_notes_as_it_says():
    def all_right(notes):
        return fit_acceptance(np.linspace(0.9, 0.99, notes)[:, None], np.ones((notes, 1), bool))

    needed = all_right(5).notes_needed(0.9)
    assert needed == 22
    assert all_right(needed - 1).level(0.9) is None
    assert all_right(needed).level(0.9).accepted == needed


def test_a_target_between_two_stored_ones_gets_the_stricter():
    acceptance = fit_acceptance(*simulated(3000, 0))
    assert acceptance.level(0.805) == acceptance.level(0.81) != acceptance.level(0.8)


def test_notes_that_would_never_be_accepted_show_nothing():
    assert fit_acceptance(np.zeros((500, 1)), np.ones((500, 1), bool)).levels == []


def test_the_logistic_fit_agrees_with_scikit_learn_and_survives_a_bad_start():
    draw = np.random.default_rng(0)
    table, counts = draw.normal(0, 5, (300, 3)), draw.uniform(size=300)
    truth = table[:, 0] + draw.logistic(size=300) > 0
    expected = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(table, truth, counts)
    weights = fit_logistic(table, truth, np.zeros(3), counts)
    assert weights == pytest.approx(expected.coef_[0], abs=1e-3)
    assert fit_logistic(table, truth, np.array([-8.0, 0, 0]))[0] > 0.5
