"""The cells of an XLSX workbook, in constant memory.

openpyxl reads the workbook's structure and number formats. Its own row reader keeps every text
of the workbook in memory, and gives nothing for a formula that has no saved result. python-calamine
is ten times as fast, but gives 7.0 for a number shown as 007, and its memory grows with the sheet.
"""

import functools
import re
import tempfile
import warnings
import weakref
from array import array
from collections.abc import Iterator
from typing import IO, Any, BinaryIO
from xml.etree.ElementTree import Element

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from cascade.records.cells import NumberText, cell_text

_VALUE, _FORMULA, _INLINE, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{t}" for t in ("v", "f", "is", "t", "r")
)
# How XLSX stores a control character, and an underscore that could be taken for the start of one.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_ZERO_PADDED = re.compile(r"0+(?:\.(0+))?")
_TEXTS_IN_MEMORY_BYTES = 8 << 20
_LAST_DATE = 2_958_465


class Workbook(ExcelReader):
    def __init__(self, file: BinaryIO, *, in_memory: bool) -> None:
        super().__init__(file, read_only=True, data_only=True, keep_links=False)
        # Past its size it becomes a file with no name, which no crash can leave behind.
        self._texts = tempfile.SpooledTemporaryFile(0 if in_memory else _TEXTS_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._texts.close)
        self._ends = array("q", [0])
        with warnings.catch_warnings(action="ignore"):
            self.read()

    def read_strings(self) -> None:
        """Set aside the table in which Excel keeps each distinct text."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName.lstrip("/")) as source:
                for item in _children(source, "sst", "si"):
                    self._ends.append(self._ends[-1] + self._texts.write(_text(item).encode()))

    def rows(self, sheet: Any) -> Iterator[tuple[int, list[str]]]:
        """Each row's number and cells."""

        @functools.cache
        def number_format(style: str) -> tuple[str, bool]:
            pattern = ReadOnlyCell(sheet, 1, 1, None, style_id=int(style)).number_format
            return pattern, is_date_format(pattern)

        number = 0
        with sheet._get_source() as source:  # noqa: SLF001 (openpyxl has no public way to it)
            for row in _children(source, "sheetData", "row"):
                number = int(float(row.get("r", number + 1)))
                cells: list[str] = []
                for cell in row:
                    if letters := cell.get("r", "").rstrip("0123456789"):
                        cells += [""] * (column_index_from_string(letters) - 1 - len(cells))
                    cells.append(self._cell(cell, *number_format(cell.get("s", "0"))))
                yield number, cells

    def _cell(self, cell: Element, pattern: str, is_date: bool) -> str:
        kind, value = cell.get("t", "n"), cell.findtext(_VALUE)
        if (inline := cell.find(_INLINE)) is not None:
            return _text(inline)
        if not value:
            # pandas saves any text that starts with = as a formula, with no result.
            formula = cell.findtext(_FORMULA)
            return f"={formula}" if formula and kind != "str" else ""
        if kind == "s":
            self._texts.seek(start := self._ends[int(value)])
            return self._texts.read(self._ends[int(value) + 1] - start).decode()
        if kind == "b":
            return str(value == "1")
        if kind != "n":
            return _unescaped(value)
        if is_date and 0 <= float(value) <= _LAST_DATE:
            return cell_text(from_excel(float(value), self.wb.epoch))
        text = value if value.isdecimal() else cell_text(float(value))
        # A format such as 000.00 shows the zeros that a code or an id has lost, but never rounds.
        if (shown := _ZERO_PADDED.fullmatch(pattern)) and text.replace(".", "").isdecimal():
            whole, _, decimals = text.partition(".")
            decimals = decimals.ljust(len(shown[1] or ""), "0") if pattern[:2] == "00" else decimals
            text = f"{whole.zfill(len(pattern.partition('.')[0]))}.{decimals}".rstrip(".")
        return NumberText(text)


def _children(source: IO[bytes], parent: str, child: str) -> Iterator[Element]:
    """Each `child` element, which is let go once it has been seen."""
    parent, child = (f"{{{SHEET_MAIN_NS}}}{name}" for name in (parent, child))
    holder = None
    for event, element in iterparse(source, events=("start", "end")):
        if event == "start" and element.tag == parent:
            holder = element
        elif event == "end" and element.tag == child and holder is not None:
            yield element
            holder.clear()


def _text(item: Element) -> str:
    """A plain text, or the runs of one with mixed formatting."""
    return _unescaped("".join(part.findtext(_TEXT, "") for part in (item, *item.findall(_RUN))))


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text)
