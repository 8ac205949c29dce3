import numpy as np
import pytest
from scipy.special import log_softmax

from cascade.models.calibration import (
    Blend,
    Temperature,
    conformal_threshold,
    fit_blend,
    fit_temperature,
)


def honest_model(notes, seed=0):
    """Log-probabilities, and labels that were really drawn from them."""
    random = np.random.default_rng(seed)
    log_probs = log_softmax(2.5 * random.normal(size=(notes, 8)), axis=1)
    return log_probs, (log_probs + random.gumbel(size=log_probs.shape)).argmax(axis=1)


def test_the_temperature_undoes_overconfidence():
    log_probs, targets = honest_model(3000)
    too_sure = log_softmax(3 * log_probs, axis=1)
    tempered = fit_temperature(too_sure, targets).apply(too_sure)
    accuracy = np.mean(log_probs.argmax(axis=1) == targets)
    assert np.exp(too_sure.max(axis=1)).mean() > accuracy + 0.15
    assert np.exp(tempered.max(axis=1)).mean() == pytest.approx(accuracy, abs=0.03)
    np.testing.assert_array_equal(tempered.argsort(), too_sure.argsort())


def test_a_note_that_favours_no_disease_stays_undecided():
    assert np.exp(Temperature(value=0.3).apply(np.zeros((1, 4)))[0]) == pytest.approx([0.25] * 4)


def test_a_cascade_that_is_sure_and_wrong_has_no_veto():
    assert Blend().mix(np.array([[0.0, -80.0]]), np.log([[0.02, 0.98]])).argmax() == 1


def test_a_few_easy_notes_do_not_drive_the_temperature_to_zero():
    assert 0.3 < fit_temperature(np.log([[0.8, 0.2]] * 5), [0] * 5).value < 2


def test_the_blend_leans_on_whichever_expert_knows():
    knowing, targets = honest_model(300)
    guessing, _ = honest_model(300, seed=1)
    assert fit_blend(guessing, knowing / 4, targets).weight > 0.9
    assert fit_blend(knowing, guessing / 4, targets).weight < 0.25


@pytest.mark.parametrize("coverage", [0.5, 0.8, 0.9])
def test_sets_cover_as_promised_even_from_few_calibration_notes(coverage):
    draws = np.random.default_rng(0).uniform(size=(4000, 20))
    covered = [row[0] >= conformal_threshold(row[1:], coverage) for row in draws]
    assert np.mean(covered) == pytest.approx(coverage, abs=0.02)


def test_too_few_notes_put_every_disease_in_the_set():
    assert conformal_threshold([0.4, 0.9], 0.9) == 0


def test_a_few_notes_do_not_turn_the_blend_from_the_lexical_expert():
    knowing, targets = honest_model(10)
    assert fit_blend(knowing, honest_model(10, seed=1)[0] / 4, targets).weight > 0.5
