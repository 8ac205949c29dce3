"""From a grid of cells, as in a CSV file or a sheet, to a header and its rows."""

import itertools
import logging
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cascade.errors import CascadeError
from cascade.records.cells import header_key
from cascade.records.rows import BadRecord, Record, Row, Table, counted, nul_fault

logger = logging.getLogger(__name__)

HEAD_ROWS = 60
_LONGEST_HEADER = 100
_ONE_WORD = re.compile(r"[^\W\d][\w.\-]{0,39}")
_TOTAL = re.compile(r"\s*(?:total(?:es| general)?|totals|grand total|suma):?\s*", re.IGNORECASE)
_REPEAT_MARK = re.compile(r" \(\d+\)$")


class Line(NamedTuple):
    place: str
    cells: list[str]


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell and not cell.isspace())


def hits(cells: Sequence[str], hints: frozenset[str]) -> int:
    """How many of the names that the caller expects are in this row."""
    return len({header_key(cell) for cell in cells if len(cell) <= _LONGEST_HEADER} & hints)


def are_words(cells: Sequence[str]) -> bool:
    """Whether every cell is one word, as in a header and not in a row of notes."""
    return all(_ONE_WORD.fullmatch(cell.strip()) for cell in cells if cell.strip())


def find_header(rows: Sequence[Sequence[str]], hints: frozenset[str]) -> int:
    """The header among the first rows: titles above it are narrower, and lack the hinted names."""
    usual = statistics.median_high(filled(row) for row in rows)
    wide = [index for index, row in enumerate(rows) if 2 * filled(row) >= usual]
    best = max(wide, key=lambda index: (hits(rows[index], hints), filled(rows[index]), -index))
    if hits(rows[best], hints):
        return best
    # pandas leaves the name of its index column empty.
    full = [i for i in wide if filled(rows[i]) + _lacks_first_name(rows[i]) >= usual]
    return full[0]


def grid_table(
    name: str, lines: Iterable[Line | BadRecord], hints: frozenset[str], *, exact_width: bool
) -> Table:
    """With `exact_width`, a row of another width is bad: a stray separator has shifted it."""
    lines, ahead = itertools.tee(lines)
    head = [*itertools.islice(filter(_has_content, ahead), HEAD_ROWS)]
    del ahead
    good = [line for line in head if isinstance(line, Line)]
    if not good:
        faults = (line.error() for line in head if isinstance(line, BadRecord))
        raise next(faults, CascadeError(f"{name} is empty. Give a table with a header row."))
    index = find_header([line.cells for line in good], hints)
    header, start = good[index], head.index(good[index])
    if start:
        logger.info(
            "%s: this is the header; left out %s above it.", header.place, counted(start, "row")
        )
    positions = _name_columns(header.cells, [line.cells for line in good[index + 1 :]])
    are_notes = list(positions.values()) == [0] and "text" in hints
    from_header = itertools.dropwhile(lambda line: line is not header, lines)
    body: Iterable[Line | BadRecord] = itertools.islice(from_header, 1, None)
    body = _with_empty_notes(body) if are_notes else filter(_has_content, body)
    rows = _rows(_without_total(body), header, positions, exact_width)
    # One known name far down the file may be a value in a row of notes.
    first_of_its_width = all(filled(line.cells) < filled(header.cells) for line in good[:index])
    named = are_words(header.cells) or hits(header.cells, hints) >= (1 if first_of_its_width else 2)
    return Table(name, list(positions), rows, named=named)


def unique_names(names: Iterable[str]) -> list[str]:
    """Tidy a header: a repeated name gets a number, as in "Total (2)", and a blank one a name."""
    unique: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for position, given in enumerate(names, 1):
        name = base = " ".join(given.split()) or f"column {position}"
        while name in unique:
            repeats[base] = repeats.get(base, 1) + 1
            name = f"{base} ({repeats[base]})"
        unique[name] = None
    return list(unique)


def without_repeat_mark(column: str) -> str:
    return _REPEAT_MARK.sub("", column)


def _has_content(line: Line | BadRecord) -> bool:
    return isinstance(line, BadRecord) or any(map(str.strip, line.cells))


def _with_empty_notes(lines: Iterable[Line | BadRecord]) -> Iterator[Line | BadRecord]:
    """In a table of one column an empty cell is a row, or later rows would take its number.

    Empty rows at the end are none, nor are the blank lines of a file that is double-spaced.
    """
    held: list[Line | BadRecord] = []
    is_spaced = False
    for number, line in enumerate(lines):
        is_blank = isinstance(line, Line) and not line.cells
        is_spaced |= is_blank and not number
        if _has_content(line):
            yield from (*held, line)
            held.clear()
        elif not (is_blank and is_spaced):
            held.append(line._replace(cells=[""]) if isinstance(line, Line) else line)


def _lacks_first_name(row: Sequence[str]) -> bool:
    return not row[0].strip() and filled(row) > 1


def _name_columns(header: list[str], body: list[list[str]]) -> dict[str, int]:
    """Each column's position. One with neither a name nor values is only a spare separator."""
    return {
        name: position
        for position, name in enumerate(unique_names(header))
        if header[position].strip() or any(filled(row[position : position + 1]) for row in body)
    }


def _without_total(lines: Iterable[Line | BadRecord]) -> Iterator[Line | BadRecord]:
    """Leave out a last row that only sums the others."""
    held = None
    for line in lines:
        if held:
            yield held
        held = line if isinstance(line, Line) and _is_total(line.cells) else None
        if not held:
            yield line
    if held:
        logger.info("%s: left out the row of totals.", held.place)


def _is_total(cells: list[str]) -> bool:
    if len(cells) < 2 or not _TOTAL.fullmatch(cells[0]):
        return False
    return not any(character.isalpha() for cell in cells[1:] for character in cell)


def _is_repeat(cells: list[str], header: list[str]) -> bool:
    """Exports joined end to end repeat the header, with a byte-order mark in its first cell."""
    return cells[1:] == header[1:] and header_key(cells[0]) == header_key(header[0])


def _rows(
    lines: Iterable[Line | BadRecord], header: Line, positions: dict[str, int], exact_width: bool
) -> Iterator[Record]:
    width = max(positions.values()) + 1
    for line in lines:
        if isinstance(line, BadRecord):
            yield line
        elif width > 1 and _is_repeat(line.cells, header.cells):
            logger.info("%s: left out a repeat of the header.", line.place)
        elif exact_width and (len(line.cells) < width or filled(line.cells[width:])):
            yield _misshapen(line, width)
        else:
            cells = line.cells + [""] * (width - len(line.cells))
            yield Row(line.place, {name: cells[position] for name, position in positions.items()})


def _misshapen(line: Line, width: int) -> BadRecord:
    if any("\0" in cell for cell in line.cells):
        return nul_fault(line.place)
    return BadRecord(
        line.place,
        f"it has {counted(len(line.cells), 'cell')} where the header has {width}",
        "Put quotes around any text that holds the separator or a line break",
    )
