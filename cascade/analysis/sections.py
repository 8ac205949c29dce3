"""A report's sections, from its headings."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from cascade.analysis.patterns import any_of, data, pattern
from cascade.analysis.text import PlainText

SectionKind = Literal[
    "none",
    "reason",
    "history",
    "family",
    "medication",
    "illness",
    "examination",
    "tests",
    "course",
    "procedures",
    "principal",
    "diagnoses",
    "treatment",
    "advice",
]

_LONGEST_HEADING = 70
# What may stand between a heading and its colon: a date, or a remark in brackets.
_AFTER_HEADING = r"\.?(?: ?\([^()\n]*\)| [\d/.-]+| \[\w+\])?[ *_=#-]*"
_LINE_START = re.compile(r"[ #*_=•·>|-]*(?:(?:\d{1,2}|[ivx]{1,4})[.)-]+ ?)?[ *]*")
_MARK = re.compile(r":|(?<=[a-z])\.-|\n|\Z")
_WORD_START = re.compile(r"\b[a-z]")

_BACKGROUND = ("history", "family", "medication")
# These hold a list or a line, so prose after them is no longer theirs.
_LISTS = (*_BACKGROUND, "reason", "principal", "diagnoses", "procedures")
_ITEM = r"(?:[-–•·*>\[☐☒]|\d{1,2}[.)-])"


class Section(NamedTuple):
    start: int
    end: int
    kind: SectionKind


class _Heading(NamedTuple):
    start: int
    end: int
    kind: SectionKind


def sections_of(plain: PlainText) -> list[Section]:
    """Sections that cover the plain text, in its own offsets."""
    text = plain.text
    starts: list[tuple[int, SectionKind]] = [(0, "none")]
    last = _Heading(0, 0, "none")
    for start, end in _labels(plain):
        if start < last.end:
            continue
        ended = _early_end(text, last, start)
        if heading := _heading(plain, start, end, ended[1] if ended else last.kind):
            starts += filter(None, [ended, (heading.start, heading.kind)])
            last = heading
    starts += filter(None, [_early_end(text, last, len(text))])
    if len(starts) == 1:
        return [Section(0, len(text), "none")]
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return [Section(s, e, kind) for (s, kind), e in zip(starts, ends, strict=True) if s < e]


def _labels(plain: PlainText) -> Iterator[tuple[int, int]]:
    """Where a heading may stand: on a short line of its own, or just before a colon."""
    text, done = plain.text, 0
    if ":" not in text and "\n" not in text and ".-" not in text:
        return
    for mark in _MARK.finditer(text):
        end = mark.start()
        starts_line = done == 0 or text[done - 1] == "\n"
        if end - done <= _LONGEST_HEADING and starts_line:
            yield _LINE_START.match(text, done, end).end(), end  # type: ignore[union-attr]
        if mark[0].strip():
            for word in _WORD_START.finditer(text, max(done, end - _LONGEST_HEADING), end):
                if plain.opens_phrase(word.start()):
                    yield word.start(), end
        done = mark.end()


def _heading(plain: PlainText, start: int, end: int, current: SectionKind) -> _Heading | None:
    headings, kinds = _headings(current)
    found = headings.fullmatch(plain.text, start, end)
    kind = kinds[found.lastindex - 1] if found and found.lastindex else None
    return _Heading(start, end + 1, kind) if kind else None


@cache
def _headings(current: SectionKind) -> tuple[re.Pattern[str], list[SectionKind | None]]:
    groups = [group for group in data()["headings"] if current in group.get("within", [current])]
    any_heading = any_of([f"({any_of(group['patterns'])})" for group in groups])
    return pattern(any_heading + _AFTER_HEADING), [group.get("kind") for group in groups]


def _early_end(text: str, heading: _Heading, limit: int) -> tuple[int, SectionKind] | None:
    """Where a section ends without another heading, and what follows it."""
    if heading.kind not in _LISTS:
        return None
    stops = [rf"\n\n+(?!{_ITEM}|\n)"]
    if heading.kind in _BACKGROUND:
        stops.append(r"[.;\n] ?(?=(?P<story><story>))")
    body = pattern(r"\W*").match(text, heading.end).end()  # type: ignore[union-attr]
    found = pattern("|".join(stops)).search(text, body, limit)
    if not found:
        return None
    return found.end(), "illness" if found.lastgroup else "none"
