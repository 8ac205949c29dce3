"""Excel workbooks, new and old."""

import functools
import io
import itertools
import logging
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from cascade.errors import CascadeError, option
from cascade.files import NO_ROOM
from cascade.records import limits
from cascade.records.cells import NumberText, cell_text, header_key
from cascade.records.formats.documents import OLD_OFFICE_MAGIC
from cascade.records.grids import HEAD_ROWS, Line, filled, grid_table, hits
from cascade.records.rows import ReadContext, Table
from cascade.records.sources import ByteSource

logger = logging.getLogger(__name__)

_SHEET_ROWS = 1 << 20


class _Sheet(NamedTuple):
    title: str
    hidden: bool
    # Each call starts again, and gives rows with their numbers.
    rows: Callable[[], Iterator[tuple[int, list[str]]]]


def workbook_table(source: ByteSource, context: ReadContext) -> Table:
    name, wanted, hints = source.name, context.options.sheet, context.hints
    file = source.open()
    try:
        with _damage_explained(name):
            is_old = file.read(len(OLD_OFFICE_MAGIC)) == OLD_OFFICE_MAGIC
            file.seek(0)
            sheets = _xls_sheets(file) if is_old else _xlsx_sheets(name, file)
            scores = _scores(sheets, hints)
            sheet = _best(name, scores) if wanted is None else _named(name, sheets, wanted)
    except BaseException:
        file.close()
        raise
    place = f"{name}, sheet {sheet.title}" if len(sheets) > 1 else name
    table = grid_table(place, _lines(place, sheet, file), hints, exact_width=False)
    table.sheets, table.sheet = tuple(one.title for one in scores), sheet.title
    return table


def _lines(place: str, sheet: _Sheet, file: BinaryIO) -> Iterator[Line]:
    with file, _damage_explained(place):
        last = 0
        for number, cells in sheet.rows():
            # A sheet doesn't store its empty rows.
            for empty in range(last + 1, min(number, _SHEET_ROWS)):
                yield Line(f"{place}, row {empty}", [""])
            last = max(last, number)
            yield Line(f"{place}, row {number}", cells)


@contextmanager
def _damage_explained(name: str) -> Iterator[None]:
    try:
        yield
    except (CascadeError, MemoryError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        # The libraries raise a dozen kinds of error on a bad file, and some quote its cells.
        raise CascadeError(
            f"{name} is damaged, has a password, or is not an Excel workbook. "
            "Open it and save it again as .xlsx or .csv, with no password."
        ) from None


def _named(name: str, sheets: list[_Sheet], wanted: str) -> _Sheet:
    matches = [sheet for sheet in sheets if sheet.title == wanted]
    matches += [sheet for sheet in sheets if header_key(sheet.title) == header_key(wanted)]
    if matches:
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
        return sheets[int(wanted) - 1]
    titles = ", ".join(sheet.title for sheet in sheets)
    raise CascadeError(
        f"{name} has no sheet {wanted!r}. Choose one of {titles} with {option('sheet')}."
    )


def _scores(sheets: list[_Sheet], hints: frozenset[str]) -> dict[_Sheet, tuple[bool, int, bool]]:
    """Of each sheet with cells: whether it is visible, its hinted names, and if it has a table."""
    scores = {}
    for sheet in sheets:
        head = list(itertools.islice((row for _, row in sheet.rows() if filled(row)), HEAD_ROWS))
        if head:
            most_hits = max(hits(row, hints) for row in head)
            is_table = sum(filled(row) > 1 for row in head) > 1
            scores[sheet] = (not sheet.hidden, most_hits, is_table)
    return scores


def _best(name: str, scores: dict[_Sheet, tuple[bool, int, bool]]) -> _Sheet:
    if not scores:
        raise CascadeError(f"{name} is empty. Check that the export finished.")
    best = max(scores, key=scores.__getitem__)
    if others := [sheet.title for sheet in scores if sheet is not best]:
        logger.warning(
            "%s: read sheet %s, and not %s. Choose another with %s.",
            name,
            best.title,
            ", ".join(others),
            option("sheet"),
        )
    return best


def _xlsx_sheets(name: str, file: BinaryIO) -> list[_Sheet]:
    from cascade.records.formats.xlsx import Workbook

    in_memory = isinstance(file, io.BytesIO)
    limit = limits.UPLOAD_UNPACKED_BYTES if in_memory else limits.WORKBOOK_UNPACKED_BYTES
    with zipfile.ZipFile(file) as archive:
        if sum(part.file_size for part in archive.infolist()) > limit:
            raise CascadeError(
                f"{name} unpacks to more than the limit of {limit:,} bytes. Save it as CSV."
            )
    book = Workbook(file, in_memory=in_memory)
    return [
        _Sheet(sheet.title, sheet.sheet_state != "visible", functools.partial(book.rows, sheet))
        for sheet in book.wb.worksheets
    ]


def _xls_sheets(file: BinaryIO) -> list[_Sheet]:
    import xlrd

    book = xlrd.open_workbook(file_contents=file.read(), logfile=io.StringIO())

    def text(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return cell_text(xlrd.xldate_as_datetime(cell.value, book.datemode))
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            return NumberText(cell_text(cell.value))
        return cell_text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)

    def rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
        return enumerate(([text(cell) for cell in row] for row in sheet.get_rows()), 1)

    return [_Sheet(s.name, bool(s.visibility), functools.partial(rows, s)) for s in book.sheets()]
