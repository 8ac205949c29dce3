"""What a source of notes holds, before anything is trained on it. No note's text is kept."""

import hashlib
import os
from array import array
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cascade.errors import CascadeError
from cascade.labels.spelling import LabelTally, read_label_map, shown_label
from cascade.models.seen import text_key
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource, read_notes

_CONFLICTS_LISTED = 20
_PLACES_LISTED = 5
_PERCENTILES = {"min": 0, "median": 50, "p95": 95, "max": 100}
_ABSENT = 0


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
    dropped_notes: int


def inspect_notes(
    source: NoteSource,
    read: ReadOptions | None = None,
    *,
    min_examples: int = 5,
    max_classes: int | None = None,
    label_from: str = "label",
    label_map: Mapping[str, str] | str | os.PathLike[str] | None = None,
) -> Inspection:
    """Read notes as training would with these settings, and count what was understood."""
    if min_examples < 1 or (max_classes is not None and max_classes < 2):
        raise CascadeError("min_examples must be 1 or more, and max_classes 2 or more.")
    if label_map is not None and not isinstance(label_map, Mapping):
        label_map = read_label_map(label_map)
    read = read or ReadOptions()
    tally = LabelTally(label_from)
    reader = read_notes(source, read, dates=bool(read.date_column or read.date_format))
    traces = _Traces(reader.name)
    for note in reader:
        traces.add(note, tally.add(note))
    resolved = tally.resolve(label_map)

    names = sorted(set(filter(None, resolved)))
    positions: dict[str | None, int] = {name: position for position, name in enumerate(names)}
    classes = np.array([positions.get(label, -1) for label in resolved], int)[traces.kinds]
    shown = [shown_label(name) for name in names]

    words, texts = np.asarray(traces.words), np.asarray(traces.texts)
    usable = (words > 0) & (classes >= 0)
    labels = _label_counts(classes[usable], shown, min_examples, max_classes)
    conflicting = _conflicting(texts[usable], classes[usable])
    patients = np.asarray(traces.patients)
    patients = patients[patients != _ABSENT]
    return Inspection(
        source=reader.name,
        text_columns=list(reader.text_columns),
        columns=dict(reader.columns),
        unused_columns=list(reader.unused_columns),
        notes=len(words),
        skipped=reader.skipped,
        empty=int((words == 0).sum()),
        unlabelled=int((classes < 0).sum()),
        patients=len(patients) - _repeats(patients),
        words=_spread(words[words > 0]),
        duplicate_ids=_repeats(np.asarray(traces.ids)),
        duplicate_texts=_repeats(texts[words > 0]),
        conflicting_texts=len(conflicting),
        conflicts=[
            _conflict(np.flatnonzero(usable & (texts == text)), classes, shown, traces)
            for text in conflicting[:_CONFLICTS_LISTED]
        ],
        labels=labels,
        dropped_classes=sum(not label.kept for label in labels),
        dropped_notes=sum(label.notes for label in labels if not label.kept),
    )


class _Traces:
    """A few dozen bytes for each note, so that millions fit in memory."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._places = bytearray()
        self._ends = array("q", [0])
        self.kinds, self.words = array("i"), array("i")
        self.ids, self.texts, self.patients = array("q"), array("q"), array("q")

    def add(self, note: Note, kind: int) -> None:
        self.kinds.append(kind)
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
    ordered = np.sort(digests)
    return int((ordered[1:] == ordered[:-1]).sum())


def _spread(words: np.ndarray) -> dict[str, int]:
    return {
        name: round(np.percentile(words, rank)) if len(words) else 0
        for name, rank in _PERCENTILES.items()
    }


def _label_counts(
    classes: np.ndarray, names: list[str], min_examples: int, max_classes: int | None
) -> list[LabelCount]:
    """Ranked as training ranks them: by count, then by name."""
    ranked = sorted(Counter(classes.tolist()).items(), key=lambda item: (-item[1], item[0]))
    most = max_classes or len(ranked)
    return [
        LabelCount(names[position], count, count >= min_examples and rank < most)
        for rank, (position, count) in enumerate(ranked)
    ]


def _conflicting(texts: np.ndarray, classes: np.ndarray) -> np.ndarray:
    order = np.lexsort((classes, texts))
    texts, classes = texts[order], classes[order]
    return np.unique(texts[1:][(texts[1:] == texts[:-1]) & (classes[1:] != classes[:-1])])


def _conflict(
    positions: np.ndarray, classes: np.ndarray, names: list[str], traces: _Traces
) -> Conflict:
    """The first place of each of a text's labels."""
    _, firsts = np.unique(classes[positions], return_index=True)
    listed = np.sort(positions[firsts])[:_PLACES_LISTED]
    return Conflict([names[classes[at]] for at in listed], [traces.place(at) for at in listed])
