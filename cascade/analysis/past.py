"""What a note puts in the past by its own words, as in "neumonía en 2019"."""

import re
from collections.abc import Iterator

from cascade.analysis.patterns import pattern, scanner
from cascade.analysis.sections import Section, kind_at
from cascade.analysis.text import PlainText, Span

_REACH = 160
_SIGNS = ("long_over", "long_ago", "years_ago", "dated", "treated", "gone")
_MARKER = rf"(?<!\w)(?=[\w\[])(?:{'|'.join(f'(?P<{sign}><{sign}>)' for sign in _SIGNS)})(?!\w)"
# Outside a history. past.toml gives the reasons.
_ENOUGH = (
    {"long_over"},
    {"long_ago"},
    {"years_ago", "treated"},
    {"years_ago", "gone"},
    {"dated", "gone"},
)


def past_spans(plain: PlainText, sections: list[Section]) -> Iterator[Span]:
    """A problem that ended during this stay is not past, nor one that only began long ago."""
    text, done = plain.text, 0
    for marker in scanner(_MARKER).finditer(text):
        if marker.start() < done:
            continue
        floor, limit = plain.sentence_at(marker.start(), _REACH)
        start, end = _item(text, marker, max(floor, done), limit)
        signs = {found.lastgroup for found in marker.re.finditer(text, start, end)}
        is_enough = any(enough <= signs for enough in _ENOUGH)
        if not is_enough and kind_at(sections, marker.start()) != "history":
            continue
        done = end
        has_ended = signs & {"treated", "gone"}
        if not has_ended and pattern(r"\b<onset>\b").search(text, start, end):
            continue
        if not _goes_on(text, start, end, limit):
            yield from _without_lasting(text, start, end)


def _item(text: str, marker: re.Match[str], floor: int, limit: int) -> Span:
    """The marker's item in a list or a sentence, with the comments that follow it."""
    start = floor
    for stop in pattern("<item_start>").finditer(text, floor, marker.start()):
        if not pattern(r" ?<comment>").match(text, stop.end(), limit):
            start = stop.end()
    for stop in pattern("<item_end>").finditer(text, marker.end(), limit):
        # "En 2018, neumonía" has its date first.
        leads = marker.span() == (floor, stop.start())
        if not leads and not pattern(r" ?<comment>").match(text, stop.end(), limit):
            return start, stop.start()
    return start, limit


def _goes_on(text: str, start: int, end: int, limit: int) -> bool:
    """Whether the item, or a remark right after it, says that the problem is still there."""
    remark = pattern("<remark>").match(text, end, limit)
    signs = pattern(r"\b(?:(?P<ongoing><ongoing>)\b|(?:sin|no|ni|libre de)\b[^,]*)")
    return any(
        sign["ongoing"] for sign in signs.finditer(text, start, remark.end() if remark else end)
    )


def _without_lasting(text: str, start: int, end: int) -> Iterator[Span]:
    """In "cardiopatía isquémica con infarto en 2016", only the infarct is past."""
    if not pattern(r"\b<cured>\b").search(text, start, end):
        for lasting in pattern(r"\b<phrase_of_lasting>").finditer(text, start, end):
            yield start, lasting.start()
            start = lasting.end()
    yield start, end
