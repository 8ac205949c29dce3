"""HL7 v2 messages as a table: a row for each message, a column for each field asked for."""

import base64
import logging
from collections import Counter
from collections.abc import Iterable, Iterator

from cascade.errors import CascadeError
from cascade.records.cells import cell_text
from cascade.records.code_systems import declared_system
from cascade.records.column_names import role_of
from cascade.records.decoding import decode
from cascade.records.formats.hl7 import fields as hl7_fields
from cascade.records.formats.hl7.fields import DEFAULTS, Field, parse_fields
from cascade.records.formats.hl7.messages import Message, Segment
from cascade.records.rows import BadRecord, Record, Row, Table

logger = logging.getLogger(__name__)

_ATTACHED = "Embedded or linked documents, such as PDFs, which are not read"
_NOT_TEXT = "Observations that are numbers or codes, which are left out of the text"
_WITHDRAWN = "Observations marked as deleted or wrong, which are left out"
_NO_TEXT = "Messages without text, which are kept as empty notes"
_STRAY_BAR = "Texts followed by units (OBX-6), which an unescaped | may have cut"
_DIAGNOSES = "Messages with several diagnoses, of which the principal or first is used"


class HL7Table(Table):
    def __init__(
        self, name: str, messages: Iterable[tuple[str, Message] | BadRecord], all_diagnoses: bool
    ) -> None:
        self._all_diagnoses = all_diagnoses
        super().__init__(name, [], self._rows(messages))
        # Each column's role and fields.
        self._wanted: dict[str, tuple[str, tuple[Field, ...]]] = {}
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._place = ""

    def find(self, *names: str) -> str | None:
        return next(filter(None, (self.column_for(role_of(n) or "", n) for n in names)), None)

    def column_for(self, role: str, name: str | None) -> str | None:
        """Any field is a column. A role, or one of its usual names, stands for its usual fields."""
        usual = role if name is None else role_of(name)
        fields = DEFAULTS[usual] if usual else parse_fields(name or "")
        role = role or usual or ""
        if not fields:
            return None
        if role == "label" and not usual and fields[0].component is None:
            # A coded field is code^text; a plain one has no second component.
            fields = (fields[0]._replace(component=2), *fields)
        column = ("+" if role == "text" else " or ").join(map(str, fields))
        if column not in self._wanted:
            self.columns.append(column)
        if role == "text" or column not in self._wanted:
            self._wanted[column] = (role, fields)
        return column

    def overlap(self, first: str, second: str) -> bool:
        one, other = ({field[:2] for field in self._wanted[c][1]} for c in (first, second))
        return bool(one & other)

    def describe_columns(self) -> str:
        return "Its columns are HL7 fields, such as OBX-5 or DG1-3.2."

    def _rows(self, messages: Iterable[tuple[str, Message] | BadRecord]) -> Iterator[Record]:
        if not self.columns:
            raise CascadeError(f"{self.name} holds HL7 messages. Give a table with a header row.")
        for item in messages:
            yield item if isinstance(item, BadRecord) else self._row(*item)
        for what, count in self._counts.items():
            logger.warning("%s: %d (the first at %s).", what, count, self._first[what])

    def _row(self, place: str, message: Message) -> Record:
        self._place = place
        diagnoses = _diagnoses(message)
        if len(diagnoses) > 1 and not self._all_diagnoses:
            self._count(_DIAGNOSES)
            diagnoses = diagnoses[:1]
        cells = {
            column: self._text(message, fields)
            if role == "text"
            else _cell(message, diagnoses, role, fields)
            for column, (role, fields) in self._wanted.items()
        }
        texts = [cells[column] for column, (role, _) in self._wanted.items() if role == "text"]
        if texts and not any(map(str.strip, texts)):
            self._count(_NO_TEXT)
        elif len({message.value(segment, 3) for segment in message.named("PID")}) > 1:
            return BadRecord(place, "it is about several patients", "Send a message for each")
        system = declared_system(message.value(diagnoses[0], 3, 3)) if diagnoses else None
        return Row(place, cells, _identifiers(message), system)

    def _text(self, message: Message, fields: tuple[Field, ...]) -> str:
        lines: list[str] = []
        for segment in message.segments:
            for field in fields:
                if field.segment != segment[0]:
                    continue
                if field == hl7_fields.OBSERVATION:
                    lines += self._observation(message, segment)
                else:
                    repetitions = message.repetitions(segment, field.number)
                    lines += [message.part(one, field.component) for one in repetitions]
        return "\n".join(lines).strip("\n")

    def _observation(self, message: Message, segment: Segment) -> list[str]:
        kind = message.value(segment, 2).upper()
        repetitions = message.repetitions(segment, 5)
        if message.value(segment, 11) in hl7_fields.WITHDRAWN:
            self._count(_WITHDRAWN)
        elif kind == "ED" and (text := _embedded_text(message, repetitions[0])) is not None:
            return [text]
        elif kind in hl7_fields.ATTACHMENT_TYPES or _is_pdf(message, repetitions[0]):
            self._count(_ATTACHED)
        elif kind not in hl7_fields.TEXT_TYPES:
            self._count(_NOT_TEXT)
        else:
            if kind != "ST" and message.value(segment, 6):
                self._count(_STRAY_BAR)
            return [message.part(one, None) for one in repetitions]
        return []

    def _count(self, what: str) -> None:
        self._counts[what] += 1
        self._first.setdefault(what, self._place)


