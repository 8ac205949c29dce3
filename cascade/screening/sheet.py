"""A table of patients in memory, and its cells as numbers. Nothing here guesses a coding."""

import functools
import os
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from cascade.errors import CascadeError, option
from cascade.labels.spelling import spelling_key
from cascade.records.tables import read_table
from cascade.screening.columns import PATIENT, Array, Column
from cascade.screening.numbers import (
    is_missing,
    looks_like_sentinel,
    proven_marks,
    readings,
    sentinels_in,
)
from cascade.screening.options import TableOptions, keyed_option, on_command_line

# Longer cells may be notes, which no message may quote.
_LONGEST_QUOTE = 16
# Formats that hold numbers as numbers, which therefore reach us with a decimal point.
_TYPED_FORMATS = {".xlsx", ".xlsm", ".xls", ".parquet", ".json", ".jsonl"}


@functools.lru_cache(maxsize=4096)
def code_key(cell: str) -> str:
    """A code without what typing changes: case, accents, spaces, a full stop, 1.0 for 1."""
    values = set(readings(cell).values())
    return repr(values.pop()) if len(values) == 1 else spelling_key(cell).rstrip(".")


def quote(cell: str) -> str:
    return repr(cell) if len(cell) <= _LONGEST_QUOTE else "a long text"


