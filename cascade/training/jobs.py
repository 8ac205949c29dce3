"""A training's job, with an encoder or with none. Only the first kind imports torch."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from cascade.config import NO_ENCODER, Config
from cascade.errors import CascadeError, option
from cascade.models.runtime import Placement
from cascade.training.corpus import Corpus

if TYPE_CHECKING:
    from cascade.models.encoders import Pretrained
    from cascade.training.stages import Job

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class WordsJob:
    """The job of `encoder=none`, which has no stage to train."""

    corpus: Corpus
    config: Config
    folder: Path
    placement: Placement = Placement()  # noqa: RUF009


AnyJob: TypeAlias = "Job | WordsJob"


def open_encoder(name: str) -> "Pretrained | None":
    if name == NO_ENCODER:
        return None
    from cascade.models.encoders import Pretrained

    return Pretrained(name)


def resolved(config: Config, corpus: Corpus) -> Config:
    """The settings as they apply to these notes."""
    if corpus.split.task.is_exclusive or not config.has_encoder or config.architecture == "fused":
        return config
    if "architecture" in config.model_fields_set or config.decoding == "greedy":
        raise CascadeError(
            "These notes have several diagnoses each, and a chain follows one. "
            "Set architecture=fused, or diagnoses=one to learn only the first."
        )
    logger.info("A chain follows one diagnosis a note, so the architecture is fused.")
    return config.replace(architecture="fused")


def new_job(corpus: Corpus, config: Config, encoder: "Pretrained | None", folder: Path) -> AnyJob:
    if corpus.ranks:
        _require_two_patients(corpus)
    if encoder is None:
        return WordsJob(corpus, config, folder)
    from cascade.training.stages import Job

    return Job(corpus, config, encoder, folder)


def _require_two_patients(corpus: Corpus) -> None:
    """Said now, as the ranker is fitted only after the encoder's hours."""
    if not corpus.has_two_patients:
        raise CascadeError(
            f"{corpus.split.name}: the training notes are all tied together by patient, id or "
            "repeated text, so none can be held out to fit the ranker. "
            f"Check {option('patient_column')} and {option('id_column')}."
        )


def train_networks(job: AnyJob, order: Sequence[str]) -> None:
    """Train every stage that a model of this order needs, unless it is done."""
    if not isinstance(job, WordsJob):
        from cascade.training.stages import train_stage

        for key in job.places(order):
            train_stage(job, *key)
