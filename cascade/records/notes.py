"""Notes from any source: the one reader behind every command.

A note goes one way: `tables` opens its source as rows of text, `roles` finds the columns, and
this module makes a note of each row.
"""

import dataclasses
import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from cascade.errors import CascadeError, option
from cascade.note import Diagnosis, Note, ReadOptions, is_placeholder
from cascade.records import limits
from cascade.records.cells import NestedText, NumberText, header_key, trimmed
from cascade.records.code_systems import declared_system, header_system
from cascade.records.column_names import (
    ALL_NAMES,
    DEMOGRAPHICS,
    IDENTIFYING_NAMES,
    LINE_NAMES,
    ROLES,
    TELLING_SECTIONS,
)
from cascade.records.dates import DateParser, with_order_settled
from cascade.records.demographics import age_on, parse_age, sex_values
from cascade.records.diagnoses import RecordReader
from cascade.records.files import file_table
from cascade.records.formats.documents import readable_text
from cascade.records.joining import Part, join_parts
from cascade.records.roles import ColumnError, find_roles, named_columns, role_option
from cascade.records.rows import (
    BadRecord,
    ReadContext,
    RecordError,
    Row,
    Skipped,
    Table,
    check_decoded,
    shown_name,
)
from cascade.records.sources import ByteSource
from cascade.records.tables import TableSource, open_source, python_items
from ontology.text import fold

logger = logging.getLogger(__name__)

NoteSource = TableSource | Iterable[Note]

_SPREADSHEET_ERROR = re.compile(
    r"#(?:N/[AD]|[¡¿]?(?:NAME|NOMBRE|VALUE|VALOR|REF|DIV/0|NUM|NULL|NULO)[!?])"
)
_SINGLE = ("id", "patient", "episode", "date", *DEMOGRAPHICS)
_DEFAULTS = ReadOptions()
_UNDIAGNOSED = Diagnosis(None, None)
_NUMBERS = "Codes saved as numbers and not as text, which may have lost zeros, as 250.10 does"
_NUL = "Notes with a NUL character, which may be a sign of a damaged export"


def read_notes(
    source: NoteSource,
    options: ReadOptions = _DEFAULTS,
    *,
    dates: bool = False,
    text: bool | None = True,
) -> "NoteReader":
    """Open a source of notes.

    Args:
        source: A path, "-", "hf:NAME", a DataFrame, a Dataset, a Table, or an iterable of texts,
            dictionaries or Notes.
        options: How to read it.
        dates: Parse the dates. They are left out otherwise, so that an odd one stops nothing.
        text: If false, no text is needed or read, and each note's is empty. If None, it is
            read if the source has one.

    Returns:
        A reader, which streams the notes once.

    Raises:
        CascadeError: The source or its columns can't be read. A bad record raises it later, when
            the reader comes to it.
    """
    if isinstance(source, NoteReader):
        return source
    if isinstance(source, Table):
        return _TableNotes(source, _context(options, text), dates)
    items = python_items(source)
    if items is not None:
        head = list(itertools.islice(items, 1))
        source = itertools.chain(head, items)
        if not head or isinstance(head[0], Note):
            return _GivenNotes(source)
        if isinstance(head[0], str):
            # Bare texts are whole notes, whichever columns a model was trained on.
            options = dataclasses.replace(options, text_columns=())
    context = _context(options, text)
    return _TableNotes(open_source(source, context), context, dates)


def read_bytes(
    data: bytes,
    options: ReadOptions = _DEFAULTS,
    *,
    name: str = "the upload",
    file_name: str = "",
    dates: bool = False,
) -> "NoteReader":
    """Open the notes in a file's contents. No file is opened or written, and no link followed.

    Messages call it `name`. With `file_name`, it is read as a file of that name is.

    """
    context = _context(options, text=True)
    table = file_table(ByteSource.of_bytes(name, data, options.encoding, file_name), context)
    return _TableNotes(table, context, dates)


def _context(options: ReadOptions, text: bool | None) -> ReadContext:
    named = itertools.chain(options.text_columns, options.keep, *named_columns(options).values())
    hints = frozenset((*ALL_NAMES, *map(header_key, named)))
    return ReadContext(options, hints, notes=True, text=text is not False, needs_text=bool(text))


