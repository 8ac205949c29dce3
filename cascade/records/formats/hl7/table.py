"""HL7 v2 messages as a table: a row for each message, a column for each field asked for."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from cascade.records.cells import cell_text, known_identifiers
from cascade.records.code_systems import (
    CodeableConcept,
    CodeCells,
    Coding,
    choose_codes,
    declared_system,
    header_system,
    procedure_codes,
)
from cascade.records.column_names import role_of
from cascade.records.formats.hl7 import fields as hl7_fields
from cascade.records.formats.hl7.fields import DEFAULTS, Field, parse_fields
from cascade.records.formats.hl7.messages import Message, Segment, parse_message, raw_messages
from cascade.records.formats.hl7.revisions import MAY_REVISE, Revisions, is_notification
from cascade.records.formats.hl7.text import message_text
from cascade.records.roles import also_the_text, missing_column, named_columns
from cascade.records.rows import BadRecord, ReadContext, Record, Roles, Row, Table
from cascade.records.sources import ByteSource, Sources

_START = re.compile(r"\x0b?\s*(?:MSH|FHS|BHS)[^\w\s][^\w\s]{2}")
_NO_TEXT = "Messages without text, which are kept as empty notes"
_OUTDATED = "Documents that were cancelled, replaced or edited, whose old text is left out"
_REPLACED = "Results that a later one corrects, completes or cancels, which are left out"
_NOTIFICATION = "Messages that only announce a change to a document, which are left out"
_LOCAL_ESCAPES = "Messages with a sender's own escapes (\\Z..\\), which are taken out"


class _Column(NamedTuple):
    # Empty for a column that is only kept.
    role: str
    fields: tuple[Field, ...]

    @property
    def name(self) -> str:
        return ("+" if self.role == "text" else " or ").join(map(str, self.fields))


def is_hl7(source: ByteSource) -> bool:
    return source.suffix == ".hl7" or bool(_START.match(source.start))


def hl7_table(name: str, sources: Sources, context: ReadContext) -> Table:
    """Any field is a column. `sources` is read twice, as a message may cancel an earlier one.

    Raises:
        CascadeError: An option names no field, or names one as both the text and its answer.
    """
    options = context.options
    named = named_columns(options)
    asked = (options.text_columns or ("text",)) if context.text else ()
    text = [_column(name, "text", one) for one in asked]
    by_role = {role: [_Column(role, own)] for role, own in DEFAULTS.items() if role != "text"}
    by_role |= {role: [_column(name, role, n) for n in own] for role, own in named.items()}
    kept = {one: _column(name, "", one) for one in options.keep}
    in_text = {field[:2] for column in text for field in column.fields}
    for column in (*by_role["label"], *by_role["code"], *by_role["id"]):
        if any(field[:2] in in_text for field in column.fields):
            raise also_the_text(name, column.name, column.role)
    columns = {one.name: one for one in itertools.chain(*by_role.values(), text)}
    # A kept column is one plain value, even where a role reads the same field as a list.
    columns |= {f"{one} (kept)": column for one, column in kept.items()}
    roles = Roles(
        tuple(dict.fromkeys(column.name for column in text)),
        {role: tuple(column.name for column in own) for role, own in by_role.items()},
        {one: f"{one} (kept)" for one in kept},
    )
    return Table(name, list(columns), _rows(sources, columns, context), roles=roles)


def _column(source: str, role: str, name: str) -> _Column:
    """A role, or one of its usual names, stands for its usual fields."""
    usual = role_of(name)
    fields = DEFAULTS.get(usual or "") or parse_fields(name)
    if not fields:
        description = "Its columns are HL7 fields, such as OBX-5 or DG1-3.2."
        raise missing_column(source, name, role, description)
    if role == "label" and not usual and fields[0].component is None:
        # A coded field is code^text; a plain one has no second component.
        fields = (fields[0]._replace(component=2), *fields)
    return _Column(role or ("text" if usual == "text" else ""), fields)


def _rows(sources: Sources, columns: dict[str, _Column], context: ReadContext) -> Iterator[Record]:
    revisions = Revisions(_revising(sources))
    raws = (raw for source in sources() for raw in raw_messages(source))
    for number, raw in enumerate(raws):
        message = parse_message(raw)
        context.notices.place = raw.place
        if isinstance(message, BadRecord):
            yield message
        elif is_notification(message):
            context.notices.add(_NOTIFICATION)
        elif revisions.is_outdated(number, message):
            context.notices.add(_OUTDATED)
        elif revisions.without_replaced_results(number, message):
            context.notices.add(_REPLACED)
            if message.named("OBR"):
                yield _row(raw.place, message, columns, context)
        else:
            yield _row(raw.place, message, columns, context)


def _revising(sources: Sources) -> Iterator[tuple[int, Message]]:
    raws = (raw for source in sources() for raw in raw_messages(source, quiet=True))
    for number, raw in enumerate(raws):
        message = parse_message(raw) if any(map(MAY_REVISE.match, raw.lines)) else None
        if isinstance(message, Message):
            yield number, message


def _row(place: str, message: Message, columns: dict[str, _Column], context: ReadContext) -> Record:
    diagnoses = _ranked_diagnoses(message)
    coded = choose_codes([_concept(message, one) for one in diagnoses], context)
    if not context.options.all_diagnoses:
        del diagnoses[1:]
    cells = {name: _cell(message, one, diagnoses, coded, context) for name, one in columns.items()}
    texts = [cells[name] for name, column in columns.items() if column.role == "text"]
    if texts and not any(map(str.strip, texts)):
        context.notices.add(_NO_TEXT)
    elif len({message.value(segment, 3) for segment in message.named("PID")}) > 1:
        return BadRecord(place, "it is about several patients", "Send a message for each")
    if message.has_local_escapes:
        context.notices.add(_LOCAL_ESCAPES)
    code = next(column for column in columns.values() if column.role == "code")
    system = coded.system
    if code.fields != DEFAULTS["code"]:
        # In a coded field, a code's system stands two components after it.
        first = code.fields[0]
        named = first._replace(component=(first.component or 1) + 2)
        system = declared_system(_value(message, _Column("", (named,)), diagnoses[:1]))
    return Row(place, cells, _identifiers(message), system)


def _cell(
    message: Message,
    column: _Column,
    diagnoses: list[Segment],
    coded: CodeCells,
    context: ReadContext,
) -> str:
    if column.role == "text":
        return message_text(message, column.fields, context.notices)
    if column.role == "procedures":
        done = (one for one in message.named("PR1") if message.value(one, 20).upper() != "D")
        return procedure_codes((_concept(message, one) for one in done), context)
    if column.role in CodeCells._fields and column.fields[0].segment == "DG1":
        if column.fields == DEFAULTS[column.role]:
            return getattr(coded, column.role)
        return cell_text([_value(message, column, [one]) for one in diagnoses])
    return _value(message, column, diagnoses[:1])


def _value(message: Message, column: _Column, diagnosis: list[Segment]) -> str:
    """The first of the column's fields that has a value."""
    for field in column.fields:
        is_whole = not column.role or field[:2] == ("DG1", 4)
        component = field.component or (None if is_whole else 1)
        for segment in diagnosis if field.segment == "DG1" else message.named(field.segment):
            if value := message.value(segment, field.number, component):
                return value
    return ""


