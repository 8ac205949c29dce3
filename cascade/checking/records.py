"""The audit of coded records, whoever coded them."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cascade.analysis import analyse
from cascade.checking.messages import Check, checks_of
from cascade.errors import CascadeError, option
from cascade.labels.catalogues import CIE10ES, load_catalogue
from cascade.labels.spelling import shown_label
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteReader, NoteSource, read_notes
from cascade.records.rows import counted
from cascade.reports.language import check_language, in_language
from ontology.catalogue import Catalogue
from ontology.checks import Violation, check_record
from ontology.codes import ICD10, PCS, is_code, standard_code, system_by_shape

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CheckedRecord:
    """A record's id, and the rules that it breaks."""

    id: str
    checks: list[Check]

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "checks": [each.to_dict() for each in self.checks]}


def check(
    records: NoteSource,
    *,
    catalogue: str | os.PathLike[str] = CIE10ES,
    language: str = "en",
    read: ReadOptions | None = None,
) -> Iterator[CheckedRecord]:
    """Check coded records against the rules of their classification.

    Args:
        records: A file, a DataFrame or dictionaries, with `codes` (the principal first) and, if
            known, `id`, `sex`, `age`, `procedures` and the note's `text`.
        catalogue: `cie10es`, `cie10`, or a table such as the Ministry's, whose flags are then used.
        language: Of the messages, "en" or "es".
        read: How to read the records.

    Returns:
        Each record with its checks, in order, as they are read.

    Raises:
        CascadeError: The records can't be read, have no codes, or are of another code system.
    """
    language = check_language(language)
    read = read or ReadOptions()
    reader = read_notes(records, read, text=None)
    if not reader.columns.keys() & {"code", "label"}:
        raise CascadeError(
            f"{reader.name} has no column with a usual name for the codes, such as codes or D1. "
            f"Name it with {option('code_column')}."
        )
    # The rules look CIE-10-ES's codes up one by one, which spares loading all their titles.
    table = None if catalogue == CIE10ES else load_catalogue(catalogue)
    return _checked(reader, table, language)


def _checked(
    reader: NoteReader, catalogue: Catalogue | None, language: str
) -> Iterator[CheckedRecord]:
    rules: Counter[str] = Counter()
    total = faulty = 0
    for note in reader:
        with in_language(language):
            checks = checks_of(_violations(note, catalogue))
        rules.update(each.rule for each in checks)
        total, faulty = total + 1, faulty + bool(checks)
        yield CheckedRecord(note.id, checks)
    tally = ", ".join(f"{rule} {count:,}" for rule, count in rules.most_common()) or "none"
    logger.info("Faults in %s of %s: %s.", f"{faulty:,}", counted(total, "record"), tally)


def _violations(note: Note, catalogue: Catalogue | None) -> list[Violation]:
    system = catalogue.system if catalogue else ICD10
    if note.code_system not in (None, system, PCS):
        raise CascadeError(
            f"{note.place or 'A record'}: its codes are {note.code_system}, and the catalogue's "
            f"are {system}. Give {option('catalogue')} a table of their system."
        )
    written = [shown_label(code or label or "") for label, code in note.diagnoses]
    # In a list of procedures alone, B020 is a scan of the brain and not zoster.
    if all(is_code(code, PCS) for code in written) and PCS in map(system_by_shape, written):
        system = PCS
    diagnoses = [standard_code(code, note.code_system or system) for code in written]
    patient = analyse(note.text, note.sex, note.age) if note.text else note
    codes = [*diagnoses, *note.procedures, *note.morphologies]
    found = check_record(codes, patient.sex, patient.age, catalogue=catalogue)
    return found if diagnoses else [Violation("no_diagnosis", ()), *found]
