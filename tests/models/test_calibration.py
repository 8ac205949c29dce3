import numpy as np
import pytest
from scipy.special import log_softmax

from cascade.models.calibration import Temperature, conformal_threshold, fit_temperature
from cascade.models.groups import CodeGroups
from cascade.models.ranking.encoder_weights import EncoderWeights
from cascade.models.task import OneDiagnosis


def honest_model(notes, seed=0):
    """Log-probabilities, and labels that were really drawn from them."""
    random = np.random.default_rng(seed)
    log_probs = log_softmax(2.5 * random.normal(size=(notes, 8)), axis=1)
    labels = (log_probs + random.gumbel(size=log_probs.shape)).argmax(axis=1)
    return log_probs, np.eye(8, dtype=bool)[labels]


def evidence_of(cascade):
    notes, codes = cascade.shape
    every = np.tile(np.arange(codes), (notes, 1))
    return EncoderWeights().evidence(cascade, CodeGroups.none(codes), every)


def cascades_share(cascade, words, truth):
    """Of the two fitted weights. Its evidence is half of its log-probability."""
    everywhere, task = np.ones_like(truth), OneDiagnosis(exhaustive=True)
    fitted = EncoderWeights().fitted(words, evidence_of(cascade), truth, everywhere, task)
    own = fitted.weights["cascade"] / 2
    return own / (own + fitted.slope)


def test_the_temperature_undoes_overconfidence():
    log_probs, truth = honest_model(3000)
    too_sure = log_softmax(3 * log_probs, axis=1)
    tempered = fit_temperature(too_sure, truth).apply(too_sure)
    accuracy = np.mean(log_probs.argmax(axis=1) == truth.argmax(axis=1))
    assert np.exp(too_sure.max(axis=1)).mean() > accuracy + 0.15
    assert np.exp(tempered.max(axis=1)).mean() == pytest.approx(accuracy, abs=0.03)
    np.testing.assert_array_equal(tempered.argsort(), too_sure.argsort())


def test_a_note_that_favours_no_disease_stays_undecided():
    assert np.exp(Temperature(value=0.3).apply(np.zeros((1, 4)))[0]) == pytest.approx([0.25] * 4)


def test_a_cascade_that_is_sure_and_wrong_has_no_veto():
    sure_and_wrong = evidence_of(np.array([[0.0, -80.0]]))
    assert EncoderWeights().apply(np.log([[0.02, 0.98]]), sure_and_wrong).argmax() == 1


def test_a_few_easy_notes_do_not_drive_the_temperature_to_zero():
    truth = np.array([[True, False]] * 5)
    assert 0.3 < fit_temperature(np.log([[0.8, 0.2]] * 5), truth).value < 2


def test_the_weights_lean_on_whichever_source_knows():
    knowing, truth = honest_model(300)
    guessing, _ = honest_model(300, seed=1)
    assert cascades_share(guessing, knowing, truth) < 0.1
    assert cascades_share(knowing, guessing, truth) > 0.75


@pytest.mark.parametrize("coverage", [0.5, 0.8, 0.9])
def test_sets_cover_as_promised_even_from_few_calibration_notes(coverage):
    draws = np.random.default_rng(0).uniform(size=(4000, 20))
    covered = [row[0] >= conformal_threshold(row[1:], coverage) for row in draws]
    assert np.mean(covered) == pytest.approx(coverage, abs=0.02)


def test_too_few_notes_put_every_disease_in_the_set():
    assert conformal_threshold([0.4, 0.9], 0.9) == 0


def test_a_few_notes_do_not_turn_the_weights_from_words_that_know():
    for seed in range(20):
        knowing, truth = honest_model(10, seed)
        assert cascades_share(honest_model(10, seed + 20)[0], knowing, truth) < 0.5
