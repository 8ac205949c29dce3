"""From the words placed on a PDF file's pages to lines in reading order."""

import bisect
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cascade.records.formats import forms

_MARGIN = 0.15
_PAGE_NUMBER = re.compile(
    r"\b(?:p[aáà]g(?:ina|e)?|hoja|full)\W{0,3}\d+(?: ?(?:de|of|/) ?\d+)?"
    r"|^\W*\d{1,3}(?: ?(?:de|/) ?\d+)?\W*$",
    re.IGNORECASE,
)
_WRAPPED = re.compile(r"(?<=[\w,])\n(?=[a-záéíóúñ])")
_SPLIT_WORD = re.compile(r"(?<=[^\W\d_]{2})-\n(?=[a-záéíóúñ]{2})")


class Box(NamedTuple):
    """A word or a cell, in points from the page's top left corner."""

    left: float
    right: float
    top: float
    bottom: float
    text: str
    # Its place in the order in which the page was drawn.
    order: int = 0
    # The same for the words that one instruction drew.
    run: int | None = None


class Page(NamedTuple):
    words: list[Box]
    height: float

    def in_margin(self, box: Box) -> bool:
        return box.bottom < _MARGIN * self.height or box.top > (1 - _MARGIN) * self.height


Line = list[Box]


def pages_text(pages: Sequence[Page]) -> str:
    """Running headers and footers are given once, where they cut no sentence."""
    lined = [_lines(page.words) for page in pages]
    repeats = Counter(
        key
        for page, lines in zip(pages, lined, strict=True)
        for key in {_running_key(line) for line in lines if page.in_margin(line[0])}
    )
    running = {key for key, count in repeats.items() if count >= max(2, len(pages) // 3)}
    texts: list[str] = []
    moved: dict[str, None] = {}
    for page, lines in zip(pages, lined, strict=True):
        for edge in (0, -1) if texts else (-1,):
            while len(pages) > 1 and lines and _is_running(lines[edge], page, running):
                moved[_running_key(lines.pop(edge))] = None
        texts += _in_reading_order(lines)
    first = set(map(_running_key, lined[0]))
    texts += [text for text in moved if text not in first]
    return _SPLIT_WORD.sub("", "\n".join(texts))


def _text(line: Line) -> str:
    return " ".join(cell.text for cell in line)


def _running_key(line: Line) -> str:
    return _PAGE_NUMBER.sub("", _text(line))


def _is_running(line: Line, page: Page, running: set[str]) -> bool:
    is_repeated = _running_key(line) in running or bool(_PAGE_NUMBER.search(_text(line)))
    return is_repeated and page.in_margin(line[0])


def _lines(words: list[Box]) -> list[Line]:
    """From top to bottom, each with its cells from left to right."""
    lines: list[Line] = []
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if lines and _is_level(lines[-1][0], word):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [_cells(sorted(line)) for line in lines]


def _is_level(one: Box, other: Box) -> bool:
    shared = min(one.bottom, other.bottom) - max(one.top, other.top)
    return 2 * shared > min(one.bottom - one.top, other.bottom - other.top)


def _cells(words: list[Box]) -> Line:
    cells = words[:1]
    for word in words[1:]:
        if _is_one_cell(cells[-1], word):
            cells[-1] = _joined(cells[-1], word)
        else:
            cells.append(word)
    return cells


def _is_one_cell(cell: Box, word: Box) -> bool:
    """A gap of a line's height parts two cells, unless it is a space of a justified line."""
    gap = (word.left - cell.right) / max(word.bottom - word.top, 1)
    is_one_run = word.run is not None and word.run == cell.run
    return gap < 1 or (is_one_run and (gap < 3 or word.text.islower()))


def _joined(first: Box, second: Box) -> Box:
    text = f"{first.text} {second.text}"
    return first._replace(right=max(first.right, second.right), text=text, run=second.run)


def _in_reading_order(lines: list[Line]) -> Iterator[str]:
    """Two columns of prose are read one after the other, and anything else row by row."""
    start = 0
    while start < len(lines):
        end, gutter = _band(lines, start)
        band = lines[start:end]
        left = [own for line in band if (own := [c for c in line if c.right < gutter])]
        right = [own for line in band if (own := [c for c in line if c.right >= gutter])]
        if _are_columns(left, right):
            # A page that was drawn column by column shows where the left one ends.
            last = right[-1][0].order if left[1][0].order < right[0][0].order else math.inf
            below = [line for line in left if line[0].order > last]
            for column in ([line for line in left if line[0].order <= last], right):
                yield _WRAPPED.sub(" ", "\n".join(_in_reading_order(column)))
            yield from _in_reading_order(below)
        else:
            yield _table(_rows(band))
        start = end


def _band(lines: list[Line], start: int) -> tuple[int, float]:
    """Where the lines end that leave this one's first gap clear, and the middle of that gap."""
    low, high = _first_gap(lines, start)
    end = start + 1
    while end < len(lines) and low < high:
        middle = (low + high) / 2
        own_low = max([low, *(cell.right for cell in lines[end] if cell.left <= low)])
        own_high = min([high, *(cell.left for cell in lines[end] if cell.left > low)])
        if own_low >= own_high:
            return end, middle
        low, high, end = own_low, own_high, end + 1
    return end, (low + high) / 2


def _first_gap(lines: list[Line], start: int) -> tuple[float, float]:
    """The lines of two columns are seldom level, so the next line counts too."""
    cells = lines[start]
    if len(cells) == 1 and start + 1 < len(lines):
        cells = sorted([*cells, lines[start + 1][-1]])
    return (cells[0].right, cells[1].left) if len(cells) > 1 else (0, 0)


def _are_columns(left: list[Line], right: list[Line]) -> bool:
    if min(len(left), len(right)) < 2:
        return False
    have_headings = left[0][-1].text.endswith(":") and right[0][-1].text.endswith(":")
    return (have_headings and len(right[0]) == 1) or (_is_prose(left) and _is_prose(right))


def _is_prose(lines: list[Line]) -> bool:
    texts = [line[0].text for line in lines]
    words = sum(len(text.split()) for text in texts)
    return words >= 2.5 * len(texts) and any(map(_runs_on, texts, texts[1:]))


def _runs_on(line: str, following: str) -> bool:
    is_open = not line.endswith(".")
    return is_open and (following[0].islower() or (line.isupper() and len(line.split()) > 4))


def _rows(lines: list[Line]) -> list[Line]:
    """A table's rows, with the lines of each wrapped cell together."""
    rows: list[Line] = []
    for line in lines:
        row = rows[-1] if rows else []
        above = [[at for at, one in enumerate(row) if _is_under(cell, one)] for cell in line]
        is_wrapped = len(row) > 1 and all(len(own) == 1 for own in above)
        if is_wrapped and (above[0][0] or (row[0].text[0].isupper() and line[0].text[0].islower())):
            for cell, (at,) in zip(line, above, strict=True):
                row[at] = _joined(row[at], cell)
        else:
            rows.append(list(line))
    return rows


def _is_under(cell: Box, other: Box) -> bool:
    return other.top < cell.top and cell.left < other.right and other.left < cell.right


def _table(rows: list[Line]) -> str:
    """The cells in their columns, marked as other formats mark their tables."""
    starts: list[float] = []
    reached = -math.inf
    for cell in sorted(cell for row in rows if len(row) > 1 for cell in row):
        if cell.left > reached:
            starts.append(reached)
        reached = max(reached, cell.right)
    if not starts:
        return "\n".join(map(_text, rows))
    lines = []
    for row in rows:
        cells: list[list[str]] = [[] for _ in starts]
        for cell in row:
            cells[bisect.bisect(starts, cell.left) - 1].append(cell.text)
        lines.append(forms.CELL_END.join(map(forms.row_text, cells)))
    return forms.TABLE_START + forms.ROW_END.join(lines) + forms.TABLE_END
