"""JSON Lines, and JSON files that hold a list of records. Both stream."""

import json
import re
from collections.abc import Generator, Iterator
from decimal import Decimal
from typing import Any, TextIO

from cascade.records import limits
from cascade.records.column_names import role_of
from cascade.records.decoding import read_lines
from cascade.records.formats.mappings import Item
from cascade.records.rows import BadRecord, RecordError
from cascade.records.sources import ByteSource

LINE_SUFFIXES = (".jsonl", ".ndjson")
_START = re.compile(r'\{\s*["}]|\[\s*[\[{\]]|\[\s*"(?:[^"\\]|\\.)*+"\s*[,\]]')
# Not strict: a tab typed inside a text has only one possible meaning.
_DECODER = json.JSONDecoder(strict=False)
_CHUNK = 1 << 16
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TO_LAST_STRING = re.compile(rf'(?:[^"]*+{_STRING})*+', re.DOTALL)
# What Python's json module and people write, and ijson refuses or, as a long number, crashes on.
_LOOSE = re.compile(
    # Most of a file is one long match of the first kind, which is left as it is.
    r'(?P<strict>(?:[ :{\[\r\n]++|,(?!\s*\])|}(?=,)|"(?:[^"\\\x00-\x1f\ud800-\udfff]++'
    r'|\\(?!u[dD]).)*+")++)'
    rf"|(?P<string>{_STRING})|(?P<missing>NaN|-?Infinity)|(?P<long>\d{{400}}|[eE][+-]?\d{{9}})"
    r"|(?P<end>[}\]])(?=[\s\ufeff]*[{\[])|,(?=\s*\])|\ufeff",
    re.DOTALL,
)
_SURROGATE = re.compile("[\ud800-\udfff]")
# Stands for an undecodable character on its way through ijson, which would make it a "?".
_UNREADABLE = "\ufdd0unreadable\ufdd0"

Events = Iterator[tuple[str, Any]]


def is_json(source: ByteSource) -> bool:
    return source.suffix in (*LINE_SUFFIXES, ".json") or bool(_START.match(source.start))


def json_items(
    source: ByteSource, streamed: str | None = None
) -> Generator[Item | BadRecord, None, None]:
    """A file's records. The list under the top-level key `streamed` is read an item at a time."""
    lines = [line.strip() for line in source.start.split("\n", 20)[:20] if line.strip()] or [""]
    is_whole = lines[0].startswith("{") and lines[0].rstrip(",").endswith("}")
    is_document = lines[0].startswith("[") or lines[0] == "{"
    if not is_document and (source.suffix in LINE_SUFFIXES or (len(lines) > 1 and is_whole)):
        yield from _lines(source.name, source.open_text())
    else:
        yield from _document(source.name, source.open_text(), streamed)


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


def _document(name: str, text: TextIO, streamed: str | None) -> Iterator[Item]:
    import ijson

    feed = _StrictJson(text)
    events = ijson.basic_parse(ijson.from_iter(feed))
    with text:
        try:
            for number, value in enumerate(_records(events, feed, streamed), 1):
                record = {"text": value} if isinstance(value, str) else value
                yield Item(f"{name}, record {number}", record)
        except RecordError as error:
            raise error.at(f"{name}, line {feed.line}").error() from None
        except (ijson.JSONError, ValueError):
            # ijson's own message quotes the file.
            cause = (
                "the file ends before its list is closed" if feed.ended else "it is not valid JSON"
            )
            raise BadRecord(f"{name}, line {feed.line}", cause).error() from None


def _records(events: Events, feed: "_StrictJson", streamed: str | None) -> Iterator[Any]:
    next(events)
    for event in _until("end_array", events):
        if event[0] == "start_array":
            yield from _elements(events, feed)
        elif event[0] == "start_map" and streamed:
            members = {}
            for _, key in _until("end_map", events):
                if (event := next(events))[0] == "start_array" and key == streamed:
                    yield from _elements(events, feed)
                else:
                    members[key] = _value(event, events)
            yield members
        else:
            yield from _unwrap(_value(event, events))
        feed.record_size = 0
    # A bracket too many closes the feed's own list, and only reading on shows it.
    next(events, None)


def _elements(events: Events, feed: "_StrictJson") -> Iterator[Any]:
    for event in _until("end_array", events):
        yield _value(event, events)
        feed.record_size = 0


def _until(end: str, events: Events) -> Events:
    while (event := next(events))[0] != end:
        yield event


def _value(event: tuple[str, Any], events: Events, depth: int = 0) -> Any:
    # A record that is only a little too deep is refused later, where it can be skipped.
    if depth > 2 * limits.NESTING_LEVELS:
        raise RecordError(limits.TOO_DEEP, "Flatten it")
    if event[0] == "start_array":
        return [_value(inner, events, depth + 1) for inner in _until("end_array", events)]
    if event[0] == "start_map":
        keys = (_value(key, events) for key in _until("end_map", events))
        return {key: _value(next(events), events, depth + 1) for key in keys}
    if isinstance(event[1], str):
        return event[1].replace(_UNREADABLE, "\udcff")
    return float(event[1]) if isinstance(event[1], Decimal) else event[1]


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


class _StrictJson:
    """A file's values as one list of strict JSON, a line at a time, so that faults have a line."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self.line = 1
        self.record_size = 0
        self.ended = False

    def __iter__(self) -> Iterator[bytes]:
        yield b"["
        for piece in self._pieces():
            for line in _LOOSE.sub(_strict, piece).encode(errors="replace").splitlines(True):
                self._check_size(len(line))
                self.record_size += len(line)
                yield line
                self.line += line.endswith(b"\n")
        self.ended = True
        yield b"]"

    def _pieces(self) -> Iterator[str]:
        """Each ends where a string does, so that the next starts outside one."""
        held = ""
        while more := self._text.read(max(_CHUNK, len(held))):
            held += more
            whole = _TO_LAST_STRING.match(held)
            end = whole.end() if whole else 0
            yield held[:end]
            held = held[end:]
            self._check_size(len(held))
        yield held

    def _check_size(self, more: int) -> None:
        if self.record_size + more > limits.RECORD_CHARACTERS:
            raise RecordError(limits.RECORD_TOO_LONG, "Save it as JSON Lines")


def _strict(match: re.Match[str]) -> str:
    if match["strict"]:
        return match[0]
    if match["long"]:
        raise RecordError("it holds a number too long to read")
    if not match["string"]:
        return "null" if match["missing"] else f"{match[0]}," if match["end"] else ""
    return json.dumps(_SURROGATE.sub(_UNREADABLE, _DECODER.decode(match[0])))
