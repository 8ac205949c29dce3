"""Tables whose records name their own fields: JSON objects and Python dictionaries."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from cascade.errors import CascadeError
from cascade.records import limits
from cascade.records.cells import cell_text, header_key
from cascade.records.rows import BadRecord, Record, Row, Table

_LOOKAHEAD = 1000


class Item(NamedTuple):
    place: str
    value: Any


Items = Iterable[Item | BadRecord]


def mapping_table(name: str, items: Items, preview: Items | None = None) -> Table:
    """A table with a column for each key in `preview`, by default the first records.

    A key that first appears later is added to the table's columns when it does.
    """
    if preview is None:
        items = iter(items)
        preview = list(itertools.islice(items, _LOOKAHEAD))
        items = itertools.chain(preview, items)
    columns = _Columns()
    fault = None
    for item in preview:
        fields = _fields(item)
        if isinstance(fields, BadRecord):
            fault = fault or fields
        else:
            columns.of(fields)
    if not columns.names:
        raise (
            fault.error() if fault else CascadeError(f"{name} holds no records. Check the export.")
        )
    return Table(name, columns.names, _rows(items, columns))


class _Columns:
    """Keys that are spelled differently from one record to the next share a column."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._by_spelling: dict[Any, str] = {}
        self._by_key: dict[str, str] = {}

    def of(self, fields: Mapping[Any, Any]) -> list[str]:
        for spelling in fields:
            if spelling not in self._by_spelling:
                self._add(spelling, fields)
        return [self._by_spelling[spelling] for spelling in fields]

    def _add(self, spelling: Any, fields: Mapping[Any, Any]) -> None:
        name = str(spelling)
        known = self._by_key.get(header_key(name))
        if known is None or known in fields:
            known = name
            self.names.append(name)
            self._by_key.setdefault(header_key(name), name)
        self._by_spelling[spelling] = known


def _fields(item: Item | BadRecord) -> Mapping[Any, Any] | BadRecord:
    if isinstance(item, BadRecord):
        return item
    if isinstance(item.value, Mapping):
        return item.value
    return BadRecord(
        item.place, "it is not an object with named fields", 'Write it as {"text": "..."}'
    )


def _rows(items: Items, columns: _Columns) -> Iterator[Record]:
    for item in items:
        fields = _fields(item)
        if isinstance(fields, BadRecord):
            yield fields
        elif _too_deep(fields):
            yield BadRecord(item.place, limits.TOO_DEEP, "Flatten it")
        else:
            names = columns.of(fields)
            cells = dict.fromkeys(columns.names, "")
            for name, value in zip(names, fields.values(), strict=True):
                cells[name] = cell_text(value) or cells[name]
            yield Row(item.place, cells)


def _too_deep(fields: Mapping[Any, Any]) -> bool:
    level: list[Any] = [fields]
    for _ in range(limits.NESTING_LEVELS):
        inner = (v for one in level for v in (one if isinstance(one, list) else one.values()))
        level = [value for value in inner if isinstance(value, dict | list)]
        if not level:
            return False
    return True
