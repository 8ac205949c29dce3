"""Two-sample tests between the summary of a model's training notes and that of new ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import kolmogorov
from scipy.stats import chi2_contingency, fisher_exact

from cascade.models.drift import Distribution, NotesSummary

# How often all the tests together may raise an alarm by chance.
FALSE_ALARMS = 0.03
_TESTS = 5
# In a large batch any trifle is significant, so a shift must also involve this share of notes.
_LEAST_SHIFT = 0.12
_LEAST_OUTSIDE_SHIFT = 0.05
# Rarer diagnoses are tested together, as a chi-squared test needs.
_LEAST_EXPECTED = 4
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


def compare_summaries(before: NotesSummary, now: NotesSummary) -> dict[str, Signal]:
    return {
        "confidence": _distributions(before.confidence, now.confidence),
        "outside": _outside(before, now),
        "suggestions": _mixes(before.suggestions, now.suggestions),
        "length": _distributions(before.length, now.length),
        "unfamiliar": _distributions(before.unfamiliar, now.unfamiliar),
    }


def _moved(p_value: float, shift: float, least: float = _LEAST_SHIFT) -> bool:
    return p_value < FALSE_ALARMS / _TESTS and shift >= least


def _distributions(before: Distribution, now: Distribution) -> Signal:
    shift = before.distance(now)
    p_value = float(kolmogorov(shift / math.sqrt(1 / before.notes + 1 / now.notes)))
    return Signal(_moved(p_value, shift), p_value, shift, before.median, now.median)


def _outside(before: NotesSummary, now: NotesSummary) -> Signal:
    table = [[each.outside, each.confidence.notes - each.outside] for each in (before, now)]
    old, new = (row[0] / sum(row) for row in table)
    p_value, shift = float(fisher_exact(table).pvalue), abs(new - old)
    return Signal(_moved(p_value, shift, _LEAST_OUTSIDE_SHIFT), p_value, shift, old, new)


def _mixes(before: Mapping[str, int], now: Mapping[str, int]) -> Signal:
    labels = list({**before, **now})
    counts = np.array([[each.get(label, 0) for label in labels] for each in (before, now)])
    totals = counts.sum(axis=1, keepdims=True)
    common = counts.sum(axis=0) * totals.min() / totals.sum() >= _LEAST_EXPECTED
    table = np.column_stack([counts[:, common], counts[:, ~common].sum(axis=1)])
    table = table[:, table.any(axis=0)]
    p_value = float(chi2_contingency(table).pvalue)
    shift = float(np.abs(np.diff(table / totals, axis=0)).sum() / 2)
    old, new = (counts / totals).tolist()
    changed = sorted(range(len(labels)), key=lambda i: -abs(new[i] - old[i]))[:_DIAGNOSES_SHOWN]
    diagnoses = [{"label": labels[i], "before": old[i], "now": new[i]} for i in changed]
    return Signal(_moved(p_value, shift), p_value, shift, diagnoses=diagnoses)
