"""What a source of notes holds, before anything is trained on it. No note's text is kept."""

import hashlib
import logging
import os
from array import array
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from cascade.errors import CascadeError, option, setting
from cascade.labels.spelling import LabelTally, read_label_map, shown_label
from cascade.models.seen import text_key
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource, read_notes
from ontology.codes import ICD10

logger = logging.getLogger(__name__)

_CONFLICTS_LISTED = 20
_PLACES_LISTED = 5
_PERCENTILES = {"min": 0, "median": 50, "p95": 95, "max": 100}
_ABSENT = 0
_ENOUGH_COVERAGE = 0.9


@dataclass(frozen=True)
class LabelCount:
    """A class, its notes that have text, and whether training would keep it."""

    label: str
    notes: int
    kept: bool


@dataclass(frozen=True)
class Conflict:
    """One text that stands under several labels."""

    labels: list[str]
    places: list[str]


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """Counts and column names. `duplicate_*` count the repeats, and not the first of each."""

    source: str
    text_columns: list[str]
    columns: dict[str, str]
    unused_columns: list[str]
    notes: int
    skipped: int
    empty: int
    unlabelled: int
    patients: int
    words: dict[str, int]
    duplicate_ids: int
    duplicate_texts: int
    conflicting_texts: int
    # The first few of them.
    conflicts: list[Conflict]
    labels: list[LabelCount]
    dropped_classes: int
    # The notes that would be left with no label.
    dropped_notes: int
    # The share of the labelled notes with text whose every label would be kept.
    covered_share: float = 1.0
    # How many `notes` have several diagnoses, and the `median` and `max` of a labelled note.
    several_diagnoses: dict[str, int] = field(default_factory=dict)
    code_system: str = ICD10
    # What was converted or left out, and how many times.
    notices: dict[str, int] = field(default_factory=dict)


def inspect_notes(
    source: NoteSource,
    read: ReadOptions | None = None,
    *,
    min_examples: int = 5,
    max_classes: int | None = None,
    label_from: str = "label",
    label_map: Mapping[str, str] | str | os.PathLike[str] | None = None,
) -> Inspection:
    """Read notes as training would with these settings, and count what was understood.

    Logs the advice to use a catalogue when the classes kept would cover under 90% of the notes.

    Args:
        source: A path, a DataFrame, a Dataset, or a list of texts or dictionaries.
        read: How to read it.
        min_examples: The notes that a class needs.
        max_classes: Keep only this many of the commonest classes.
        label_from: Take the class from the "label", the "code" or the code's "category".
        label_map: Labels to replace, or a table of them with the columns `from` and `to`.

    Returns:
        Counts and column names, with no text of a note.

    Raises:
        CascadeError: The notes can't be read, or a setting is out of range.
    """
    if min_examples < 1 or (max_classes is not None and max_classes < 2):
        raise CascadeError(
            f"{option('min_examples')} must be 1 or more, and {option('max_classes')} 2 or more."
        )
    if label_map is not None and not isinstance(label_map, Mapping):
        label_map = read_label_map(label_map)
    read = read or ReadOptions()
    tally = LabelTally(label_from)
    reader = read_notes(source, read, dates=bool(read.date_column or read.date_format))
    summaries = _NoteSummaries(reader.name)
    for note in reader:
        summaries.add(note, tally.add(note))
    resolved = tally.resolve(label_map)

    # Notes with the same labels share a position in `label_sets`, and unlabelled ones have -1.
    of_kinds = [frozenset(filter(None, (resolved[k] for k in own))) for own in summaries.kind_lists]
    label_sets = sorted(set(filter(None, of_kinds)), key=sorted)
    positions = {labels: position for position, labels in enumerate(label_sets)}
    classes = np.array([positions.get(labels, -1) for labels in of_kinds], int)[summaries.kinds]
    shown = ["; ".join(map(shown_label, sorted(labels))) for labels in label_sets]

    words, texts = np.asarray(summaries.words), np.asarray(summaries.texts)
    usable = (words > 0) & (classes >= 0)
    set_notes = {label_sets[at]: n for at, n in Counter(classes[usable].tolist()).items()}
    labels, kept = _label_counts(set_notes, min_examples, max_classes)
    covered = sum(n for own, n in set_notes.items() if own <= kept)
    conflicting = _conflicting(texts[usable], classes[usable])
    patients = np.asarray(summaries.patients)
    patients = patients[patients != _ABSENT]
    found = Inspection(
        source=reader.name,
        text_columns=list(reader.text_columns),
        columns=dict(reader.columns),
        unused_columns=list(reader.unused_columns),
        notes=len(words),
        skipped=reader.skipped,
        empty=int((words == 0).sum()),
        unlabelled=int((classes < 0).sum()),
        patients=len(np.unique(patients)),
        words=_spread(words[words > 0]),
        duplicate_ids=_repeats(np.asarray(summaries.ids)),
        duplicate_texts=_repeats(texts[words > 0]),
        conflicting_texts=len(conflicting),
        conflicts=[
            _conflict(np.flatnonzero(usable & (texts == text)), classes, shown, summaries)
            for text in conflicting[:_CONFLICTS_LISTED]
        ],
        labels=labels,
        dropped_classes=sum(not label.kept for label in labels),
        dropped_notes=sum(n for own, n in set_notes.items() if not own & kept),
        covered_share=covered / sum(set_notes.values()) if set_notes else 1.0,
        several_diagnoses=_several(set_notes),
        code_system=tally.system(),
        notices=dict(reader.notices),
    )
    _advise_catalogue(found)
    return found


