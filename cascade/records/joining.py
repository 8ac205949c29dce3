"""One note from the several rows that share its id."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from cascade.errors import option
from cascade.note import Diagnosis, Note
from cascade.records.formats.markup import join_pieces
from cascade.records.rows import BadRecord


class Part(NamedTuple):
    """What one row holds: a note, or a piece of one."""

    note: Note
    # The row's line number within its note, where the source has one.
    line: str = ""


def join_parts(parts: Iterable[Part | BadRecord]) -> Iterator[Part | BadRecord]:
    """A part for each id, in order of first appearance. Its rows may be anywhere in the source."""
    by_id: dict[str | int, list[Part]] = {}
    for number, part in enumerate(parts):
        if isinstance(part, BadRecord):
            yield part
        else:
            by_id.setdefault(number if part.note.id_is_row_number else part.note.id, []).append(
                part
            )
    yield from map(_joined, by_id.values())


def _joined(parts: list[Part]) -> Part | BadRecord:
    # An export with a row for each diagnosis repeats the text.
    pieces = [part.note.text for part in parts]
    if all(part.line.strip().isdecimal() for part in parts):
        parts = sorted(parts, key=lambda part: float(part.line))
        pieces = [text for _, text in dict.fromkeys((p.line, p.note.text) for p in parts)]
    notes = [part.note for part in parts]
    patients = {note.patient for note in notes if note.patient}
    if len(patients) > 1:
        cause = "the rows that share its id are about several patients"
        return BadRecord(notes[0].place, cause, f"Check {option('id_column')}")
    first, *secondary = _all(notes, "diagnoses") or [Diagnosis(None, None)]
    joined = dataclasses.replace(
        notes[0],
        text=pieces[0] if len(set(pieces)) == 1 else join_pieces([*filter(None, pieces)]),
        label=first.label,
        code=first.code,
        secondary=tuple(secondary),
        patient=next(iter(patients), None),
        poa={code: flag for note in notes for code, flag in note.poa.items()},
        **{name: _first(notes, name) for name in ("date", "episode", "sex", "age")},
        **{name: _all(notes, name) for name in ("identifiers", "procedures", "morphologies")},
    )
    return Part(joined)


def _first(notes: list[Note], field: str) -> Any:
    return next((value for note in notes if (value := getattr(note, field)) is not None), None)


def _all(notes: list[Note], field: str) -> Any:
    return tuple(dict.fromkeys(one for note in notes for one in getattr(note, field)))
