"""Two-sample tests between the summary of a model's training notes and that of new ones."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import fisher_exact

from cascade.models.drift import Distribution, NotesSummary

# How often all the tests together may raise an alarm by chance.
FALSE_ALARMS = 0.03
_TESTS = 5
# In a large batch any trifle is significant, so a shift must also involve this share of notes.
_LEAST_SHIFT = 0.12
_LEAST_OUTSIDE_SHIFT = 0.05
_PERMUTATIONS = 999
_DIAGNOSES_SHOWN = 8


@dataclass(frozen=True)
class Signal:
    """One test. `before` and `now` are medians, or for "outside" shares, or else None."""

    moved: bool
    p_value: float
    # The share of the notes that would have to change for the two to agree.
    shift: float
    before: float | None = None
    now: float | None = None
    # For "suggestions", those whose share changed most: each one's `label`, `before` and `now`.
    diagnoses: list[dict[str, str | float]] = field(default_factory=list)
    # The same for the chapters of their codes.
    chapters: list[dict[str, str | float]] = field(default_factory=list)


def compare_summaries(
    before: NotesSummary, now: NotesSummary, chapter_of: Callable[[str], str | None]
) -> dict[str, Signal]:
    """More confidence, or fewer notes outside or unfamiliar words, are no cause for alarm."""
    return {
        "confidence": _distributions(before.confidence, now.confidence, directions=[-1]),
        "outside": _outside(before, now),
        "suggestions": _mixes(before.suggestions, now.suggestions, chapter_of),
        "length": _distributions(before.length, now.length, directions=[-1, 1]),
        "unfamiliar": _distributions(before.unfamiliar, now.unfamiliar, directions=[1]),
    }


def _moved(p_value: float, shift: float, least: float = _LEAST_SHIFT) -> bool:
    return p_value < FALSE_ALARMS / _TESTS and shift >= least


def _distributions(before: Distribution, now: Distribution, directions: list[int]) -> Signal:
    """Kolmogorov and Smirnov's test, for a rise (1), a fall (-1) or either."""
    points = np.union1d(before.quantiles, now.quantiles)
    shift = abs(float(np.outer(directions, before.cdf(points) - now.cdf(points)).max()))
    p_value = min(len(directions) * math.exp(-2 * shift**2 / (1 / before.notes + 1 / now.notes)), 1)
    return Signal(_moved(p_value, shift), p_value, shift, before.median, now.median)


def _outside(before: NotesSummary, now: NotesSummary) -> Signal:
    table = [[each.outside, each.confidence.notes - each.outside] for each in (before, now)]
    old, new = (row[0] / sum(row) for row in table)
    p_value, shift = float(fisher_exact(table, alternative="less").pvalue), max(new - old, 0)
    return Signal(_moved(p_value, shift, _LEAST_OUTSIDE_SHIFT), p_value, shift, old, new)


def _mixes(
    before: Mapping[str, int], now: Mapping[str, int], chapter_of: Callable[[str], str | None]
) -> Signal:
    """By diagnosis and by chapter: among thousands of codes, two batches may share hardly any."""

    def by_chapter(counts: Mapping[str, int]) -> Counter[str]:
        return Counter(filter(None, map(chapter_of, Counter(counts).elements())))

    chapters = by_chapter(before), by_chapter(now)
    tests = [_mix_test(*pair) for pair in ((before, now), chapters) if all(pair)]
    p_value = min(len(tests) * min(p for p, _ in tests), 1)
    shift = max(shift for _, shift in tests)
    changes = {"diagnoses": _changes(before, now), "chapters": _changes(*chapters)}
    return Signal(_moved(p_value, shift), p_value, shift, None, None, **changes)


def _mix_test(before: Mapping[str, int], now: Mapping[str, int]) -> tuple[float, float]:
    """A permutation test of the total variation distance, and its excess over chance."""
    labels = list({**before, **now})
    old, new = np.array([[each.get(label, 0) for label in labels] for each in (before, now)])
    both = old + new
    drawn = np.random.default_rng(0).multivariate_hypergeometric(both, new.sum(), _PERMUTATIONS)
    splits = np.vstack([new, drawn])
    distances = np.abs(splits / new.sum() - (both - splits) / old.sum()).sum(axis=1).round(9) / 2
    found, usual = distances[0], distances[1:].mean()
    shift = (found - usual) / (1 - usual) if found > usual else 0
    return float(np.mean(distances >= found)), float(shift)


def _changes(before: Mapping[str, int], now: Mapping[str, int]) -> list[dict[str, str | float]]:
    old, new = (max(sum(each.values()), 1) for each in (before, now))
    shares = {
        name: (before.get(name, 0) / old, now.get(name, 0) / new) for name in {**before, **now}
    }
    most = sorted(shares.items(), key=lambda item: -abs(item[1][1] - item[1][0]))[:_DIAGNOSES_SHOWN]
    return [{"label": name, "before": pair[0], "now": pair[1]} for name, pair in most]
