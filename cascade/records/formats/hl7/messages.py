"""From the lines of an HL7 v2 file to messages, and from a message to its values.

Fields are split here, and not by the `hl7` package, because its unescaping writes the note to a
log at an unknown escape, and drops the text after a lone backslash.
"""

import codecs
import functools
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cascade.records import limits
from cascade.records.decoding import (
    MARK_UNREADABLE,
    choose_encoding,
    codec_named,
    decode,
    name_the_encoding,
    open_text,
    read_lines,
)
from cascade.records.formats.hl7 import fields as hl7_fields
from cascade.records.rows import BadRecord
from cascade.records.sources import ByteSource

logger = logging.getLogger(__name__)

# MLLP wraps each message in these two.
_FRAME_START, _FRAME_END = "\x0b", "\x1c"
_FRAME_SIGNS = re.compile("(\x0b(?=MSH|FHS|BHS|[\r\n])|\x1c)")
HEADER = re.compile(r"MSH[^\w\s]")
_BATCH = re.compile(r"(FHS|BHS|BTS|FTS)(?:[^\w\s](\d*)|$)")
_SEGMENT_NAME = re.compile(r"[A-Z][A-Z0-9]{2}")
_BYTE_ORDER_MARK = codecs.BOM_UTF8.decode("latin-1")
_TEXT_FIELDS = {"OBX": 5, "NTE": 3}
_ESCAPE = (
    r"([FSTREPHN]|\.(?:br|sp|fi|nf|in|ti|sk|ce) ?[+-]?\d*|X(?:[0-9A-Fa-f]{2})+|[CM][0-9A-F]{4,6}"
    r"|Z[\w.=-]{0,80})"
)
_LAYOUT = {".br": "\n", ".sp": "\n", ".ce": "\n", ".sk": " "}

Segment = list[str]


@dataclass
class RawMessage:
    place: str
    # If false, the lines are bytes as Latin-1, since each message has its own MSH-18.
    decoded: bool
    lines: list[str] = field(default_factory=list, repr=False)
    size: int = 0
    # An MLLP frame was opened for it, and has not been closed.
    in_frame: bool = False


def raw_messages(source: ByteSource, *, quiet: bool = False) -> Iterator[RawMessage]:
    """Group lines by message, without frames and batch envelopes. Stray lines form a group too."""
    name = source.name
    decoded = source.given_encoding is not None or source.encoding.startswith("utf-16")
    lines = read_lines(open_text(source.open(), source.encoding if decoded else "latin-1"), name)
    message: RawMessage | None = None
    count = in_batch = 0
    framed = False
    for piece in _pieces(lines):
        batch = _BATCH.match(piece)
        if message and (batch or piece in (_FRAME_START, _FRAME_END) or HEADER.match(piece)):
            message.in_frame &= piece == _FRAME_START
            yield message
            message = None
        if piece in (_FRAME_START, _FRAME_END):
            framed = piece == _FRAME_START
        elif batch:
            if not quiet:
                _check_batch_count(name, batch, in_batch)
            in_batch = 0
        else:
            if message is None:
                count, in_batch = count + 1, in_batch + 1
                message = RawMessage(f"{name}, message {count}", decoded, in_frame=framed)
            message.size += len(piece)
            if message.size <= limits.RECORD_CHARACTERS:
                message.lines.append(piece)
    if message or not count:
        yield message or RawMessage(name, decoded)


