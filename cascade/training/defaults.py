"""The settings that follow from the notes."""

import logging

from cascade.config import AUTO_CATALOGUE, NO_ENCODER, Config
from cascade.errors import CascadeError, option, setting
from cascade.labels.catalogues import BUILT_IN, CIE10ES
from cascade.training.corpus import Split
from cascade.training.splits import PARTS
from ontology.codes import ICD10, ICDO, PCS

logger = logging.getLogger(__name__)


def without_notes(config: Config) -> Config:
    """For a model from a catalogue alone."""
    if config.catalogue in (None, AUTO_CATALOGUE):
        raise CascadeError(
            f"There are no notes. Give labelled ones with {option('data')}, or for a model from a "
            f"catalogue alone use {setting('catalogue', CIE10ES)}."
        )
    if "encoder" in config.model_fields_set and config.has_encoder:
        logger.warning("An encoder needs notes to learn from, so this model has none.")
    return config.replace(encoder=NO_ENCODER)


def for_notes(config: Config, split: Split) -> Config:
    """With nothing left to `auto` that the labels can settle."""
    config = config.replace(catalogue=_catalogue(config, split), diagnoses=split.task.name)
    if config.unlabelled_epochs and not config.has_encoder:
        logger.warning(
            "unlabelled_epochs has no effect with no encoder. Rows with no label, set aside: %d.",
            len(split.unlabelled),
        )
        config = config.replace(unlabelled_epochs=0)
    if config.needs_words and not (config.lexical and config.titles):
        logger.info("Only a closed list of one diagnosis a note can do without lexical or titles.")
        config = config.replace(lexical=True, titles=True)
    if split.task.is_exclusive or not config.has_encoder or config.architecture == "fused":
        return config
    if "architecture" in config.model_fields_set or config.decoding == "greedy":
        raise CascadeError(
            "These notes have several diagnoses each, and a chain follows one. "
            "Set architecture=fused, or diagnoses=one to learn only the first."
        )
    logger.info("A chain follows one diagnosis a note, so the architecture is fused.")
    return config.replace(architecture="fused")


def _catalogue(config: Config, split: Split) -> str | None:
    """Ours where labels have codes, as a closed list is wrong for every note outside it."""
    if config.catalogue != AUTO_CATALOGUE:
        return config.catalogue
    coded = [bool(diagnosis.code) for diagnosis in split.diagnoses(PARTS)]
    if split.code_system not in (ICD10, ICDO, PCS) or not config.uses_catalogue(coded):
        return None
    logger.info(
        "The labels have codes, so the model can suggest any code of their system. "
        "For a closed list of the labels, use %s.",
        setting("catalogue", "none"),
    )
    return BUILT_IN if split.code_system == ICD10 else AUTO_CATALOGUE
