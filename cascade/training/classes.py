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
    UNCODED,
    catalogue_for,
    mapped_groups,
    merged_by_code,
    names_at_depth,
    names_of,
    shown_labels,
    usual_codes,
)
from cascade.training.corpus import Corpus, Split
from cascade.training.other_codes import other_codes, without_procedures
from cascade.training.splits import PARTS, TRAIN, VALIDATION
from ontology.catalogue import Catalogue
from ontology.codes import DIAGNOSIS, ICD9, ICD10, ICDO, MORPHOLOGY, PCS, PROCEDURE, is_code
from ontology.results import UNKNOWN

logger = logging.getLogger(__name__)

_ENOUGH_COVERED = 0.9
_KINDS = {PCS: PROCEDURE, ICDO: MORPHOLOGY}
_SUBCATEGORY = len("K35.2")
_MOST_SHOWN, _LONGEST_SHOWN = 10, 8


def select_classes(split: Split, config: Config) -> Corpus:
    """Choose the classes, and give each its title and relations. `config` is from `for_notes`."""
    codes = usual_codes(split)
    catalogue, procedures = without_procedures(catalogue_for(split, config, codes))
    groups = mapped_groups(split, catalogue) if catalogue else {}
    if config.catalogue and catalogue:
        split, codes = merged_by_code(split, codes, groups, catalogue, config)
        split = dataclasses.replace(split, code_system=catalogue.system)

    learned = (TRAIN, VALIDATION) if config.needs_words else (TRAIN,)
    totals, taught = _counts(split, PARTS), _counts(split, learned)
    ranked = sorted(totals, key=lambda label: (-totals[label], label))
    usable = _without_false_codes(ranked, codes, catalogue, by_code=bool(config.catalogue))
    kept = _kept([label for label in usable if label != UNCODED], totals, taught, split, config)
    classes = {label: codes.get(label) for label in kept}
    notes = {code: taught[label] for label, code in classes.items() if code}
    by_category = split.label_from == "category"
    names = names_at_depth(catalogue, notes, categories=by_category) if catalogue else {}
    if config.catalogue:
        # A code that only held-out notes have is treated as any other code of the catalogue.
        label_of = {code: label for label, code in codes.items()}
        own = set(classes.values()).union(*groups.values())
        # The first code of a category stands for it, so the best known come first.
        others = sorted(names.keys() - own, key=lambda code: (code[:3], -len(names[code]), code))
        classes |= {label_of.get(code, code): code for code in others}
    dropped = {label: totals[label] for label in ranked if label not in classes}
    _report(dropped, totals, len(classes), config)

    table = _relation_table(classes, config, split.code_system)
    labels = shown_labels(classes, names, catalogue, titled=bool(config.catalogue))
    relations = [column for column in table[0] if f"{column}_source" in table[0]]
    kind, flags = _KINDS.get(split.code_system, DIAGNOSIS), catalogue.flags if catalogue else {}
    diseases = [
        Disease(
            label=labels[label],
            code=code if config.catalogue else row["code"] or code,
            relations={relation: row[relation] for relation in relations},
            notes=taught[label],
            kind=kind,
            flags=tuple(sorted(flags.get(code or "", ()))),
        )
        for (label, code), row in zip(classes.items(), table, strict=True)
    ]
    if config.has_encoder:
        check_order(config.order, diseases[: len(kept)])
    corpus = Corpus(
        _renamed(split, labels),
        diseases[: len(kept)],
        table,
        dropped,
        untrained=diseases[len(kept) :],
        names=names_of(diseases, names, groups, split.label_map, bool(config.catalogue)),
        learned_parts=learned,
        assertions=_uses_assertions(split, labels, config),
    )
    return _with_catalogue(corpus, catalogue if config.catalogue else None, procedures, config)


def _with_catalogue(
    corpus: Corpus, catalogue: Catalogue | None, procedures: Mapping[str, str], config: Config
) -> Corpus:
    """With the catalogue's own names, and with any procedures and morphologies."""
    titles = dict(catalogue.titles if catalogue else {})
    untrained, names = corpus.untrained, corpus.names
    diseases = corpus.diseases + untrained
    edition = catalogue.edition if catalogue else None
    final = (
        bool(catalogue)
        and sum(len(d.code or "") > _SUBCATEGORY for d in diseases) > len(diseases) / 2
    )
    whole = bool(edition and final) and config.catalogue != BUILT_IN
    for own, codes, own_names in other_codes(
        corpus.split, diseases[0].relations, procedures, unlabelled_too=whole
    ):
        titles, untrained, names = titles | dict(own.titles), untrained + codes, names + own_names
    return dataclasses.replace(
        corpus,
        untrained=untrained,
        names=names,
        catalogue=titles,
        edition=edition,
        final_codes=final,
    )


def _without_false_codes(
    labels: Sequence[str], codes: Mapping[str, str], catalogue: Catalogue | None, *, by_code: bool
) -> list[str]:
    """A slip such as ZZZ, 0 or KO2 must not become a suggestion."""
    if catalogue is None or catalogue.system not in (ICD10, ICD9, ICDO, PCS):
        return list(labels)
    false = {
        label: code
        for label in labels
        if (code := codes.get(label))
        and (by_code or label == code)
        and not (code in catalogue.titles or is_code(code, catalogue.system))
    }
    if false:
        shown = ", ".join(code[:_LONGEST_SHOWN] for code in list(false.values())[:_MOST_SHOWN])
        logger.warning("Labels that are no code, and are not learned: %d (%s).", len(false), shown)
    return [label for label in labels if label not in false]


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
    if len(kept) < 2 and (config.has_encoder or not config.catalogue):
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
            logger.warning("Diagnoses that the model can't suggest, and so misses: %d.", lost)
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