def _pieces(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        for piece in _FRAME_SIGNS.split(line.removeprefix(_BYTE_ORDER_MARK).lstrip("\ufeff")):
            if piece in (_FRAME_START, _FRAME_END) or piece.strip(" \t\r\n\x1a\0"):
                yield piece.rstrip("\r\n")


def _check_batch_count(name: str, batch: re.Match[str], found: int) -> None:
    if batch[1] == "BTS" and batch[2] and batch[2].lstrip("0") != str(found).lstrip("0"):
        logger.warning("%s: a batch declares %.9s messages and holds %d.", name, batch[2], found)


class Message:
    """A message's segments. Fields are numbered as in the standard: `segment[5]` is OBX-5."""

    def __init__(self, lines: list[str]) -> None:
        separator = lines[0][3]
        signs = lines[0].split(separator)[1]
        # Some senders leave the escape sign out of MSH-2.
        signs = signs[:2] + "\\&" if signs[2:] == "&" else signs + "^~\\&"[len(signs) :]
        self.component, self.repetition, self._escape, self.subcomponent = list(signs[:4])
        self._escaped = dict(
            zip("FSRETP", separator + signs[:4] + (signs[4:] or "#"), strict=False)
        )
        self._escapes = re.compile(re.escape(self._escape) + _ESCAPE + re.escape(self._escape))
        sign = re.escape(self._escape)
        self._bytes = re.compile(rf"(?:{sign}X[89A-Fa-f][0-9A-Fa-f]{sign}){{2,}}")
        self.segments: list[Segment] = [line.split(separator) for line in lines]
        self.segments[0].insert(1, separator)
        # Whether a value read so far had a \Z..\ escape, whose meaning only its sender knows.
        self.has_local_escapes = False

    def named(self, name: str) -> list[Segment]:
        return [segment for segment in self.segments if segment[0] == name]

    def repetitions(self, segment: Segment, number: int) -> list[str]:
        """A field's repetitions, still escaped. `""` is how HL7 says that a field is empty."""
        raw = segment[number] if number < len(segment) else ""
        return ("" if raw == '""' else raw).split(self.repetition)

    def part(self, repetition: str, component: int | None) -> str:
        """One component or, with None, all that was typed, `^` and `&` included."""
        if component is not None:
            repetition = "".join(repetition.split(self.component)[component - 1 : component])
        if self._escape in repetition:
            return self._escapes.sub(self._unescape, self._bytes.sub(self._one_run, repetition))
        return "" if repetition == '""' else repetition

    def value(self, segment: Segment, number: int, component: int | None = 1) -> str:
        """The first repetition that has this component."""
        if number < len(segment) and segment[number]:
            for repetition in self.repetitions(segment, number):
                if part := self.part(repetition, component).strip():
                    return part
        return ""

    def first(self, name: str, number: int, component: int | None = 1) -> str:
        """A value of the first segment of this name."""
        for segment in self.segments:
            if segment[0] == name:
                return self.value(segment, number, component)
        return ""

    def _one_run(self, match: re.Match[str]) -> str:
        """Some senders give each byte of a UTF-8 character an escape of its own."""
        return match[0].replace(f"{self._escape * 2}X", "")

    def _unescape(self, match: re.Match[str]) -> str:
        code = match[1]
        self.has_local_escapes |= code.startswith("Z")
        if code.startswith("X"):
            # Senders write \XE9\ for é even in a UTF-8 message.
            return _hexadecimal(code[1:])
        return self._escaped.get(code) or _LAYOUT.get(code[:3], "")


def parse_message(raw: RawMessage) -> Message | BadRecord:
    if raw.size > limits.RECORD_CHARACTERS:
        return BadRecord(raw.place, limits.RECORD_TOO_LONG, "Remove its attachments")
    if not raw.lines:
        return BadRecord(raw.place, "it holds no HL7 message", "Export it again")
    if not HEADER.match(raw.lines[0]):
        return BadRecord(raw.place, "it does not start with an MSH segment")
    if raw.in_frame:
        return BadRecord(raw.place, "its MLLP frame is not closed, so it is cut", "Export it again")
    lines = _joined(raw)
    if isinstance(lines, BadRecord):
        return lines
    message = Message(lines)
    if len(message.segments[0]) < 10:
        return BadRecord(raw.place, "its MSH segment ends before the message type, MSH-9")
    if raw.decoded or all(line.isascii() for line in lines):
        return message
    data = "\r".join(lines).encode("latin-1")
    name = message.value(message.segments[0], 18).upper()
    declared = codec_named(hl7_fields.CHARACTER_SETS.get(name, name))
    encoding = choose_encoding(data, declared=None if name in hl7_fields.UNDECLARED else declared)
    is_known = declared or name in hl7_fields.UNDECLARED or encoding == "utf-8"
    lines = data.decode(encoding, MARK_UNREADABLE).split("\r")
    if not is_known or not HEADER.match(lines[0]):
        cause = "its character set, MSH-18, is not a known one"
        return BadRecord(raw.place, cause, name_the_encoding())
    return Message(lines)


@functools.lru_cache(maxsize=256)
def _hexadecimal(digits: str) -> str:
    return decode(bytes.fromhex(digits))


def _joined(raw: RawMessage) -> list[str] | BadRecord:
    """Whole segments: mend a text that a bare line break or an ADD segment continues."""
    separator = raw.lines[0][3]
    segments = [[raw.lines[0]]]
    name, fields = "MSH", 0
    for line in raw.lines[1:]:
        in_text = _TEXT_FIELDS.get(name) == fields
        if line.startswith("ADD" + separator):
            line = line[4:]
        elif _SEGMENT_NAME.match(line) and line[3:4] in (separator, separator if in_text else ""):
            segments.append([])
            name, fields = line[:3], 0
        elif in_text:
            line = "\n" + line
        else:
            cause = f"the line after segment {len(segments)} is not a segment"
            return BadRecord(raw.place, cause, "Use \\.br\\ for a line break in a text")
        segments[-1].append(line)
        fields += line.count(separator)
    return ["".join(parts) for parts in segments]
