"""Names: each mention of a code with its context, and the record that the guidelines give."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from cascade.analysis import Analysis
from cascade.coding import Entry, Mention, NameIndex, code_record, find_mentions
from cascade.models.sources.arrays import lookup
from cascade.models.sources.base import Located, Source
from cascade.models.sources.evidence import CodeEvidence, Evidence, Measures
from cascade.models.sources.notes import AnalysedNotes, Codes, Examples
from cascade.models.stored import Stored
from cascade.note import Span
from ontology.codes import DIAGNOSIS, ancestors, system_of_code

_PROPOSAL = {"record": 1.5, "name_said": 0.5, "name_coded": 0.7, "name_denied": 0.15}
# Beyond so many, more notes teach nothing more about how names are coded.
_MOST_PATIENTS = 34_000
_STATUSES = ("present", "uncertain", "past", "family", "hypothetical", "negated")
_PRESENT, _UNCERTAIN, _PAST, _FAMILY, _HYPOTHETICAL, _NEGATED = range(len(_STATUSES))
_PARTS = ("principal", "diagnoses", "reason", "history", "plan", "other")
_PART_OF_SECTION = {"medication": "plan", "treatment": "plan", "advice": "plan"}


class CodedNote(NamedTuple):
    """What the rules make of one note, in terms of a model's columns."""

    # A row for each mention and each column that it speaks for, with the fields of `_Row`.
    rows: list[tuple[float, ...]]
    mentions: dict[int, list[Mention]]
    record: dict[int, Entry]


class _Row(NamedTuple):
    column: np.ndarray
    name: np.ndarray
    status: np.ndarray
    part: np.ndarray
    exactness: np.ndarray
    position: np.ndarray
    is_named: np.ndarray
    is_specified: np.ndarray


