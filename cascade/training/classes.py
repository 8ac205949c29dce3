"""From split notes to the diseases that a model will know: its own labels, or a catalogue."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from cascade.analysis.labels import labels_follow_denials
from cascade.config import Config
from cascade.errors import CascadeError, option, setting
from cascade.labels.catalogues import BUILT_IN
from cascade.labels.enrichment import relations_for
from cascade.models.scores import DISEASE
from cascade.models.tree import Disease
from cascade.training.catalogued import (
    catalogue_for,
    mapped_groups,
    merged_by_code,
    names_at_depth,
    names_of,
    shown_labels,
    usual_codes,
)
from cascade.training.corpus import Corpus, Split
from cascade.training.splits import PARTS, TRAIN, VALIDATION
from ontology.results import UNKNOWN

logger = logging.getLogger(__name__)

_ENOUGH_COVERED = 0.9


def select_classes(split: Split, config: Config) -> Corpus:
    """Choose the classes, and give each its title and relations."""
    ranks = bool(config.catalogue or not config.has_encoder or not split.task.is_exclusive)
    codes = usual_codes(split)
    catalogue = catalogue_for(split, config, codes, ranks)
    groups = mapped_groups(split, catalogue) if catalogue else {}
    if config.catalogue and catalogue:
        split, codes = merged_by_code(split, codes, groups, catalogue, config)
    totals = _counts(split, PARTS)
    taught = _counts(split, (TRAIN, VALIDATION) if ranks else (TRAIN,))
    ranked = sorted(totals, key=lambda label: (-totals[label], label))
    kept = _kept(ranked, totals, taught, split, config)
    classes = {label: codes.get(label) for label in kept}
    names = (
        names_at_depth(catalogue, {classes[k] or "": taught[k] for k in kept}) if catalogue else {}
    )
    if config.catalogue:
        # A code that only the held-out notes have is known no better than any other.
        label_of = {code: label for label, code in codes.items()}
        own = set(classes.values()).union(*groups.values())
        classes |= {label_of.get(code, code): code for code in names if code not in own}
    dropped = {label: totals[label] for label in ranked if label not in classes}
    _report(dropped, totals, len(classes), config)

    system = catalogue.system if catalogue and config.catalogue else split.code_system
    table = _relation_table(classes, config, system)
    labels = shown_labels(classes, names, catalogue, titled=bool(config.catalogue))
    relations = [column for column in table[0] if f"{column}_source" in table[0]]
    diseases = [
        Disease(
            label=labels[label],
            code=code if config.catalogue else row["code"] or code,
            relations={relation: row[relation] for relation in relations},
            notes=taught[label],
        )
        for (label, code), row in zip(classes.items(), table, strict=True)
    ]
    if config.has_encoder:
        check_order(config.order, diseases[: len(kept)])
    return Corpus(
        dataclasses.replace(_renamed(split, labels), code_system=system),
        diseases[: len(kept)],
        table,
        dropped,
        untrained=diseases[len(kept) :],
        names=names_of(diseases, names, groups, split.label_map, bool(config.catalogue)),
        ranks=ranks,
        assertions=_uses_assertions(split, labels, config),
    )


def _uses_assertions(split: Split, titles: Mapping[str, str], config: Config) -> bool:
    # With several diagnoses, the ranker learns code by code whether a denial counts.
    if config.assertions != "auto" or not split.task.is_exclusive:
        return bool(config.assertions)
    notes = split.parts[TRAIN]
    if not labels_follow_denials([(n.text, titles.get(n.label or "", "")) for n in notes]):
        return True
    logger.warning(
        "Many labels name a finding that their note denies or gives to a relative, so this model "
        "takes such findings as evidence. To keep it from that, use %s.",
        setting("assertions", True),
    )
    return False


def check_order(order: Sequence[str], diseases: Sequence[Disease]) -> None:
    """Refuse a relation that the table lacks, and say how many values are unresolved."""
    usable = [relation for relation in diseases[0].relations if relation != DISEASE]
    for relation in order:
        if relation not in usable:
            raise CascadeError(
                f"order: no relation is called {relation}. Use {', '.join(usable)}, or add that "
                "column to a table given as relations=FILE."
            )
    unresolved = sum(any(d.relations[name] == UNKNOWN for name in order) for d in diseases)
    if unresolved:
        logger.warning(
            "%d of the %d diseases have a relation that is %s. To fill them in, edit the table "
            "from `cascade enrich` and give it as relations=FILE.",
            unresolved,
            len(diseases),
            UNKNOWN,
        )


def _counts(split: Split, parts: Iterable[str]) -> Counter[str]:
    return Counter(d.label for d in split.diagnoses(parts) if d.label)


def _kept(
    ranked: Sequence[str], totals: Counter[str], taught: Counter[str], split: Split, config: Config
) -> list[str]:
    fewest, most = (1, None) if config.catalogue else (config.min_examples, config.max_classes)
    kept = [label for label in ranked if totals[label] >= fewest and taught[label]][:most]
    if len(kept) < 2:
        sizes = " and ".join(str(totals[label]) for label in ranked[:2])
        raise CascadeError(
            f"{split.name}: training needs two classes with {fewest} notes or more "
            f"and some in train, but the largest of its {len(ranked)} have {sizes}. "
            f"Lower min_examples, or check {option('label_column')}."
        )
    return kept


def _report(dropped: Mapping[str, int], totals: Counter[str], classes: int, config: Config) -> None:
    lost = sum(dropped.values())
    if config.catalogue:
        logger.info("The model can suggest any of %s codes.", f"{classes:,}")
        if dropped:
            logger.warning("Held-out diagnoses that the catalogue lacks, and so misses: %d.", lost)
        return
    if dropped:
        logger.warning(
            "Dropped %d rare classes with %d notes (see min_examples and max_classes); kept %d.",
            len(dropped),
            lost,
            classes,
        )
    if (covered := 1 - lost / totals.total()) < _ENOUGH_COVERED:
        logger.warning(
            "The kept classes cover only %d%% of the notes' diagnoses, and the rest will get a "
            "wrong answer. To suggest any code, use %s for ICD-10, or your own catalogue's file.",
            100 * covered,
            setting("catalogue", BUILT_IN),
        )


def _relation_table(
    classes: Mapping[str, str | None], config: Config, system: str
) -> list[dict[str, str]]:
    # All of a catalogue's codes take their relations alike, unless the user's table names them.
    by_code = config.catalogue and not config.relations
    return relations_for(
        {(code or label) if by_code else label: code for label, code in classes.items()},
        table=config.relations,
        nomenclature=config.nomenclature,
        code_system=system,
        advise=config.has_encoder and not config.catalogue,
    )


def _renamed(split: Split, labels: Mapping[str, str]) -> Split:
    distinct = set(split.diagnoses(PARTS))
    return split.with_diagnoses(
        {d: d._replace(label=labels.get(d.label or "", d.label)) for d in distinct}
    )
