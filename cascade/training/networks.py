"""The trained stages' files and settings, as a model folder holds them."""

import dataclasses
import shutil
from collections.abc import Sequence
from pathlib import Path

from safetensors.torch import save

from cascade.models import folder as layout
from cascade.models.embeddings import Embeddings
from cascade.models.encoders import WORD_EMBEDDINGS
from cascade.models.manifest import ChainComponent, FusedComponent, Manifest
from cascade.models.scores import DISEASE
from cascade.training.optimizing.vocabulary import prune_tokenizer
from cascade.training.stages import STAGE_WEIGHTS, Job, finished_stage


def add_networks(job: Job, order: Sequence[str], folder: Path, manifest: Manifest) -> None:
    """Copy the stages of this order into the folder, and describe them in its manifest."""
    _write_encoder(job, order, folder)
    config, components = job.config, manifest.components
    components.reading, components.passages = job.tokenizer.reading, job.tokenizer.passages
    components.first_last = job.first_last or None
    if job.is_fused(order):
        components.fused = FusedComponent(max_queries=config.max_queries)
    else:
        components.chain = ChainComponent(beam=config.beam if config.decoding == "paths" else None)
    histories = {key[1]: finished_stage(job, *key).history for key in job.places(order)}
    manifest.history = {target: history for target, history in histories.items() if history}
    manifest.order = list(order)
    manifest.settings |= {
        "order": list(order),
        "passages": bool(job.tokenizer.passages),
        "pooling": "first_last" if job.first_last else "last",
    }


def _write_encoder(job: Job, order: Sequence[str], folder: Path) -> None:
    (folder / layout.ENCODER_CONFIG).parent.mkdir()
    job.encoder.config.to_json_file(folder / layout.ENCODER_CONFIG, use_diff=False)
    job.tokenizer.backend.save(str(folder / layout.TOKENIZER), pretty=False)
    if job.spelling:
        job.spelling.save(folder / layout.SPELLING)
    if job.config.encoder_layers == 0:
        _write_embeddings(job, order, folder)
        return
    if job.config.freeze_embeddings:
        table = job.encoder.load().get_parameter(WORD_EMBEDDINGS).detach()
        (folder / layout.SHARED_WEIGHTS).write_bytes(save({f"encoder.{WORD_EMBEDDINGS}": table}))
    for depth, key in enumerate(job.places(order)):
        if finished_stage(job, *key).history:
            name = layout.FUSED_WEIGHTS if job.is_fused(order) else layout.stage_weights(depth)
            shutil.copyfile(job.stage_folder(*key) / STAGE_WEIGHTS, folder / name)


def _write_embeddings(job: Job, order: Sequence[str], folder: Path) -> None:
    """Without the other alphabets' tokens, which would be most of the model."""
    tokenizer, kept = prune_tokenizer(folder / layout.TOKENIZER, job.tokenizer.reading)
    tokenizer.save(str(folder / layout.TOKENIZER), pretty=False)
    whole = Embeddings.load(job.stage_folder(order, DISEASE) / STAGE_WEIGHTS)
    dataclasses.replace(whole, words=whole.words[kept]).save(folder / layout.FUSED_WEIGHTS)
