"""One system's suggestions, marked against the right answers, and its overall figures."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cascade.evaluation.answers import NONE, PLOTTED_K, UNRANKED, AnswerKey, TopCodes
from cascade.evaluation.bootstrap import Ratio, paired_difference, share_interval

ALL_NOTES = "_all_notes"

# A figure that has an interval, note by note: whether each is right, or its part in a ratio.
ByNote = np.ndarray | Ratio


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
    top: TopCodes

    @classmethod
    def of_baseline(cls, key: AnswerKey, top: TopCodes) -> "Marks":
        """With several diagnoses, a baseline gets the threshold of best F1 on these notes."""
        if key.task.is_exclusive:
            return cls(key, top)
        scored = np.isfinite(top.scores)
        bars, bar_of = np.unique(-top.scores[scored], return_inverse=True)
        right = np.bincount(bar_of, cls(key, top).right[scored]).cumsum()
        f1 = right / (np.bincount(bar_of).cumsum() + len(key.rows))
        return cls(key, replace(top, assigned=(top.scores >= -bars[f1.argmax()]).sum(axis=1)))

    @cached_property
    def positions(self) -> np.ndarray:
        """Where each true diagnosis stands in its note's ranking, from 0, or else UNRANKED."""
        found = self.top.columns[self.key.rows] == self.key.columns[:, None]
        return np.where(found.any(axis=1), found.argmax(axis=1), UNRANKED)

    @cached_property
    def found(self) -> np.ndarray:
        """Which true diagnoses were assigned."""
        return self.positions < self.top.assigned[self.key.rows]

    @cached_property
    def right(self) -> np.ndarray:
        """Which suggestions are true, in the shape of the ranking."""
        ranked = self.positions != UNRANKED
        right = np.zeros(self.top.columns.shape, bool)
        right[self.key.rows[ranked], self.positions[ranked]] = True
        return right

    @cached_property
    def mistakes(self) -> tuple[np.ndarray, np.ndarray]:
        """The note and the disease of each wrong suggestion that was assigned."""
        columns = self.top.columns
        wrong = self.top.is_assigned & ~self.right & (columns != NONE)
        return np.nonzero(wrong)[0], columns[wrong]

    @cached_property
    def wrong_codes(self) -> list[tuple[list[str], list[str]]]:
        """For each note, the codes that were missed and those that were wrongly assigned."""
        key, missed = self.key, ~self.found
        notes: list[tuple[list[str], list[str]]] = [([], []) for _ in range(len(key))]
        for side, cells in enumerate([(key.rows[missed], key.columns[missed]), self.mistakes]):
            for row, column in zip(*cells, strict=True):
                if code := key.codes[column]:
                    notes[row][side].append(code)
        return notes

    def hits(self, k: int = 1) -> np.ndarray:
        """Whether each note has a true diagnosis among its first `k` suggestions."""
        return self.right[:, :k].sum(axis=1) > 0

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
        return Ratio(2 * self.key.by_note(self.found), true + self.top.assigned)

    def by_class(self, notes: np.ndarray, among: int | None = None) -> ClassCounts:
        """The counts over some of the notes.

        With `among`, a note whose true diagnosis is among that many suggestions is taken to
        have been given it, in place of its mistakes.
        """
        key, (rows, mistaken) = self.key, self.mistakes
        found, wrong = self.found, notes[rows]
        if among is not None:
            found, wrong = self.positions < among, wrong & ~self.hits(among)[rows]

        def tally(columns: np.ndarray) -> np.ndarray:
            return np.bincount(columns, minlength=len(key.names))

        right = tally(key.columns[notes[key.rows] & found])
        return ClassCounts(
            tally(key.columns[notes[key.rows]]), right + tally(mistaken[wrong]), right
        )

    def by_note(self, k: int) -> dict[str, ByNote]:
        """The figures that have intervals, and by which systems are compared."""
        figures: dict[str, ByNote] = {"accuracy": self.hits(), "top_k_accuracy": self.hits(k)}
        if not self.key.task.is_exclusive:
            figures["map"] = Ratio.mean(self.average_precision)
            figures["micro_f1"] = self.micro_f1
            figures["principal"] = (self.found & (self.positions == 0))[self.key.firsts]
            figures["all_diagnoses"] = self.micro_f1.earned == self.micro_f1.possible
        return figures

    def figures(self, k: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for suffix, notes in self._scopes.items():
            counts = self.by_class(notes)
            depths = range(1, min(PLOTTED_K, self.right.shape[1]) + 1)
            found[f"micro_f1{suffix}"] = self.micro_f1.within(notes).value
            found[f"macro_f1{suffix}"] = counts.macro_f1
            found[f"weighted_f1{suffix}"] = counts.weighted_f1
            found[f"accuracy_at_k{suffix}"] = [float(self.hits(n)[notes].mean()) for n in depths]
            for name, values in self.by_note(k).items():
                found |= estimate(name + suffix, within(values, notes), self.key.patients[notes])
        if self.key.task.is_exclusive:
            return found | {"top_k_f1": self.by_class(self.key.covered, among=k).macro_f1}
        right, given = int(self.found.sum()), int(self.top.assigned.sum())
        return found | {"precision": right / max(given, 1), "recall": float(self.found.mean())}

    def leads(self, other: "Marks", k: int) -> dict[str, dict[str, Any]]:
        """By how much this system is ahead of another, in each figure that has an interval."""
        theirs, patients = other.by_note(k), self.key.patients
        return {
            name + suffix: paired_difference(
                within(values, notes), within(theirs[name], notes), patients[notes]
            )
            for suffix, notes in self._scopes.items()
            for name, values in self.by_note(k).items()
        }

    @property
    def _scopes(self) -> dict[str, np.ndarray]:
        return {"": self.key.counted, ALL_NOTES: np.ones(len(self.key), bool)}


def within(values: ByNote, notes: np.ndarray) -> ByNote:
    return values.within(notes) if isinstance(values, Ratio) else values[notes]


def estimate(name: str, values: ByNote, patients: np.ndarray) -> dict[str, Any]:
    """A figure under its name, and its interval."""
    value = values.value if isinstance(values, Ratio) else float(values.mean())
    return {name: value, f"{name}_interval": share_interval(values, patients)}
