"""What the sources read, and what they learn from."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from cascade.analysis import Analysis, analyse
from cascade.models.groups import CodeGroups
from cascade.models.sources.arrays import count_table
from cascade.models.sources.patterns import YEARS
from cascade.models.sources.terms import count_terms
from cascade.models.sources.words import Words, stem
from cascade.models.tree import Disease
from cascade.note import Note

Found = TypeVar("Found")

# The most of a code's names that count as text about it. Some codes have hundreds.
NAMES_AS_TEXT = 30
_FEW_NOTES, MANY_NOTES = 30, 3_000
_LINE_WORDS, _SHORT_WORDS = 12, 150


class AnalysedNotes:
    """A batch of anonymized notes. Each view of them is built once, when a source first asks."""

    def __init__(self, analyses: Sequence[Analysis], assertions: bool) -> None:
        self.analyses = analyses
        self.assertions = assertions
        self._found: list[dict[str, Any]] = [{} for _ in analyses]

    @classmethod
    def of(cls, notes: Iterable[Note | str], *, assertions: bool) -> "AnalysedNotes":
        """Without `assertions`, what a note denies counts like the rest."""
        read = (analyse(n) if isinstance(n, str) else analyse(n.text, n.sex, n.age) for n in notes)
        return cls(list(read), assertions)

    def __len__(self) -> int:
        return len(self.analyses)

    def select(self, rows: Iterable[int]) -> "AnalysedNotes":
        if (rows := list(rows)) == list(range(len(self))):
            return self
        chosen = AnalysedNotes([self.analyses[row] for row in rows], self.assertions)
        chosen._found = [self._found[row] for row in rows]
        return chosen

    def each(self, name: str, find: Callable[[Analysis], Found]) -> Iterator[Found]:
        """What `find` gives for each note, remembered under `name` in every selection of them."""
        for analysis, found in zip(self.analyses, self._found, strict=True):
            if name not in found:
                found[name] = find(analysis)
            yield found[name]

    @property
    def texts(self) -> list[str]:
        """With what is no evidence blanked out."""
        return [each.affirmed if self.assertions else each.text for each in self.analyses]

    @property
    def affirmed(self) -> Words:
        return self._words[0]

    @property
    def denied(self) -> Words:
        return self._words[1]

    @cached_property
    def ageless(self) -> Words:
        """The affirmed words but for years, since "67 años con cáncer" names no site."""
        return self.affirmed.where(~self.affirmed.written_as(self.analyses, *YEARS))

    @cached_property
    def terms(self) -> sparse.csr_matrix:
        return count_terms(self.affirmed)

    @cached_property
    def _words(self) -> tuple[Words, Words]:
        return Words.of_notes(self.analyses, assertions=self.assertions)


@dataclass(frozen=True)
class Examples:
    """Labelled notes. `targets` has a one for each code of each note."""

    notes: AnalysedNotes
    targets: sparse.csr_matrix
    # The column of each note's first diagnosis.
    first: np.ndarray
    # The same number for the notes of one patient.
    patients: np.ndarray

    @classmethod
    def of(
        cls,
        notes: AnalysedNotes,
        columns: Sequence[Sequence[int]],
        width: int,
        patients: np.ndarray | None = None,
    ) -> "Examples":
        """With no `patients`, each note is another's."""
        rows = np.repeat(np.arange(len(columns)), [len(own) for own in columns])
        flat = np.array([column for own in columns for column in own], int)
        targets = count_table(rows, flat, (len(columns), width)).sign()
        patients = np.arange(len(columns)) if patients is None else patients
        return cls(notes, targets, np.array([own[0] for own in columns], int), patients)

    @property
    def are_many(self) -> bool:
        return len(self.notes) > MANY_NOTES

    @property
    def are_many_lines(self) -> bool:
        """Whether they are thousands of typed diagnoses, and no prose."""
        return self.are_many and bool(np.median(self.notes.affirmed.lengths) <= _LINE_WORDS)

    @property
    def are_short(self) -> bool:
        return not self.notes or bool(np.median(self.notes.affirmed.lengths) <= _SHORT_WORDS)

    @property
    def are_simple(self) -> bool:
        """Whether a note is about one thing, so that all its words speak for its code."""
        return self.are_short and self.targets.nnz == len(self.notes)

    def earned(self, weights: Mapping[str, float]) -> dict[str, float]:
        """A handful of notes would favour their own codes, so what they teach counts for less."""
        share = len(self.notes) / (len(self.notes) + _FEW_NOTES)
        return {name: round(share * weight, 3) for name, weight in weights.items()}

    def select(self, rows: np.ndarray) -> "Examples":
        return Examples(
            self.notes.select(rows), self.targets[rows], self.first[rows], self.patients[rows]
        )

    def has(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Whether each of these notes has the code beside it."""
        truth, width = self.targets.tocoo(), np.int64(self.targets.shape[1])
        return np.isin(rows * width + columns, truth.row * width + truth.col)


@dataclass(frozen=True)
class Codes:
    """What is known of a model's codes with no labelled note. A code's place is its column."""

    diseases: Sequence[Disease]
    # Each one's title and synonyms. Those that only side or encounter set apart have none.
    names: Sequence[Sequence[str]]
    # The catalogue's own names by code, also for the codes above and below the model's.
    catalogue: Mapping[str, Sequence[str]]
    system: str
    groups: CodeGroups
    # How many codes a source should put forward for a note.
    proposals: int
    # Whether a note has just one.
    exclusive: bool = False

    @cached_property
    def keys(self) -> list[str]:
        """Each column's code, or its label where no code tells it apart."""
        uses = Counter(disease.code for disease in self.diseases)
        return [
            d.code if d.code and uses[d.code] == 1 else " ".join(d.label.split())
            for d in self.diseases
        ]

    def knows(self, word: str) -> bool:
        return stem(word) in self._stems

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(map(stem, Words.of(map(" ".join, self.names)).vocabulary))
