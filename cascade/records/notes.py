"""Notes from any source: the one reader behind every command."""

import dataclasses
import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from typing import Any

from cascade.errors import CascadeError
from cascade.note import Diagnosis, Note, ReadOptions
from cascade.records import limits
from cascade.records.cells import NestedText, name_key, trimmed
from cascade.records.code_systems import declared_system, known_system
from cascade.records.column_names import ALL_NAMES, IDENTIFYING_NAMES
from cascade.records.dates import DateError, DateParser
from cascade.records.diagnoses import DiagnosisError, read_diagnoses
from cascade.records.roles import ROLES, Roles, assign_roles, named_columns
from cascade.records.rows import BadRecord, Record, Row, Skipped, Table, shown_name
from cascade.records.tables import TableSource, open_table, python_items

logger = logging.getLogger(__name__)

NoteSource = TableSource | Iterable[Note]

_SPREADSHEET_ERROR = re.compile(
    r"#(?:N/[AD]|[¡¿]?(?:NAME|NOMBRE|VALUE|VALOR|REF|DIV/0|NUM|NULL|NULO)[!?])"
)
_DATE_LOOKAHEAD = 10_000
_DEFAULTS = ReadOptions()
_UNDIAGNOSED = Diagnosis(None, None)


def read_notes(
    source: NoteSource, options: ReadOptions = _DEFAULTS, *, dates: bool = False
) -> "NoteReader":
    """Open a path, "-", "hf:NAME", a DataFrame, a Dataset, or an iterable of texts, dicts or Notes.

    Dates are parsed only if `dates` is true, so that an odd one can't stop a run that needs none.
    """
    if isinstance(source, NoteReader):
        return source
    items = python_items(source)
    if items is not None:
        head = list(itertools.islice(items, 1))
        source = itertools.chain(head, items)
        if not head or isinstance(head[0], Note):
            return _GivenNotes(source)
        if isinstance(head[0], str):
            # Bare texts are whole notes, whichever columns a model was trained on.
            options = dataclasses.replace(options, text_columns=())
    named = itertools.chain(*named_columns(options).values())
    hints = (*ALL_NAMES, *options.text_columns, *named, *options.keep)
    return _TableNotes(open_table(source, options, hints, notes=True), options, dates)


class NoteReader:
    """Streams notes once, in order. Its columns are known before the first note is read."""

    name: str
    # The header found for each of id, label, code, patient and date.
    columns: dict[str, str]
    text_columns: tuple[str, ...] = ()
    unused_columns: tuple[str, ...] = ()
    # Bad records left out so far.
    skipped: int = 0

    def __iter__(self) -> Iterator[Note]:
        raise NotImplementedError


class _GivenNotes(NoteReader):
    def __init__(self, notes: Iterable[Any]) -> None:
        self.name = "the notes"
        self.columns = {role: role for role in ROLES}
        self._notes = notes

    def __iter__(self) -> Iterator[Note]:
        for number, note in enumerate(self._notes, 1):
            if not isinstance(note, Note):
                raise CascadeError(f"Item {number} is not a Note. Give items of one kind.")
            yield note


class _TableNotes(NoteReader):
    def __init__(self, table: Table, options: ReadOptions, dates: bool) -> None:
        self.name = table.name
        self._table = table
        self._options = options
        self._given_system = declared_system(options.code_system or "")
        self._dates = DateParser(options.date_format) if dates else None
        self._roles = self._assign()

    def __iter__(self) -> Iterator[Note]:
        skipped = Skipped(self.name, self._options.skip_bad)
        number = 0
        for number, record in enumerate(self._records(), 1):
            if len(self._table.columns) != self._width:
                self._roles = self._assign()
            note = self._note(record, number) if isinstance(record, Row) else record
            if isinstance(note, Note):
                yield note
            else:
                skipped.add(note)
                self.skipped = skipped.count
        skipped.report()
        if not number:
            logger.warning("%s has a header and no notes.", self.name)

    def _assign(self) -> Roles:
        roles = assign_roles(self._table, self._options, dates=self._dates is not None)
        with_role = set(roles.text).union(*roles.columns.values())
        used = {*with_role, *roles.kept.values()}
        self.columns = {role: ", ".join(columns) for role, columns in roles.columns.items()}
        self._diagnosis_columns = roles.diagnoses
        coded = roles.columns.get("code") or roles.columns.get("label") or ("",)
        self._header_system = known_system(coded[0])
        self.text_columns = roles.text
        self.unused_columns = tuple(shown_name(c) for c in self._table.columns if c not in used)
        spare = [c for c in self._table.columns if c not in with_role]
        self._identifying = [column for column in spare if name_key(column) in IDENTIFYING_NAMES]
        self._width = len(self._table.columns)
        return roles

    def _records(self) -> Iterator[Record]:
        """Hold back records with dates like 03/04/2024 until a later one shows the order."""
        records = self._table.records()
        held: list[Record] = []
        if self._dates and (column := self.columns.get("date")):
            waiting = ""
            for record in records:
                held.append(record)
                date = record.cells[column] if isinstance(record, Row) else ""
                waiting = date if self._dates.undecided(date) else waiting
                if not self._dates.undecided(waiting):
                    yield from held
                    held.clear()
                elif len(held) >= _DATE_LOOKAHEAD:
                    break
            if held:
                raise CascadeError(
                    f"{held[0].place}: the dates could have the day or the month first. "
                    "Say which, as in --date-format %d/%m/%Y."
                )
        yield from records

    def _note(self, row: Row, number: int) -> Note | BadRecord:
        cells = row.cells
        sections = [cells.get(column, "") for column in self.text_columns]
        text = sections[0] if len(sections) == 1 else "\n".join(s for s in sections if s.strip())
        values = {role: trimmed(cells.get(column, "")) for role, column in self.columns.items()}
        if fault := self._fault(row, text):
            return fault
        try:
            first, *secondary = read_diagnoses(cells, self._diagnosis_columns) or [_UNDIAGNOSED]
        except DiagnosisError as error:
            return BadRecord(row.place, str(error), "Check --label-column and --code-column")
        try:
            date = self._dates.parse(values["date"]) if self._dates and values.get("date") else None
        except DateError as error:
            return BadRecord(row.place, str(error), "Give its form, as in --date-format %d/%m/%Y")
        known = filter(None, (trimmed(cells.get(column, "")) for column in self._identifying))
        return Note(
            id=values.get("id") or str(number),
            text=text,
            label=first.label,
            code=first.code,
            patient=values.get("patient") or None,
            date=date,
            identifiers=(*row.identifiers, *known),
            place=row.place,
            kept={name: str(cells.get(column, "")) for name, column in self._roles.kept.items()},
            secondary=tuple(secondary),
            code_system=self._given_system or row.code_system or self._header_system,
        )

    def _fault(self, row: Row, text: str) -> BadRecord | None:
        if len(text) > limits.NOTE_CHARACTERS:
            cause = f"the note is longer than the limit of {limits.NOTE_CHARACTERS:,} characters"
            return BadRecord(row.place, cause, "Split it")
        for column in (*self.text_columns, *self._roles.columns.get("label", ())):
            cell = row.cells.get(column, "")
            if isinstance(cell, NestedText) and column in self.text_columns:
                return BadRecord(row.place, f"{column!r} holds a list or an object, not a text")
            if _SPREADSHEET_ERROR.fullmatch(cell):
                return BadRecord(row.place, f"{column!r} holds the spreadsheet error {cell}")
        return None
