"""The checks with which `evaluate` and `compare` start."""

import logging
from collections.abc import Sequence
from pathlib import Path

from cascade.errors import CascadeError
from cascade.files import check_replaceable, user_path
from cascade.inference.cascade import Cascade
from cascade.note import Note

logger = logging.getLogger(__name__)

ModelSource = Cascade | str | Path


def as_model(model: ModelSource, lists: str | Path | None) -> Cascade:
    if isinstance(model, Cascade):
        return model
    return Cascade.load(model, lists=lists)


def check_k(k: int) -> None:
    if k < 1:
        raise CascadeError(f"k is {k}. Ask for one suggestion or more.")


def check_out(out: str | Path | None, results: str, *others: str) -> None:
    """Refuse any folder but an empty one or an earlier run's, known by its `results` file."""
    if out is not None:
        folder = user_path(out)
        check_replaceable(folder, {results, *others} if (folder / results).exists() else set())


def labelled(model: Cascade, notes: Sequence[Note], name: str) -> list[Note]:
    """The notes that have a label, spelled and mapped as in the model's training."""
    kept = [note for note in model.preparer.relabel(notes) if note.label]
    if not kept:
        raise CascadeError(
            f"{name}: no note has a label. Name the column of the true diagnosis with "
            "--label-column, or --code-column for a model trained on codes."
        )
    if len(kept) < len(notes):
        logger.warning("%s: set aside %d notes without a label.", name, len(notes) - len(kept))
    return kept
