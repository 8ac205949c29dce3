"""What every format is read into: a stream of rows whose cells are text."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cascade.errors import CascadeError, option
from cascade.note import ReadOptions
from cascade.records.cells import header_key
from cascade.records.decoding import name_the_encoding

logger = logging.getLogger(__name__)

_SURROGATE = re.compile("[\ud800-\udfff]")
_HEAD_ROWS = 200
_FAULTS_SHOWN = 5
_COLUMNS_SHOWN = 30
_LONGEST_NAME_SHOWN = 60


@dataclass(frozen=True, slots=True)
class Row:
    """One record. `place` says where it stands, as messages do: "notes.csv, line 12"."""

    place: str
    cells: dict[str, str] = field(repr=False)
    identifiers: tuple[str, ...] = field(default=(), repr=False)
    code_system: str | None = None


@dataclass(frozen=True, slots=True)
class BadRecord:
    """A record that can't be used. Readers yield it, so that a run can go on past it."""

    place: str
    cause: str
    fix: str = "Correct it"

    def error(self, *, skippable: bool = False) -> CascadeError:
        skip = f", or pass {option('skip_bad', True)} to leave out such records"
        return CascadeError(f"{self.place}: {self.cause}. {self.fix}{skip if skippable else ''}.")


Record = Row | BadRecord


class RecordError(ValueError):
    """Why a record is bad, from code that doesn't know its place. It never quotes the record."""

    def __init__(self, cause: str, fix: str = "Correct it") -> None:
        super().__init__(cause)
        self.cause, self.fix = cause, fix

    def at(self, place: str) -> BadRecord:
        return BadRecord(place, self.cause, self.fix)


class Notices:
    """Counts what was converted or left out, so that each kind is reported once."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        # Of the record that is being read.
        self.place = ""
        self._first: dict[str, str] = {}

    def add(self, what: str) -> None:
        self.counts[what] += 1
        self._first.setdefault(what, self.place)

    def report(self) -> None:
        for what, count in self.counts.items():
            logger.warning("%s: %d (the first at %s).", what, count, self._first[what])


@dataclass(frozen=True)
class ReadContext:
    """What a format needs to know of its caller."""

    options: ReadOptions
    # The keys of likely column names, which tell a header from the titles above it.
    hints: frozenset[str] = frozenset()
    # False for a plain table, such as a label map.
    notes: bool = False
    # False when only the diagnoses of the notes are wanted.
    text: bool = True
    needs_text: bool = True
    notices: Notices = field(default_factory=Notices)


@dataclass(frozen=True)
class Roles:
    """The columns that hold the text, the id, the label and the rest."""

    text: tuple[str, ...]
    # The columns of each other role. Only those of a coded record may have several.
    columns: dict[str, tuple[str, ...]]
    # Each name in `ReadOptions.keep`, and the column found for it.
    kept: dict[str, str]


class Table:
    """Named columns, and rows that stream once. Iteration stops at the first bad record."""

    def __init__(
        self,
        name: str,
        columns: list[str],
        records: Iterable[Record],
        *,
        named: bool = True,
        bare_texts: bool = False,
        roles: Roles | None = None,
        of_files: bool = False,
    ) -> None:
        self.name = name
        self.columns = columns
        # False when the header is a guess, and so may be a note, which no message may quote.
        self.named = named
        # True when the source holds whole notes, and no columns of its own.
        self.bare_texts = bare_texts
        # Set by a format that has no header, and so makes a column for each role.
        self.roles = roles
        # Set by a workbook: its sheets that have cells, and the one that this is.
        self.sheets: tuple[str, ...] = ()
        self.sheet: str | None = None
        # Set for documents, whose ids are the names of their files.
        self.of_files = of_files
        self._records: Iterator[Record] | None = iter(records)
        self._head: list[Record] | None = None

    def first_cells(self, column: str) -> list[str]:
        """The values in a column's first rows, which tell what it holds where its name doesn't."""
        if self._head is None:
            self._head = list(itertools.islice(self._records or (), _HEAD_ROWS))
        cells = (row.cells.get(column, "") for row in self._head if isinstance(row, Row))
        return [cell for cell in cells if cell.strip()]

    def find(self, *names: str) -> str | None:
        """The column with the first of these names, whatever its case, accents and spaces."""
        by_key = {header_key(column): column for column in reversed(self.columns)}
        for name in names:
            found = name if name in self.columns else by_key.get(header_key(name))
            if found is not None:
                return found
        return None

    def describe_columns(self) -> str:
        """A sentence that lists the columns, for an error message."""
        if not self.named:
            return "Its first row is not shown, as it may be a note and not a header."
        shown = [shown_name(column) for column in self.columns[:_COLUMNS_SHOWN]]
        more = ", ..." if len(self.columns) > _COLUMNS_SHOWN else ""
        return f"Its columns are: {', '.join(shown)}{more}."

    def records(self) -> Iterator[Record]:
        """The rows and the bad records, in order."""
        if self._records is None:
            raise RuntimeError("A table streams once. Keep its rows in a list to use them again.")
        self._head = self._head or []
        records, self._records = itertools.chain(self._head, self._records), None
        return map(_checked, records)

    def __iter__(self) -> Iterator[Row]:
        for record in self.records():
            if isinstance(record, BadRecord):
                raise record.error()
            yield record


class Skipped:
    """Stops at a bad record or, if `allowed`, counts it."""

    def __init__(self, name: str, allowed: bool) -> None:
        self.name = name
        self.allowed = allowed
        self.count = 0

    def add(self, record: BadRecord) -> None:
        if not self.allowed:
            raise record.error(skippable=True)
        self.count += 1
        if self.count <= _FAULTS_SHOWN:
            logger.warning("%s: %s. Skipped.", record.place, record.cause)

    def report(self) -> None:
        if self.count:
            logger.warning("%s: skipped %s.", self.name, counted(self.count, "bad record"))


def nul_fault(place: str) -> BadRecord:
    return BadRecord(place, "it holds a NUL character", "Remove them, or export the file again")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shown_name(column: str) -> str:
    """A column's name, unless it is so long that it may be a note."""
    printable = len(column) <= _LONGEST_NAME_SHOWN and column.isprintable()
    return column if printable else f"(a name of {len(column)} characters)"


def check_decoded(text: str) -> None:
    """Decoding marks a byte that it can't read with a lone surrogate, which is caught here."""
    if _SURROGATE.search(text):
        cause = "it holds a character that is not valid in the file's encoding"
        raise RecordError(cause, name_the_encoding())


def _checked(record: Record) -> Record:
    try:
        if isinstance(record, Row):
            check_decoded("".join(record.cells.values()))
    except RecordError as error:
        return error.at(record.place)
    return record
