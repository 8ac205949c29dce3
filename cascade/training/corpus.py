"""From a source of raw notes to what a training needs: read, anonymize and split once."""

import dataclasses
import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from cascade.analysis import affirmed
from cascade.config import Config
from cascade.console import progress
from cascade.deidentify.running import anonymize_notes, build_anonymizer, lists_fingerprint
from cascade.errors import CascadeError, option
from cascade.labels.spelling import read_label_map, relabel, system_of, written_codes
from cascade.models.manifest import AnonymizerComponent
from cascade.models.masked_text import masked_key
from cascade.models.patients import patient_numbers
from cascade.models.seen import SeenNotes
from cascade.models.task import Task, task_for
from cascade.models.tree import Disease
from cascade.note import Diagnosis, Note, ReadOptions
from cascade.training.classifier import TextClassifier
from cascade.training.sources import Sources, read_sources
from cascade.training.splits import PARTS, TEST, are_held_out, assign_parts
from cascade.workers import all_cores
from ontology.codes import ICD10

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
    task: Task
    code_system: str
    label_from: Literal["label", "code", "category"]
    label_codes: dict[str, str] = dataclasses.field(default_factory=dict)
    # Anonymized texts with no label, for `unlabelled_epochs`.
    unlabelled: list[str] = dataclasses.field(default_factory=list, repr=False)

    def diagnoses(self, parts: Iterable[str]) -> Iterator[Diagnosis]:
        return (d for part in parts for note in self.parts[part] for d in self.task.targets(note))

    def with_diagnoses(self, changes: Mapping[Diagnosis, Diagnosis]) -> "Split":
        """`changes` has an entry for each of its diagnoses."""
        if all(old == new for old, new in changes.items()):
            return self

        def replace(note: Note) -> Note:
            first, *rest = dict.fromkeys(changes[d] for d in self.task.targets(note))
            return dataclasses.replace(
                note, label=first.label, code=first.code, secondary=tuple(rest)
            )

        parts = {part: list(map(replace, notes)) for part, notes in self.parts.items()}
        return dataclasses.replace(self, parts=parts)


@dataclass(frozen=True)
class Corpus:
    """A split, and the diseases that a model learns from it, commonest first."""

    split: Split
    diseases: list[Disease]
    relation_table: list[dict[str, str]]
    dropped_classes: dict[str, int]
    # The catalogue's other codes, and then any procedures and morphologies.
    untrained: list[Disease]
    # The title and synonyms of each of `diseases`, and then of `untrained`.
    names: list[tuple[str, ...]]
    # The parts whose notes count as a disease's training notes.
    learned_parts: tuple[str, ...]
    assertions: bool
    # Each code's names as its catalogue has them, at every depth.
    catalogue: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    edition: str | None = None
    # Whether its classes go down to ICD-10-CM's final codes.
    final_codes: bool = False

    @property
    def catalogue_digest(self) -> str:
        return hashlib.sha256(json.dumps([self.names, self.untrained]).encode()).hexdigest()

    def kept(self, part: str) -> list[Note]:
        """The part's notes that have a diagnosis which the model can suggest."""
        if part not in self._kept:
            self._kept[part] = list(filter(self._columns_of, self.split.parts[part]))
        return list(self._kept[part])

    def texts(self, part: str) -> list[str]:
        """What the kept notes affirm."""
        return [affirmed(n.text) if self.assertions else n.text for n in self.kept(part)]

    def all_targets(self, part: str) -> list[tuple[int, ...]]:
        """The columns of each kept note's diagnoses."""
        return list(filter(None, map(self._columns_of, self.split.parts[part])))

    def targets(self, part: str) -> list[int]:
        """The column of each kept note's first diagnosis."""
        return [own[0] for own in self.all_targets(part)]

    def record_of(self, note: Note) -> tuple[int, ...]:
        """The columns of its diagnoses, the principal first, and then of its other codes."""
        others = (self._others.get(code) for code in (*note.procedures, *note.morphologies))
        return (*self._columns_of(note), *(column for column in others if column is not None))

    def fit_lexical(self, *parts: str) -> TextClassifier:
        return TextClassifier.fit(
            [text for part in parts for text in self.texts(part)],
            [own for part in parts for own in self.all_targets(part)],
            [disease.label for disease in self.diseases],
            patient_numbers([note for part in parts for note in self.kept(part)]),
        )

    def _columns_of(self, note: Note) -> tuple[int, ...]:
        labels = (diagnosis.label for diagnosis in self.split.task.targets(note))
        return tuple(self._columns[label] for label in labels if label in self._columns)

    @cached_property
    def _columns(self) -> dict[str | None, int]:
        diseases = self.diseases + self.untrained
        return {d.label: at for at, d in enumerate(diseases) if d.kind == diseases[0].kind}

    @cached_property
    def _others(self) -> dict[str | None, int]:
        diseases = self.diseases + self.untrained
        return {d.code: at for at, d in enumerate(diseases) if d.kind != diseases[0].kind}

    @cached_property
    def _kept(self) -> dict[str, list[Note]]:
        return {}


