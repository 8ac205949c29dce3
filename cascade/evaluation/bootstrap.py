"""Intervals that resample patients, since one patient's notes are right or wrong together."""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest, norm

RESAMPLES = 10_000
LEVEL = 0.95
# Five patients fall on the same side by chance one time in sixteen, whatever a bootstrap says.
FEWEST_DIFFERING = 6
# With more distinct patient totals than this, the normal approximation replaces resampling.
_MOST_KINDS = 200


class Ratio(NamedTuple):
    """A figure that is one sum over the notes divided by another, as accuracy and F1 are."""

    earned: np.ndarray
    possible: np.ndarray

    @classmethod
    def mean(cls, values: np.ndarray) -> "Ratio":
        return cls(values.astype(float), np.ones(len(values)))

    @property
    def value(self) -> float:
        return float(self.earned.sum() / self.possible.sum())

    def within(self, notes: np.ndarray) -> "Ratio":
        return Ratio(self.earned[notes], self.possible[notes])


def share_interval(right: np.ndarray | Ratio, patients: np.ndarray) -> list[float]:
    """The 95% interval of a ratio, or of the mean of values from 0 to 1.

    That of a share of right notes is never narrower than Wilson's: resampling ten right out
    of ten gives an interval of no width.
    """
    low, high = _interval(_by_patient(_as_ratio(right), patients))
    if not isinstance(right, Ratio):
        wilson = binomtest(round(float(right.sum())), len(right)).proportion_ci(LEVEL, "wilson")
        low, high = min(low, float(wilson.low)), max(high, float(wilson.high))
    return [max(low, 0.0), min(high, 1.0)]


def paired_difference(
    right: np.ndarray | Ratio, other_right: np.ndarray | Ratio, patients: np.ndarray
) -> dict[str, Any]:
    """How far one system is ahead of another on the same notes, and whether that is noise."""
    own, other = (_by_patient(_as_ratio(side), patients) for side in (right, other_right))
    gaps = (own - other).round(9)
    other = other * [-1, 1]
    # Over the same notes, a difference of means is one mean, with fewer kinds of patient.
    totals = np.hstack([own, other]) if gaps[:, 1].any() else np.c_[gaps[:, 0], own[:, 1]]
    low, high = _interval(totals)
    differing = int(np.count_nonzero(gaps.any(axis=1)))
    if differing < FEWEST_DIFFERING or low <= 0 <= high:
        outcome = "noise"
    else:
        outcome = "better" if low > 0 else "worse"
    return {
        "difference": float(_sum_of_ratios(totals.sum(axis=0))),
        "interval": [low, high],
        "patients_differing": differing,
        "outcome": outcome,
    }


def _as_ratio(values: np.ndarray | Ratio) -> Ratio:
    return values if isinstance(values, Ratio) else Ratio.mean(values)


def _by_patient(ratio: Ratio, patients: np.ndarray) -> np.ndarray:
    """A row for each patient, with the two sums of their notes."""
    _, patient = np.unique(patients, return_inverse=True)
    return np.column_stack([np.bincount(patient, weights=values) for values in ratio])


def _sum_of_ratios(sums: np.ndarray) -> np.ndarray:
    """The last axis holds each ratio's two sums in turn."""
    return (sums[..., ::2] / sums[..., 1::2]).sum(axis=-1)


def _interval(totals: np.ndarray) -> tuple[float, float]:
    # Patients with the same totals are interchangeable, so drawing how many of each kind come up
    # is the same bootstrap, at a cost that does not grow with the patients.
    kinds, counts = np.unique(totals.round(9), axis=0, return_counts=True)
    if len(kinds) > _MOST_KINDS:
        return _normal_interval(totals)
    return _resampled_interval(tuple(map(tuple, kinds)), tuple(counts))


# A comparison asks about each of thousands of diseases, and the rare ones are much alike.
@functools.lru_cache(maxsize=512)
def _resampled_interval(kinds: tuple, counts: tuple[int, ...]) -> tuple[float, float]:
    total = sum(counts)
    drawn = np.random.default_rng(0).multinomial(total, np.divide(counts, total), RESAMPLES)
    figures = _sum_of_ratios(drawn @ np.array(kinds))
    low, high = np.quantile(figures, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).round(9)
    return float(low), float(high)


def _normal_interval(totals: np.ndarray) -> tuple[float, float]:
    """By the delta method, from how far each patient pulls the figure."""
    earned, possible = totals[:, ::2], totals[:, 1::2]
    ratios = earned.sum(axis=0) / possible.sum(axis=0)
    pulls = ((earned - ratios * possible) / possible.sum(axis=0)).sum(axis=1)
    margin = norm.ppf((1 + LEVEL) / 2) * np.linalg.norm(pulls)
    return float(ratios.sum() - margin), float(ratios.sum() + margin)