@dataclass(frozen=True)
class CodingHabits(Stored):
    """How often this hospital's coders gave a code, for each way of coming to it. Holds no text."""

    # The model's codes, by column.
    codes: list[str]
    keys: np.ndarray
    said: np.ndarray
    coded: np.ndarray
    # For each code, the share of its notes in which it came first.
    first: np.ndarray

    def shares(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each way led to its code, and on how much that rests."""
        known, at = lookup(self.keys, keys)
        said, coded = np.zeros((2, len(keys)), np.float32)
        said[known], coded[known] = self.said[at], self.coded[at]
        return (coded + 0.5) / (said + 1), np.log1p(said) / 3


@dataclass(frozen=True)
class Names(Source):
    name = "names"

    names: NameIndex
    habits: CodingHabits

    @classmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self:
        keys = codes.keys
        own = {key: names for key, names in zip(keys, codes.names, strict=True) if names}
        nothing = np.empty(0, np.int64)
        habits = CodingHabits(keys, nothing, nothing, nothing, np.zeros(len(keys)))
        # A ranker that has learned from thousands of lines gains nothing by their records.
        recorded = not (codes.exclusive and examples.are_many_lines)
        settings = {"proposal": _PROPOSAL, "system": codes.system, "record": recorded}
        index = NameIndex.build({**own, **codes.catalogue})
        return cls(settings, codes.groups, index, habits).refit(examples, codes)

    def refit(self, examples: Examples, codes: Codes) -> Self:
        first = np.bincount(examples.first, minlength=len(codes.names))
        first = (first + 0.2) / (examples.targets.getnnz(axis=0) + 1)
        # The same patients in every fold, so that each note is read once.
        turns = examples.patients.max(initial=0) // _MOST_PATIENTS + 1
        examples = examples.select(np.flatnonzero(examples.patients % turns == 0))
        notes, rows = self._rows(examples.notes)
        recorded = self._recorded(examples.notes)
        ways = [(notes, rows.column, keys) for keys in _ways(rows)]
        ways.append((recorded[0], recorded[1], recorded[1] + (1 << 60)))
        # Each note counts once for each way.
        notes, columns, keys = np.unique(np.hstack([np.stack(way) for way in ways]), axis=1)
        keys, way, said = np.unique(keys, return_inverse=True, return_counts=True)
        coded = np.bincount(way, examples.has(notes, columns), len(keys)).astype(np.int32)
        habits = CodingHabits(self.habits.codes, keys, said.astype(np.int32), coded, first)
        return dataclasses.replace(self, habits=habits)

    def evidence(self, notes: AnalysedNotes) -> list[Evidence]:
        return [self._mentions(notes), *([self._record(notes)] if self._has_record else [])]

    def code_features(self) -> Measures:
        return {"first_share": self.habits.first}

    def locate(self, notes: AnalysedNotes, rows: np.ndarray, codes: np.ndarray) -> Located:
        readings, found = list(self.read(notes)), Located()
        for at, (row, code) in enumerate(zip(rows.tolist(), codes.tolist(), strict=True)):
            if mentions := readings[row].mentions.get(code):
                merit = partial(_order_of_merit, self.habits.codes[code])
                found[at] = _spans(sorted(mentions, key=merit))
        return found

    def read(self, notes: AnalysedNotes) -> Iterator[CodedNote]:
        return notes.each(self.name, self._read)

    def _read(self, analysis: Analysis) -> CodedNote:
        mentions = find_mentions(analysis, self.names)
        reading = CodedNote([], {}, {})
        for mention in mentions:
            named, line = self._line(mention.code)[:1], self._line(mention.specified)
            # Coders stop anywhere between the name's own code and the one that its context chooses.
            columns = line[: line.index(named[0]) + 1] if named and named[0] in line else line[:1]
            status = _STATUSES.index(mention.status)
            part = _PART_OF_SECTION.get(mention.section, mention.section)
            context = (
                *(mention.name, status, _PARTS.index(part if part in _PARTS else "other")),
                *(mention.exactness, mention.start / len(analysis.text)),
            )
            for column in dict.fromkeys((*columns, *named, *self._short(mention, line))):
                reading.rows.append((column, *context, column in named, column in line[:1]))
                reading.mentions.setdefault(column, []).append(mention)
        for entry in code_record(analysis, mentions) if self._has_record else ():
            for column in self._line(entry.code)[:1]:
                if reading.record.setdefault(column, entry) is entry:
                    reading.mentions.setdefault(column, []).extend(entry.mentions)
        return reading

    @staticmethod
    def _short(mention: Mention, line: tuple[int, ...]) -> tuple[int, ...]:
        """Some hospitals cut a procedure's code short where the note gives no approach."""
        return () if mention.kind == DIAGNOSIS else line

    def _line(self, code: str) -> tuple[int, ...]:
        """The model's columns among a code and those above it, the nearest first."""
        if code not in self._lines:
            line = (code, *ancestors(code, system_of_code(code, self.settings["system"])))
            self._lines[code] = tuple(self._columns[c] for c in line if c in self._columns)
        return self._lines[code]

    def _rows(self, notes: AnalysedNotes) -> tuple[np.ndarray, _Row]:
        found = [reading.rows for reading in self.read(notes)]
        table = np.array([row for rows in found for row in rows], float)
        column, name, status, part, *rest = table.reshape(-1, len(_Row._fields)).T
        whole = (values.astype(np.int64) for values in (column, name, status, part))
        return np.repeat(np.arange(len(notes)), list(map(len, found))), _Row(*whole, *rest)

    def _recorded(self, notes: AnalysedNotes) -> np.ndarray:
        """Three rows: the note, the column, and whether it is the principal diagnosis."""
        found = [
            (row, column, entry.principal)
            for row, reading in enumerate(self.read(notes))
            for column, entry in reading.record.items()
        ]
        return np.array(found, np.int64).reshape(-1, 3).T

    def _mentions(self, notes: AnalysedNotes) -> CodeEvidence:
        owners, rows = self._rows(notes)
        found, status = CodeEvidence(owners, rows.column), rows.status
        affirmed = (status <= _PAST) | (not notes.assertions)
        said = affirmed * rows.exactness
        (by_name, name_seen), (by_code, code_seen) = map(self.habits.shares, _ways(rows))
        return found.saying(
            name_said=found.highest(said),
            name_denied=found.highest(~affirmed * rows.exactness),
            name_count=np.log1p(found.total(affirmed)),
            name_early=found.highest(said * (1 - rows.position)),
            name_late=found.highest(said * rows.position),
            name_own=found.highest(rows.is_named),
            name_specified=found.highest(rows.is_specified),
            name_coded=found.highest(by_name * (affirmed | (name_seen > 0))),
            name_seen=found.highest(name_seen),
            name_code_coded=found.highest(by_code),
            name_code_seen=found.highest(code_seen),
            **{f"name_{s}": found.highest(status == at) for at, s in enumerate(_STATUSES)},
            **{
                f"name_in_{part}": found.highest(affirmed & (rows.part == at))
                for at, part in enumerate(_PARTS[:-1])
            },
        )

    def _record(self, notes: AnalysedNotes) -> CodeEvidence:
        owners, columns, principal = self._recorded(notes)
        found, (coded, seen) = (
            CodeEvidence(owners, columns),
            self.habits.shares(columns + (1 << 60)),
        )
        return found.saying(
            record=found.highest(np.ones(len(columns))),
            record_principal=found.highest(principal),
            record_coded=found.highest(coded),
            record_seen=found.highest(seen),
        )

    @property
    def _has_record(self) -> bool:
        return bool(self.settings.get("record", True))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {code: column for column, code in enumerate(self.habits.codes)}

    @cached_property
    def _lines(self) -> dict[str, tuple[int, ...]]:
        return {}


def _ways(rows: _Row) -> tuple[np.ndarray, np.ndarray]:
    """Keys for a mention's way to a column: by its own name, and by any name."""
    by_code = rows.column + ((rows.status > _PAST).astype(np.int64) << 24)
    return by_code + ((rows.name + 2) << 25), by_code


def _order_of_merit(code: str, mention: Mention) -> tuple[bool, bool, bool, float, bool]:
    """First what is affirmed, says the whole code and is a name, best in a diagnosis line."""
    is_denied = _STATUSES.index(mention.status) > _PAST
    is_listed = mention.section in ("principal", "diagnoses")
    return is_denied, mention.specified != code, mention.name < 0, -mention.exactness, not is_listed


def _spans(mentions: list[Mention]) -> list[Span]:
    """Where two names read the same words, the first one's status stands."""
    statuses: dict[tuple[int, int], str] = {}
    for each in mentions:
        statuses.setdefault((each.start, each.end), each.status)
    return [Span(*place, None if own == "present" else own) for place, own in statuses.items()]
