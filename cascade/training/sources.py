"""Several sources as one. Where a later source has a note again, its diagnoses are the note's."""

import dataclasses
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from cascade.deidentify.running import anonymize_notes, build_anonymizer
from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.models.masked_text import ANY_MASK, is_same_text, masked_key
from cascade.models.seen import text_key
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteReader, NoteSource, read_notes
from cascade.records.review_exports import is_review_export, options_for
from cascade.records.rows import counted
from cascade.training.splits import TRAIN

logger = logging.getLogger(__name__)

Sources = NoteSource | Sequence[NoteSource]

_PSEUDONYM = re.compile(r"P[0-9a-f]{20}")
_SOURCE_NAME = re.compile(r"-|hf:.+|.+\.\w{2,7}")


def read_sources(sources: Sources, options: ReadOptions, *, dates: bool = False) -> NoteReader:
    """Open one source, or a list of them from the oldest to the newest."""
    readers = [_open(source, options, dates) for source in _listed(sources)]
    return readers[0] if len(readers) == 1 else _Merged(readers, options.keep)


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


def _open(source: NoteSource, options: ReadOptions, dates: bool) -> NoteReader:
    own = options_for(source, options)
    if options.keep and is_review_export(source):
        own = dataclasses.replace(own, keep=())
    return read_notes(source, own, dates=dates)


class _Merged(NoteReader):
    def __init__(self, readers: list[NoteReader], kept: tuple[str, ...]) -> None:
        self.name = " and ".join(reader.name for reader in readers)
        self.columns = {role: name for r in reversed(readers) for role, name in r.columns.items()}
        self.text_columns = readers[0].text_columns
        self.notices = {}
        self._readers = readers
        # An export has no split column. Its new notes are there to be learned from.
        self._defaults = dict.fromkeys(kept, TRAIN)

    def __iter__(self) -> Iterator[Note]:
        notes: list[Note] = []
        for number, reader in enumerate(self._readers, 1):
            later = [dataclasses.replace(n, kept={**self._defaults, **n.kept}) for n in reader]
            notes = _merge(notes, later, reader, number) if notes else later
            self.skipped += reader.skipped
        return iter(notes)


def _merge(earlier: list[Note], later: list[Note], reader: NoteReader, number: int) -> list[Note]:
    """A note that comes again keeps its first text, id and patient, and so its part of a split."""
    same = _match(earlier, later)
    merged, changed = list(earlier), 0
    # An export's patients are pseudonyms. A note that is in both shows who one of them is.
    patients: dict[str | None, str] = {}
    for position, positions in same.items():
        note = later[position]
        for old in (earlier[at] for at in positions):
            if note.patient and old.patient:
                patients[note.patient] = old.patient
        if note.diagnoses:
            changed += any(earlier[at].diagnoses != note.diagnoses for at in positions)
            for at in positions:
                merged[at] = dataclasses.replace(
                    earlier[at], label=note.label, code=note.code, secondary=note.secondary
                )
    taken = {note.id for note in earlier}
    new = [note for position, note in enumerate(later) if position not in same]
    logger.info(
        "%s: %s, and %s that came before, of which %s got another diagnosis.",
        reader.name,
        counted(len(new), "new note"),
        f"{len(same):,}",
        f"{changed:,}",
    )
    if "id" not in reader.columns:
        # Rows that share an id are split as one patient's, and a row number is no such tie.
        new = [dataclasses.replace(n, id=f"{number}:{n.id}") if n.id in taken else n for n in new]
    elif shared := sum(note.id in taken for note in new):
        logger.warning(
            "%s: notes with the id of an earlier note but another text, kept as new notes: %d.",
            reader.name,
            shared,
        )
    return merged + [
        dataclasses.replace(note, patient=patients.get(note.patient, note.patient)) for note in new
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
    for position, (note, key) in enumerate(zip(later, keys[len(earlier) :], strict=True)):
        if position in same:
            continue
        free = (at for at in with_key.get(key, ()) if at not in taken)
        found = [at for at in free if _is_same(earlier[at], note)]
        # Words that several patients' notes share say nothing of which note this is.
        if found and len({earlier[at].patient for at in found}) == 1:
            same[position] = found
            taken.update(found)
    return same


def _is_same(first: Note, second: Note) -> bool:
    # A pseudonym can't be compared: it differs from its own patient's id.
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
