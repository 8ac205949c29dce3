"""From a source of raw notes to what a training needs: split once, then drop, then enrich."""

import dataclasses
import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from cascade.config import Config
from cascade.deidentify.running import anonymize_notes, build_anonymizer, lists_fingerprint
from cascade.errors import CascadeError
from cascade.labels.enrichment import relations_for
from cascade.labels.spelling import read_label_map, relabel
from cascade.models.manifest import AnonymizerComponent
from cascade.models.scores import DISEASE
from cascade.models.seen import SeenNotes
from cascade.models.tree import Disease
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource, read_notes
from cascade.training.splits import PARTS, TEST, TRAIN, assign_parts
from ontology.results import UNKNOWN

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Split:
    """Every labelled note, anonymized and in its part, before any class is dropped."""

    name: str
    parts: dict[str, list[Note]]
    seen: SeenNotes
    anonymizer: AnonymizerComponent | None
    text_columns: list[str]
    label_map: dict[str, str]
    fingerprint: str


@dataclass(frozen=True)
class Corpus:
    """A split, and the diseases that a model will know, commonest first."""

    split: Split
    diseases: list[Disease]
    relation_table: list[dict[str, str]]
    dropped_classes: dict[str, int]

    def kept(self, part: str) -> list[Note]:
        """The part's notes whose class was kept."""
        return [n for n in self.split.parts[part] if n.label not in self.dropped_classes]

    def targets(self, part: str) -> list[int]:
        """The place among `diseases` of each kept note's label."""
        places: dict[str | None, int] = {d.label: i for i, d in enumerate(self.diseases)}
        return [places[note.label] for note in self.kept(part)]


def prepare_corpus(source: NoteSource, config: Config, read: ReadOptions | None = None) -> Corpus:
    return select_classes(split_notes(source, config, read), config)


def split_notes(source: NoteSource, config: Config, read: ReadOptions | None = None) -> Split:
    """Read, anonymize and split. A sweep does this once for all of its trials."""
    kept_columns = (config.split_column,) if config.split == "column" else ()
    options = dataclasses.replace(read or ReadOptions(), keep=kept_columns)
    reader = read_notes(source, options, dates=config.split == "date")
    label_map = read_label_map(config.label_map) if config.label_map else {}
    raw = relabel(reader, label_from=config.label_from, label_map=label_map)
    raw = _set_aside(raw, [note.label is None for note in raw], "Rows with no label")
    if not raw:
        column = "label" if config.label_from == "label" else "code"
        raise CascadeError(
            f"{reader.name}: no note has a {column}. Name its column with --{column}-column."
        )

    masked, anonymizer = _anonymize(raw, config)
    empty = [not note.text.strip() for note in masked]
    notes = _set_aside(masked, empty, "Notes with no text")
    if not notes:
        raise CascadeError(f"{reader.name}: every note is empty. Check --text-column.")
    assigned = assign_parts(notes, config)
    parts = {p: [n for n, at in zip(notes, assigned, strict=True) if at == p] for p in PARTS}
    logger.info("Split: %s.", ", ".join(f"{len(parts[part])} {part}" for part in PARTS))
    if config.test_size and not parts[TEST]:
        logger.warning("No note could be held out for testing, so accuracy will be unmeasured.")

    # Raw texts are hashed, so that models with different anonymizers agree on what they saw.
    raw_texts = (note.text for note, blank in zip(raw, empty, strict=True) if not blank)
    seen = SeenNotes.of(t for t, part in zip(raw_texts, assigned, strict=True) if part != TEST)
    text_columns = list(options.text_columns)
    return Split(reader.name, parts, seen, anonymizer, text_columns, label_map, _digest(parts))


def select_classes(split: Split, config: Config) -> Corpus:
    """Keep the classes with enough notes, and give each its relations."""
    notes = [note for part in PARTS for note in split.parts[part]]
    totals = Counter(note.label for note in notes if note.label)
    in_train = Counter(note.label for note in split.parts[TRAIN])
    ranked = sorted(totals, key=lambda label: (-totals[label], label))
    kept = [label for label in ranked if totals[label] >= config.min_examples and in_train[label]]
    kept = kept[: config.max_classes]
    if len(kept) < 2:
        sizes = " and ".join(str(totals[label]) for label in ranked[:2])
        raise CascadeError(
            f"{split.name}: training needs two classes with {config.min_examples} notes or more "
            f"and some in train, but the largest of its {len(ranked)} have {sizes}. "
            "Lower min_examples, or check --label-column."
        )
    dropped = {label: totals[label] for label in ranked if label not in set(kept)}
    if dropped:
        logger.warning(
            "Dropped %d rare classes with %d notes (see min_examples and max_classes); kept %d.",
            len(dropped),
            sum(dropped.values()),
            len(kept),
        )

    codes = _usual_codes(notes)
    table = relations_for(
        {label: codes.get(label) for label in kept},
        table=config.relations,
        nomenclature=config.nomenclature,
    )
    relations = [column for column in table[0] if f"{column}_source" in table[0]]
    diseases = [
        Disease(
            label=label,
            code=row["code"] or codes.get(label),
            relations={relation: row[relation] for relation in relations},
            notes=in_train[label],
        )
        for label, row in zip(kept, table, strict=True)
    ]
    check_order(config.order, diseases)
    return Corpus(split, diseases, table, dropped)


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


def _set_aside(notes: list[Note], unusable: list[bool], what: str) -> list[Note]:
    if any(unusable):
        first = notes[unusable.index(True)].place
        logger.warning("%s, set aside: %d (the first at %s).", what, sum(unusable), first)
    return [note for note, bad in zip(notes, unusable, strict=True) if not bad]


def _anonymize(notes: list[Note], config: Config) -> tuple[list[Note], AnonymizerComponent | None]:
    if config.anonymize == "none":
        return notes, None
    anonymizer = build_anonymizer(
        config.anonymize, lists=config.lists, keep_measurements=config.keep_measurements
    )
    component = AnonymizerComponent(
        profile=config.anonymize,
        keep_measurements=config.keep_measurements,
        lists_fingerprint=lists_fingerprint(config.lists) if config.lists else None,
    )
    return list(anonymize_notes(notes, anonymizer)), component


def _usual_codes(notes: Sequence[Note]) -> dict[str, str]:
    """Each label's commonest code."""
    codes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for note in notes:
        if note.label and note.code:
            codes[note.label][note.code.strip()] += 1
    return {label: max(sorted(seen), key=seen.__getitem__) for label, seen in codes.items()}


def _digest(parts: dict[str, list[Note]]) -> str:
    digest = hashlib.sha256()
    for part, notes in parts.items():
        for note in notes:
            digest.update(json.dumps([part, note.id, note.text, note.label]).encode())
    return digest.hexdigest()
