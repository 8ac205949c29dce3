"""Runs the anonymizer over a stream of notes, on every core when there are enough of them."""

import dataclasses
import hashlib
import logging
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from anonymize import Anonymized, Anonymizer
from anonymize.reading import mended
from cascade.analysis import analyse
from cascade.deidentify.official_lists import list_files, read_lists
from cascade.deidentify.pseudonyms import pseudonym, read_key, shareable_id
from cascade.errors import option
from cascade.note import Note
from cascade.records.column_names import DEMOGRAPHICS
from cascade.records.notes import NoteReader
from cascade.workers import Workers, own_cores
from ontology.codes import standard_code

logger = logging.getLogger(__name__)

# Workers take about a second to start, so they pay only once there is much text.
_CHARACTERS_ON_ONE_CORE = 2_000_000
_BATCH_CHARACTERS = 200_000
_BATCH_NOTES = 2_000

_Job = tuple[str, tuple[str, ...]]


def build_anonymizer(
    profile: str,
    lists: Path | None = None,
    keep_measurements: bool = False,
    allow: Iterable[str] = (),
    show_kinds: bool = False,
) -> Anonymizer:
    """An anonymizer that also uses the word lists in the folder `lists`."""
    word_lists = read_lists(Path(lists)) if lists else None
    return Anonymizer(
        profile,
        lists=word_lists,
        keep_measurements=keep_measurements,
        allow=allow,
        show_kinds=show_kinds,
    )


def lists_fingerprint(lists: Path) -> str:
    """A digest of a folder of word lists, which changes when their contents do."""
    digests = sorted(
        f"{role} {hashlib.sha256(path.read_bytes()).hexdigest()}"
        for role, path in list_files(Path(lists))
    )
    return hashlib.sha256("\n".join(digests).encode()).hexdigest()


def anonymize_notes(
    notes: Iterable[Note], anonymizer: Anonymizer | None, *, cores: int | None = None
) -> Iterator[Note]:
    """The notes as models read them: with broken accents mended, and masked by any `anonymizer`.

    They keep their order, and `Note.given_span` leads back to each one's text as given. The work is
    done on `cores` cores, or on this rank's share.
    """
    notes = map(_mended, notes)
    if anonymizer is None:
        yield from notes
        return
    for note, result in with_results(notes, anonymizer, cores=cores):
        if not result.spans:
            yield note
            continue
        # An age is masked, and a title goes with its name, so later steps could not read them.
        patient = analyse(note.text, note.sex, note.age)
        edits = (*note.edits, anonymizer.alignment(result))
        yield dataclasses.replace(
            note, text=result.text, edits=edits, sex=patient.sex, age=patient.age
        )


def _mended(note: Note) -> Note:
    text = mended(note.text)
    if not text.rounds:
        return note
    return dataclasses.replace(note, text=text.text, edits=(*note.edits, *text.rounds))


def anonymized_rows(
    reader: NoteReader, anonymizer: Anonymizer, *, spans: bool = False, key_file: Path | None = None
) -> Iterator[dict[str, Any]]:
    """The rows of `cascade anonymize`: id, text, and what there is of its coding and patient."""
    key = read_key(key_file)
    is_id_patient, renamed = False, 0
    for note, result in with_results(reader, anonymizer):
        row: dict[str, Any] = {"id": shareable_id(note, key), "text": result.text}
        patient = note.patient and pseudonym(note.patient, key)
        optional = {**_diagnoses(note), "patient": patient}
        row |= {role: value for role, value in optional.items() if role in reader.columns}
        row |= _rest_of_record(note)
        if spans:
            row["spans"] = [{"start": s.start, "end": s.end, "kind": s.kind} for s in result.spans]
        is_id_patient |= "id" in reader.columns and note.id == note.patient
        renamed += row["id"] != note.id
        yield row
    found = (reader.columns.get(role) for role in ("date", "episode", *DEMOGRAPHICS))
    identifying = (column for column in found if column and column != reader.columns.get("id"))
    if dropped := [*reader.unused_columns, *dict.fromkeys(identifying)]:
        logger.info("Dropped these columns, which may identify people: %s.", ", ".join(dropped))
    if renamed:
        logger.warning("File names that may identify people, replaced by pseudonyms: %d.", renamed)
    if is_id_patient:
        logger.warning(
            "Some ids are the patient's own, and ids are not masked. Use %s.", option("id_column")
        )
    if (renamed or "patient" in reader.columns) and key_file is None:
        logger.info(
            "Pseudonyms use a random key. To match another run's, give both %s.", option("key_file")
        )


def _diagnoses(note: Note) -> dict[str, Any]:
    """Several go out as two lists, which a reader pairs again by position."""
    if not note.secondary:
        return {"label": note.label, "code": note.code}
    labels, codes = zip(*note.diagnoses, strict=True)
    return {
        "label": list(labels) if any(labels) else None,
        "code": list(codes) if any(codes) else None,
    }


def _rest_of_record(note: Note) -> dict[str, list[str | None]]:
    """Present-on-admission goes out as a list beside the codes."""
    poa = [note.poa.get(standard_code(code or "")) for _, code in note.diagnoses if note.poa]
    lists = {"poa": poa, "procedures": note.procedures, "morphologies": note.morphologies}
    return {name: list(values) for name, values in lists.items() if values}


def with_results(
    notes: Iterable[Note], anonymizer: Anonymizer, *, cores: int | None = None
) -> Iterator[tuple[Note, Anonymized]]:
    """Each note as it was given, with its masked text and spans."""
    notes, done = iter(notes), 0
    for note in notes:
        yield note, anonymizer.anonymize(*_job(note))
        done += len(note.text)
        if done > _CHARACTERS_ON_ONE_CORE:
            break
    else:
        return
    if (cores := cores or own_cores()) == 1:
        yield from ((note, anonymizer.anonymize(*_job(note))) for note in notes)
        return
    with Workers(partial(_anonymize_all, anonymizer), cores) as workers:
        for batch, results in workers.map(_batches(notes), lambda batch: [*map(_job, batch)]):
            yield from zip(batch, results, strict=True)


def _job(note: Note) -> _Job:
    """The patient column holds a record number or a name, and either may be in the text."""
    episode = note.episode if note.episode and any(map(str.isdigit, note.episode)) else None
    return note.text, (*note.identifiers, *filter(None, (note.patient, episode)))


def _anonymize_all(anonymizer: Anonymizer, jobs: list[_Job]) -> list[Anonymized]:
    return [anonymizer.anonymize(*job) for job in jobs]


def _batches(notes: Iterator[Note]) -> Iterator[list[Note]]:
    batch, size = [], 0
    for note in notes:
        batch.append(note)
        size += len(note.text)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_NOTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