def _age(given: dict[str, str]) -> float | None:
    age = parse_age(given["age"]) if given.get("age") else None
    if age is None and given.get("birth"):
        return age_on(given["birth"], given.get("admission") or given.get("date", ""))
    return age


class NoteReader:
    """Streams notes once, in order. Its columns are known before the first note is read."""

    name: str
    # The header found for each role: id, label, code, patient and so on. Commas join several.
    columns: dict[str, str]
    text_columns: tuple[str, ...] = ()
    unused_columns: tuple[str, ...] = ()
    # Every column's name. Empty for a format with no header, or if the first row may be a note.
    header: tuple[str, ...] = ()
    # A workbook's sheets that have cells, and the one that is read.
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    # Bad records left out so far.
    skipped: int = 0
    # What has been converted or left out so far, and how many times.
    notices: Mapping[str, int]

    def __iter__(self) -> Iterator[Note]:
        raise NotImplementedError


class _GivenNotes(NoteReader):
    def __init__(self, notes: Iterable[Any]) -> None:
        self.name = "the notes"
        self.columns = {role: role for role in ROLES}
        self.notices = {}
        self._notes = notes

    def __iter__(self) -> Iterator[Note]:
        for number, note in enumerate(self._notes, 1):
            if not isinstance(note, Note):
                raise CascadeError(f"Item {number} is not a Note. Give items of one kind.")
            yield note


