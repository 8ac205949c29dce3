"""Several sources as one. Where a later source has a note again, its diagnoses are the note's."""

import dataclasses
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, cast

from cascade.deidentify.pseudonyms import pseudonym
from cascade.deidentify.running import anonymize_notes, build_anonymizer
from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.models.masked_text import ANY_MASK, is_same_text, masked_key
from cascade.models.seen import text_key
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteReader, NoteSource, read_notes
from cascade.records.review_exports import is_review_export, options_for, patient_key
from cascade.records.rows import counted
from cascade.training.splits import TRAIN

logger = logging.getLogger(__name__)

Sources = NoteSource | Sequence[NoteSource]

_PSEUDONYM = re.compile(r"P[0-9a-f]{20}")
_FURTHER_CODES = ("procedures", "morphologies", "poa")
_SOURCE_NAME = re.compile(r"-|hf:.+|.+\.\w{2,7}")


def read_sources(sources: Sources, options: ReadOptions, *, dates: bool = False) -> NoteReader:
    """Open one source, or a list of them from the oldest to the newest."""
    opened = [_open(source, options, dates) for source in _listed(sources)]
    is_plain = len(opened) == 1 and not opened[0].export
    return opened[0].reader if is_plain else _Merged(opened, options.keep)


def _listed(sources: Sources) -> Sequence[NoteSource]:
    if not (isinstance(sources, list | tuple) and sources and _is_source(sources[0])):
        return [cast(NoteSource, sources)]
    if sum(isinstance(source, str) and source == "-" for source in sources) > 1:
        raise CascadeError("Standard input can be read only once. Give the others as files.")
    return sources


def _is_source(item: object) -> bool:
    """Or else it is a note: a dictionary, a Note or a bare text."""
    if isinstance(item, str):
        return bool(_SOURCE_NAME.fullmatch(item)) or os.path.exists(user_path(item))  # noqa: PTH110
    return isinstance(item, os.PathLike | Iterable) and not isinstance(item, Mapping)


class _Source(NamedTuple):
    reader: NoteReader
    # Its path, if `cascade review export` wrote it.
    export: str | None


def _open(source: NoteSource, options: ReadOptions, dates: bool) -> _Source:
    export = os.fspath(cast(str, source)) if is_review_export(source) else None
    own = dataclasses.replace(options_for(source, options), keep=()) if export else options
    return _Source(read_notes(source, own, dates=dates), export)


class _Merged(NoteReader):
    def __init__(self, sources: list[_Source], kept: tuple[str, ...]) -> None:
        readers = [source.reader for source in sources]
        self.name = " and ".join(reader.name for reader in readers)
        self.columns = {role: name for r in reversed(readers) for role, name in r.columns.items()}
        self.text_columns = readers[0].text_columns
        self.notices = {}
        self._sources = sources
        self._kept = kept

    def __iter__(self) -> Iterator[Note]:
        read = [list(source.reader) for source in self._sources]
        self.skipped = sum(source.reader.skipped for source in self._sources)
        own = (
            n for s, notes in zip(self._sources, read, strict=True) if not s.export for n in notes
        )
        patients = {note.patient for note in own if note.patient}
        notes: list[Note] = []
        for number, (source, later) in enumerate(zip(self._sources, read, strict=True), 1):
            if source.export:
                later = _with_own_patients(later, source.export, patients)
            notes, new = _merge(notes, later, source.reader.name) if notes else ([], later)
            notes += _with_own_ids(new, notes, source, number)
        return iter(_with_parts(notes, self._kept))


def _with_own_patients(notes: list[Note], export: str, patients: set[str]) -> list[Note]:
    """An export's notes, with each pseudonym put back as the patient of the other sources."""
    if not (key := patient_key(export)):
        if patients and any(note.patient for note in notes):
            logger.warning(
                "%s: its store was not found, so a patient may be in two parts of the split. "
                "Export again, or put the store beside this file.",
                export,
            )
        return notes
    known = {pseudonym(patient, key): patient for patient in patients}
    return [
        # One that is not known is surely someone else, so it must no longer look like a pseudonym.
        dataclasses.replace(n, patient=n.patient and known.get(n.patient, f"store:{n.patient}"))
        for n in notes
    ]