def _ranked_diagnoses(message: Message) -> list[Segment]:
    """By type (DG1-6) and then priority (DG1-15), without the blank and the deleted (DG1-21)."""

    def rank(segment: Segment) -> tuple[int, float]:
        priority = message.value(segment, 15).lstrip("0")
        kind = hl7_fields.DIAGNOSIS_TYPES.get(message.value(segment, 6).upper(), 1)
        return kind, float(priority if priority.isdecimal() else "inf")

    current = (one for one in message.named("DG1") if message.value(one, 21).upper() != "D")
    return sorted((one for one in current if "".join(one[3:5]).strip('^" ')), key=rank)


def _concept(message: Message, segment: Segment) -> CodeableConcept:
    """DG1-3 and PR1-3 are code^text^system, and then the same for an alternate code."""
    code, text, system, *alternate = (message.value(segment, 3, number) for number in range(1, 7))
    # Before version 2.4, the system stood in DG1-2.
    declared = declared_system(system) or header_system(message.value(segment, 2))
    codings = (Coding(code, declared), Coding(alternate[0], declared_system(alternate[2])))
    label = text or message.value(segment, 4, None) or alternate[1]
    return CodeableConcept(
        label, tuple(coding for coding in codings if coding.code), message.value(segment, 26)
    )


def _identifiers(message: Message) -> tuple[str, ...]:
    return known_identifiers(
        message.part(piece, None)
        for segment in message.segments
        for number, components in hl7_fields.IDENTIFYING.get(segment[0], {}).items()
        if number < len(segment) and segment[number]
        for repetition in message.repetitions(segment, number)
        for position, component in enumerate(repetition.split(message.component), 1)
        if position in components
        # Later parts are a person's title, degree and the like.
        for piece in component.split(message.subcomponent)[:4]
    )
