"""How a split's labels meet a catalogue: their codes, its depth, and each class's names."""

import dataclasses
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Mapping, Sequence

import numpy as np

from cascade.coding.specifying import specify
from cascade.config import AUTO_CATALOGUE, Config
from cascade.errors import option
from cascade.labels.catalogues import BUILT_IN, CIE10ES, load_catalogue
from cascade.labels.enrichment import relations_for
from cascade.labels.spelling import label_key
from cascade.models.patients import patient_numbers
from cascade.models.tree import Disease
from cascade.note import Diagnosis
from cascade.training.corpus import Split
from cascade.training.splits import PARTS, TRAIN, VALIDATION
from ontology import pcs
from ontology.catalogue import Catalogue, build_catalogue
from ontology.codes import AUTO, ICD10, ICDO, PCS, ancestors, is_code
from ontology.editions import CM, WHO, edition_of
from ontology.synonyms import synonyms_of

logger = logging.getLogger(__name__)

# A depth, or the habit of stopping at a parent code, counts from this share of the labels up.
_HABIT, _SHALLOW = 0.03, 0.1
_LONGEST_FOUND, _UNGRADED = len("K35.2"), len("8140/3")
# Stands for each label that has no code and just one patient, as it may name them.
UNCODED = "(no code)"


def usual_codes(split: Split) -> dict[str, str]:
    """Each label's commonest code."""
    codes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (label, code), count in Counter(split.diagnoses(PARTS)).items():
        if label and code:
            codes[label][code] += count
    return {label: max(sorted(seen), key=seen.__getitem__) for label, seen in codes.items()}


def catalogue_for(split: Split, config: Config, codes: Mapping[str, str]) -> Catalogue | None:
    """The one that was asked for, or else ours if it has titles or synonyms to give."""
    in_use = {d.code for d in split.diagnoses((TRAIN, VALIDATION)) if d.code}
    name, system = config.catalogue, split.code_system if codes else AUTO
    if name == AUTO_CATALOGUE or (system == PCS and name in (BUILT_IN, CIE10ES)):
        return built_in(system, in_use)
    if name == BUILT_IN and system == ICD10 and edition_of(in_use) == CM:
        name = CIE10ES
    if name:
        return load_catalogue(name, system, in_use)
    is_needed = config.titles or any(label == code for label, code in codes.items())
    return load_catalogue(BUILT_IN, ICD10, in_use) if is_needed and system == ICD10 else None


def built_in(system: str, in_use: Collection[str]) -> Catalogue:
    """The procedures or the morphologies that we have names for, with those in use."""
    used = {code for code in in_use if is_code(code, system)}
    if system == ICDO:
        is_graded = any(len(code) > _UNGRADED for code in used)
        named = (c for c in synonyms_of(ICDO, WHO) if is_graded or len(c) <= _UNGRADED)
        return build_catalogue([], ICDO, used.union(named))
    codes = used.union(pcs.possible_codes())
    codes |= {ancestors(code, PCS)[-1] for code in codes if len(code) == pcs.LENGTH}
    names = pcs.procedure_names()
    return Catalogue(PCS, {c: (pcs.title(c) or c, *names.get(c, ())) for c in sorted(codes)})


def mapped_groups(split: Split, catalogue: Catalogue) -> dict[str, list[str]]:
    """The names under which a label map joins several codes, each with its codes."""
    mapped = {label_key(label) for label in split.label_map.values()}
    members = defaultdict(set)
    for label, code in set(split.diagnoses(PARTS)):
        if label and code and label_key(label) in mapped and label not in catalogue.titles:
            members[label].add(code)
    return {label: sorted(codes) for label, codes in members.items() if len(codes) > 1}


def merged_by_code(
    split: Split,
    codes: Mapping[str, str],
    groups: Container[str],
    catalogue: Catalogue,
    config: Config,
) -> tuple[Split, dict[str, str]]:
    """With a catalogue a class is a code, and bears the commonest label that only it has."""
    distinct = Counter(split.diagnoses(PARTS))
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

    shared = _labels_of_several_patients(split)
    label_of: dict[str, str] = {}
    taken, merged = set(), {}
    for diagnosis, _ in sorted(distinct.items(), key=lambda item: (-item[1], str(item[0]))):
        label = diagnosis.label or ""
        if code := code_of(label, diagnosis.code):
            label = label_of.setdefault(code, code if label in taken else label)
        elif label not in shared and label_key(label) not in mapped:
            label = UNCODED
        taken.add(label)
        merged[diagnosis] = Diagnosis(label, code)
    # The commonest comes last, and so wins. A label that is its code needs no entry.
    pairs = ((old.label or "", new.code) for old, new in reversed(merged.items()) if new.code)
    label_codes = {label: code for label, code in pairs if label in shared and code != label}
    split = dataclasses.replace(split.with_diagnoses(merged), label_codes=label_codes)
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
        "their own, but for those of just one patient, which are not learned. "
        "See relations.csv in the model, or name a column with %s.",
        len(set(labels)),
        len(linked),
        option("code_column"),
    )
    return linked


def names_at_depth(
    catalogue: Catalogue, notes: Mapping[str, int], *, categories: bool = False
) -> dict[str, tuple[str, ...]]:
    """The catalogue as deep as the labels go. A deeper code's names become its ancestor's."""
    lines = {c: (c, *ancestors(c, catalogue.system)) for c in {*catalogue.titles, *notes}}
    total = sum(notes.values())
    unfinished = sum(n for code, n in notes.items() if not catalogue.is_final(code))
    deepest = 1 if categories else max(map(len, lines.values()))
    # Only a habit of stopping short of the final code shows how deep the hospital goes.
    if unfinished > _SHALLOW * total and not categories:
        lengths = np.repeat([len(lines[code]) for code in notes], list(notes.values()))
        deepest = int(np.quantile(lengths, 1 - _HABIT, method="higher"))
    names: defaultdict[str, list[str]] = defaultdict(list)
    for code in sorted(catalogue.titles):
        above = (each for each in lines[code][-deepest:] if each in catalogue.titles)
        own = catalogue.titles[code]
        # A side or an encounter is chosen by the words around a mention, and not found by title.
        is_detail = catalogue.edition and len(code) > _LONGEST_FOUND
        names[code if code in notes else next(above, code)] += own[1:] if is_detail else own
    parents = {up for code in names for up in lines[code][1:]}
    if sum(notes[code] for code in parents & notes.keys()) <= _HABIT * total:
        for code in sorted(parents & names.keys() - notes.keys()):
            moved = names.pop(code)
            if catalogue.edition and moved and (usual := specify(code, frozenset())) in names:
                names[usual] += moved
    elif catalogue.system == PCS:
        # An operation's names stand under its whole code, and these labels often stop short.
        for code in sorted(names.keys() - parents):
            names[lines[code][-1]] += names[code][1:] if len(lines[code]) > 1 else []
    return {code: tuple(own) for code, own in names.items()}


def names_of(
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
        if not (is_by_code and disease.code in names) or disease.label in groups:
            listed = [disease.label, *joined[label_key(disease.label)], *listed]
        found.append(tuple(listed))
    return found


def shown_labels(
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
