from collections import Counter

import numpy as np
import pytest
from scipy.stats import fisher_exact, ks_2samp

from cascade.evaluation.drift import Drift, chapter_name
from cascade.evaluation.drift_tests import compare_summaries
from cascade.models.drift import NotesSummary
from cascade.reports.drift import drift_page
from tests.reports.recount import Page, assert_shows

DIGESTIVE, SKIN, MUSCLES = ([f"{c}{n / 10:04.1f}" for n in range(900)] for c in "KLM")


def batch(codes, seed, *, confidence=0.6, outside=0.1, length=30, unfamiliar=0.3):
    """The first suggestion, probability, flag, length and unfamiliar share of 200 notes."""
    random = np.random.default_rng(seed)
    first, flags = random.choice(codes, 200).tolist(), random.random(200) < outside
    spread = [random.normal(mean, mean / 5, 200) for mean in (confidence, length, unfamiliar)]
    return first, spread[0], int(flags.sum()), *spread[1:]


def signals(before, now, chapter_of=chapter_name):
    return compare_summaries(NotesSummary.of(*before), NotesSummary.of(*now), chapter_of)


def moved(found):
    return [name for name, signal in found.items() if signal.moved]


def test_another_mix_shows_among_thousands_of_rare_codes():
    found = signals(batch(DIGESTIVE + SKIN, 0), batch(MUSCLES, 1))
    assert moved(found) == ["suggestions"]
    assert found["suggestions"].shift == 1
    assert "musculoesquelético" in Drift("id", 200, 0, found).to_dict()["verdict"][1]


def test_another_mix_shows_among_labels_with_no_code():
    found = signals(batch(DIGESTIVE[:150], 0), batch(SKIN[:150], 1), lambda label: None)
    assert (moved(found), found["suggestions"].shift) == (["suggestions"], 1)


@pytest.mark.parametrize("codes", [DIGESTIVE[:10] + SKIN[:10], DIGESTIVE + SKIN])
def test_batches_of_one_kind_seldom_raise_an_alarm(codes):
    alarms = [moved(signals(batch(codes, seed), batch(codes, 99 + seed))) for seed in range(15)]
    assert sum(map(bool, alarms)) <= 1


@pytest.mark.parametrize(
    ("name", "worse"), [("unfamiliar", 0.5), ("outside", 0.4), ("confidence", 0.4)]
)
def test_only_a_change_for_the_worse_is_an_alarm(name, worse):
    usual, changed = batch(SKIN[:5], 0), batch(SKIN[:5], 1, **{name: worse})
    assert (moved(signals(usual, changed)), moved(signals(changed, usual))) == ([name], [])


def test_every_figure_on_the_page():
    before = batch(DIGESTIVE[:3] + SKIN[:3], 0)
    now = batch(DIGESTIVE[:3], 1, confidence=0.58, length=31, unfamiliar=0.31)
    drift = Drift("0123", 200, 0, signals(before, now), "my-model", "march.csv")
    page = Page(drift_page(drift.to_dict()))
    assert page.text("#names") == "Model: my-model 0123 Notes: march.csv"

    def spread(at, scale, alternative):
        test = ks_2samp(before[at], now[at], alternative)
        medians = [scale * np.median(each[at]) for each in (before, now)]
        return [*medians, 100 * test.statistic, pytest.approx(test.pvalue, abs=0.03)]

    flagged = [[each[2], 200 - each[2]] for each in (before, now)]
    outside = [before[2] / 2, now[2] / 2, max(now[2] - before[2], 0) / 2]
    on_skin = sum(code in SKIN for code in before[0]) / 2
    page.check(
        "signals",
        [
            spread(1, 100, "less"),
            [*outside, fisher_exact(flagged, alternative="less").pvalue],
            # Less what chance gives, and the least p-value of two tests of 999 permutations.
            [pytest.approx(on_skin, abs=4), 0.002],
            spread(3, 1, "two-sided"),
            spread(4, 100, "greater"),
        ],
    )
    old, new = Counter(before[0]), Counter(now[0])
    for code, text in page.rows("diagnoses"):
        assert_shows(text, [old[code] / 2, new[code] / 2, (new[code] - old[code]) / 2])
    for title, text in page.rows("chapters"):
        shares = [100 - on_skin, 100] if "digestivo" in title else [on_skin, 0]
        assert_shows(text, [*shares, shares[1] - shares[0]])
    assert page.unchecked == set()
