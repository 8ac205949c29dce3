"""Numbers as people write them (2.5, 2,5, 1.234,5), and those that stand for "missing"."""

import math
import re
from collections.abc import Iterable

import numpy as np

from cascade.screening.columns import Array

# A dash does not mean "missing": in a column with "+" it is a negative result.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "nd", "n/d", "s/d", "?"})
_PLAIN_SIGNS = str.maketrans("−–‐‑－＋．，", "-----+.,")
_NUMBER = r"[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[T\s]\d{3})+)(?:[P]\d*)?|[P]\d+)(?:[eE][+-]?\d+)?"
# A decimal mark -> the thousands mark that goes with it, and the numbers written with both.
_STYLES = {
    point: (thousands, re.compile(_NUMBER.replace("P", point).replace("T", thousands)))
    for point, thousands in ((".", ","), (",", "."))
}
# 9, 99, 999, 998, 888, 777, 666, 99.9, their negatives, and -1.
_SENTINEL = re.compile(r"-1|-?(?:9+|9+[78]|8{2,}|7{2,}|6{3,})|-?9{2,}\.9+")
_FEWEST_OTHERS = 10
_FEWEST_REPEATS = 3
# A smaller number in the midst of a column, such as a saturation of 99, is often its commonest.
_SMALLEST_INSIDE = 700
_NEIGHBOURS = 10
# How many times commoner than its neighbours a large code must be, and a small one.
_LARGE_SPIKE, _SMALL_SPIKE = 2, 5


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING


def readings(cell: str) -> dict[str, float]:
    """Decimal mark -> value, for each mark with which the cell is a number."""
    cell = cell.strip().translate(_PLAIN_SIGNS)
    values = {
        point: float("".join(cell.split()).replace(thousands, "").replace(point, "."))
        for point, (thousands, pattern) in _STYLES.items()
        if pattern.fullmatch(cell)
    }
    return {point: value for point, value in values.items() if math.isfinite(value)}


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of the cells that can be read in one way only, as 2,5 can and 1,234 not."""
    return {next(iter(ways)) for ways in map(readings, set(cells)) if len(ways) == 1}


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
