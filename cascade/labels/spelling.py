"""Labels as users type them, brought to one spelling for each class."""

import dataclasses
import logging
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from cascade.errors import CascadeError
from cascade.note import Note
from cascade.records.cells import fold
from cascade.records.rows import Table, counted
from cascade.records.tables import read_table

logger = logging.getLogger(__name__)

_LABEL_SOURCES = ("label", "code", "category")
_ICD_CODE = re.compile(r"([A-Z]\d[0-9A-Z])[.,]?([0-9A-Z]{0,4})")
_FROM = ("from", "old", "old label", "original", "source", "de", "desde", "origen", "antigua")
_TO = ("to", "new", "new label", "target", "a", "hacia", "destino", "nueva", "nuevo", "grupo")
_EITHER = ("label", "etiqueta", "diagnosis", "diagnóstico", "code", "código", "class", "clase")
_MERGES_SHOWN = 10
_LONGEST_SHOWN = 150


def label_key(label: str) -> str:
    """What is equal in labels that differ only in case, accents or spaces."""
    return "".join(fold(label).split())


def read_label_map(path: str | os.PathLike[str]) -> dict[str, str]:
    """Read a table with the columns `from` and `to`. An empty `to` takes the label away."""
    table = read_table(path, header_hints=(*_FROM, *_TO, *_EITHER))
    old_column, new_column = _map_columns(table)
    label_map: dict[str, str] = {}
    targets: dict[str, str] = {}
    for row in table:
        old, new = _tidy(row.cells[old_column]), _tidy(row.cells[new_column])
        if not old:
            raise CascadeError(f"{row.place}: {old_column!r} is empty. Give the label to replace.")
        if targets.setdefault(label_key(old), label_key(new)) != label_key(new):
            raise CascadeError(f"{row.place}: {old!r} already maps to another label. Keep one row.")
        label_map[old] = new
    return label_map


def relabel(
    notes: Iterable[Note], *, label_from: str = "label", label_map: Mapping[str, str] | None = None
) -> list[Note]:
    """Take each label from the label, code or ICD-10 category, map it, and merge its variants."""
    notes = list(notes)
    tally = LabelTally(label_from)
    kinds = [tally.add(note) for note in notes]
    resolved = tally.resolve(label_map)
    return [
        dataclasses.replace(note, label=resolved[kind], code=tally.codes[kind])
        for note, kind in zip(notes, kinds, strict=True)
    ]


class LabelTally:
    """Counts each pair of label and code, so that labels resolve without the notes in memory."""

    def __init__(self, label_from: str) -> None:
        if label_from not in _LABEL_SOURCES:
            raise CascadeError(f"label_from is {label_from!r}. Give label, code or category.")
        self._label_from = label_from
        self._kinds: dict[tuple[str | None, str | None], int] = {}
        self._labels: list[str] = []
        self._counts: Counter[int] = Counter()
        self.codes: list[str | None] = []

    def add(self, note: Note) -> int:
        """Count a note, and give its pair's position in `codes` and in what `resolve` returns."""
        kind = self._kinds.setdefault((note.label, note.code), len(self._kinds))
        if kind == len(self._labels):
            label, code = note.label, note.code
            if self._label_from != "label":
                label = code = _tidy_code(note, category=self._label_from == "category")
            self._labels.append(label or "")
            self.codes.append(code or None)
        self._counts[kind] += 1
        return kind

    def resolve(self, label_map: Mapping[str, str] | None) -> list[str | None]:
        labels = self._labels
        if self._label_from != "label" and labels and not any(labels):
            raise CascadeError(
                f"label_from={self._label_from} needs codes, and no note has one. "
                "Name their column with --code-column."
            )
        if label_map:
            by_key = {label_key(old): new for old, new in label_map.items()}
            keys = [label_key(label) for label in labels]
            mapped = sum(count for kind, count in self._counts.items() if keys[kind] in by_key)
            total = counted(self._counts.total(), "note")
            logger.info("The label map applies to %s of %s.", f"{mapped:,}", total)
            labels = [by_key.get(key, label) for key, label in zip(keys, labels, strict=True)]
        counts: Counter[str] = Counter()
        for kind, label in enumerate(labels):
            counts[label] += self._counts[kind]
        spelling = _spellings(counts)
        return [spelling[label] or None for label in labels]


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


def _tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).split())


def _tidy_code(note: Note, *, category: bool) -> str:
    code = "".join((note.code or "").upper().split())
    if match := _ICD_CODE.fullmatch(code.rstrip(".-*+†")):
        code = match[1] if category or not match[2] else f"{match[1]}.{match[2]}"
    elif code and category:
        raise CascadeError(
            f"{note.place or 'A note'}: its code is not one ICD-10 code, so it has no category. "
            "Correct it, or use label_from=code."
        )
    return code


def _spellings(counts: Counter[str]) -> dict[str, str]:
    """Each label's commonest spelling. Ties go to accents and lower case, never to row order."""
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    for label, count in counts.items():
        variants[label_key(label)][_tidy(label)] += count
    chosen = {
        key: max(group, key=lambda label: (group[label], not label.isascii(), label))
        for key, group in variants.items()
        if key
    }
    raw = Counter(label_key(label) for label in counts)
    merged = sorted(chosen[key] for key in chosen if raw[key] > 1)
    if merged:
        logger.info(
            "Merged the spellings of %s that differ only in case, accents or spaces: %s%s.",
            counted(len(merged), "label"),
            "; ".join(map(shown_label, merged[:_MERGES_SHOWN])),
            "; ..." if len(merged) > _MERGES_SHOWN else "",
        )
    return {label: chosen.get(label_key(label), "") for label in counts}
