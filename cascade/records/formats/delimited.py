"""CSV and TSV, with whatever separator they were saved."""

import csv
import io
import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cascade.records import limits
from cascade.records.cells import unguard_formula
from cascade.records.grids import HEAD_ROWS, Line, are_words, filled, find_header, grid_table, hits
from cascade.records.rows import BadRecord, Table, nul_fault

# A one-column file is saved without quotes around the signs that its writer doesn't separate by.
_NO_SEPARATOR = "\x1f"
_SEPARATORS = _NO_SEPARATOR + ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
# A note's own first line may be "Nota", with its capital.
_LONE_HEADER = re.compile(r'[" ]*(?:(?i:texto?)|not[ae]s?)["\s]*')
_ID_CELL = re.compile(r'"?[\w/-]{0,40}\d[\w/-]{0,40}"?(?:[;|\t]|,(?!\s|\d+ ))')
_SAMPLE_CHARACTERS = 200_000


class _Dialect(NamedTuple):
    separator: str
    spaced: bool = False


class _Fit(NamedTuple):
    """How well a separator fits: by the names that it reveals, then by rows of the same width."""

    hits: int
    regular: float
    width: int
    words: bool
    dialect: _Dialect


def delimited_table(name: str, lines: Iterator[str], hints: frozenset[str]) -> Table:
    head = _sample(lines)
    separators = _SEPARATORS
    if head and (declared := _SEP_LINE.fullmatch(head[0])):
        separators, head[0] = declared[1], "\n"
    dialect = _best_fit(head, separators, hints).dialect
    parsed = _parse(name, itertools.chain(head, lines), dialect)
    return grid_table(name, parsed, hints, exact_width=True)


def is_table(start: str, hints: frozenset[str]) -> bool:
    """Whether a text that starts like this is a table, and not prose."""
    head = _sample(io.StringIO(start, newline=""))
    fit = _best_fit(head, _SEPARATORS, hints)
    if _SEP_LINE.fullmatch(head[0]) or _LONE_HEADER.fullmatch(head[0]):
        return True
    if fit.width < 2:
        return False
    # With no header, rows that each start with an id are still several patients' notes.
    has_ids = all(_ID_CELL.match(line) for line in head[:HEAD_ROWS] if line.strip())
    is_regular = fit.regular > 0.9 and len(head) > 1
    return fit.hits >= 2 or (is_regular and (fit.hits > 0 or fit.words or has_ids))


def _sample(lines: Iterator[str]) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line)
        if size > _SAMPLE_CHARACTERS:
            break
    return head


def _best_fit(head: list[str], separators: str, hints: frozenset[str]) -> _Fit:
    return max((_fit(head, separator, hints) for separator in separators), key=lambda f: f[:3])


def _fit(head: list[str], separator: str, hints: frozenset[str]) -> _Fit:
    parsed = csv.reader(head, delimiter=separator)
    rows = list(itertools.islice(filter(filled, parsed), HEAD_ROWS))
    if not rows:
        return _Fit(0, 0.0, 0, False, _Dialect(separator))
    start = find_header(rows, hints)
    header = rows[start]
    regular = sum(len(row) == len(header) for row in rows[start:]) / len(rows)
    if len(header) == 1:
        # Any file is regular as one column, so a separator that fits most rows comes first.
        regular /= 2
    named = [cell for cell in header[1:] if cell]
    spaced = bool(named) and all(cell.startswith(" ") for cell in named)
    dialect = _Dialect(separator, spaced)
    return _Fit(hits(header, hints), regular, len(header), are_words(header), dialect)


class _NumberedLines:
    """Numbered lines for the csv module, which can take back those of a record that failed."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = enumerate(lines, 1)
        self._returned: deque[tuple[int, str]] = deque()
        self.taken: list[tuple[int, str]] = []

    def __iter__(self) -> "_NumberedLines":
        return self

    def __next__(self) -> str:
        self.taken.append(self._returned.popleft() if self._returned else next(self._lines))
        return self.taken[-1][1]

    def return_all_but_first(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))


def _parse(name: str, lines: Iterable[str], dialect: _Dialect) -> Iterator[Line | BadRecord]:
    feed = _NumberedLines(lines)
    reader = csv.reader(
        feed, delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True
    )
    while True:
        feed.taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            # An unclosed quote has swallowed the lines after it, which may be good records.
            feed.return_all_but_first()
            number, line = feed.taken[0]
            yield _misquoted(f"{name}, line {number}", line, dialect)
            continue
        if len(feed.taken) > 1 and feed.taken[-1][1].endswith("\r\n"):
            cells = [cell.replace("\r\n", "\n") for cell in cells]
        yield Line(f"{name}, line {feed.taken[0][0]}", [unguard_formula(cell) for cell in cells])


def _misquoted(place: str, line: str, dialect: _Dialect) -> Line | BadRecord:
    if dialect.separator in ("\t", _NO_SEPARATOR) and line.count('"') % 2 == 0:
        # Databases write TSV with no quoting, so these quotes are part of the text.
        return Line(place, line.rstrip("\r\n").split(dialect.separator))
    if "\0" in line:
        return nul_fault(place)
    return BadRecord(
        place,
        "a quoted cell is not closed, or text follows its closing quote",
        'Close the quote, and write a quote inside a cell as ""',
    )
