"""The reliability from which suggestions can be accepted unseen, with a finite-sample guarantee.

This is the "learn then test" recipe. Each threshold is a hypothesis, that too many of the
suggestions above it are wrong, and is tested on notes that the model did not learn from.
"""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import bdtr, logsumexp

from cascade.models.reliability import Reliability, out_of_fold
from cascade.models.style import Style

CONFIDENCE = 0.9
# The shares of right suggestions for which a threshold is stored.
TARGETS = (*(percent / 100 for percent in range(50, 100)), 0.995, 0.999)
# The bound for several diagnoses needs a limit on what one note can add.
MOST_PER_NOTE = 6

# Each threshold takes in this many times the suggestions of the one before.
_STEP = 1.04
# Testing starts at the lowest threshold whose promise is this near the best.
_NEAR_BEST = 0.9
# The bets on each note, as shares of the most that could be staked without ruin.
_STAKES = np.array([0.95, 0.6, 0.25, 0.05])


class Level(BaseModel, frozen=True):
    """A threshold, and what it did on the notes that it was tested on."""

    target: float
    threshold: float
    accepted: int
    wrong: int


class Acceptance(BaseModel, frozen=True):
    confidence: float
    # How many notes the thresholds were tested on.
    notes: int
    # The most suggestions of one note that are accepted.
    per_note: int
    # Only the targets that could be shown, in ascending order.
    levels: list[Level]
    # What the thresholds are held against.
    reliability: Reliability = Reliability()
    # Whether that comes from the probabilities of the words alone, without the encoder.
    words_only: bool = False
    # That of the notes that it was tested on. A note in another is never accepted.
    style: Style | None = None

    def level(self, target: float) -> Level | None:
        """The lowest threshold that is shown to reach this share of right suggestions."""
        return next((level for level in self.levels if level.target >= target - 1e-9), None)

    def notes_needed(self, target: float) -> int:
        """The fewest notes that could show it: all of them accepted, and none wrong."""
        return _fewest_notes(target, self.per_note, 1 - self.confidence)

    def notes_advised(self, target: float) -> int:
        """About how many would show it, if a third were accepted, with half the errors allowed."""
        for accepted in np.geomspace(self.notes_needed(target), 1e6, 400).round():
            if (
                bdtr(int(accepted * (1 - target) / 2), int(accepted), 1 - target)
                <= (1 - self.confidence) / 2
            ):
                break
        return int(round(3 * accepted, -1))


def fit_acceptance(
    probabilities: np.ndarray,
    right: np.ndarray,
    targets: Sequence[float] = TARGETS,
    training_notes: np.ndarray | None = None,
) -> Acceptance:
    """Find a threshold for every target that these notes can show.

    Args:
        probabilities: A row for each independent note, and a column for each suggestion that
            could be accepted. Zero marks one that never would be.
        right: Whether each of those suggestions was right.
        targets: The shares of right suggestions to try, in ascending order.
        training_notes: How many the diagnosis of each suggestion had, from other patients.
    """
    notes, per_note = probabilities.shape
    learned = np.zeros(right.shape) if training_notes is None else training_notes
    scores = out_of_fold(probabilities, learned, right)
    thresholds = _thresholds(scores)
    outcomes = _Outcomes(scores, right, thresholds)
    levels = [
        Level(
            target=target,
            threshold=thresholds[lowest],
            accepted=outcomes.accepted[lowest],
            wrong=outcomes.wrong[lowest],
        )
        for target in targets
        if thresholds and (lowest := _lowest_shown(outcomes, target)) is not None
    ]
    return Acceptance(
        confidence=CONFIDENCE,
        notes=notes,
        per_note=per_note,
        levels=levels,
        reliability=Reliability.fit(probabilities, learned, right),
    )


class _Outcomes:
    """What each threshold does to the notes."""

    def __init__(self, scores: np.ndarray, right: np.ndarray, thresholds: list[float]) -> None:
        self.per_note = scores.shape[1]
        # A kind of note has so many suggestions accepted, and so many of those wrong.
        self.kinds = np.tril_indices(self.per_note + 1)
        tables = np.zeros((len(thresholds), self.per_note + 1, self.per_note + 1), int)
        for table, threshold in zip(tables, thresholds, strict=True):
            taken = scores >= threshold
            np.add.at(table, (taken.sum(axis=1), (taken & ~right).sum(axis=1)), 1)
        self.expected_wrong = np.array([(1 - scores[scores >= t]).sum() for t in thresholds])
        self.notes_of_kind = tables[:, *self.kinds]
        self.accepted, self.wrong = (self.notes_of_kind @ each for each in self.kinds)

    def p_values(self, target: float) -> np.ndarray:
        """Of the hypothesis that fewer than `target` of the accepted suggestions are right."""
        if self.per_note == 1:
            return bdtr(self.wrong, self.accepted, 1 - target)
        # A note's codes tend to be right or wrong together, so the binomial would promise too
        # much. Betting on whole notes does not: under the hypothesis, no bet gains on average.
        accepted, wrong = self.kinds
        gains = (1 - target) * accepted - wrong
        wealth = self.notes_of_kind @ np.log1p(np.outer(gains, _STAKES / (target * self.per_note)))
        return np.exp(np.minimum(0, math.log(len(_STAKES)) - logsumexp(wealth, axis=1)))


def _thresholds(scores: np.ndarray) -> list[float]:
    """From the highest down."""
    ordered = np.sort(scores[scores > 0])[::-1]
    if not len(ordered):
        return []
    counts = np.geomspace(1, len(ordered), 2 + int(math.log(len(ordered), _STEP))).round()
    return np.unique(ordered[counts.astype(int) - 1])[::-1].tolist()


def _lowest_shown(outcomes: _Outcomes, target: float) -> int | None:
    """Test the thresholds from high to low, and stop at the first that fails.

    In a sequence fixed beforehand, each test may spend all of the allowed error. The highest
    thresholds have too few notes to pass, so it starts where the scores promise a clear pass.
    """
    counts = outcomes.accepted
    promise = ((1 - target) * counts - outcomes.expected_wrong) / np.sqrt(counts)
    # From so many suggestions on, a test can bear one error.
    least = min(1.75 * _fewest_notes(target, outcomes.per_note, 1 - CONFIDENCE), counts[-1])
    # Some labels are wrong however sure the model is, and only many suggestions outweigh those.
    promising = counts[promise >= min(promise.max(), _NEAR_BEST * promise.max())][-1]
    start = int(np.searchsorted(counts, max(promising, least)))
    passed = int(np.cumprod(outcomes.p_values(target)[start:] <= 1 - CONFIDENCE).sum())
    return start + passed - 1 if passed else None


def _fewest_notes(target: float, per_note: int, error: float) -> int:
    if per_note == 1:
        return math.ceil(math.log(error) / math.log(target))
    growth = math.log1p(_STAKES[0] * (1 - target) / target)
    return math.ceil(math.log(len(_STAKES) / error) / growth)
