"""Whether a note has one diagnosis or several, and all that follows from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import log_expit, log_softmax

from cascade.note import Diagnosis, Note


class Task(ABC):
    name: ClassVar[str]
    # The figures that lead a report. The first chooses among models.
    headline: ClassVar[tuple[str, ...]]

    @abstractmethod
    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        """The diagnoses of a note that a model learns and is judged on."""

    @abstractmethod
    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        """Logits, a row for each note, as log-probabilities."""

    @abstractmethod
    def loss(self, log_probs: np.ndarray, truth: np.ndarray) -> float:
        """The summed log loss, where `truth` marks each row's own diagnoses."""

    @abstractmethod
    def selected(self, probabilities: np.ndarray) -> np.ndarray | None:
        """Which of a note's diagnoses to assign, or None where that is just the first."""


class OneDiagnosis(Task):
    """The diagnoses compete, and their probabilities sum to one."""

    name = "one"
    headline = ("accuracy", "top_k_accuracy")

    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        return note.diagnoses[:1]

    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        return log_softmax(logits, axis=1)

    def loss(self, log_probs: np.ndarray, truth: np.ndarray) -> float:
        return -float(log_probs[truth].sum())

    def selected(self, probabilities: np.ndarray) -> None:
        return None


@dataclass(frozen=True)
class SeveralDiagnoses(Task):
    """Each diagnosis has a probability of its own, and is assigned from `threshold` up."""

    name = "several"
    headline = ("map", "micro_f1")
    threshold: float = 0.5

    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        return note.diagnoses

    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        return log_expit(logits)

    def loss(self, log_probs: np.ndarray, truth: np.ndarray) -> float:
        absent = np.log(-np.expm1(np.minimum(log_probs, -1e-12)))
        return -float(np.where(truth, log_probs, absent).sum())

    def selected(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= self.threshold


def task_for(setting: str, notes: Sequence[Note]) -> Task:
    """What the `diagnoses` setting means for these notes."""
    several = setting == "several" or (setting == "auto" and any(n.secondary for n in notes))
    return SeveralDiagnoses() if several else OneDiagnosis()
