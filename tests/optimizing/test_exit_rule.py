"""The early exit's rule and the thresholds, on simulated answers with enough notes to judge."""

import numpy as np
import pytest
from scipy.special import log_expit, log_softmax

from cascade.inference.early_exit import leads, rescaled, skips
from cascade.models.calibration import conformal_threshold
from cascade.models.manifest import Components
from cascade.models.optimized import EarlyExit
from cascade.models.ranking.encoder_weights import EncoderWeights
from cascade.models.task import OneDiagnosis, SeveralDiagnoses
from cascade.training.optimizing.exit_rule import changed_answers, fit_exit, usual_exit
from cascade.training.optimizing.recalibration import carry_thresholds

USUAL = EarlyExit(lead=2)


def answers(task, notes, seed, disagreement=1.0):
    """The words' log-probabilities, and the whole model's."""
    random = np.random.default_rng(seed)
    cheap = 4 * random.normal(size=(notes, 6))
    full = cheap + disagreement * random.normal(size=cheap.shape)
    return task.log_probs(cheap), task.log_probs(full)


def fitted(task, cheap, full):
    return fit_exit(task, ["nota"] * len(cheap), cheap, full, 0.03, USUAL)


@pytest.mark.parametrize("task", [OneDiagnosis(), SeveralDiagnoses(0.4)])
def test_new_notes_change_no_more_often_than_was_asked(task):
    cheap, full = answers(task, 5000, seed=0)
    changed = changed_answers(task, cheap, full)
    texts = ["a" * length for length in np.random.default_rng(0).integers(20, 400, 5000)]
    rules = [
        fit_exit(task, texts[:300], *answers(task, 300, seed), 0.03, USUAL) for seed in range(1, 30)
    ]
    shares = [changed[skips(task, rule, cheap, texts)].sum() / 5000 for rule in rules]
    assert 0.005 < np.mean(shares) < 0.03


def test_a_longer_note_needs_less_of_a_lead_but_no_length_excuses_a_tie():
    rule, texts = EarlyExit(lead=2, usual_length=100), ["a" * n for n in (50, 100, 200, 99_999)]

    def skipping(lead):
        cheap = log_softmax(np.tile([lead, 0.0], (len(texts), 1)), axis=1)
        return skips(OneDiagnosis(), rule, cheap, texts).tolist()

    assert skipping(2.1) == [False, True, True, True]
    assert skipping(1.5) == [False, False, True, True]
    assert skipping(0.9) == [False] * 4


def test_an_encoder_that_knows_better_is_seldom_skipped():
    task = OneDiagnosis()
    cheap, full = answers(task, 1000, seed=0, disagreement=20)
    assert (leads(task, cheap) >= fitted(task, cheap, full).lead).mean() < 0.05


def test_a_few_notes_cannot_loosen_the_usual_rule():
    task = OneDiagnosis()
    assert fitted(task, *answers(task, 20, 0, disagreement=0)).lead == USUAL.lead


def test_without_notes_a_strong_encoder_is_skipped_less():
    weights = [EncoderWeights(slope=w, weights={"cascade": 2 * (1 - w)}) for w in (0.8, 0.5, 0.2)]
    asked = [usual_exit(Components(encoder_weights=each)).lead for each in weights]
    assert asked == pytest.approx([1, 2, 8])


def test_overconfident_words_are_scaled_to_the_whole_model():
    task = OneDiagnosis(exhaustive=True)
    _, full = answers(task, 500, seed=0)
    cheap = log_softmax(2 * full, axis=1)
    rule = fitted(task, cheap, full)
    assert np.exp(rescaled(task, cheap, rule.scale)) == pytest.approx(np.exp(full), abs=0.01)


def test_with_several_diagnoses_the_nearest_to_its_threshold_sets_the_lead():
    log_probs = log_expit(np.array([[5.0, -4.0, -np.inf], [9.0, 0.5, np.inf]]))
    assert leads(SeveralDiagnoses(0.5), log_probs) == pytest.approx([4, 0.5])


def test_sets_keep_their_coverage_without_labels():
    random = np.random.default_rng(0)
    true = log_softmax(2 * random.normal(size=(9000, 6)), axis=1)
    labels = (true + random.gumbel(size=true.shape)).argmax(axis=1)
    sharper = log_softmax(2 * true, axis=1)
    own_before, own_after = (np.exp(each[np.arange(9000), labels]) for each in (true, sharper))
    components = Components(conformal=sorted(own_before[:3000]))

    def coverage():
        return (own_after[4000:] >= conformal_threshold(components.conformal, 0.9)).mean()

    assert coverage() < 0.82
    assert carry_thresholds(components, true[3000:4000], sharper[3000:4000])
    assert coverage() == pytest.approx(0.9, abs=0.02)
