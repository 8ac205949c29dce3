"""A note, and the options that say how to find notes in a source."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from anonymize.alignment import Alignment

# What exports write in place of an id that they lack.
_PLACEHOLDERS = frozenset(
    ("", "null", "nan", "none", "na", "n/a", "n/d", "#n/a", "<na>", "nulo", "\\n", "-")
)


def is_placeholder(identifier: str) -> bool:
    return identifier.casefold() in _PLACEHOLDERS


class Span(NamedTuple):
    """Where a note mentions a code, in code points."""

    start: int
    end: int
    # Why it is not the patient's present problem, such as "negated" or "past".
    status: str | None = None

    def to_dict(self) -> dict[str, int | str]:
        row: dict[str, int | str] = {"start": self.start, "end": self.end}
        return row | {"status": self.status} if self.status else row


class Diagnosis(NamedTuple):
    label: str | None
    code: str | None


@dataclass(frozen=True, slots=True)
class Note:
    """One clinical note. Fields that may identify a person stay out of its repr."""

    id: str
    text: str = field(repr=False)
    label: str | None = None
    code: str | None = None
    patient: str | None = field(default=None, repr=False)
    date: datetime.date | None = field(default=None, repr=False)
    # Names and numbers that the source says belong to this note, for the anonymizer.
    identifiers: tuple[str, ...] = field(default=(), repr=False)
    # Where it stands, as messages say it: "notes.csv, line 12".
    place: str = ""
    # The columns asked for in `ReadOptions.keep`, under the names given there.
    kept: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Its diagnoses after the first, which `label` and `code` hold.
    secondary: tuple[Diagnosis, ...] = ()
    # The code system that the source names, such as "icd10" or "icpc2".
    code_system: str | None = None
    # The admission or visit that it belongs to.
    episode: str | None = field(default=None, repr=False)
    # As the source gives them. The note's own words fill in for what is missing.
    sex: Literal["F", "M"] | None = field(default=None, repr=False)
    age: float | None = field(default=None, repr=False)
    # Its ICD-10-PCS and ICD-O codes, where they come beside diagnoses of another system.
    procedures: tuple[str, ...] = ()
    morphologies: tuple[str, ...] = ()
    # Whether a diagnosis was present on admission (S, N, D or E), by its standard code.
    poa: Mapping[str, str] = field(default_factory=dict, repr=False)
    # True when the source gave it no id, so that `id` says nothing outside that source.
    id_is_row_number: bool = False
    # True when `id` is a file's name, which may hold its patient's.
    id_is_file_name: bool = field(default=False, compare=False)
    # The rounds of edits that made `text` from the text as given. They hold only offsets.
    edits: tuple["Alignment", ...] = field(default=(), repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.patient and is_placeholder(self.patient):
            object.__setattr__(self, "patient", None)

    @property
    def diagnoses(self) -> tuple[Diagnosis, ...]:
        """Every diagnosis, the principal one first."""
        principal = (Diagnosis(self.label, self.code),) if self.label or self.code else ()
        return principal + self.secondary

    def given_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stood in the text as given, before it was mended and masked."""
        for alignment in reversed(self.edits):
            start, end = alignment.source_span(start, end)
        return start, end


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a source. A column left unset is found under its usual names."""

    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    # One column, or one for each of a note's diagnoses.
    label_column: str | tuple[str, ...] | None = None
    code_column: str | tuple[str, ...] | None = None
    patient_column: str | None = None
    episode_column: str | None = None
    date_column: str | None = None
    date_format: str | None = None
    keep: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    skip_bad: bool = False
    # If false, only the principal diagnosis is read where a format ranks them.
    all_diagnoses: bool = True
    # The system of the codes, in place of the one that a header or a message names.
    code_system: str | None = None
    # Make one note of the rows that share an id.
    join_rows: bool = False
