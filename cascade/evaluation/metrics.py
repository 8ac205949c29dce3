"""One system's ranking, marked against the right answers: the counts behind every figure."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cascade.evaluation.answers import NONE, PLOTTED_K, UNRANKED, AnswerKey, Ranking
from cascade.evaluation.bootstrap import Ratio


@dataclass(frozen=True)
class ClassCounts:
    """For each column: its true notes, the notes that it was given to, and those that are both."""

    notes: np.ndarray
    given: np.ndarray
    right: np.ndarray

    @property
    def f1(self) -> np.ndarray:
        return 2 * self.right / np.maximum(self.notes + self.given, 1)

    @property
    def macro_f1(self) -> float:
        """A class without notes is not evaluated, so it does not pull the mean down either."""
        return float(self.f1[self.notes > 0].mean())

    @property
    def weighted_f1(self) -> float:
        return float(np.average(self.f1, weights=self.notes))


@dataclass(frozen=True)
class Marks:
    key: AnswerKey
    ranking: Ranking

    @cached_property
    def positions(self) -> np.ndarray:
        """Where each true diagnosis stands in its note's ranking."""
        return self.key.positions(self.ranking)

    @cached_property
    def found(self) -> np.ndarray:
        """Which true diagnoses were assigned."""
        return self.positions < self.ranking.assigned[self.key.rows]

    @cached_property
    def right(self) -> np.ndarray:
        """Which suggestions are true, in the shape of the ranking."""
        ranked = self.positions != UNRANKED
        right = np.zeros(self.ranking.columns.shape, bool)
        right[self.key.rows[ranked], self.positions[ranked]] = True
        return right

    @cached_property
    def mistakes(self) -> tuple[np.ndarray, np.ndarray]:
        """The note and the disease of each wrong suggestion that was assigned."""
        columns = self.ranking.columns
        wrong = self.ranking.is_assigned & ~self.right & (columns != NONE)
        return np.nonzero(wrong)[0], columns[wrong]

    def hits(self, k: int = 1) -> np.ndarray:
        """Whether each note has a true diagnosis among its first `k` suggestions."""
        return self.right[:, :k].sum(axis=1) > 0

    def accuracy_at_k(self, notes: np.ndarray) -> list[float]:
        depths = range(1, min(PLOTTED_K, self.right.shape[1]) + 1)
        return [float(self.hits(k)[notes].mean()) for k in depths]

    @cached_property
    def average_precision(self) -> np.ndarray:
        """Of each note. A true diagnosis that is not ranked adds nothing, and still counts."""
        precision = self.right.cumsum(axis=1, dtype=np.int32)[self.right]
        rows, positions = np.nonzero(self.right)
        sums = np.bincount(rows, precision / (positions + 1), minlength=len(self.key))
        return sums / np.bincount(self.key.rows)

    @cached_property
    def micro_f1(self) -> Ratio:
        true = np.bincount(self.key.rows)
        return Ratio(2 * self.key.by_note(self.found), true + self.ranking.assigned)

    def by_class(self, notes: np.ndarray, within: int | None = None) -> ClassCounts:
        """The counts over some of the notes.

        With `within`, a note whose true diagnosis is among that many suggestions is taken to
        have been given it, in place of its mistakes.
        """
        key, (rows, mistaken) = self.key, self.mistakes
        found, wrong = self.found, notes[rows]
        if within is not None:
            found, wrong = self.positions < within, wrong & ~self.hits(within)[rows]

        def tally(columns: np.ndarray) -> np.ndarray:
            return np.bincount(columns, minlength=len(key.names))

        right = tally(key.columns[notes[key.rows] & found])
        return ClassCounts(
            tally(key.columns[notes[key.rows]]), right + tally(mistaken[wrong]), right
        )
