"""What a source says of a batch of notes. Its size follows the notes, and not the catalogue."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from cascade.models.sources.arrays import Entries, highest, lookup

# Under each measure's name, its values.
Measures = dict[str, np.ndarray]
# Above this, a measure adds no more to a code's place on the shortlist.
MOST_PROPOSED = 1.5
# How many of a note's likeliest categories put a code forward.
_PROPOSED_GROUPS = 16


class Pool:
    """A table of codes, with a row for each note."""

    def __init__(self, codes: np.ndarray) -> None:
        self.codes, self.rows = codes, np.arange(len(codes))[:, None]
        keys = _keys(self.rows, codes)
        self._cells = (keys.argsort() + codes.shape[1] * self.rows).ravel()
        self._keys = keys.take(self._cells)

    def cells(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which of these pairs of a note and a code it has, and their cells."""
        found, at = lookup(self._keys, keys)
        return found, self._cells[at]


class Evidence(Protocol):
    def at(self, pool: Pool) -> Measures:
        """Each measure for each of its codes."""

    def proposed(self, weights: Mapping[str, float], notes: int) -> Entries:
        """The weighted sum of its measures, for the notes and codes that it speaks for."""


class CodeEvidence:
    """Measures for some pairs of a note and a code. They are zero for every other pair.

    It is made from entries, of which a pair may have several. `highest` and `total` reduce a value
    for each entry to one for each pair.
    """

    def __init__(self, notes: np.ndarray, codes: np.ndarray) -> None:
        self._keys, self._pair = np.unique(_keys(notes, codes), return_inverse=True)
        self.measures: Measures = {}
        # For each code, what is added to a measure whatever the note.
        self.intercepts: Measures = {}

    @property
    def notes(self) -> np.ndarray:
        return self._keys >> 32

    @property
    def codes(self) -> np.ndarray:
        return self._keys & 0xFFFFFFFF

    def highest(self, values: np.ndarray) -> np.ndarray:
        return highest(self._pair, values, len(self._keys))

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._pair, values, len(self._keys)).astype(np.float32)

    def saying(self, **measures: np.ndarray) -> "CodeEvidence":
        self.measures |= measures
        return self

    def at(self, pool: Pool) -> Measures:
        codes, (pairs, cells) = pool.codes, pool.cells(self._keys)
        tables = np.zeros((len(self.measures), codes.size), np.float32)
        tables[:, cells] = np.array(list(self.measures.values()))[:, pairs]
        measures = dict(zip(self.measures, tables.reshape(-1, *codes.shape), strict=True))
        return measures | {
            name: measures[name] + own[codes] for name, own in self.intercepts.items()
        }

    def proposed(self, weights: Mapping[str, float], notes: int) -> Entries:
        codes = self.codes
        measures = self.measures | {
            name: self.measures[name] + own[codes] for name, own in self.intercepts.items()
        }
        return Entries(self.notes, codes, weighted(measures, weights, codes.shape))


@dataclass(frozen=True)
class GroupEvidence:
    """Measures that all the codes of a group share: tables with a column for each group."""

    measures: Measures
    group_of_code: np.ndarray
    # The code that stands for each group on the shortlist, if the groups put codes forward.
    leaders: np.ndarray | None = None

    def at(self, pool: Pool) -> Measures:
        groups = self.group_of_code[pool.codes]
        return {name: t[pool.rows, groups] for name, t in self.measures.items()}

    def proposed(self, weights: Mapping[str, float], notes: int) -> Entries:
        if self.leaders is None:
            return Entries(np.empty(0, int), np.empty(0, int), np.empty(0, np.float32))
        total = weighted(self.measures, weights, (notes, len(self.leaders)))
        count = min(_PROPOSED_GROUPS, len(self.leaders))
        best = np.argpartition(-total, count - 1, axis=1)[:, :count]
        values = np.take_along_axis(total, best, 1).ravel()
        return Entries(np.repeat(np.arange(notes), count), self.leaders[best].ravel(), values)


def weighted(
    measures: Measures, weights: Mapping[str, float], shape: tuple[int, ...]
) -> np.ndarray:
    """The rough sum by which codes are shortlisted."""
    total = np.zeros(shape, np.float32)
    for name in filter(weights.__contains__, measures):
        total += weights[name] * np.minimum(np.maximum(measures[name], 0), MOST_PROPOSED)
    return total


def _keys(notes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return (notes.astype(np.int64) << 32) + codes