def _merge(earlier: list[Note], later: list[Note], name: str) -> tuple[list[Note], list[Note]]:
    """The earlier notes, corrected, and the new ones.

    A note that comes again keeps its first text, id and patient, and so its part of a split.
    """
    same = _match(earlier, later)
    merged, changed = list(earlier), 0
    # Where a pseudonym's key is missing, a note that is in both shows whose it is.
    patients: dict[str | None, str] = {}
    for position, positions in same.items():
        note = later[position]
        for old in (earlier[at] for at in positions):
            if note.patient and old.patient:
                patients[note.patient] = old.patient
        if note.diagnoses:
            changed += any(earlier[at].diagnoses != note.diagnoses for at in positions)
            # A source that has no procedures, say, leaves the earlier ones standing.
            record = {part: value for part in _FURTHER_CODES if (value := getattr(note, part))}
            record |= {"label": note.label, "code": note.code, "secondary": note.secondary}
            for at in positions:
                merged[at] = dataclasses.replace(earlier[at], **record)
    new = [note for position, note in enumerate(later) if position not in same]
    logger.info(
        "%s: %s, and %s that came before, of which %s got another diagnosis.",
        name,
        counted(len(new), "new note"),
        f"{len(same):,}",
        f"{changed:,}",
    )
    return merged, [dataclasses.replace(n, patient=patients.get(n.patient, n.patient)) for n in new]


def _with_own_ids(new: list[Note], earlier: list[Note], source: _Source, number: int) -> list[Note]:
    """Notes that share an id are split as one patient's, and a row number is no such tie."""
    first_with, notes, shared = {note.id: note for note in earlier}, [], 0
    for row, note in enumerate(new, 1):
        if other := first_with.get(note.id):
            # The first stores named a note by its row in whichever file it came in.
            is_row = note.id_is_row_number or other.id_is_row_number
            is_row |= bool(source.export) and note.id.isdigit()
            if is_row or len({note.patient, other.patient} - {None}) > 1:
                own = f"{number}:{row}:{note.id}" if source.export else f"{number}:{note.id}"
                note = dataclasses.replace(note, id=own)
            else:
                shared += 1
        elif source.export:
            first_with[note.id] = note
        notes.append(note)
    if shared:
        logger.warning(
            "%s: notes with the id of an earlier note but another text, kept as new notes: %d.",
            source.reader.name,
            shared,
        )
    return notes


def _with_parts(notes: list[Note], kept: tuple[str, ...]) -> list[Note]:
    """An export has no split column. Its notes go where their patient is, or else to train."""
    of_patient = {note.patient: note.kept for note in reversed(notes) if note.patient and note.kept}
    default = dict.fromkeys(kept, TRAIN)
    return [
        dataclasses.replace(n, kept=of_patient.get(n.patient or "", default)) if not n.kept else n
        for n in notes
    ]


def _match(earlier: list[Note], later: list[Note]) -> dict[int, list[int]]:
    """For each later note that came before, where. Ids alone won't do: they may be row numbers."""
    same: dict[int, list[int]] = {}
    with_id = _positions([note.id for note in earlier])
    for position, note in enumerate(later):
        if found := [at for at in with_id.get(note.id, ()) if _is_same(earlier[at], note)]:
            same[position] = found
    if len(same) == len(later):
        return same

    taken = {at for found in same.values() for at in found}
    keys = _keys([*earlier, *later])
    with_key = _positions(keys[: len(earlier)])
    left = [(at, key) for at, key in enumerate(keys[len(earlier) :]) if at not in same]
    to_come = Counter((key, later[at].patient) for at, key in left)
    for position, key in left:
        note = later[position]
        to_come[key, note.patient] -= 1
        free = (at for at in with_key.get(key, ()) if at not in taken)
        found = [at for at in free if _is_same(earlier[at], note)]
        # Words that several patients' notes share say nothing of which note this is.
        if found and len({earlier[at].patient for at in found}) == 1:
            # Where both sources repeat a text, each repeat has its own counterpart.
            same[position] = found[:1] if to_come[key, note.patient] else found
            taken.update(same[position])
    return same


def _is_same(first: Note, second: Note) -> bool:
    # A pseudonym whose key is missing can't be compared: it differs from its own patient's id.
    patients = {n.patient for n in (first, second) if not _PSEUDONYM.fullmatch(n.patient or "")}
    is_one_patient = len(patients - {None}) < 2
    return is_one_patient and bool(first.text.strip()) and is_same_text(first.text, second.text)


def _keys(notes: list[Note]) -> list[str]:
    if not any(ANY_MASK.search(note.text) for note in notes):
        return [text_key(note.text) for note in notes]
    return [masked_key(note.text) for note in anonymize_notes(notes, build_anonymizer("clinical"))]


def _positions(keys: Sequence[str]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return positions
