"""From split notes to the diseases that a model will know: its own labels, or a catalogue."""

import dataclasses
import logging
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np

from cascade.assertions.labels import labels_follow_denials
from cascade.config import Config
from cascade.errors import CascadeError, option, setting
from cascade.labels.catalogues import BUILT_IN, load_catalogue
from cascade.labels.enrichment import relations_for
from cascade.labels.spelling import label_key
from cascade.models.patients import patient_numbers
from cascade.models.scores import DISEASE
from cascade.models.tree import Disease
from cascade.note import Diagnosis, Note
from cascade.training.corpus import Corpus, Split
from cascade.training.splits import PARTS, TRAIN, VALIDATION
from ontology.catalogue import Catalogue
from ontology.codes import AUTO, ICD10, ancestors
from ontology.results import UNKNOWN

logger = logging.getLogger(__name__)

_ENOUGH_COVERED = 0.9
# A depth, or the habit of stopping at a parent code, counts from this share of the labels up.
_HABIT = 0.03


def select_classes(split: Split, config: Config) -> Corpus:
    """Choose the classes, and give each its title and relations."""
    ranks = bool(config.catalogue or not config.has_encoder or not split.task.is_exclusive)
    codes = _usual_codes(split)
    catalogue = _catalogue(split, config, codes, ranks)
    groups = _mapped_groups(split, catalogue) if catalogue else {}
    if config.catalogue and catalogue:
        split, codes = _merged_by_code(split, codes, groups, catalogue, config)
    totals = _counts(split, PARTS)
    taught = _counts(split, (TRAIN, VALIDATION) if ranks else (TRAIN,))
    ranked = sorted(totals, key=lambda label: (-totals[label], label))
    kept = _kept(ranked, totals, taught, split, config)
    classes = {label: codes.get(label) for label in kept}
    names = _at_depth(catalogue, {classes[k] or "": taught[k] for k in kept}) if catalogue else {}
    if config.catalogue:
        # A code that only the held-out notes have is known no better than any other.
        label_of = {code: label for label, code in codes.items()}
        own = set(classes.values()).union(*groups.values())
        classes |= {label_of.get(code, code): code for code in names if code not in own}
    dropped = {label: totals[label] for label in ranked if label not in classes}
    _report(dropped, totals, len(classes), config)

    system = catalogue.system if catalogue and config.catalogue else split.code_system
    table = _relation_table(classes, config, system)
    labels = _shown_labels(classes, names, catalogue, titled=bool(config.catalogue))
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
        names=_names_of(diseases, names, groups, split.label_map, bool(config.catalogue)),
        ranks=ranks,
        assertions=_uses_assertions(split, labels, config),
    )


def _names_of(
    diseases: Sequence[Disease],
    names: Mapping[str, Sequence[str]],
    groups: Mapping[str, Sequence[str]],
    label_map: Mapping[str, str],
    is_by_code: bool,
) -> list[tuple[str, ...]]:
    """What each class is called: by its codes' titles and synonyms, and by the user."""
    codes = [groups.get(d.label, [d.code or ""]) for d in diseases]
    # A code's names can't tell apart the classes that share it.
    classes_with = Counter(code for own in codes for code in own)
    joined = defaultdict(list)
    for old, new in label_map.items():
        joined[label_key(new)].append(old)
    found = []
    for disease, own in zip(diseases, codes, strict=True):
        listed = [name for code in own if classes_with[code] == 1 for name in names.get(code, ())]
        # A rare code's label may be copied from its one note, and would flatter the folds.
        if not (listed and is_by_code) or disease.label in groups:
            listed = [disease.label, *joined[label_key(disease.label)], *listed]
        found.append(tuple(listed))
    return found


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


def _diagnoses(split: Split, parts: Iterable[str]) -> Iterable[Diagnosis]:
    return (d for part in parts for note in split.parts[part] for d in split.task.targets(note))


def _counts(split: Split, parts: Iterable[str]) -> Counter[str]:
    return Counter(d.label for d in _diagnoses(split, parts) if d.label)


def _usual_codes(split: Split) -> dict[str, str]:
    """Each label's commonest code."""
    codes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (label, code), count in Counter(_diagnoses(split, PARTS)).items():
        if label and code:
            codes[label][code] += count
    return {label: max(sorted(seen), key=seen.__getitem__) for label, seen in codes.items()}


def _catalogue(
    split: Split, config: Config, codes: Mapping[str, str], ranks: bool
) -> Catalogue | None:
    """The one that was asked for, or else ours if it has titles or synonyms to give."""
    in_use = {d.code for d in _diagnoses(split, (TRAIN, VALIDATION)) if d.code}
    if config.catalogue:
        return load_catalogue(config.catalogue, split.code_system if codes else AUTO, in_use)
    is_needed = ranks or config.titles or any(label == code for label, code in codes.items())
    if codes and is_needed and split.code_system == ICD10:
        return load_catalogue(BUILT_IN, ICD10, in_use)
    return None


def _mapped_groups(split: Split, catalogue: Catalogue) -> dict[str, list[str]]:
    """The names under which a label map joins several codes, each with its codes."""
    mapped = {label_key(label) for label in split.label_map.values()}
    members = defaultdict(set)
    for label, code in set(_diagnoses(split, PARTS)):
        if label and code and label_key(label) in mapped and label not in catalogue.titles:
            members[label].add(code)
    return {label: sorted(codes) for label, codes in members.items() if len(codes) > 1}


