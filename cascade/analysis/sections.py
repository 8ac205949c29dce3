"""A report's sections, from its headings."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from cascade.analysis.patterns import any_heading, any_of, data, pattern
from cascade.analysis.text import PlainText, Span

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

# Where a section starts.
_Start = tuple[int, SectionKind]

_LONGEST_HEADING = 70
# How far the end of a section is looked for, which keeps a long note's time linear.
_LONGEST_LIST = 4_000
_MARK = re.compile(r":|\n|\.-")
_BEFORE_BODY = re.compile(r"[^\w\[(☐☒¿]+")
_WORD_START = re.compile(r"\b[a-z]")


class Section(NamedTuple):
    start: int
    end: int
    kind: SectionKind


class _Heading(NamedTuple):
    start: int
    end: int
    kind: SectionKind
    # The kind of the section before it.
    after: SectionKind


def kind_at(sections: list[Section], offset: int) -> SectionKind:
    return sections[max(0, bisect_right(sections, (offset + 1,)) - 1)].kind


def sections_of(plain: PlainText) -> list[Section]:
    """Sections that cover the plain text, in its own offsets."""
    text = plain.text
    starts: list[_Start] = [(0, "none")]
    last = _Heading(0, 0, "none", "none")
    for start, end in _labels(plain):
        if start < last.end or not any_heading().fullmatch(text, start, end):
            continue
        ended = _early_ends(text, last, start)
        current = ended[-1][1] if ended else last.kind
        if kind := _kind_of(text[start:end], current):
            starts += [*ended, (start, kind)]
            last = _Heading(start, end, kind, current)
    starts += _early_ends(text, last, len(text))
    starts = _with_told_history(text, starts)
    if len(starts) == 1:
        return [Section(0, len(text), "none")]
    ends = [start for start, _ in starts[1:]] + [len(text)]
    return [Section(s, e, kind) for (s, kind), e in zip(starts, ends, strict=True) if s < e]


def _labels(plain: PlainText) -> Iterator[Span]:
    """Where a heading may stand: on a short line of its own, or just before a colon."""
    text, done = plain.text, 0
    if not _MARK.search(text):
        return
    for mark in _MARK.finditer(text + "\n"):
        end = mark.start()
        if end - done <= _LONGEST_HEADING and (done == 0 or text[done - 1] == "\n"):
            yield done, end
        if mark[0].strip():
            for word in _WORD_START.finditer(text, max(done, end - _LONGEST_HEADING), end):
                if _opens_phrase(plain, word.start()):
                    yield word.start(), end
        done = mark.end()


def _opens_phrase(plain: PlainText, start: int) -> bool:
    """There is no heading in "derivado de AP: ...", for all its capitals and its colon."""
    before = plain.text[max(0, start - 12) : start]
    if plain.has_capital(start):
        return not pattern(r"(?:\b<dangling> |\b\w\.)\Z").search(before)
    return before.endswith((". ", "; ", "\n", "|"))


def _kind_of(label: str, current: SectionKind) -> SectionKind | None:
    for group in data()["headings"]:
        if current in group.get("within", [current]) and any_heading(*group["patterns"]).fullmatch(
            label
        ):
            return group["kind"]
    return None


def _early_ends(text: str, heading: _Heading, limit: int) -> list[_Start]:
    """What follows a section that ends before `limit` without another heading."""
    if heading.kind == "none" or not (blank := _BEFORE_BODY.match(text, heading.end)):
        return []
    layout = ("inline", "block", "spaced")[min(2, blank[0].count("\n"))]
    end, then = _first_end(text, blank.end(), limit, heading.kind, layout)
    if heading.kind == "family":
        whole = "<to_denial>|<to_last_relative>" if layout == "inline" else "<to_denial>"
        if told := pattern(whole).match(text, blank.end(), end):
            end, then = told.end(), "none"
        # It may be one part of the history, which then goes on.
        if heading.after == "history" and then == "none":
            rest = _first_end(text, end - 2, limit, "history", layout)
            return [start for start in [(end, "history"), rest] if end <= start[0] < limit]
    return [(end, then)] if end < limit else []


def _first_end(text: str, start: int, limit: int, kind: SectionKind, layout: str) -> _Start:
    stops, kinds = _ends(kind, layout)
    found = stops.search(text, start, min(limit + _LONGEST_HEADING, start + _LONGEST_LIST))
    if found and found.lastindex and found.end() < limit:
        return found.end(), kinds[found.lastindex - 1]
    return limit, "none"


@cache
def _ends(kind: SectionKind, layout: str) -> tuple[re.Pattern[str], list[SectionKind]]:
    groups = [g for g in data()["ends"] if kind in g["of"] and layout in g.get("layouts", [layout])]
    stops = any_of([f"({any_of(group['patterns'])})" for group in groups])
    return pattern(rf"(?=[.,;\n]){stops}" if groups else r"\A\Z"), [g["then"] for g in groups]


def _with_told_history(text: str, starts: list[_Start]) -> list[_Start]:
    """In prose, "con antecedentes de..." opens a history that lasts until the story goes on."""
    if "ant" not in text:
        return starts
    told = []
    for (start, kind), (end, _) in zip(starts, [*starts[1:], (len(text), "")], strict=True):
        told.append((start, kind))
        if kind in ("none", "reason", "illness", "diagnoses"):
            for history in pattern("<told_history>").finditer(text, start, end):
                told += [(history.start(), "history"), (history.end(), kind)]
    return told
