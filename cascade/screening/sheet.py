"""A table of patients in memory, and its cells as numbers. Nothing here guesses a coding."""

import functools
import os
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from cascade.errors import CascadeError, option
from cascade.labels.spelling import spelling_key
from cascade.records.tables import read_table
from cascade.screening import numbers
from cascade.screening.columns import PATIENT, Array, Column
from cascade.screening.numbers import is_missing, proven_marks, readings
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
    """Each column's `cells`, of which those declared as missing are empty, and each row's place."""

    def __init__(self, source: Any, options: TableOptions, expected: Iterable[Column]) -> None:
        hints = [*options.columns.values(), options.target, options.group]
        hints += [name for column in expected for name in column.names]
        table = read_table(
            source, sheet=options.sheet, encoding=options.encoding, header_hints=filter(None, hints)
        )
        self.name, self.headers, self.find = table.name, table.columns, table.find
        self.list_headers = table.describe_columns
        rows = [row for row in table if any(map(str.strip, row.cells.values()))]
        if not rows:
            raise CascadeError(f"{self.name} has a header but no rows.")
        self.cells = {h: [row.cells.get(h, "").strip() for row in rows] for h in self.headers}
        self.places = [row.place for row in rows]
        self.row_numbers = [str(number) for number in range(1, len(rows) + 1)]
        self._options = options
        is_path = isinstance(source, str | os.PathLike)
        self._typed = not is_path or Path(source).suffix.lower() in _TYPED_FORMATS
        self._not_missing, self.missing = self._declared("not_missing"), self._declared("missing")
        for header, keys in self.missing.items():
            self._clear(header, keys)

    def declare_missing(self, header: str, keys: Iterable[str]) -> None:
        self._clear(header, set(keys) - self._not_missing[header])

    def _clear(self, header: str, keys: set[str]) -> None:
        if keys:
            self.cells[header] = ["" if code_key(c) in keys else c for c in self.cells[header]]

    def _declared(self, name: str) -> dict[str, set[str]]:
        """Each header's values, from an option's entries such as 999 and "age=99"."""
        given = getattr(self._options, name)
        keys: dict[str, set[str]] = {header: set() for header in self.headers}
        # A patient may well be number 999.
        ids = set(map(self.find, (self._options.group or "", *PATIENT.names)))
        for entry in [given] if isinstance(given, str | int | float) else given:
            column, _, value = map(str.strip, str(entry).rpartition("="))
            for header in [self.require(column, name)] if column else keys.keys() - ids:
                keys[header].add(code_key(value))
        return keys

    def require(self, name: str, named_by: str) -> str:
        if (header := self.find(name)) is None:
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

    def bind(self, columns: Sequence[Column], given: Mapping[str, str]) -> list[Column]:
        """The columns that the table has, each with its header and coding. `given` names some."""
        _check_roles("columns", given, [column.role for column in columns])
        flags = [column.role for column in columns if column.kind == "flag"]
        _check_roles("codings", self._options.codings, flags)
        named = {role: self.require(name, "columns") for role, name in given.items()}
        bound, lacking = [], []
        for column in columns:
            unclaimed = (h for h in map(self.find, column.names) if h and h not in named.values())
            header = named.get(column.role) or next(unclaimed, None)
            is_asked = column.required or column.role in named
            if header and (is_asked or not all(map(is_missing, self.cells[header]))):
                bound.append(self._with_coding(column.changed(header=header)))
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

    def _with_coding(self, column: Column) -> Column:
        """Apply the user's coding, or else a study's own codes where they can mean nothing else."""
        if column.role in self._options.codings:
            no, yes = self._options.codings[column.role]
            if code_key(no) == code_key(yes):
                raise CascadeError(
                    f"{option('codings')} needs two different values for {column.role}."
                )
            return column.changed(no=(no,), yes=(yes,), study_codes=None)
        if column.study_codes:
            no, yes = column.study_codes
            keys = set(map(code_key, self.cells[column.header]))
            as_published = column.header == self.find(column.aliases[0]) and keys == {code_key(no)}
            if as_published or code_key(yes) in keys:
                return column.changed(no=(no, *column.no), yes=(yes, *column.yes), study_codes=None)
        return column

    def keep_complete_rows(self, headers: Sequence[str]) -> int:
        """Stop at a missing value or, if asked to, leave its row out. Returns how many went."""
        rows = range(len(self.places))
        gaps = [[h for h in headers if is_missing(self.cells[h][row])] for row in rows]
        incomplete = [row for row in rows if gaps[row]]
        if incomplete and (all(gaps) or not self._options.drop_incomplete):
            counts, first = Counter(header for gap in gaps for header in gap), incomplete[0]
            raise CascadeError(
                f"{self.places[first]}: the value of {gaps[first][0]!r} is missing. "
                f"Rows with missing values: {len(incomplete)} of {len(rows)} "
                f"({', '.join(f'{header}: {count}' for header, count in counts.most_common(8))}).\n"
                f"Fill them in, or leave those rows out with {option('drop_incomplete', True)}."
            )
        for column in (self.places, self.row_numbers, *self.cells.values()):
            column[:] = [cell for cell, gap in zip(column, gaps, strict=True) if not gap]
        return len(incomplete)

    def values(self, columns: Sequence[Column]) -> dict[str, Array]:
        """Role -> numbers: a flag as 0 or 1, a category as the index of its level."""
        marks = {c.role: proven_marks(self.cells[c.header]) for c in columns if c.kind == "number"}
        elsewhere: set[str] = set().union(*marks.values())
        if not elsewhere:
            elsewhere = {"."} if self._typed else proven_marks(chain(*self.cells.values()))
        return {
            c.role: self._numbers(c, marks[c.role] or elsewhere)
            if c.role in marks
            else self._codes(c)
            for c in columns
        }

    def _numbers(self, column: Column, marks: set[str]) -> Array:
        marks = set(self._options.decimal or marks or ".,")
        values = np.empty(len(self.places))
        for row, cell in enumerate(self.cells[column.header]):
            ways = {value for mark, value in readings(cell).items() if mark in marks}
            if not ways:
                self._reject(column, row, "is not a number. Write the number alone, or clear it.")
            if len(ways) > 1:
                choices = ("point", "comma") if on_command_line() else ".,"
                either = " or ".join(option("decimal", mark) for mark in choices)
                self._reject(column, row, f"may be a decimal or thousands. Give {either}.")
            values[row] = value = ways.pop()
            if column.bounds and not column.bounds[0] <= value <= column.bounds[1]:
                advice = f" {_if_missing(column, cell)}" * numbers.looks_like_sentinel(value)
                self._reject(column, row, f"is out of range. {column.expectation()}{advice}")
        for value in numbers.sentinels_in(values):
            self.reject_sentinel(column, int(np.argmax(values == value)))
        return values

    def reject_sentinel(self, column: Column, row: int) -> None:
        """Stop at a number that seems to mean "missing", unless the user says that it doesn't."""
        if code_key(cell := self.cells[column.header][row]) not in self._not_missing[column.header]:
            problem = "is unlike the column's other values, and would be taken for a measurement."
            if_real = f"If it is real, give {_declaration('not_missing', column, cell)}."
            self._reject(column, row, f"{problem}\n{_if_missing(column, cell)} {if_real}")

    def _codes(self, column: Column) -> Array:
        if column.kind == "category":
            meaning = {code_key(level): index for index, level in enumerate(column.levels)}
            advice = f"is none of the values that the model knows: {column.accepted_values()}."
        else:
            meaning = dict.fromkeys(map(code_key, column.no), 0)
            meaning |= dict.fromkeys(map(code_key, column.yes), 1)
            coding = keyed_option("codings", column.role, "NO,YES", ("NO", "YES"))
            advice = f"has no certain meaning. {column.expectation()}\n"
            advice += f"Say what your values mean with {coding}."
        codes = [meaning.get(code_key(cell)) for cell in self.cells[column.header]]
        if None in codes:
            self._reject(column, codes.index(None), advice)
        return np.array(codes, dtype=float)

    def _reject(self, column: Column, row: int, problem: str) -> NoReturn:
        cell = quote(self.cells[column.header][row])
        raise CascadeError(f"{self.places[row]}, column {column.header!r}: {cell} {problem}")


def _if_missing(column: Column, cell: str) -> str:
    return f'If it means "missing", give {_declaration("missing", column, cell)}.'


def _declaration(name: str, column: Column, cell: str) -> str:
    entry = f"{column.header}={cell}"
    return option(name, shlex.quote(entry) if on_command_line() else [entry])


def _check_roles(named_by: str, given: Iterable[str], roles: Sequence[str]) -> None:
    for role in given:
        if role not in roles:
            known = f"Choose from: {', '.join(roles)}." if roles else "There are none here."
            raise CascadeError(f"{option(named_by)} names the unknown role {role!r}. {known}")
