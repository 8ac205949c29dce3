"""Test a saved model on labelled notes."""

import logging
from collections.abc import Sequence
from pathlib import Path

from cascade.errors import CascadeError
from cascade.evaluation.assess import METRICS, PREDICTIONS, REPORT, Evaluation, assess
from cascade.evaluation.inputs import ModelSource, as_model, check_k, check_out, labelled
from cascade.files import atomic_folder
from cascade.inference.cascade import Cascade
from cascade.models.seen import text_key
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource

logger = logging.getLogger(__name__)


def evaluate(
    model: ModelSource,
    notes: NoteSource,
    *,
    out: str | Path | None = None,
    k: int = 2,
    oracle: bool = False,
    baseline_data: NoteSource | None = None,
    lists: str | Path | None = None,
    read: ReadOptions | None = None,
) -> Evaluation:
    """Score a model on labelled notes and, with `out`, write its report there.

    A model keeps no text, so the TF-IDF baselines need its training notes as `baseline_data`.
    `oracle` adds the figures given the true relations, beside those of a lookup.
    """
    check_k(k)
    check_out(out, METRICS, REPORT, PREDICTIONS)
    model = as_model(model, lists)
    if oracle and not model.manifest.order:
        raise CascadeError("Oracle mode gives a model its relations, and this one has none.")
    tested = _read(model, notes, read)
    seen = sum(model.has_seen(tested))
    if seen:
        logger.warning(
            "The model was built with %d of these %d notes, so the figures flatter it.",
            seen,
            len(tested),
        )
    training = None
    if baseline_data is not None:
        training = list(model.preparer.anonymize(_apart(_read(model, baseline_data, read), tested)))
    evaluation = assess(
        model, list(model.preparer.anonymize(tested)), k=k, oracle=oracle, training_notes=training
    )
    evaluation.metrics["seen_notes"] = seen
    if unknown := evaluation.metrics["unknown_labels"]:
        logger.warning(
            "%d notes have labels that the model never saw (%d labels, listed in the results). "
            "They count in accuracy_all_notes only.",
            sum(unknown.values()),
            len(unknown),
        )
    if out is not None:
        with atomic_folder(Path(out)) as folder:
            evaluation.write(folder)
    return evaluation


def _read(model: Cascade, source: NoteSource, read: ReadOptions | None) -> list[Note]:
    reader = model.preparer.read(source, read or ReadOptions())
    return labelled(model, list(reader), reader.name)


def _apart(training: Sequence[Note], tested: Sequence[Note]) -> list[Note]:
    """Keep the baselines from learning the very notes that they are tested on."""
    texts = {text_key(note.text) for note in tested}
    kept = [note for note in training if text_key(note.text) not in texts]
    if not kept:
        raise CascadeError(
            "--baseline-data holds only notes that are being evaluated. Give the training notes."
        )
    if len(kept) < len(training):
        logger.warning(
            "Left %d notes of --baseline-data out of the baselines: they are being evaluated.",
            len(training) - len(kept),
        )
    return kept
