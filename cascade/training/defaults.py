"""The settings that follow from the notes."""

import logging

from cascade.config import AUTO_CATALOGUE, NO_ENCODER, Config
from cascade.errors import CascadeError, option, setting
from cascade.labels.catalogues import BUILT_IN, CIE10ES
from cascade.training.corpus import Split
from cascade.training.splits import PARTS, TRAIN
from ontology.codes import ICD10, ICDO, PCS

logger = logging.getLogger(__name__)

# Above this, most classes have too few notes for a chain's stages.
_MANY_CLASSES = 1_000
# In an epoch, until the batch is at its largest.
_MOST_UPDATES = 640
# From here on, an encoder with layers learns its word embeddings too.
_NOTES_FOR_WORDS = 10_000


def without_notes(config: Config) -> Config:
    """For a model from a catalogue alone."""
    if config.catalogue in (None, AUTO_CATALOGUE):
        raise CascadeError(
            f"There are no notes. Give labelled ones with {option('data')}, or for a model from a "
            f"catalogue alone use {setting('catalogue', CIE10ES)}."
        )
    if config.label_map:
        raise CascadeError(
            f"label_map changes the labels of notes, and there are none. Give {option('data')}, "
            "or leave it out."
        )
    if "encoder" in config.model_fields_set and config.has_encoder:
        logger.warning("An encoder needs notes to learn from, so this model has none.")
    return config.replace(encoder=NO_ENCODER)


def for_notes(config: Config, split: Split) -> Config:
    """With nothing left to `auto` that the labels can settle."""
    config = config.replace(catalogue=_catalogue(config, split), diagnoses=split.task.name)
    if config.unlabelled_epochs and (not config.has_encoder or config.encoder_layers == 0):
        logger.warning(
            "unlabelled_epochs has no effect with no %s. Rows with no label, set aside: %d.",
            "layers" if config.has_encoder else "encoder",
            len(split.unlabelled),
        )
        config = config.replace(unlabelled_epochs=0)
    if config.needs_words and not (config.lexical and config.titles):
        logger.info("Only a closed list of one diagnosis a note can do without lexical or titles.")
        config = config.replace(lexical=True, titles=True)
    if not config.has_encoder:
        return config
    return _for_size(_with_architecture(config, split), len(split.parts[TRAIN]))


def _with_architecture(config: Config, split: Split) -> Config:
    """A vector for each code, where a chain or query tokens can't serve or would be too slow."""
    given = config.model_fields_set
    wants_chain = config.architecture == "chain" and (
        "architecture" in given or config.decoding == "greedy"
    )
    if not split.task.is_exclusive:
        cause = "These notes have several diagnoses each, and a chain follows one"
        other = "diagnoses=one to learn only the first"
    elif config.encoder_layers == 0:
        cause, other = "With no layers, a chain can't read its relations", "raise encoder_layers"
    elif wants_chain or "max_queries" in given:
        return config
    elif (classes := len({d.label for d in split.diagnoses((TRAIN,))})) > _MANY_CLASSES:
        cause, other = f"These notes have {classes:,} classes", ""
    else:
        return config
    if wants_chain:
        raise CascadeError(f"{cause}. Set architecture=fused, or {other}.")
    logger.info("%s, so the architecture is fused, with max_queries=0.", cause)
    return config.replace(architecture="fused", max_queries=0)


def _for_size(config: Config, notes: int) -> Config:
    """Larger batches and fewer epochs for more notes, where the user has not chosen."""
    has_layers, batch = config.encoder_layers != 0, config.batch_size
    if "batch_size" not in config.model_fields_set:
        while notes / batch > _MOST_UPDATES and batch < (128 if has_layers else 256):
            batch *= 2
    suited: dict[str, float] = {
        "batch_size": batch,
        "learning_rate": round(config.learning_rate * (batch / config.batch_size) ** 0.5, 5),
        "epochs": 6 if notes < 20_000 else 4 if notes < 50_000 else 3,
    }
    if config.has_code_vectors and (notes >= _NOTES_FOR_WORDS or not has_layers):
        suited["freeze_embeddings"] = False
    if not has_layers:
        suited["batch_tokens"] = 16_384
    unset = suited.keys() - config.model_fields_set
    changes = {key: value for key, value in suited.items() if key in unset}
    if changes := {key: value for key, value in changes.items() if value != getattr(config, key)}:
        shown = ", ".join(setting(key, value) for key, value in changes.items())
        logger.info("For %s training notes: %s.", f"{notes:,}", shown)
    return config.replace(**changes)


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
