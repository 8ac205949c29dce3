"""Labels as users type them, brought to one spelling for each class."""

import dataclasses
import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

from cascade.errors import CascadeError, option, setting
from cascade.note import Diagnosis, Note
from cascade.records.cells import trimmed
from cascade.records.rows import Table, counted
from cascade.records.tables import read_table
from ontology.codes import (
    AUTO,
    ICD10,
    category,
    is_code,
    settle_system,
    standard_code,
    system_by_shape,
)
from ontology.text import fold

logger = logging.getLogger(__name__)

_LABEL_SOURCES = ("label", "code", "category")
_FROM = ("from", "old", "old label", "original", "source", "de", "desde", "origen", "antigua")
_TO = ("to", "new", "new label", "target", "a", "hacia", "destino", "nueva", "nuevo", "grupo")
_EITHER = ("label", "etiqueta", "diagnosis", "diagnóstico", "code", "código", "class", "clase")
_MERGES_SHOWN = 10
_LONGEST_SHOWN = 150


def label_key(label: str) -> str:
    """A key shared by labels that differ only in case, accents, spaces or a code's spelling.

    Stored models have classes such as `B86.X` and `6961`, which `B86` and `696.1` must match.
    """
    if system := system_by_shape(label):
        return standard_code(label, system).replace(".", "").replace("/", "").lower()
    return spelling_key(label)


def spelling_key(text: str) -> str:
    """A key shared by texts that differ only in case, accents, spaces or a full stop."""
    key = "".join(fold(trimmed(text)).split())
    return key.rstrip(".") or key


def read_label_map(path: str | os.PathLike[str]) -> dict[str, str]:
    """Read a table with the columns `from` and `to`. An empty `to` takes the label away."""
    table = read_table(path, header_hints=(*_FROM, *_TO, *_EITHER))
    old_column, new_column = _map_columns(table)
    label_map: dict[str, str] = {}
    targets: dict[str, str] = {}
    for row in table:
        old, new = tidy(row.cells[old_column]), tidy(row.cells[new_column])
        if not old:
            raise CascadeError(f"{row.place}: {old_column!r} is empty. Give the label to replace.")
        if targets.setdefault(label_key(old), label_key(new)) != label_key(new):
            raise CascadeError(f"{row.place}: {old!r} already maps to another label. Keep one row.")
        label_map[old] = new
    return label_map


def relabel(
    notes: Iterable[Note],
    *,
    label_from: str = "label",
    label_map: Mapping[str, str] | None = None,
    code_system: str = AUTO,
) -> list[Note]:
    """Take each label from the label, code or category, map it, and merge its spellings.

    Codes get their standard spelling, and are the labels if no note has a label. A note keeps
    each class once; if it loses its first label, its next one takes that place.
    """
    notes = list(notes)
    tally = LabelTally(label_from, code_system)
    kinds = [tally.add(note) for note in notes]
    labels = tally.resolve(label_map)
    diagnoses = list(map(Diagnosis, labels, tally.codes))
    return [
        _with_diagnoses(note, [diagnoses[kind] for kind in own])
        for note, own in zip(notes, kinds, strict=True)
    ]


def system_of(notes: Iterable[Note], code_system: str = AUTO) -> str:
    """The code system of these notes, with a warning where that is doubtful."""
    tally = LabelTally("label", code_system)
    for note in notes:
        tally.add(note)
    return tally.system()


def written_codes(pairs: Collection[tuple[str | None, str | None]]) -> list[str]:
    """The codes of these pairs of label and code or, failing those, labels that are all codes."""
    labels = [label for label, _ in pairs if label]
    codes = [code for _, code in pairs if code and isinstance(code, str)]
    return codes or (labels if all(map(system_by_shape, labels)) else [])


class _Kind(NamedTuple):
    label: str | None
    code: str | None
    system: str | None
    # Whether its note has several diagnoses. Such a code is kept even with no label.
    is_listed: bool


