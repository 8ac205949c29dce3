"""The main job: raw labelled notes in, an evaluated model folder out."""

import logging
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cascade.config import Config, ConfigSource, load_config
from cascade.errors import CascadeError
from cascade.evaluation.assess import Assessment
from cascade.files import atomic_folder, user_path
from cascade.inference.cascade import Cascade
from cascade.inference.pieces import collector_paused
from cascade.models import folder as layout
from cascade.models.card import model_card
from cascade.note import ReadOptions
from cascade.processes import on_every_process, on_first_process, process_count
from cascade.reports.language import in_language
from cascade.reports.model_report import training_only_report
from cascade.training.assemble import assemble
from cascade.training.classes import select_classes
from cascade.training.corpus import Corpus, no_notes, split_notes
from cascade.training.defaults import for_notes, without_notes
from cascade.training.jobs import Training, open_encoder
from cascade.training.sources import Sources
from cascade.training.splits import CALIBRATION, TEST, TRAIN, VALIDATION
from cascade.training.workspace import open_workspace

if TYPE_CHECKING:
    from cascade.models.encoders import Pretrained

logger = logging.getLogger(__name__)

# These change how a run computes and not what, so it may resume with other values. Files are
# compared by what was read from them, wherever they now lie.
_FREE_TO_CHANGE = {"batch_tokens", "compile", "cuda_graphs", "baselines"}
_FREE_TO_CHANGE |= {"relations", "lists", "label_map", "catalogue"}


def train(
    notes: Sources | None = None,
    config: ConfigSource = None,
    *,
    out: str | Path | None = None,
    overwrite: bool = False,
    read: ReadOptions | None = None,
    language: str | None = None,
) -> Cascade:
    """Train a model on labelled notes, or make one from a catalogue alone.

    Args:
        notes: A path, a DataFrame, a Dataset or a list of dicts. Or a list of such sources, in
            which a later one's diagnoses replace an earlier one's for the same note. With
            none, the model comes from the `catalogue` alone.
        config: A `Config`, a dict of settings, or the path of a YAML file.
        out: The model's folder. With it, a killed run resumes. Without it, the model lives in a
            temporary folder until its `save` is called.
        overwrite: Replace a model that is already in `out`.
        read: How to find the columns.
        language: That of the report, `en` or `es`.

    Returns:
        The model, ready to predict.

    Raises:
        CascadeError: If the notes, the settings or `out` can't be used.
    """
    settings = load_config(config)
    with in_language(language):
        if out is not None:
            return _train_into(user_path(out), notes, settings, overwrite, read)
        if process_count() > 1:
            raise CascadeError("Several processes need a folder to share. Give `out`.")
        temporary = tempfile.TemporaryDirectory(prefix="cascade-")
        model = _train_into(Path(temporary.name) / "model", notes, settings, overwrite, read)
    model.keep_folder(temporary)
    return model


@collector_paused()
def prepare_corpus(
    source: Sources | None, config: Config, read: ReadOptions | None = None
) -> tuple[Corpus, Config]:
    """The notes and classes of a training, and its settings as they apply to those."""
    config = config if source is not None else without_notes(config)
    split = no_notes(config) if source is None else split_notes(source, config, read)
    config = for_notes(config, split)
    return select_classes(split, config), config


def run_identity(corpus: Corpus, config: Config, encoder: "Pretrained | None") -> dict[str, Any]:
    """Everything that a resumed run must have in common with the one that was killed."""
    return {
        "the notes": corpus.split.fingerprint,
        "the classes or their relations": corpus.diseases,
        "the catalogue": corpus.catalogue_digest,
        "the encoder's files": encoder and encoder.fingerprint,
        **config.model_dump(mode="json", exclude=_FREE_TO_CHANGE),
    }


def write_assessment(model: Cascade, corpus: Corpus) -> Assessment | None:
    """Add the report and the model card to a model's folder, with test figures if there are any."""
    assessment = None
    if corpus.kept(TEST):
        logger.info("Testing on %s notes.", f"{len(corpus.split.parts[TEST]):,}")
        assessment = Assessment(model, corpus.split.parts[TEST])
        assessment.evaluation().write(model.folder)
    else:
        page = training_only_report(model.manifest)
        (model.folder / layout.REPORT).write_text(page, encoding="utf-8")
    card = model_card(model.manifest, tested=assessment is not None)
    (model.folder / layout.MODEL_CARD).write_text(card, encoding="utf-8")
    return assessment


def add_baselines(assessment: Assessment, corpus: Corpus, folder: Path) -> None:
    """Rewrite a finished model's report with the baselines beside it."""
    learned = [note for part in (TRAIN, VALIDATION, CALIBRATION) for note in corpus.kept(part)]
    assessment.add_baselines(learned)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as draft:
        assessment.evaluation().write(Path(draft))
        for path in Path(draft).iterdir():
            path.replace(folder / path.name)


def _train_into(
    out: Path, notes: Sources | None, config: Config, overwrite: bool, read: ReadOptions | None
) -> Cascade:
    on_first_process(lambda: layout.check_destination(out, overwrite))
    with open_workspace(out) as workspace:
        corpus, config = on_first_process(lambda: prepare_corpus(notes, config, read))
        encoder = on_every_process(lambda: open_encoder(config.encoder))
        workspace.claim(run_identity(corpus, config, encoder))
        job = Training(corpus, config, encoder, workspace.folder)
        job.train_stages(config.order)
        # It stays with the first process, which alone has use for it.
        tested: list[Assessment] = []
        on_first_process(lambda: tested.extend(filter(None, [_publish(job, out, overwrite)])))
    if config.baselines and corpus.kept(TEST):
        logger.info("The model is saved. Stopping now leaves out only its report's baselines.")
        on_first_process(lambda: add_baselines(tested[0], corpus, out.resolve()))
    return Cascade(out, job.placement, config.lists)


def _publish(job: Training, out: Path, overwrite: bool) -> Assessment | None:
    # Built inside the workspace, so that a kill leaves nothing beside `out`.
    staged = job.folder / ".model"
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir()
    assessment = write_assessment(assemble(job, job.config.order, staged), job.corpus)
    # Again, since someone may have put files there in the hours since the start.
    layout.check_destination(out, overwrite)
    with atomic_folder(out) as draft:
        draft.rmdir()
        staged.rename(draft)
    return assessment
