"""How each task is judged. Nothing else in evaluation asks which task it is."""

import dataclasses
from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from cascade.evaluation.answers import PLOTTED_K, AnswerKey, Ranking
from cascade.evaluation.bootstrap import Ratio, paired_difference, share_interval
from cascade.evaluation.metrics import Marks
from cascade.models.task import OneDiagnosis, SeveralDiagnoses, Task

ALL_NOTES = "_all_notes"

# A figure that has an interval, note by note: whether each is right, or its part in a ratio.
ByNote = np.ndarray | Ratio


class Rubric(ABC):
    # How many of each note's suggestions are kept.
    depth: ClassVar[int]
    # Whether a stage's guess can be right or wrong, which takes a note of one diagnosis.
    judges_stages: ClassVar[bool]
    # What is reported of each disease.
    class_figures: ClassVar[tuple[str, ...]] = ("accuracy", "precision", "f1", "top_k_accuracy")

    @abstractmethod
    def counted(self, key: AnswerKey) -> np.ndarray:
        """The notes of the figures whose names don't end in `_all_notes`."""

    @abstractmethod
    def own_figures(self, marks: Marks, k: int) -> dict[str, float]:
        """The figures that only this task has, but for those of `by_note`."""

    @abstractmethod
    def rival_assigning(self, key: AnswerKey, ranking: Ranking) -> Ranking:
        """Decide what a rival assigns, which has scores but no rule of its own."""

    @abstractmethod
    def claims(self, ranking: Ranking) -> np.ndarray:
        """The suggestions whose probabilities are checked for calibration."""

    def by_note(self, marks: Marks, k: int) -> dict[str, ByNote]:
        """The figures that have intervals, and by which systems are compared."""
        return {"accuracy": marks.hits(), "top_k_accuracy": marks.hits(k)}

    def figures(self, marks: Marks, k: int) -> dict[str, Any]:
        """One system's overall figures."""
        found: dict[str, Any] = {}
        for suffix, notes in self._scopes(marks.key).items():
            counts = marks.by_class(notes)
            found |= {
                f"micro_f1{suffix}": marks.micro_f1.within(notes).value,
                f"macro_f1{suffix}": counts.macro_f1,
                f"weighted_f1{suffix}": counts.weighted_f1,
                f"accuracy_at_k{suffix}": marks.accuracy_at_k(notes),
            }
            for name, values in self.by_note(marks, k).items():
                values = within(values, notes)
                found[f"{name}{suffix}"] = value_of(values)
                found[f"{name}{suffix}_interval"] = share_interval(
                    values, marks.key.patients[notes]
                )
        return found | self.own_figures(marks, k)

    def leads(self, marks: Marks, rival: Marks, k: int) -> dict[str, dict[str, Any]]:
        """By how much a system is ahead of a rival, in each figure that has an interval."""
        theirs, patients = self.by_note(rival, k), marks.key.patients
        return {
            f"{name}{suffix}": paired_difference(
                within(values, notes), within(theirs[name], notes), patients[notes]
            )
            for suffix, notes in self._scopes(marks.key).items()
            for name, values in self.by_note(marks, k).items()
        }

    def _scopes(self, key: AnswerKey) -> dict[str, np.ndarray]:
        return {"": self.counted(key), ALL_NOTES: np.ones(len(key), bool)}


class _FirstSuggestion(Rubric):
    depth = PLOTTED_K
    judges_stages = True
    class_figures = (*Rubric.class_figures, "top_k_f1")

    def counted(self, key: AnswerKey) -> np.ndarray:
        return key.covered

    def own_figures(self, marks: Marks, k: int) -> dict[str, float]:
        return {"top_k_f1": marks.by_class(marks.key.covered, within=k).macro_f1}

    def rival_assigning(self, key: AnswerKey, ranking: Ranking) -> Ranking:
        return ranking

    def claims(self, ranking: Ranking) -> np.ndarray:
        return ranking.is_assigned & np.isfinite(ranking.scores)


class _EveryDiagnosis(Rubric):
    depth = 100
    judges_stages = False
    # The thousands of codes that a note plainly lacks would hide any error in the others.
    _LEAST_CLAIM = 0.1

    def counted(self, key: AnswerKey) -> np.ndarray:
        return np.ones(len(key), bool)

    def by_note(self, marks: Marks, k: int) -> dict[str, ByNote]:
        own = {"map": Ratio.mean(marks.average_precision), "micro_f1": marks.micro_f1}
        return own | super().by_note(marks, k)

    def own_figures(self, marks: Marks, k: int) -> dict[str, float]:
        right, given = int(marks.found.sum()), int(marks.ranking.assigned.sum())
        return {"precision": right / max(given, 1), "recall": float(marks.found.mean())}

    def rival_assigning(self, key: AnswerKey, ranking: Ranking) -> Ranking:
        """From the threshold with the best F1 on these very notes, which flatters the rival."""
        scored = np.isfinite(ranking.scores)
        bars, bar_of = np.unique(-ranking.scores[scored], return_inverse=True)
        right = np.bincount(bar_of, Marks(key, ranking).right[scored]).cumsum()
        f1 = right / (np.bincount(bar_of).cumsum() + len(key.rows))
        assigned = (ranking.scores >= -bars[f1.argmax()]).sum(axis=1)
        return dataclasses.replace(ranking, assigned=assigned)

    def claims(self, ranking: Ranking) -> np.ndarray:
        return np.exp(ranking.scores) >= self._LEAST_CLAIM


_RUBRICS = {OneDiagnosis.name: _FirstSuggestion(), SeveralDiagnoses.name: _EveryDiagnosis()}


def rubric_of(task: Task) -> Rubric:
    return _RUBRICS[task.name]


def wider_task(*tasks: Task) -> Task:
    """The task on which models can be compared: every diagnosis counts, if one assigns several."""
    return max(tasks, key=lambda task: rubric_of(task).depth)


def within(values: ByNote, notes: np.ndarray) -> ByNote:
    return values.within(notes) if isinstance(values, Ratio) else values[notes]


def value_of(values: ByNote) -> float:
    return values.value if isinstance(values, Ratio) else float(values.mean())
