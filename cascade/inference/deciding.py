"""From probabilities to decisions: which notes are outside, and which suggestions are accepted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cascade.errors import CascadeError, option, setting
from cascade.inference.held_out import best_first
from cascade.inference.outside import has_something_to_read
from cascade.inference.prediction import Rival
from cascade.inference.scorer import Scorer
from cascade.models.acceptance import TARGETS

# The probability of a code that no expert put forward is below this.
_NEVER_PROPOSED = 1e-15


@dataclass(frozen=True)
class Decisions:
    # For each note.
    outside: np.ndarray
    rivals: list[Rival | None]
    # For each note and disease: the reliability that a threshold is held against, or zero if it
    # could never be accepted, and whether it is.
    trust: np.ndarray
    accepted: np.ndarray


def decide(
    scorer: Scorer, texts: Sequence[str], log_probs: np.ndarray, threshold: float | None = None
) -> Decisions:
    """Decide on anonymized notes. `threshold` comes from `accept_threshold`."""
    components = scorer.manifest.components
    outside = np.array([not has_something_to_read(text) for text in texts], bool)
    rivals: list[Rival | None] = [None] * len(texts)
    if len(texts) and components.outside and (detector := scorer.outside):
        measures = detector.measure(texts, log_probs.argmax(axis=1), np.exp(log_probs.max(axis=1)))
        outside |= components.outside.flags(measures)
        rivals = [
            detector.rival(int(column)) for column in np.where(outside, measures["rival"], -1)
        ]

    trust = np.zeros(log_probs.shape) if threshold is None else _trust(scorer, texts, log_probs)
    trust[outside] = 0
    return Decisions(outside, rivals, trust, trust >= (np.inf if threshold is None else threshold))


def _trust(scorer: Scorer, texts: Sequence[str], log_probs: np.ndarray) -> np.ndarray:
    acceptance, task = scorer.manifest.components.acceptance, scorer.manifest.task
    trust = np.zeros(log_probs.shape)
    if acceptance is None or not texts:
        return trust
    tested = scorer.score_cheaply(texts).log_probs if acceptance.words_only else log_probs
    for row, final in enumerate(log_probs):
        columns = best_first(tested[row], acceptance.per_note)
        selected = task.selected(np.exp(final[columns]))
        # Only what the whole model would assign can be accepted.
        columns = columns[columns == final.argmax() if selected is None else selected]
        notes = np.array([scorer.manifest.diseases[column].notes for column in columns])
        trust[row, columns] = acceptance.reliability.of(np.exp(tested[row, columns]), notes)
    return trust


def accept_threshold(scorer: Scorer, target: float) -> float:
    """The reliability from which at least `target` of the accepted suggestions are right.

    Raises:
        CascadeError: The model's held-out notes can't show that.
    """
    folder, acceptance = scorer.folder, scorer.manifest.components.acceptance
    asked = option("accept", target)
    if acceptance is None:
        raise CascadeError(
            f"{folder} holds no test of its suggestions, which {asked} needs. Train it again, "
            f"with {setting('calibration_size', 0.1)} or more."
        )
    if level := acceptance.level(target):
        return level.threshold
    best = acceptance.levels[-1].target if acceptance.levels else None
    instead = f"Ask for {option('accept', best)} at most, or train" if best else "Train"
    if target > TARGETS[-1]:
        raise CascadeError(f"{asked} is more than any model is tested for. {instead} again.")
    tested = (
        f"{folder} can't guarantee {asked} at {acceptance.confidence:.0%} confidence from its "
        f"{acceptance.notes} held-out notes."
    )
    raise CascadeError(
        f"{tested} That takes at least {acceptance.notes_needed(target)} accepted notes with none "
        f"wrong, or about {acceptance.notes_advised(target)} held-out notes if a third of them are "
        f"accepted with half the errors allowed. {instead} on more notes or with a larger "
        f"{setting('calibration_size', 0.2)}. If many notes have diagnoses that the model lacks, "
        f"{setting('catalogue', 'cie10')} helps most."
    )


def coverage_threshold(scorer: Scorer, coverage: float) -> float:
    """The probability that puts a disease in a set with this coverage.

    Raises:
        CascadeError: The model has no such sets, or too few calibration notes for this one.
    """
    folder, components = scorer.folder, scorer.manifest.components
    if components.selection:
        raise CascadeError(
            f"{folder} gives a note several diagnoses, and {option('coverage')} is for models that "
            f"give one. Use the suggestions marked `selected`, or {option('accept', 0.9)}."
        )
    count, threshold = len(components.conformal or ()), scorer.set_threshold(coverage)
    if threshold is None:
        raise CascadeError(
            f"{folder} was trained with no calibration notes, which {option('coverage')} "
            f"needs. Train with {setting('calibration_size', 0.1)}, or use {option('k')}."
        )
    if coverage > count / (count + 1):
        raise CascadeError(
            f"{folder} has {count} calibration notes, too few to guarantee a coverage "
            f"of {coverage}. Ask for {int(1000 * count / (count + 1)) / 1000} at most, or "
            "train with a larger calibration_size."
        )
    if threshold < _NEVER_PROPOSED:
        reached = sum(own >= _NEVER_PROPOSED for own in components.conformal or ()) / (count + 1)
        raise CascadeError(
            f"{folder} misses the diagnosis altogether too often for a coverage of {coverage}: "
            f"its sets would hold every code. Ask for {int(1000 * reached) / 1000} at most."
        )
    return threshold
