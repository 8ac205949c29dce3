"""The main job: raw labelled notes in, an evaluated model folder out."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from cascade.config import Config, ConfigSource, load_config
from cascade.errors import CascadeError
from cascade.evaluation.assess import assess
from cascade.files import atomic_folder, user_path
from cascade.inference.cascade import Cascade
from cascade.models import folder as layout
from cascade.models.card import model_card
from cascade.models.encoders import Pretrained
from cascade.note import ReadOptions
from cascade.processes import on_first_process, process_count
from cascade.records.notes import NoteSource
from cascade.reports.model_report import training_only_report
from cascade.training.assemble import assemble
from cascade.training.corpus import Corpus, prepare_corpus
from cascade.training.splits import CALIBRATION, TEST, TRAIN, VALIDATION
from cascade.training.stages import Job, train_stage
from cascade.training.workspace import open_workspace

# These change how a run computes and not what, so it may resume with other values. Files are
# compared by what was read from them, wherever they now lie.
_FREE_TO_CHANGE = {"batch_tokens", "compile", "relations", "lists", "label_map"}


def train(
    notes: NoteSource,
    config: ConfigSource = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    read: ReadOptions | None = None,
) -> Cascade:
    """Train a model on labelled notes.

    With `out` it is saved there, and a killed run resumes. Without, it lives in a temporary
    folder until its `save` is called.
    """
    settings = load_config(config)
    if out is not None:
        return _train_into(user_path(out), notes, settings, overwrite, read)
    if process_count() > 1:
        raise CascadeError("Several processes need a folder to share. Give `out`.")
    temporary = tempfile.TemporaryDirectory(prefix="cascade-")
    model = _train_into(Path(temporary.name) / "model", notes, settings, overwrite, read)
    model.keep_folder(temporary)
    return model


def run_identity(corpus: Corpus, config: Config, encoder: Pretrained) -> dict[str, Any]:
    """Everything that a resumed run must have in common with the one that was killed."""
    return {
        "the notes": corpus.split.fingerprint,
        "the classes or their relations": [disease.model_dump() for disease in corpus.diseases],
        "the encoder's files": encoder.fingerprint,
        **config.model_dump(mode="json", exclude=_FREE_TO_CHANGE),
    }


def write_assessment(model: Cascade, corpus: Corpus) -> None:
    """Add the report and the model card to a model's folder, with test figures if there are any."""
    parts = corpus.split.parts
    tested = bool(corpus.kept(TEST))
    if tested:
        learned = [note for part in (TRAIN, VALIDATION, CALIBRATION) for note in corpus.kept(part)]
        assess(model, parts[TEST], training_notes=learned).write(model.folder)
    else:
        (model.folder / layout.REPORT).write_text(training_only_report(model.manifest), encoding="utf-8")
    card = model_card(model.manifest, tested)
    (model.folder / layout.MODEL_CARD).write_text(card, encoding="utf-8")


def _train_into(
    out: Path, notes: NoteSource, config: Config, overwrite: bool, read: ReadOptions | None
) -> Cascade:
    on_first_process(lambda: layout.check_destination(out, overwrite))
    with open_workspace(out) as workspace:
        config = workspace.as_begun(config)
        corpus = on_first_process(lambda: prepare_corpus(notes, config, read))
        encoder = Pretrained(config.encoder)
        workspace.claim(run_identity(corpus, config, encoder))
        job = Job(corpus, config, encoder, workspace.folder)
        for place in job.places(config.order):
            train_stage(job, *place)
        on_first_process(lambda: _publish(job, out, overwrite))
    return Cascade(out, job.placement, config.lists)


def _publish(job: Job, out: Path, overwrite: bool) -> None:
    # Built inside the workspace, so that a kill leaves nothing beside `out`.
    staged = job.folder / ".model"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    write_assessment(assemble(job, job.config.order, staged), job.corpus)
    # Again, since someone may have put files there in the hours since the start.
    layout.check_destination(out, overwrite)
    with atomic_folder(out) as draft:
        draft.rmdir()
        staged.rename(draft)