def _advise_catalogue(found: Inspection) -> None:
    if found.covered_share < _ENOUGH_COVERAGE:
        logger.warning(
            "A closed list of these labels would cover %d%% of the labelled notes. A catalogue, "
            "the default where labels have ICD-10 codes, keeps every class: %s.",
            100 * found.covered_share,
            setting("catalogue", "cie10" if found.code_system == ICD10 else "FILE"),
        )


class _NoteSummaries:
    """A few dozen bytes for each note, so that millions fit in memory."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._places = bytearray()
        self._ends = array("q", [0])
        # Each distinct list of a note's kinds of diagnosis, and its number in `kinds`.
        self.kind_lists: dict[tuple[int, ...], int] = {}
        self.kinds, self.words = array("i"), array("i")
        self.ids, self.texts, self.patients = array("q"), array("q"), array("q")

    def add(self, note: Note, kinds: list[int]) -> None:
        self.kinds.append(self.kind_lists.setdefault(tuple(kinds), len(self.kind_lists)))
        self.words.append(len(note.text.split()))
        self.ids.append(_digest(note.id))
        self.texts.append(_digest(text_key(note.text)))
        self.patients.append(_digest(note.patient) if note.patient else _ABSENT)
        place = note.place.removeprefix(self._name).lstrip(", /") or f"note {len(self.kinds)}"
        self._places += place.encode(errors="replace")
        self._ends.append(len(self._places))

    def place(self, position: int) -> str:
        return self._places[self._ends[position] : self._ends[position + 1]].decode()


def _digest(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _repeats(digests: np.ndarray) -> int:
    return len(digests) - len(np.unique(digests))


def _spread(words: np.ndarray) -> dict[str, int]:
    return {
        name: round(np.percentile(words, rank)) if len(words) else 0
        for name, rank in _PERCENTILES.items()
    }


def _label_counts(
    set_notes: Mapping[frozenset[str], int], min_examples: int, max_classes: int | None
) -> tuple[list[LabelCount], set[str]]:
    """Every class, ranked as training ranks them, and those that it would keep."""
    counts: Counter[str] = Counter()
    for labels, notes in set_notes.items():
        counts.update(dict.fromkeys(labels, notes))
    ranked = sorted(counts, key=lambda label: (-counts[label], label))
    kept = {label for label in ranked[:max_classes] if counts[label] >= min_examples}
    return [LabelCount(shown_label(one), counts[one], one in kept) for one in ranked], kept


def _several(set_notes: Mapping[frozenset[str], int]) -> dict[str, int]:
    sizes = np.repeat([len(labels) for labels in set_notes], list(set_notes.values()) or 0)
    if not (notes := int((sizes > 1).sum())):
        return {}
    return {"notes": notes, "median": round(np.median(sizes)), "max": int(sizes.max())}


def _conflicting(texts: np.ndarray, classes: np.ndarray) -> np.ndarray:
    texts, labels = np.unique(np.unique([texts, classes], axis=1)[0], return_counts=True)
    return texts[labels > 1]


def _conflict(
    positions: np.ndarray, classes: np.ndarray, names: list[str], summaries: _NoteSummaries
) -> Conflict:
    """The first place of each of a text's labels."""
    _, firsts = np.unique(classes[positions], return_index=True)
    listed = np.sort(positions[firsts])[:_PLACES_LISTED]
    return Conflict([names[classes[at]] for at in listed], [summaries.place(at) for at in listed])