def _merged_by_code(
    split: Split,
    codes: Mapping[str, str],
    groups: Container[str],
    catalogue: Catalogue,
    config: Config,
) -> tuple[Split, dict[str, str]]:
    """With a catalogue a class is a code, and bears the commonest label that only it has."""
    distinct = Counter(_diagnoses(split, PARTS))
    uncoded = [d.label for d in distinct if d.label and d.label not in codes]
    linked = _linked(uncoded, catalogue, config)
    mapped = {label_key(label) for label in split.label_map.values()}

    def code_of(label: str, code: str | None) -> str | None:
        # A label map has the last word. No one code may stand for a group that it makes.
        if label in groups:
            return None
        if label_key(label) in mapped:
            return label if label in catalogue.titles else codes.get(label)
        return code or codes.get(label) or linked.get(label)

    label_of: dict[str, str] = {}
    taken, merged = set(), {}
    for diagnosis, _ in sorted(distinct.items(), key=lambda item: (-item[1], str(item[0]))):
        label = diagnosis.label or ""
        if code := code_of(label, diagnosis.code):
            label = label_of.setdefault(code, code if label in taken else label)
        taken.add(label)
        merged[diagnosis] = Diagnosis(label, code)
    # The commonest comes last, and so wins. A label that is its code needs no entry.
    pairs = ((old.label or "", new.code) for old, new in reversed(merged.items()) if new.code)
    shared = _labels_of_several_patients(split)
    label_codes = {label: code for label, code in pairs if label in shared and code != label}
    split = dataclasses.replace(_replaced(split, merged), label_codes=label_codes)
    return split, {label: code for code, label in label_of.items()}


def _labels_of_several_patients(split: Split) -> set[str | None]:
    """A label typed for one patient may name them, or their doctor, and so is not stored."""
    notes = [note for part in PARTS for note in split.parts[part]]
    numbered = zip(notes, patient_numbers(notes).tolist(), strict=True)
    uses = {(d.label, patient) for note, patient in numbered for d in split.task.targets(note)}
    return {label for label, count in Counter(label for label, _ in uses).items() if count > 1}


def _linked(labels: Sequence[str], catalogue: Catalogue, config: Config) -> dict[str, str]:
    """Codes for the labels that came without one: by title, or else through the ontology."""
    if not labels:
        return {}
    by_title = {
        label_key(names[0]): code for code, names in reversed(list(catalogue.titles.items()))
    }
    linked = {label: by_title.get(label_key(label), "") for label in labels}
    if catalogue.system == ICD10:
        rest = {label: None for label, code in linked.items() if not code}
        rows = relations_for(
            rest, table=config.relations, nomenclature=config.nomenclature, advise=False
        )
        linked |= {label: row["code"] for label, row in zip(rest, rows, strict=True)}
    linked = {label: code for label, code in linked.items() if code in catalogue.titles}
    logger.warning(
        "Labels with no code: %d. %d were matched to the catalogue, and the rest are classes of "
        "their own. See relations.csv in the model, or name a column with %s.",
        len(set(labels)),
        len(linked),
        option("code_column"),
    )
    return linked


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


def _at_depth(catalogue: Catalogue, notes: Mapping[str, int]) -> dict[str, tuple[str, ...]]:
    """The catalogue as deep as the labels go. A deeper code's names become its ancestor's."""
    lines = {
        code: (code, *ancestors(code, catalogue.system)) for code in {*catalogue.titles, *notes}
    }
    lengths = np.repeat([len(lines[code]) for code in notes], list(notes.values()))
    deepest = int(np.quantile(lengths, 1 - _HABIT, method="higher"))
    names: defaultdict[str, list[str]] = defaultdict(list)
    for code in sorted(catalogue.titles):
        above = (each for each in lines[code][-deepest:] if each in catalogue.titles)
        names[code if code in notes else next(above, code)] += catalogue.titles[code]
    parents = {up for code in names for up in lines[code][1:]}
    if sum(notes[code] for code in parents & notes.keys()) < _HABIT * len(lengths):
        return {c: tuple(own) for c, own in names.items() if c in notes or c not in parents}
    return {code: tuple(own) for code, own in names.items()}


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


def _shown_labels(
    classes: Mapping[str, str | None],
    names: Mapping[str, Sequence[str]],
    catalogue: Catalogue | None,
    *,
    titled: bool,
) -> dict[str, str]:
    """A bare code gives way to its title, and with `titled` any label does. No two are alike."""
    shown = {}
    for label, code in classes.items():
        title = None
        if catalogue and code and (label == code or (titled and code in names)):
            title = catalogue.title(code)
        shown[label] = title or label
    uses = Counter(map(str.casefold, shown.values()))
    return {
        label: title if uses[title.casefold()] == 1 else f"{title} ({classes[label] or label})"
        for label, title in shown.items()
    }


def _renamed(split: Split, labels: Mapping[str, str]) -> Split:
    distinct = set(_diagnoses(split, PARTS))
    return _replaced(
        split, {d: d._replace(label=labels.get(d.label or "", d.label)) for d in distinct}
    )


def _replaced(split: Split, changes: Mapping[Diagnosis, Diagnosis]) -> Split:
    if all(old == new for old, new in changes.items()):
        return split

    def replace(note: Note) -> Note:
        first, *rest = dict.fromkeys(changes[d] for d in split.task.targets(note))
        return dataclasses.replace(note, label=first.label, code=first.code, secondary=tuple(rest))

    parts = {part: list(map(replace, notes)) for part, notes in split.parts.items()}
    return dataclasses.replace(split, parts=parts)
