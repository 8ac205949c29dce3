"""Sets of codes, written as "I10 I20-I25 E11.2". A code stands for all those below it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from cascade.coding.lexicon import table

# Sorts after any character of a code, so that a range's last code takes in those below it.
_BELOW = "~"


class Ranges:
    """Several sets of codes, with their ranges filed under each first character that they span."""

    def __init__(self, sets: Iterable[str]) -> None:
        self._ends: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
        for number, ranges in enumerate(sets):
            for each in ranges.split():
                first, last = each.partition("-")[0], each.rpartition("-")[2] + _BELOW
                for letter in range(ord(first[0]), ord(last[0]) + 1):
                    self._ends[chr(letter)].append((first, last, number))

    def holding(self, code: str) -> list[int]:
        """The numbers of the sets that hold this code, in order."""
        return [at for first, last, at in self._ends.get(code[:1], ()) if first <= code <= last]


@lru_cache(maxsize=200_000)
def within(code: str, ranges: str) -> bool:
    return bool(_one_set(ranges).holding(code))


@lru_cache(maxsize=50_000)
def classes_of(code: str) -> frozenset[str]:
    """The classes of data/guidelines.toml that hold a diagnosis. After "but" come exceptions."""
    names, members, exceptions = _table("classes")
    return frozenset(names[at] for at in set(members.holding(code)) - {*exceptions.holding(code)})


@lru_cache(maxsize=50_000)
def weight_of(code: str) -> float:
    """What a diagnosis's classes add to its claim to be the principal one."""
    return sum(table("guidelines")["claims"].get(name, 0.0) for name in classes_of(code))


@lru_cache(maxsize=50_000)
def mapped(code: str, name: str) -> str:
    """The first code of a table of data/guidelines.toml whose ranges hold this one, or ""."""
    codes, members, _ = _table(name)
    return next((codes[at] for at in members.holding(code)), "")


@cache
def _one_set(ranges: str) -> Ranges:
    return Ranges([ranges])


@cache
def _table(name: str) -> tuple[list[str], Ranges, Ranges]:
    lines = table("guidelines")[name]
    members, _, exceptions = zip(*(codes.partition("but") for codes in lines.values()), strict=True)
    return list(lines), Ranges(members), Ranges(exceptions)
