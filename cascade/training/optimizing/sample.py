"""The notes on which an optimized model is fitted and compared with its original."""

import dataclasses
import logging
import random
from collections.abc import Callable, Sequence

import numpy as np

from cascade.console import progress
from cascade.errors import CascadeError
from cascade.evaluation.classes import Classes
from cascade.inference.cascade import Cascade
from cascade.models.folder import SPLIT
from cascade.models.manifest import Manifest
from cascade.models.scores import Ranked
from cascade.models.sources.notes import AnalysedNotes
from cascade.note import Diagnosis, Note, ReadOptions
from cascade.records.notes import NoteSource
from cascade.records.tables import read_table
from cascade.training.splits import CALIBRATION, TEST

logger = logging.getLogger(__name__)

_MOST_NOTES = 20_000
_NOTES_AT_A_TIME = 128


def unlearned_notes(model: Cascade, source: NoteSource, read: ReadOptions | None) -> list[Note]:
    """The notes that the model did not learn from, anonymized and shuffled.

    The words are sure of their own training notes, and right: those would show nothing.
    """
    reader = model.preparer.read(source, read)
    given = [note for note in reader if note.text.strip()]
    masked, held_out = list(model.preparer.anonymize(given)), _held_out_ids(model)
    was_seen = model.has_seen(given, masked)
    notes = [n for n, seen in zip(masked, was_seen, strict=True) if not seen or n.id in held_out]
    if not notes:
        cause = "the model learned from every note here" if given else "no note has any text"
        raise CascadeError(f"{reader.name}: {cause}. Give other notes, or none.")
    if len(notes) < len(given):
        logger.info("Left out %d notes that the model learned from.", len(given) - len(notes))
    if len(notes) > _MOST_NOTES:
        logger.info("Using %d of the %d notes, drawn at random.", _MOST_NOTES, len(notes))
    notes = random.Random(0).sample(notes, min(len(notes), _MOST_NOTES))
    classes = Classes.of(model.manifest)
    return [_as_classes(note, classes) for note in model.preparer.relabel(notes)]


def score_in_chunks(
    score: Callable[[Sequence[Note]], Ranked], notes: Sequence[Note], title: str
) -> Ranked:
    """Without the notes' analyses or the stages' guesses."""
    starts = progress(range(0, len(notes), _NOTES_AT_A_TIME), title)
    chunks = (score(notes[start : start + _NOTES_AT_A_TIME]) for start in starts)
    codes, log_probs = map(np.vstack, zip(*((c.codes, c.log_probs) for c in chunks), strict=True))
    return Ranked(AnalysedNotes([], False), codes, log_probs, log_probs)


def true_columns(manifest: Manifest, notes: Sequence[Note]) -> list[list[int]]:
    """Each note's own diagnoses, among those that the model can suggest."""
    column = {(each.label, each.code): index for index, each in enumerate(manifest.diseases)}
    return [[column[d] for d in manifest.task.targets(note) if d in column] for note in notes]


def _as_classes(note: Note, classes: Classes) -> Note:
    """Its diagnoses as the model writes them, whether the note gave a code or another spelling."""

    def written(diagnosis: Diagnosis) -> Diagnosis:
        if (column := classes.find(diagnosis)) is None:
            return diagnosis
        return Diagnosis(classes.diseases[column].label, classes.diseases[column].code)

    if not note.diagnoses:
        return note
    (label, code), *others = dict.fromkeys(map(written, note.diagnoses))
    return dataclasses.replace(note, label=label, code=code, secondary=tuple(others))


def _held_out_ids(model: Cascade) -> set[str]:
    """So that the file that the model was trained on serves here too."""
    if not (path := model.folder / SPLIT).is_file():
        return set()
    rows = (row.cells for row in read_table(path, header_hints=("id", "split")))
    return {row["id"] for row in rows if row.get("split") in (CALIBRATION, TEST)}