def split_notes(source: Sources, config: Config, read: ReadOptions | None = None) -> Split:
    """Read, anonymize and split. A sweep does this once for all of its trials."""
    read = read or ReadOptions()
    options = dataclasses.replace(
        read,
        keep=(config.split_column,) if config.split == "column" else (),
        all_diagnoses=config.diagnoses == "several"
        or (read.all_diagnoses and config.diagnoses != "one"),
    )
    reader = read_sources(source, options, dates=config.split == "date")
    label_map = read_label_map(config.label_map) if config.label_map else {}
    raw = list(progress(reader, "Reading"))
    label_from = config.label_from
    if label_from == "label" and not any(note.label for note in raw) and any(n.code for n in raw):
        label_from = "code"
    if config.catalogue:
        raw = [n if n.label or not n.code else dataclasses.replace(n, label=n.code) for n in raw]
    raw = _with_codes(raw)
    system = system_of(raw, config.code_system)
    raw = relabel(raw, label_from=label_from, label_map=label_map, code_system=config.code_system)
    unlabelled: list[Note] = []
    if config.unlabelled_epochs:
        unlabelled = [note for note in raw if note.label is None]
        raw = [note for note in raw if note.label is not None]
    raw = _set_aside(raw, [note.label is None for note in raw], "Rows with no label")
    if not raw:
        column = "label" if config.label_from == "label" else "code"
        raise CascadeError(
            f"{reader.name}: no note has a {column}. Name its column with "
            f"{option(f'{column}_column')}."
        )
    task = _task(raw, config)

    masked, anonymizer = _anonymize(raw, config)
    empty = [not note.text.strip() for note in masked]
    notes = _set_aside(masked, empty, "Notes with no text")
    if not notes:
        raise CascadeError(f"{reader.name}: every note is empty. Check {option('text_columns')}.")
    raw_texts = [note.text for note, blank in zip(raw, empty, strict=True) if not blank]
    assigned = assign_parts(notes, config, raw_texts)
    parts = {p: [n for n, at in zip(notes, assigned, strict=True) if at == p] for p in PARTS}
    logger.info("Split: %s.", ", ".join(f"{len(parts[part])} {part}" for part in PARTS))
    if config.test_size and not parts[TEST]:
        logger.warning("No note could be held out for testing, so accuracy will be unmeasured.")

    # Raw texts are hashed, so that models with different anonymizers agree on what they saw, and
    # masked ones, so that a note is known again when it comes back from review.
    used = [row for row, part in enumerate(assigned) if part != TEST]
    seen = SeenNotes.of(k for row in used for k in (raw_texts[row], masked_key(notes[row].text)))
    texts = _unlabelled_texts(unlabelled, parts, config) if unlabelled else []
    return Split(
        reader.name,
        parts,
        seen,
        anonymizer,
        list(options.text_columns),
        label_map,
        _digest(parts, texts),
        task,
        system,
        label_from,
        unlabelled=texts,
    )


def no_notes(config: Config) -> Split:
    """The split of a model from a catalogue alone."""
    parts: dict[str, list[Note]] = {part: [] for part in PARTS}
    return Split(
        str(config.catalogue),
        parts,
        SeenNotes.of(()),
        _anonymize([], config)[1],
        [],
        {},
        _digest(parts, []),
        task_for(config.diagnoses, []),
        ICD10,
        "category" if config.label_from == "category" else "code",
    )


def _unlabelled_texts(raw: list[Note], parts: dict[str, list[Note]], config: Config) -> list[str]:
    """Anonymized, and without those whose reading would flatter the held-out figures."""
    notes = _anonymize(raw, config)[0]
    notes = _set_aside(notes, [not note.text.strip() for note in notes], "Unlabelled empty notes")
    what = "Unlabelled notes of held-out patients, parts or dates"
    notes = _set_aside(notes, are_held_out(notes, parts, config), what)
    logger.info("Notes for unlabelled_epochs, beside the training notes: %s.", f"{len(notes):,}")
    return [note.text for note in notes]


def _with_codes(notes: list[Note]) -> list[Note]:
    """A label column that holds nothing but codes gives the codes too."""
    pairs = {diagnosis for note in notes for diagnosis in note.diagnoses}
    if any(code for _, code in pairs) or not written_codes(pairs):
        return notes
    return [
        dataclasses.replace(
            note,
            code=note.label,
            secondary=tuple(Diagnosis(label, label) for label, _ in note.secondary),
        )
        for note in notes
    ]


def _task(notes: Sequence[Note], config: Config) -> Task:
    task = task_for(config.diagnoses, notes)
    if several := sum(bool(note.secondary) for note in notes):
        outcome = "only the first is learned" if task.is_exclusive else "each one is learned"
        logger.info("Notes with several diagnoses: %d of %d; %s.", several, len(notes), outcome)
    return task


def _set_aside(notes: list[Note], unusable: list[bool], what: str) -> list[Note]:
    if any(unusable):
        first = notes[unusable.index(True)].place
        logger.warning("%s, set aside: %d (the first at %s).", what, sum(unusable), first)
    return [note for note, bad in zip(notes, unusable, strict=True) if not bad]


def _anonymize(notes: list[Note], config: Config) -> tuple[list[Note], AnonymizerComponent | None]:
    if config.anonymize == "none":
        return list(anonymize_notes(notes, None)), None
    anonymizer = build_anonymizer(
        config.anonymize, lists=config.lists, keep_measurements=config.keep_measurements
    )
    component = AnonymizerComponent(
        profile=config.anonymize,
        keep_measurements=config.keep_measurements,
        lists_fingerprint=lists_fingerprint(config.lists) if config.lists else None,
    )
    masked = anonymize_notes(notes, anonymizer, cores=all_cores())
    return list(progress(masked, "Anonymizing")), component


def _digest(parts: dict[str, list[Note]], unlabelled: list[str]) -> str:
    digest = hashlib.sha256()
    for text in unlabelled:
        digest.update(json.dumps(text).encode())
    for part, notes in parts.items():
        for note in notes:
            codes = [note.label, *note.secondary, *note.procedures, *note.morphologies]
            digest.update(json.dumps([part, note.id, note.text, *codes]).encode())
    return digest.hexdigest()