class Sheet:
    def __init__(self, source: Any, options: TableOptions, expected: Iterable[Column]) -> None:
        hints = [*options.columns.values(), options.target, options.group]
        for column in expected:
            hints += [column.header, column.role, *column.aliases]
        self._table = read_table(
            source,
            sheet=options.sheet,
            encoding=options.encoding,
            header_hints=tuple(hint for hint in hints if hint),
        )
        self.name: str = self._table.name
        self.headers: list[str] = self._table.columns
        self.rows = [row for row in self._table if any(map(str.strip, row.cells.values()))]
        if not self.rows:
            raise CascadeError(f"{self.name} has a header but no rows.")
        self._decimal = options.decimal
        is_path = isinstance(source, str | os.PathLike)
        self._typed = not is_path or Path(source).suffix.lower() in _TYPED_FORMATS
        # A patient may well be number 999.
        self._ids = {
            self.find(name) for name in (options.group or "", PATIENT.role, *PATIENT.aliases)
        }
        self._missing = self._declared(options.missing, "missing")
        self._not_missing = self._declared(options.not_missing, "not_missing")

    def cells(self, header: str) -> list[str]:
        """The column's cells. Those with a value declared as missing are empty."""
        cells = [row.cells[header].strip() for row in self.rows]
        missing = self._missing[header]
        return ["" if code_key(cell) in missing else cell for cell in cells] if missing else cells

    def missing_in(self, column: Column) -> list[str]:
        return sorted(self._missing[str(column.header)])

    def declare_missing(self, column: Column, keys: Iterable[str]) -> None:
        header = str(column.header)
        self._missing[header] |= set(keys) - self._not_missing[header]

    def _declared(self, given: Sequence[str | float], name: str) -> dict[str, set[str]]:
        """Each header's values, from entries such as 999 and "age=99"."""
        keys: dict[str, set[str]] = {header: set() for header in self.headers}
        for entry in [given] if isinstance(given, str | int | float) else given:
            column, _, value = str(entry).rpartition("=")
            for header in (
                [self.require(column.strip(), name)] if column else keys.keys() - self._ids
            ):
                keys[header].add(code_key(value.strip()))
        return keys

    def ids(self, header: str | None) -> dict[str, str]:
        """Each row's place -> its id under `header`, or else its number."""
        return {
            row.place: (header and row.cells[header].strip()) or str(number)
            for number, row in enumerate(self.rows, start=1)
        }

    def find(self, *names: str) -> str | None:
        """The header of the first of `names` that the table has."""
        return self._table.find(*names)

    def require(self, name: str, named_by: str) -> str:
        header = self.find(name)
        if header is None:
            raise CascadeError(
                f"{self.name} has no column {name!r}, which {option(named_by)} names. "
                f"{self.list_headers()}"
            )
        return header

    def require_all(self, names: Sequence[str], named_by: str) -> list[str]:
        """Each of `names` is one header or, failing that, several with commas between them."""
        headers = [
            self.require(part.strip(), named_by)
            for name in ([names] if isinstance(names, str) else names)
            for part in ([name] if self.find(name) else name.split(","))
        ]
        return list(dict.fromkeys(headers))

    def list_headers(self) -> str:
        return self._table.describe_columns()

    def bind(self, columns: Sequence[Column], options: TableOptions) -> list[Column]:
        """The columns that the table has, each with its header and the user's coding."""
        _check_roles("columns", options.columns, [column.role for column in columns])
        _check_roles("codings", options.codings, [c.role for c in columns if c.kind == "flag"])
        named = {role: self.require(name, "columns") for role, name in options.columns.items()}
        bound, lacking = [], []
        for column in columns:
            header = named.get(column.role) or self._find_unclaimed(column, named)
            unasked = not column.required and column.role not in named
            if header is not None and not (unasked and all(map(is_missing, self.cells(header)))):
                bound.append(self._with_coding(column, header, options))
            elif column.required:
                lacking.append(column.role)
        if lacking:
            raise CascadeError(
                f"{self.name} has no column for {', '.join(lacking)}. {self.list_headers()}\n"
                f"Name yours with {keyed_option('columns', lacking[0], 'HEADER', 'HEADER')}."
            )
        for header, uses in Counter(column.header for column in bound).items():
            if uses > 1:
                raise CascadeError(f"{self.name}: the column {header!r} is given two roles.")
        return bound

    def _find_unclaimed(self, column: Column, named: Mapping[str, str]) -> str | None:
        names = filter(None, (column.header, column.role, *column.aliases))
        return next((h for h in map(self.find, names) if h and h not in named.values()), None)

    def _with_coding(self, column: Column, header: str, options: TableOptions) -> Column:
        """Apply the user's coding, or else a study's own codes where they can mean nothing else."""
        if column.role in options.codings:
            no, yes = options.codings[column.role]
            if code_key(no) == code_key(yes):
                raise CascadeError(
                    f"{option('codings')} needs two different values for {column.role}."
                )
            return column.changed(header=header, no=(no,), yes=(yes,), study_codes=None)
        if column.study_codes:
            no, yes = column.study_codes
            keys = set(map(code_key, self.cells(header)))
            as_published = header == self.find(column.aliases[0]) and keys == {code_key(no)}
            if as_published or code_key(yes) in keys:
                column = column.changed(
                    no=(no, *column.no), yes=(yes, *column.yes), study_codes=None
                )
        return column.changed(header=header)

    def keep_complete_rows(self, headers: Sequence[str], drop: bool) -> int:
        """Stop at a missing value or, if `drop`, leave its row out. Returns how many went."""
        columns = {header: self.cells(header) for header in headers}
        gaps = [[h for h in headers if is_missing(columns[h][at])] for at in range(len(self.rows))]
        incomplete = [(row, gap) for row, gap in zip(self.rows, gaps, strict=True) if gap]
        if incomplete and (not drop or len(incomplete) == len(self.rows)):
            counts = Counter(header for gap in gaps for header in gap)
            row, gap = incomplete[0]
            raise CascadeError(
                f"{row.place}: the value of {gap[0]!r} is missing. "
                f"Rows with missing values: {len(incomplete)} of {len(self.rows)} "
                f"({', '.join(f'{header}: {count}' for header, count in counts.most_common(8))}).\n"
                f"Fill them in, or leave those rows out with {option('drop_incomplete', True)}."
            )
        self.rows = [row for row, gap in zip(self.rows, gaps, strict=True) if not gap]
        return len(incomplete)

    def values(self, columns: Sequence[Column]) -> dict[str, Array]:
        """Role -> numbers: a flag as 0 or 1, a category as the index of its level."""
        numeric = [column for column in columns if column.kind == "number"]
        marks = {column.role: proven_marks(self._cells_of(column)) for column in numeric}
        elsewhere: set[str] = set().union(*marks.values()) or self._marks_of_whole_table()
        return {
            column.role: self._numbers(column, marks[column.role] or elsewhere)
            if column.kind == "number"
            else self._codes(column)
            for column in columns
        }

    def _marks_of_whole_table(self) -> set[str]:
        cells = (cell for row in self.rows for cell in row.cells.values())
        return {"."} if self._typed else proven_marks(cells)

    def _numbers(self, column: Column, marks: set[str]) -> Array:
        marks = {self._decimal} if self._decimal else marks or {".", ","}
        values = np.empty(len(self.rows))
        for row, cell in enumerate(self._cells_of(column)):
            ways = {value for mark, value in readings(cell).items() if mark in marks}
            if not ways:
                self.reject(column, row, "is not a number. Write the number alone, or clear it.")
            if len(ways) > 1:
                self.reject(
                    column, row, f"may be a decimal or thousands. Give {_decimal_options()}."
                )
            values[row] = ways.pop()
            if column.bounds and not column.bounds[0] <= values[row] <= column.bounds[1]:
                expected = f"{column.about} It takes {column.accepted_values()}."
                advice = f" {self._if_missing(column, row)}" * looks_like_sentinel(values[row])
                self.reject(column, row, f"is out of range. {expected}{advice}")
        for value in sentinels_in(values):
            self.reject_sentinel(column, int(np.argmax(values == value)))
        return values

    def reject_sentinel(self, column: Column, row: int) -> None:
        """Stop at a number that seems to mean "missing", unless the user says that it doesn't."""
        if code_key(self._cells_of(column)[row]) not in self._not_missing[str(column.header)]:
            self.reject(
                column,
                row,
                "is unlike the column's other values, and would be taken for a measurement.\n"
                f"{self._if_missing(column, row)} "
                f"If it is real, give {self._declaration('not_missing', column, row)}.",
            )

    def _if_missing(self, column: Column, row: int) -> str:
        return f'If it means "missing", give {self._declaration("missing", column, row)}.'

    def _declaration(self, name: str, column: Column, row: int) -> str:
        entry = f"{column.header}={self._cells_of(column)[row]}"
        return option(name, shlex.quote(entry) if on_command_line() else [entry])

    def _codes(self, column: Column) -> Array:
        if column.kind == "category":
            meaning = {code_key(level): index for index, level in enumerate(column.levels)}
            advice = f"is none of the values that the model knows: {column.accepted_values()}."
        else:
            meaning = dict.fromkeys(map(code_key, column.no), 0)
            meaning |= dict.fromkeys(map(code_key, column.yes), 1)
            advice = (
                f"has no certain meaning. {column.about} It takes {column.accepted_values()}.\n"
                "Say what your values mean with "
                f"{keyed_option('codings', column.role, 'NO,YES', ('NO', 'YES'))}."
            )
        keys = [code_key(cell) for cell in self._cells_of(column)]
        for row, key in enumerate(keys):
            if key not in meaning:
                self.reject(column, row, advice)
        return np.array([meaning[key] for key in keys], dtype=float)

    def reject(self, column: Column, row: int, problem: str) -> NoReturn:
        cell = quote(self._cells_of(column)[row])
        place = f"{self.rows[row].place}, column {column.header!r}"
        raise CascadeError(f"{place}: {cell} {problem}")

    def _cells_of(self, column: Column) -> list[str]:
        assert column.header is not None
        return self.cells(column.header)


def _decimal_options() -> str:
    marks = ("point", "comma") if on_command_line() else (".", ",")
    return " or ".join(option("decimal", mark) for mark in marks)


def _check_roles(named_by: str, given: Iterable[str], roles: Sequence[str]) -> None:
    for role in given:
        if role not in roles:
            known = f"Choose from: {', '.join(roles)}." if roles else "There are none here."
            raise CascadeError(f"{option(named_by)} names the unknown role {role!r}. {known}")
