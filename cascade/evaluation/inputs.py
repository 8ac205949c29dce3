"""The checks with which `evaluate`, `compare` and `drift` start."""

import logging
from collections.abc import Sequence
from pathlib import Path

from cascade.errors import CascadeError, option
from cascade.files import check_replaceable, user_path
from cascade.inference.cascade import Cascade
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteReader, NoteSource, read_notes
from cascade.records.review_exports import SEEN_BY_COLUMN, is_review_export

logger = logging.getLogger(__name__)

ModelSource = Cascade | str | Path


def as_model(model: ModelSource, lists: str | Path | None) -> Cascade:
    if isinstance(model, Cascade):
        return model
    return Cascade.load(model, lists=lists)


def name_of(source: object) -> str | None:
    """What a page calls a model's folder or a file of notes. Data in memory has no name."""
    return (
        Path(source).absolute().name if isinstance(source, str | Path) and source != "-" else None
    )


def check_k(k: int) -> None:
    if k < 1:
        raise CascadeError(f"{option('k')} is {k}. Ask for one suggestion or more.")


def check_out(out: str | Path | None, results: str, *others: str) -> None:
    """Refuse any folder but an empty one or an earlier run's, known by its `results` file."""
    if out is not None:
        folder = user_path(out)
        check_replaceable(folder, {results, *others} if (folder / results).exists() else set())


def open_notes(model: Cascade, source: NoteSource, read: ReadOptions | None) -> NoteReader:
    """Read as the model's training notes were, unless the review app wrote them."""
    if not is_review_export(source):
        return model.preparer.read(source, read)
    skip_bad = bool(read and read.skip_bad)
    return read_notes(
        source, ReadOptions(keep=(SEEN_BY_COLUMN,), skip_bad=skip_bad, all_diagnoses=True)
    )


def seen_by(model: Cascade, notes: Sequence[Note]) -> list[bool]:
    """An export's text is masked, so it names the models that were built with the original."""
    named = (model.manifest.id in note.kept.get(SEEN_BY_COLUMN, "") for note in notes)
    return [any(signs) for signs in zip(model.has_seen(notes), named, strict=True)]


def labelled(model: Cascade, notes: Sequence[Note], name: str) -> list[Note]:
    """The notes that have a diagnosis, spelled and mapped as in the model's training."""
    relabelled = model.preparer.relabel(notes)
    # A code will do, unless the note had a label that the model's label map took away.
    kept = [
        note
        for note, given in zip(relabelled, notes, strict=True)
        if note.label or (note.code and not given.label and model.manifest.label_from == "label")
    ]
    if not kept:
        raise CascadeError(
            f"{name}: no note has a label. Name the column of the true diagnosis with "
            f"{option('label_column')}, or that of its code with {option('code_column')}."
        )
    if len(kept) < len(notes):
        logger.warning("%s: set aside %d notes without a label.", name, len(notes) - len(kept))
    return kept
