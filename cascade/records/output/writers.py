"""One writer for each output format."""

import csv
import itertools
import json
import math
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cascade.errors import CascadeError
from cascade.records.cells import cell_text, guard_formula, plain, to_json

Rows = Iterable[dict[str, Any]]
# Each column's name, and the types of its values.
Columns = dict[str, set[type]]

_EXCEL_ROWS = 1_048_576
_EXCEL_CELL_CHARACTERS = 32_767
_PARQUET_GROUP_ROWS = 2000
# A Spanish Excel splits at a bare semicolon, which could start a formula, and the csv module
# before Python 3.13 leaves a lone carriage return bare.
_NEEDS_QUOTES = re.compile("[;\r]")


def _write_json_lines(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(to_json(row) + "\n" for row in rows)


def _write_json(rows: Rows, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("[")
        file.writelines((",\n" if n else "\n") + to_json(row) for n, row in enumerate(rows))
        file.write("\n]\n")


def _write_delimited(rows: Rows, path: Path) -> None:
    # Excel takes a file without a byte-order mark for cp1252.
    with (
        _spooled(rows, path) as (columns, records),
        path.open("w", encoding="utf-8-sig", newline="") as file,
    ):
        separator = "\t" if path.suffix.lower() == ".tsv" else ","
        usual, quoted = (
            csv.writer(file, delimiter=separator, lineterminator="\n", quoting=quoting)
            for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC)
        )
        for values in itertools.chain([list(columns)] if columns else [], records):
            risky = any(isinstance(v, str) and _NEEDS_QUOTES.search(v) for v in values)
            cells = [guard_formula(v) if isinstance(v, str) else v for v in values]
            (quoted if risky else usual).writerow(cells)


def _write_xlsx(rows: Rows, path: Path) -> None:
    import xlsxwriter

    with (
        _spooled(rows, path) as (columns, records),
        # XlsxWriter keeps the cells in working files, which must not go to the shared /tmp.
        tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as scratch,
    ):
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch})
        book.use_zip64()
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        wrapped = {"text_wrap": True, "valign": "top"}
        as_text = book.add_format({**wrapped, "num_format": "@", "quote_prefix": True})
        usual = book.add_format(wrapped)
        for position, name in enumerate(columns):
            is_text = name.lower() in ("text", "texto")
            sheet.set_column(position, position, 80 if is_text else 22, usual if is_text else None)
        sheet.set_row(0, None, usual)
        for number, values in enumerate(itertools.chain([list(columns)], records)):
            _check_fits_excel(number, values)
            for position, value in enumerate(values):
                _write_cell(sheet, number, position, value, as_text)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _check_fits_excel(number: int, values: list[Any]) -> None:
    if number >= _EXCEL_ROWS:
        raise CascadeError(f"A sheet holds {_EXCEL_ROWS:,} rows at most. Write .csv or .parquet.")
    if any(isinstance(value, str) and len(value) > _EXCEL_CELL_CHARACTERS for value in values):
        raise CascadeError(
            f"Result {number} has a text longer than the {_EXCEL_CELL_CHARACTERS:,} characters "
            "that an Excel cell holds. Write .csv, .jsonl or .parquet."
        )


def _write_cell(sheet: Any, row: int, column: int, value: Any, as_text: Any) -> None:
    if value is None or value == "":
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and math.isfinite(value):
        sheet.write_number(row, column, value)
    elif (text := str(value)).startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup. In pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text, as_text if guard_formula(text) != text else None)


def _write_parquet(rows: Rows, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    with _spooled(rows, path) as (columns, records), path.open("wb") as file:
        schema = pyarrow.schema([(name, _arrow_type(kinds)) for name, kinds in columns.items()])
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            while group := list(itertools.islice(records, _PARQUET_GROUP_ROWS)):
                arrays = [
                    [v if v is None or field.type != "string" else cell_text(v) for v in values]
                    for field, values in zip(schema, zip(*group, strict=True), strict=True)
                ]
                writer.write_table(pyarrow.table(arrays, schema=schema))


def _arrow_type(kinds: set[type]) -> str:
    kinds = kinds - {type(None)}
    if kinds == {bool}:
        return "bool"
    if kinds == {int}:
        return "int64"
    return "double" if kinds and kinds <= {int, float} else "string"


@contextmanager
def _spooled(rows: Rows, beside: Path) -> Iterator[tuple[Columns, Iterator[list[Any]]]]:
    """A table's header needs every row's keys, so rows wait in a nameless file, not in memory."""
    columns: Columns = {}
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=beside.parent) as spool:
        for row in rows:
            flat = {name: _flat_value(value) for name, value in row.items()}
            if not flat.keys() <= columns.keys():
                columns = _merged(columns, flat)
            for name, value in flat.items():
                columns[name].add(type(value))
            spool.write(json.dumps(flat) + "\n")
        spool.seek(0)
        yield columns, ([row.get(name) for name in columns] for row in map(json.loads, spool))


def _flat_value(value: Any) -> Any:
    value = plain(value)
    if value is None or isinstance(value, bool | int | float):
        return value if value == value else None
    return str(cell_text(value))


def _merged(columns: Columns, row: dict[str, Any]) -> Columns:
    """Add a row's new keys, each after the key that it follows there."""
    names, position = list(columns), 0
    for name in row:
        if name not in columns:
            names.insert(position, name)
        position = names.index(name) + 1
    return {name: columns.get(name, set()) for name in names}


BY_EXTENSION: dict[str, Callable[[Rows, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".xlsx": _write_xlsx,
    ".jsonl": _write_json_lines,
    ".json": _write_json,
    ".parquet": _write_parquet,
}
# The formats that keep lists and objects as they are.
NESTED = (".jsonl", ".json")