def _diagnoses(message: Message) -> list[Segment]:
    """DG1-15 is a diagnosis's rank, and 1 the principal."""
    return sorted(message.named("DG1"), key=lambda s: message.value(s, 15).lstrip("0") != "1")


def _cell(message: Message, diagnoses: list[Segment], role: str, fields: tuple[Field, ...]) -> str:
    if role in ("label", "code") and fields[0].segment == "DG1" and len(diagnoses) > 1:
        return cell_text([_value(message, [one], role, fields) for one in diagnoses])
    return _value(message, diagnoses[:1], role, fields)


def _value(message: Message, diagnosis: list[Segment], role: str, fields: tuple[Field, ...]) -> str:
    for field in fields:
        segments = diagnosis if field.segment == "DG1" else message.named(field.segment)
        component = field.component or (None if role == "" or field[:2] == ("DG1", 4) else 1)
        for segment in segments:
            if value := message.value(segment, field.number, component):
                return value
    return ""


def _is_pdf(message: Message, value: str) -> bool:
    return any(part.startswith(hl7_fields.PDF_STARTS) for part in value.split(message.component))


def _embedded_text(message: Message, value: str) -> str | None:
    """The text of an ED value that is plain text: source^type^subtype^encoding^data."""
    kind, subtype, encoding = (message.part(value, number).lower() for number in (2, 3, 4))
    if (kind, subtype) not in hl7_fields.PLAIN_TEXT or _is_pdf(message, value):
        return None
    data = message.part(value.split(message.component, 4)[-1], None)
    try:
        if encoding == "base64":
            return decode(base64.b64decode(data))
        return decode(bytes.fromhex(data)) if encoding == "hex" else data
    except ValueError:
        return None


def _identifiers(message: Message) -> tuple[str, ...]:
    found = (
        message.part(piece, None).strip()
        for segment in message.segments
        for number, components in hl7_fields.IDENTIFYING.get(segment[0], {}).items()
        if number < len(segment) and segment[number]
        for repetition in message.repetitions(segment, number)
        for position, component in enumerate(repetition.split(message.component), 1)
        if position in components
        for piece in component.split(message.subcomponent)
    )
    # An initial would match the words "a" and "y", and a two-digit number a temperature.
    return tuple(dict.fromkeys(v for v in found if len(v) > (2 if v.isdigit() else 1)))
