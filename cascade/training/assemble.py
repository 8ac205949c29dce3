"""From trained stages to a model folder: gather the weights, then fit the shared steps."""

import datetime
import logging
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import numpy as np
from safetensors.torch import save

from cascade.config import Config
from cascade.inference.cascade import Cascade
from cascade.models import folder as layout
from cascade.models.calibration import Blend, fit_blend, fit_temperature
from cascade.models.encoders import WORD_EMBEDDINGS
from cascade.models.experts.lexical import LexicalExpert
from cascade.models.manifest import ChainComponent, Components, FusedComponent, Manifest
from cascade.records.output import write_rows
from cascade.training.splits import CALIBRATION, PARTS, TRAIN, VALIDATION
from cascade.training.stages import STAGE_WEIGHTS, Job, finished_stage

logger = logging.getLogger(__name__)

_RECORDED_VERSIONS = ("clinical-cascade", "torch", "transformers", "accelerate", "scikit-learn")


def assemble(job: Job, order: Sequence[str], folder: Path) -> Cascade:
    """Write the model of this order, whose stages are trained, into an empty folder.

    It runs in one process.
    """
    config = job.config.replace(order=order, passages=bool(job.tokenizer.passages))
    _write_encoder(job, order, folder)
    _manifest(job, config).save(folder)
    job.corpus.split.seen.save(folder / layout.SEEN_NOTES)
    write_rows(job.corpus.relation_table, folder / layout.RELATION_TABLE)
    parts = job.corpus.split.parts
    rows = ({"id": note.id, "split": part} for part in PARTS for note in parts[part])
    write_rows(rows, folder / layout.SPLIT)

    model = Cascade(folder, job.placement, config.lists)
    _fit_shared_steps(model, job)
    if model.scorer.lexical:
        model.scorer.lexical.save(folder / layout.LEXICAL_WEIGHTS)
    layout.seal(folder, model.manifest)
    return model


def _write_encoder(job: Job, order: Sequence[str], folder: Path) -> None:
    for name in (layout.ENCODER_CONFIG, layout.SHARED_WEIGHTS):
        (folder / name).parent.mkdir()
    job.encoder.config.to_json_file(folder / layout.ENCODER_CONFIG, use_diff=False)
    job.tokenizer.backend.save(str(folder / layout.TOKENIZER), pretty=False)
    if job.config.freeze_embeddings:
        table = job.encoder.load().get_parameter(WORD_EMBEDDINGS).detach()
        (folder / layout.SHARED_WEIGHTS).write_bytes(save({f"encoder.{WORD_EMBEDDINGS}": table}))
    for depth, place in enumerate(job.places(order)):
        if finished_stage(job, *place).history:
            name = layout.FUSED_WEIGHTS if job.is_fused(order) else layout.stage_weights(depth)
            shutil.copyfile(job.stage_folder(*place) / STAGE_WEIGHTS, folder / name)


def _manifest(job: Job, config: Config) -> Manifest:
    split = job.corpus.split
    components = Components(
        reading=job.tokenizer.reading, passages=job.tokenizer.passages, anonymizer=split.anonymizer
    )
    if job.is_fused(config.order):
        components.fused = FusedComponent(max_queries=config.max_queries)
    else:
        components.chain = ChainComponent(beam=config.beam if config.decoding == "paths" else None)
    histories = {
        place[1]: finished_stage(job, *place).history for place in job.places(config.order)
    }
    return Manifest(
        trained=datetime.date.today(),
        order=list(config.order),
        diseases=job.corpus.diseases,
        components=components,
        text_columns=split.text_columns,
        label_from=config.label_from,
        label_map=split.label_map,
        settings=config.model_dump(mode="json"),
        versions={name: version(name) for name in _RECORDED_VERSIONS},
        data_fingerprint=split.fingerprint,
        split_sizes={part: len(split.parts[part]) for part in PARTS},
        dropped_classes=job.corpus.dropped_classes,
        history={target: history for target, history in histories.items() if history},
    )


def _fit_shared_steps(model: Cascade, job: Job) -> None:
    """Switch on the blend, the temperature and conformal sets, each fitted after those before."""
    corpus, config = job.corpus, job.config
    scorer, components = model.scorer, model.manifest.components
    texts = {part: [note.text for note in corpus.kept(part)] for part in PARTS}
    targets = {part: corpus.targets(part) for part in PARTS}

    blend = Blend()
    if texts[VALIDATION] and (config.lexical or config.temperature):
        log_probs = scorer.score(texts[VALIDATION]).log_probs
        if config.lexical:
            margins = job.train_expert.margins(texts[VALIDATION])
            blend = fit_blend(log_probs, margins, targets[VALIDATION])
            log_probs = blend.mix(log_probs, blend.lexical_log_probs(margins))
        if config.temperature:
            components.temperature = fit_temperature(log_probs, targets[VALIDATION])
    elif config.lexical or config.temperature:
        logger.warning("With no validation notes, the probabilities are left uncalibrated.")

    if config.lexical:
        # Its weight is settled, so the expert may now learn from the validation notes too.
        scorer.lexical = LexicalExpert.fit(
            texts[TRAIN] + texts[VALIDATION], targets[TRAIN] + targets[VALIDATION], model.labels
        )
        components.lexical = blend
    if texts[CALIBRATION]:
        log_probs = scorer.score(texts[CALIBRATION]).log_probs
        own = log_probs[np.arange(len(log_probs)), targets[CALIBRATION]]
        components.conformal = sorted(np.exp(own).tolist())
