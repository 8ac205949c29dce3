"""Numbers such as 999 and -1, which a table may use for "missing" and a model would believe."""

import re

import numpy as np

from cascade.screening.statistics import Array

# 9, 99, 999, 998, 888, 777, 666, 99.9, their negatives, and -1.
_SENTINEL = re.compile(r"-1|-?(?:9+|9+[78]|8{2,}|7{2,}|6{3,})|-?9{2,}\.9+")
_FEWEST_OTHERS = 10
_FEWEST_REPEATS = 3
# A smaller number in the midst of a column, such as a saturation of 99, is often its commonest.
_SMALLEST_INSIDE = 700
_NEIGHBOURS = 10
# How many times commoner than its neighbours a large code must be, and a small one.
_LARGE_SPIKE, _SMALL_SPIKE = 2, 5


def looks_like_sentinel(value: float) -> bool:
    return _SENTINEL.fullmatch(f"{value:.15g}") is not None


def sentinels_in(values: Array) -> list[float]:
    """The usual codes for "missing" that don't fit among the column's other values."""
    distinct, counts = np.unique(values, return_counts=True)
    coded = np.array([looks_like_sentinel(value) for value in distinct])
    if counts[~coded].sum() < _FEWEST_OTHERS:
        return []
    others, their_counts = distinct[~coded], counts[~coded]
    return [
        float(value)
        for value, count in zip(distinct[coded], counts[coded], strict=True)
        if any(test(value, count, others, their_counts) for test in (_stands_apart, _is_spike))
    ]


def _stands_apart(value: float, count: int, others: Array, counts: Array) -> bool:
    """Negative among positives, beyond twice their range, or repeated beyond their widest gap."""
    gap = max(others[0] - value, value - others[-1])
    if gap <= 0 or len(others) < 2:
        return False
    if value < 0 <= others[0]:
        # -1, 0 and 1 are a scale, if a quarter of the rows or more have -1.
        is_scale = [value, *others] == [-1, 0, 1] and 3 * count >= counts.sum()
        return not is_scale
    if value == -1:
        return False
    repeated = count >= _FEWEST_REPEATS and gap > 2 * np.diff(others).max()
    return bool(repeated or gap > others[-1] - others[0])


def _is_spike(value: float, count: int, others: Array, counts: Array) -> bool:
    """Far commoner than the values around it, as 999 may be in a marker that goes up to 5,000."""
    nearest = counts[np.argsort(np.abs(others - value))[:_NEIGHBOURS]]
    is_large = value >= _SMALLEST_INSIDE or value <= -99
    if not is_large and len(others) < 2 * _NEIGHBOURS:
        return False
    times = _LARGE_SPIKE if is_large else _SMALL_SPIKE
    return bool(count >= _FEWEST_REPEATS and count > times * nearest.max())
