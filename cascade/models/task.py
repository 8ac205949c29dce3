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
    """Its tables have a row for each note, and a column for each of the note's candidates."""

    name: ClassVar[str]
    # Whether a note's candidates compete, so that just one is assigned.
    is_exclusive: ClassVar[bool]
    # The figures that lead a report. The first chooses among models.
    headline: ClassVar[tuple[str, ...]]

    @abstractmethod
    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        """The diagnoses of a note that a model learns and is judged on."""

    @abstractmethod
    def log_probs(self, logits: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def losses(self, logits: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """Each note's log loss, where `truth` marks its own diagnoses."""

    @abstractmethod
    def tuned(self, probabilities: np.ndarray, truth: np.ndarray, wanted: int) -> "Task":
        """With its decision fitted to held-out shortlists, whose notes had `wanted` diagnoses."""

    @abstractmethod
    def selected(self, probabilities: np.ndarray) -> np.ndarray:
        """Which candidates to assign."""


@dataclass(frozen=True)
class OneDiagnosis(Task):
    """Unless the shortlist is `exhaustive`, it leaves a share for "none of these"."""

    name = "one"
    is_exclusive = True
    headline = ("accuracy", "top_k_accuracy")

    exhaustive: bool = False

    def targets(self, note: Note) -> tuple[Diagnosis, ...]:
        return note.diagnoses[:1]

    def log_probs(self, logits: np.ndarray) -> np.ndarray:
        return log_softmax(self._with_none(logits), axis=1)[:, : logits.shape[1]]

    def losses(self, logits: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return logsumexp(self._with_none(logits), axis=1) - (logits * truth).sum(axis=1)

    def tuned(self, probabilities: np.ndarray, truth: np.ndarray, wanted: int) -> Task:
        return self

    def selected(self, probabilities: np.ndarray) -> np.ndarray:
        return np.arange(probabilities.shape[1]) == probabilities.argmax(axis=1)[:, None]

    def _with_none(self, logits: np.ndarray) -> np.ndarray:
        return logits if self.exhaustive else np.hstack([logits, np.zeros_like(logits[:, :1])])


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

    def losses(self, logits: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return (np.logaddexp(logits, 0) - logits * truth).sum(axis=1)

    def tuned(self, probabilities: np.ndarray, truth: np.ndarray, wanted: int) -> Task:
        """Calibrated probabilities give the best micro F1 from half of that F1 up."""
        right = np.cumsum(truth.ravel()[np.argsort(-probabilities, axis=None)])
        best = (2 * right / (np.arange(1, len(right) + 1) + wanted)).max()
        return SeveralDiagnoses(max(round(float(best) / 2, 3), _LOWEST_THRESHOLD))

    def selected(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities >= self.threshold


def task_for(setting: str, notes: Sequence[Note]) -> Task:
    """What the `diagnoses` setting means for these notes. With no notes, it is several."""
    has_several = not notes or any(n.secondary or n.procedures or n.morphologies for n in notes)
    several = setting == "several" or (setting == "auto" and has_several)
    return SeveralDiagnoses() if several else OneDiagnosis()
