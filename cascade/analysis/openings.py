"""The first letters that a regular expression's matches can have, as a quick test.

`re` tries a pattern's alternatives one by one, and the cues have hundreds. A trie of their first
letters turns most words away in a few steps.
"""

import itertools
import re
from collections.abc import Iterable
from re import _parser  # type: ignore[attr-defined]
from typing import Any

# Longer openings turn few more words away, and take longer to compile.
_LETTERS = 6


def opening_of(expression: str) -> str:
    """A pattern that matches wherever `expression` does. It must set no flags."""
    growing, ended = _extended({""}, _parser.parse(expression))
    return _trie(sorted(growing | ended))


def _extended(growing: set[str], steps: Iterable[tuple[Any, Any]]) -> tuple[set[str], set[str]]:
    """The openings that can grow further after these parsed steps, and those that can't."""
    ended: set[str] = set()
    for operation, argument in steps:
        if not growing:
            break
        growing, stopped = _after(growing, operation.name, argument)
        ended |= stopped
    return growing, ended


def _after(growing: set[str], operation: str, argument: Any) -> tuple[set[str], set[str]]:
    match operation, argument:
        case "AT" | "ASSERT" | "ASSERT_NOT", _:
            return growing, set()
        case "LITERAL", code:
            longer = {opening + chr(code) for opening in growing}
            whole = {opening for opening in longer if len(opening) == _LETTERS}
            return longer - whole, whole
        case "IN", members if members[0][0].name != "NEGATE":
            return _after(growing, "BRANCH", (None, [[member] for member in members]))
        case "BRANCH", (_, branches):
            grown, ended = zip(*(_extended(growing, each) for each in branches), strict=True)
            return set().union(*grown), set().union(*ended)
        case "SUBPATTERN", (_, 0, 0, steps):
            return _extended(growing, steps)
        case "MAX_REPEAT" | "MIN_REPEAT", (least, most, steps):
            once, stopped = _extended(growing, steps)
            skipped = set() if least else growing
            return (skipped | once, stopped) if most == 1 else (skipped, stopped | once)
    # Anything may come next, so a step that is not known here is never wrong, only slow.
    return set(), growing


def _trie(openings: list[str]) -> str:
    """`openings` are sorted."""
    if not openings[0]:
        return ""
    groups = itertools.groupby(openings, lambda opening: opening[0])
    branches = [re.escape(first) + _trie([each[1:] for each in group]) for first, group in groups]
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"
