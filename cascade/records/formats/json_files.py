"""JSON Lines, and JSON files that hold a list of records. Both stream."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from cascade.errors import CascadeError
from cascade.records import limits
from cascade.records.column_names import role_of
from cascade.records.decoding import read_lines
from cascade.records.formats.mappings import Item
from cascade.records.rows import BadRecord

# Not strict: a tab typed inside a text has only one possible meaning.
_DECODER = json.JSONDecoder(strict=False)
_CHUNK = 1 << 16
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


def json_items(
    name: str, text: TextIO, sample: str, *, by_line: bool
) -> Iterator[Item | BadRecord]:
    """The records of a file that begins with `sample`. `by_line`: its name says JSON Lines."""
    lines = [line.strip() for line in sample.split("\n", 20)[:20] if line.strip()]
    whole = [line.startswith("{") and line.rstrip(",").endswith("}") for line in lines]
    if lines[0].startswith("[") or lines[0] == "{":
        return _document(name, text)
    if by_line or (len(lines) > 1 and whole[0]):
        return _lines(name, text)
    return _document(name, text)


def _lines(name: str, text: TextIO) -> Iterator[Item | BadRecord]:
    for number, line in enumerate(read_lines(text, name), 1):
        # Files that were joined end to end have a byte-order mark on later lines too.
        if line := line.lstrip("\ufeff").strip().removesuffix(","):
            place = f"{name}, line {number}"
            try:
                yield Item(place, _DECODER.decode(line))
            except (ValueError, RecursionError) as error:
                yield BadRecord(place, _cause(error))


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return limits.TOO_DEEP
    if isinstance(error, json.JSONDecodeError):
        return f"it is not valid JSON ({error.msg.removesuffix(' at').lower()})"
    return "it holds a number too long to read"


def _document(name: str, text: TextIO) -> Iterator[Item]:
    with text:
        values = _Values(name, text)
        number = 0
        while sign := values.next_sign():
            for value in values.elements() if sign == "[" else _unwrap(values.take()):
                number += 1
                record = {"text": value} if isinstance(value, str) else value
                yield Item(f"{name}, record {number}", record)


def _unwrap(value: Any) -> list[Any]:
    """The records in a top-level object: itself, its one list of records, or pandas' layouts."""
    if not isinstance(value, dict) or not value:
        return [value]
    if _all(value.get("data"), list) and _all(value.get("columns"), str):
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    lists = [inner for inner in value.values() if _all(inner, dict)]
    if len(lists) == 1 and not _is_note(value):
        return lists[0]
    parts = list(value.values())
    if _all(parts, list) and len({len(part) for part in parts}) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if _all(parts, dict):
        if all(key.isdigit() for key in parts[0]):
            return [{name: part.get(key) for name, part in value.items()} for key in parts[0]]
        return [{"id": key, **part} for key, part in value.items()]
    return [value]


def _is_note(value: dict[str, Any]) -> bool:
    return any(isinstance(inner, str) and role_of(key) == "text" for key, inner in value.items())


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(v, kind) for v in values)


class _Values:
    """Takes JSON values from a stream one at a time, so that a long list is never in memory."""

    def __init__(self, name: str, text: TextIO) -> None:
        self._name = name
        self._text = text
        self._buffer = ""
        self._position = 0
        self._lines_before = 0

    def next_sign(self) -> str:
        """The first character of what comes next, or "" at the end."""
        while True:
            gap = _BETWEEN_VALUES.match(self._buffer, self._position)
            self._position = gap.end() if gap else self._position
            if self._position < len(self._buffer) or not self._read_more():
                return self._buffer[self._position : self._position + 1]

    def elements(self) -> Iterator[Any]:
        self._position += 1
        while (sign := self.next_sign()) != "]":
            if not sign:
                raise self._error("the file ends before its list is closed", self._position)
            yield self.take()
        self._position += 1

    def take(self) -> Any:
        while True:
            try:
                value, self._position = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                # A value that the buffer cuts fails in an open string or in its last few signs.
                cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if not (cut and self._read_more()):
                    raise self._error(_cause(error), error.pos) from None
            except (ValueError, RecursionError) as error:
                raise self._error(_cause(error), self._position) from None
            else:
                return value

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._position
        if held > limits.RECORD_CHARACTERS:
            raise self._error(limits.RECORD_TOO_LONG, self._position, "Save it as JSON Lines")
        more = self._text.read(min(max(_CHUNK, held), limits.RECORD_CHARACTERS + 1 - held))
        if more:
            self._lines_before += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _error(self, cause: str, position: int, fix: str = "Correct it") -> CascadeError:
        line = self._lines_before + self._buffer.count("\n", 0, position) + 1
        return BadRecord(f"{self._name}, line {line}", cause, fix).error()
