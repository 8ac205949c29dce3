"""Whether a note has one diagnosis or several, and all that follows from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import log_expit, log_softmax, logsumexp

from cascade.note import Diagnosis, Note

_LOWEST_THRESHOLD = 0.2


class Task(ABC):
    name: ClassVar[str]
    # Whether one probability for each class, summing to one, can express its answer.
    is_exclusive: ClassVar[bool]
    # The figures that lead a report. The first chooses among models.
    headline: ClassVar[tuple[str, ...]]

    @abstractmethod
    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        """The diagnoses of a note that a model learns and is judged on."""

    @abstractmethod
    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        """Logits, a row for each note, as log-probabilities."""

    @abstractmethod
    def candidate_log_probs(self, logits: np.ndarray) -> np.ndarray:
        """As `log_probs`, for a shortlist that may lack the right diagnosis."""

    @abstractmethod
    def candidate_loss(self, logits: np.ndarray, truth: np.ndarray) -> float:
        """A shortlist's summed log loss, where `truth` marks each row's own diagnoses."""

    @abstractmethod
    def tuned(self, probabilities: np.ndarray, truth: np.ndarray, wanted: int) -> "Task":
        """With its decision fitted to held-out shortlists, whose notes had `wanted` diagnoses."""

    @abstractmethod
    def selected(self, probabilities: np.ndarray) -> np.ndarray | None:
        """Which of a note's diagnoses to assign, or None where that is just the first."""


class OneDiagnosis(Task):
    """The diagnoses compete, and their probabilities sum to one."""

    name = "one"
    is_exclusive = True
    headline = ("accuracy", "top_k_accuracy")

    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        return note.diagnoses[:1]

    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        return log_softmax(logits, axis=1)

    def candidate_log_probs(self, logits: np.ndarray) -> np.ndarray:
        # "None of these" has a logit of zero.
        return log_softmax(np.pad(logits, ((0, 0), (0, 1))), axis=1)[:, :-1]

    def candidate_loss(self, logits: np.ndarray, truth: np.ndarray) -> float:
        return float(np.logaddexp(logsumexp(logits, axis=1), 0).sum() - logits[truth].sum())

    def tuned(self, probabilities: np.ndarray, truth: np.ndarray, wanted: int) -> Task:
        return self

    def selected(self, probabilities: np.ndarray) -> None:
        return None


@dataclass(frozen=True)
class SeveralDiagnoses(Task):
    """Each diagnosis has a probability of its own, and is assigned from `threshold` up."""

    name = "several"
    is_exclusive = False
    headline = ("map", "micro_f1")
    threshold: float = 0.5

    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        return note.diagnoses

    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        return log_expit(logits)

    candidate_log_probs = log_probs

    def candidate_loss(self, logits: np.ndarray, truth: np.ndarray) -> float:
        return float(np.logaddexp(logits, 0).sum() - logits[truth].sum())

    def tuned(self, probabilities: np.ndarray, truth: np.ndarray, wanted: int) -> Task:
        """Calibrated probabilities give the best micro F1 from half of that F1 up."""
        right = np.cumsum(truth.ravel()[np.argsort(-probabilities, axis=None)])
        best = (2 * right / (np.arange(1, len(right) + 1) + wanted)).max()
        return SeveralDiagnoses(max(round(float(best) / 2, 3), _LOWEST_THRESHOLD))

    def selected(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= self.threshold


def task_for(setting: str, notes: Sequence[Note]) -> Task:
    """What the `diagnoses` setting means for these notes."""
    several = setting == "several" or (setting == "auto" and any(n.secondary for n in notes))
    return SeveralDiagnoses() if several else OneDiagnosis()