class LabelTally:
    """Counts each pair of label and code, so that labels resolve without the notes in memory."""

    def __init__(self, label_from: str, code_system: str = AUTO) -> None:
        if label_from not in _LABEL_SOURCES:
            raise CascadeError(f"label_from is {label_from!r}. Give label, code or category.")
        self._label_from = label_from
        self._setting = code_system
        self._kinds: dict[_Kind, int] = {}
        self._places: list[str] = []
        self._counts: Counter[int] = Counter()
        # Each pair's standard code, once `resolve` has run.
        self.codes: list[str | None] = []

    def add(self, note: Note) -> list[int]:
        """Count a note, and give its pairs' positions in `codes` and in `resolve`'s result."""
        kinds = []
        for label, code in ((note.label, note.code), *note.secondary):
            kind = _Kind(label, code, note.code_system, bool(note.secondary))
            kinds.append(self._kinds.setdefault(kind, len(self._kinds)))
            if kinds[-1] == len(self._places):
                self._places.append(note.place)
        self._counts.update(kinds)
        return kinds

    def system(self, *, quiet: bool = False) -> str:
        """The system of the codes counted so far."""
        declared = (
            kind.system for kind, at in self._kinds.items() for _ in range(self._counts[at])
        )
        codes = written_codes([(kind.label, kind.code) for kind in self._kinds])
        return settle_system(codes, self._setting, declared, quiet=quiet)

    def resolve(self, label_map: Mapping[str, str] | None) -> list[str | None]:
        """Each pair's label."""
        system = self.system(quiet=True)
        self.codes = [self._code(kind, system) for kind in self._kinds]
        if self._label_from == "label" and any(kind.label for kind in self._kinds):
            labels = self._given_labels()
        else:
            labels = [code or "" for code in self.codes]
        if self._label_from != "label" and labels and not any(labels):
            raise CascadeError(
                f"label_from={self._label_from} needs codes, and no note has one. "
                f"Name their column with {option('code_column')}."
            )
        if label_map:
            labels = self._mapped(labels, label_map)
        counts: Counter[str] = Counter()
        for kind, label in enumerate(labels):
            counts[label] += self._counts[kind]
        spelling = _spellings(counts, label_key if system == ICD10 else spelling_key)
        return [spelling[label] or None for label in labels]

    def _given_labels(self) -> list[str]:
        """A listed code without a label takes its commonest label elsewhere, or else is its own."""
        kinds = list(self._kinds)
        rarest_first = sorted(
            self._counts, key=lambda at: (self._counts[at], kinds[at].label or "")
        )
        usual = {self.codes[at]: kinds[at].label for at in rarest_first if kinds[at].label}
        return [
            kind.label or (usual.get(code, code) if code and kind.is_listed else None) or ""
            for kind, code in zip(kinds, self.codes, strict=True)
        ]

    def _code(self, kind: _Kind, system: str) -> str | None:
        if self._setting == AUTO:
            # Cutting a code on a guess at its system could merge unlike classes.
            system = kind.system or (ICD10 if self._label_from == "category" else system)
        code = standard_code(kind.code or "", system)
        if not code or self._label_from != "category":
            return code or None
        if not is_code(code, system):
            raise CascadeError(
                f"{self._places[self._kinds[kind]] or 'A note'}: its code is not one "
                f"{'ICD-10' if system == ICD10 else system} code, so it has no category. Correct "
                f"it, set code_system, or use {setting('label_from', 'code')}."
            )
        return category(code, system)

    def _mapped(self, labels: list[str], label_map: Mapping[str, str]) -> list[str]:
        by_key = {label_key(old): new for old, new in label_map.items()}
        keys = [label_key(label) for label in labels]
        mapped = sum(count for kind, count in self._counts.items() if keys[kind] in by_key)
        total = counted(self._counts.total(), "note")
        logger.info("The label map applies to %s of %s.", f"{mapped:,}", total)
        return [by_key.get(key, label) for key, label in zip(keys, labels, strict=True)]


def _with_diagnoses(note: Note, diagnoses: list[Diagnosis]) -> Note:
    distinct: dict[str, Diagnosis] = {}
    for diagnosis in diagnoses:
        if diagnosis.label:
            distinct.setdefault(diagnosis.label, diagnosis)
    first, *rest = distinct.values() or diagnoses[:1]
    if (first, *rest) == note.diagnoses:
        return note
    return dataclasses.replace(note, label=first.label, code=first.code, secondary=tuple(rest))


def shown_label(label: str) -> str:
    """A label, unless it is so long that it may be a note in the wrong column."""
    return label if len(label) <= _LONGEST_SHOWN else f"(a label of {len(label)} characters)"


def _map_columns(table: Table) -> tuple[str, str]:
    old, new, either = table.find(*_FROM), table.find(*_TO), table.find(*_EITHER)
    if old and new:
        return old, new
    if len(table.columns) == 2 and (old or new or either):
        first, second = table.columns
        return (second, first) if second == old or first == new else (first, second)
    raise CascadeError(
        f"{table.name} is not a label map. {table.describe_columns()} "
        "Give it a header row with the columns from and to."
    )


def tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", trimmed(label)).split())


def _well_written(label: str) -> tuple[bool, bool, bool, str]:
    """A code in its standard form, then no full stop, then accents, then lower case."""
    is_standard = is_code(label) and standard_code(label) == label
    return is_standard, not label.endswith("."), not label.isascii(), label


def _spellings(counts: Counter[str], key_of: Callable[[str], str]) -> dict[str, str]:
    """Each label's commonest spelling. Ties go to the best written, never to row order."""
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in counts.items():
        variants[key_of(label)][tidy(label)] += count
    chosen = {
        key: max(group, key=lambda label: (group[label], *_well_written(label)))
        for key, group in variants.items()
        if key
    }
    raw = Counter(key_of(label) for label in counts)
    merged = sorted(chosen[key] for key in chosen if raw[key] > 1)
    if merged:
        logger.info(
            "Merged the spellings of %s that differ only in case, accents or spaces: %s%s.",
            counted(len(merged), "label"),
            "; ".join(map(shown_label, merged[:_MERGES_SHOWN])),
            "; ..." if len(merged) > _MERGES_SHOWN else "",
        )
    return {label: chosen.get(key_of(label), "") for label in counts}