class _TableNotes(NoteReader):
    def __init__(self, table: Table, context: ReadContext, dates: bool) -> None:
        self.name = table.name
        self.notices = context.notices.counts
        self._table = table
        self._context = context
        self._dates = DateParser(context.options.date_format) if dates else None
        self._given_system = declared_system(context.options.code_system or "")
        self._find_columns()
        if context.options.join_rows and "id" not in self.columns:
            raise CascadeError(
                f"{self.name}: {option('join_rows')} joins the rows that share an id, and no "
                f"column has a usual name for one. Name it with {role_option('id')}."
            )

    def __iter__(self) -> Iterator[Note]:
        options = self._context.options
        skipped = Skipped(self.name, options.skip_bad)
        number = 0
        parts = join_parts(self._parts()) if options.join_rows else self._parts()
        for number, part in enumerate(parts, 1):  # noqa: B007
            note = self._readable(part.note) if isinstance(part, Part) else part
            if isinstance(note, Note):
                yield note
            else:
                skipped.add(note)
                self.skipped = skipped.count
        self._context.notices.report()
        skipped.report()
        if not number:
            logger.warning("%s has a header and no notes.", self.name)

    def _find_columns(self) -> None:
        table = self._table
        has_header = table.named and not (table.roles or table.bare_texts)
        self.header = tuple(map(shown_name, table.columns)) if has_header else ()
        self.sheets, self.sheet = table.sheets, table.sheet
        try:
            roles = table.roles or find_roles(table, self._context, dates=self._dates is not None)
        except CascadeError as error:
            raise ColumnError(str(error), self.header, self.sheets, self.sheet) from None
        with_role = set(roles.text).union(*roles.columns.values())
        spare = {column: header_key(column) for column in table.columns if column not in with_role}
        labels, codes = roles.columns.get("label", ()), roles.columns.get("code", ())
        self._roles = roles
        self._width = len(table.columns)
        self._answers = (*codes, *labels)
        self._header_system = header_system((*self._answers, "")[0])
        self._record = RecordReader(table, roles.columns, self._given_system or self._header_system)
        self._single = {role: own[0] for role, own in roles.columns.items() if role in _SINGLE}
        sex = self._single.get("sex")
        self._sexes = sex_values(sex, table.first_cells(sex)) if sex else {}
        self._identifying = [column for column, key in spare.items() if key in IDENTIFYING_NAMES]
        self._line_column = next((c for c, key in spare.items() if key in LINE_NAMES), "")
        self.columns = {role: ", ".join(columns) for role, columns in roles.columns.items()}
        self.text_columns = roles.text
        # A past illness must not read as a present one, so such a section keeps its heading.
        is_headed = not TELLING_SECTIONS.isdisjoint(map(header_key, roles.text))
        self._headings = [f"{c.replace('_', ' ')}:\n" if is_headed else "" for c in roles.text]
        used = {*roles.kept.values(), self._line_column if self._context.options.join_rows else ""}
        # A first row that may be a note is never shown.
        unused = (column for column in spare if column not in used and table.named)
        self.unused_columns = tuple(map(shown_name, unused))

    def _parts(self) -> Iterator[Part | BadRecord]:
        records = self._table.records()
        if self._dates and "date" in self.columns:
            records = with_order_settled(records, self.columns["date"], self._dates)
        previous_id = None
        for number, record in enumerate(records, 1):
            # A JSON record may bring a key that none before it had.
            if len(self._table.columns) != self._width:
                self._find_columns()
            try:
                part = self._part(record, number) if isinstance(record, Row) else record
            except RecordError as error:
                part = error.at(record.place)
            if self._line_column and isinstance(part, Part):
                if part.note.id == previous_id and not self._context.options.join_rows:
                    join = option("join_rows", True)
                    self._notice(
                        record.place, f"Rows that continue a note, which {join} would join"
                    )
                previous_id = part.note.id
            yield part

    def _part(self, row: Row, number: int) -> Part:
        self._check_cells(row)
        cells = row.cells
        sections = [cells.get(column, "") for column in self.text_columns]
        given = {role: trimmed(cells.get(column, "")) for role, column in self._single.items()}
        note_id, episode, date = given.get("id"), given.get("episode", ""), given.get("date")
        record = self._record.read(cells)
        first, *secondary = record.diagnoses or [_UNDIAGNOSED]
        known = filter(None, (trimmed(cells.get(column, "")) for column in self._identifying))
        note = Note(
            id=note_id or str(number),
            text=sections[0] if len(sections) == 1 else self._joined(sections, row.place),
            label=first.label,
            code=first.code,
            patient=given.get("patient") or None,
            date=self._dates.parse(date) if self._dates and date else None,
            identifiers=(*row.identifiers, *known),
            place=row.place,
            kept={name: str(cells.get(column, "")) for name, column in self._roles.kept.items()},
            secondary=tuple(secondary),
            code_system=self._given_system or row.code_system or self._header_system,
            episode=None if is_placeholder(episode) else episode,
            sex=self._sexes.get(fold(given["sex"])) if self._sexes else None,
            age=_age(given),
            procedures=record.procedures,
            morphologies=record.morphologies,
            poa=record.poa,
            id_is_row_number=not note_id,
            id_is_file_name=self._table.of_files,
        )
        return Part(note, cells[self._line_column] if self._line_column else "")

    def _check_cells(self, row: Row) -> None:
        for column in (*self.text_columns, *self._roles.columns.get("label", ())):
            cell = row.cells.get(column, "")
            if isinstance(cell, NestedText) and column in self.text_columns:
                raise RecordError(f"{column!r} holds a list or an object, not a text")
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise RecordError(f"{column!r} holds the spreadsheet error {cell}")
        if self._record.is_icd9 and any(
            type(row.cells.get(c)) is NumberText for c in self._answers
        ):
            self._notice(row.place, _NUMBERS)

    def _joined(self, sections: list[str], place: str) -> str:
        """Each section may be in a markup of its own."""
        self._context.notices.place = place
        texts = (readable_text(section, self._context.notices) for section in sections)
        headed = zip(self._headings, texts, strict=True)
        return "\n".join(heading + text for heading, text in headed if text.strip())

    def _readable(self, note: Note) -> Note | BadRecord:
        """Markup is read last, as a document may have been cut into several rows."""
        text = note.text
        self._context.notices.place = note.place
        try:
            if "\0" in text:
                self._notice(note.place, _NUL)
            if len(self.text_columns) == 1:
                text = readable_text(text, self._context.notices)
            if len(text) > limits.NOTE_CHARACTERS:
                limit = f"the limit of {limits.NOTE_CHARACTERS:,} characters"
                raise RecordError(f"the note is longer than {limit}", "Split it")
            if text is note.text:
                return note
            check_decoded(text)
        except RecordError as error:
            return error.at(note.place)
        return dataclasses.replace(note, text=text)

    def _notice(self, place: str, what: str) -> None:
        self._context.notices.place = place
        self._context.notices.add(what)
