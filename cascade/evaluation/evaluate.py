"""Test a saved model on labelled notes."""

import logging
from collections.abc import Sequence
from pathlib import Path

from cascade.errors import CascadeError, option
from cascade.evaluation.assess import METRICS, PREDICTIONS, REPORT, Evaluation, assess
from cascade.evaluation.inputs import (
    ModelSource,
    as_model,
    check_k,
    check_out,
    labelled,
    name_of,
    open_notes,
    seen_by,
)
from cascade.evaluation.stages import serves_oracle
from cascade.files import atomic_folder
from cascade.inference.cascade import Cascade
from cascade.models.seen import text_key
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource
from cascade.reports.cautions import cautions
from cascade.reports.language import check_language, in_language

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
    language: str = "en",
) -> Evaluation:
    """Score a model on labelled notes, beside its baselines.

    Args:
        model: A model's folder, or a loaded `Cascade`.
        notes: Labelled notes, from any source that `predict` takes.
        out: A folder for metrics.json, report.html and predictions.csv. Without it, nothing is
            written.
        k: How many suggestions the top-k figures allow.
        oracle: Add the figures given the true relations, beside those of a lookup.
        baseline_data: The training notes. A model keeps no text, so without them there are no
            TF-IDF baselines.
        lists: The folder of word lists that the model's anonymizer was trained with.
        read: How to read `notes` and `baseline_data`.
        language: That of the report, `en` or `es`.

    Returns:
        The figures, and each note's suggestions.

    Raises:
        CascadeError: The model or the notes can't be read, no note has a diagnosis that the
            model knows, or `out` holds other files.
    """
    check_k(k)
    check_language(language)
    check_out(out, METRICS, REPORT, PREDICTIONS)
    model = as_model(model, lists)
    if oracle and not serves_oracle(model.manifest):
        raise CascadeError(
            "Oracle mode gives a cascade the relations of a note's one diagnosis, and this model "
            f"has none to be given. Leave out {option('oracle', True)}."
        )
    tested = _read(model, notes, read)
    training = None
    if baseline_data is not None:
        training = list(model.preparer.anonymize(_apart(_read(model, baseline_data, read), tested)))
    evaluation = assess(
        model, list(model.preparer.anonymize(tested)), k=k, oracle=oracle, training_notes=training
    )
    metrics = evaluation.metrics
    metrics |= {"seen_notes": sum(seen_by(model, tested)), "source": name_of(notes)}
    metrics["model"]["name"] = name_of(model.folder)
    with in_language(language):
        for caution in cautions(metrics):
            logger.warning("%s", caution)
    if unknown := metrics["unknown_labels"]:
        logger.warning(
            "%d of the notes' diagnoses have labels that the model never saw (%d labels, listed in "
            "the results). They count as missed in the figures over all notes.",
            sum(unknown.values()),
            len(unknown),
        )
    if out is not None:
        with atomic_folder(Path(out)) as folder:
            evaluation.write(folder, language)
    return evaluation


def _read(model: Cascade, source: NoteSource, read: ReadOptions | None) -> list[Note]:
    reader = open_notes(model, source, read)
    return labelled(model, list(reader), reader.name)


def _apart(training: Sequence[Note], tested: Sequence[Note]) -> list[Note]:
    """Keep the baselines from learning the very notes that they are tested on."""
    texts = {text_key(note.text) for note in tested}
    kept = [note for note in training if text_key(note.text) not in texts]
    if not kept:
        raise CascadeError(
            f"{option('baseline_data')} holds only notes that are being evaluated. "
            "Give the training notes."
        )
    if len(kept) < len(training):
        logger.warning(
            "Left %d notes of %s out of the baselines: they are being evaluated.",
            len(training) - len(kept),
            option("baseline_data"),
        )
    return kept
