"""The one place that decides: what is selected, what is flagged, and what can be taken unseen."""

from dataclasses import dataclass

import numpy as np

from cascade.checking import Check, checks_of, suspected_cancers
from cascade.errors import CascadeError, option, setting
from cascade.inference.prediction import Rival
from cascade.inference.scorer import Scorer
from cascade.models.acceptance import TARGETS
from cascade.models.scores import Ranked

# The probability of a code that no source put forward is below this.
_NEVER_PROPOSED = 1e-15


@dataclass(frozen=True)
class Decisions:
    # For each note and candidate.
    probabilities: np.ndarray
    selected: np.ndarray
    # The reliability that a threshold is held against, or zero if it could never be accepted.
    trust: np.ndarray
    accepted: np.ndarray
    # For each note.
    outside: np.ndarray
    rivals: list[Rival | None]
    checks: list[list[Check]]
    # Whether its whole record is accepted, and seems to lack nothing.
    complete: np.ndarray


def decide(
    scorer: Scorer, ranked: Ranked, threshold: float | None = None, target: float | None = None
) -> Decisions:
    """Decide on ranked notes. `threshold` is the `accept_threshold` of the share `target`."""
    probabilities, task = np.exp(ranked.log_probs), scorer.manifest.task
    selected = task.selected(probabilities)
    outside, rivals, unusual = scorer.outside.verdicts(ranked, of_style=bool(threshold))
    records = [codes[own].tolist() for codes, own in zip(ranked.codes, selected, strict=True)]
    notes = list(zip(records, ranked.notes.analyses, strict=True))
    cancers = [
        found
        if (found := suspected_cancers(note)) and not any(map(scorer.outside.is_cancer, own))
        else []
        for own, note in notes
    ]
    for row in np.flatnonzero(outside).tolist():
        if not (cancers[row] or rivals[row]):
            cancers[row] = scorer.outside.passed_over_cancer(notes[row][1], ranked.codes[row, 0])
    checks = [
        checks_of(scorer.rules.violations(*note)) + own
        for note, own in zip(notes, cancers, strict=True)
    ]

    trust = _trust(scorer, ranked, selected) if threshold else np.zeros(selected.shape)
    trust[outside | unusual | np.array(list(map(bool, cancers)))] = 0
    accepted = trust >= (threshold or np.inf)
    complete = accepted[:, 0] & (accepted == selected).all(axis=1)
    if not task.is_exclusive:
        # By the model's own probabilities, no code that it left out belongs in the record.
        complete &= np.where(selected, 1, 1 - probabilities).prod(axis=1) >= (target or 1)
        enforced = scorer.manifest.components.rules
        faults = {"principal", *enforced.enforced} if enforced else set()
        complete &= [faults.isdisjoint(each.rule for each in own) for own in checks]
    return Decisions(probabilities, selected, trust, accepted, outside, rivals, checks, complete)


def _trust(scorer: Scorer, ranked: Ranked, selected: np.ndarray) -> np.ndarray:
    acceptance, diseases = scorer.manifest.components.acceptance, scorer.manifest.diseases
    assert acceptance
    tested = ranked.log_probs
    if acceptance.words_only:
        tested = scorer.rules.applied(scorer.rank(ranked.notes, encoder=False)).at(ranked.codes)
    tested = np.exp(tested) * scorer.is_judged[ranked.codes]
    best = np.argsort(-tested, axis=1, kind="stable")[:, : acceptance.per_note]
    codes, chances = (np.take_along_axis(each, best, 1) for each in (ranked.codes, tested))
    notes = np.array([diseases[code].notes for code in codes.flat]).reshape(codes.shape)
    trust = np.zeros(selected.shape)
    np.put_along_axis(trust, best, acceptance.reliability.of(chances, notes), axis=1)
    # Only what the whole model would assign can be accepted.
    return trust * selected


def accept_threshold(scorer: Scorer, target: float) -> float:
    """The reliability from which at least `target` of the accepted suggestions are right.

    Raises:
        CascadeError: The model's held-out notes can't show that.
    """
    folder, acceptance = scorer.folder, scorer.manifest.components.acceptance
    asked = option("accept", target)
    if not scorer.manifest.is_calibrated:
        raise CascadeError(
            f"{folder} had too few notes to learn from, so its probabilities are not "
            f"calibrated on yours and can't give {asked}. Have coders review its suggestions, "
            "and train on their decisions."
        )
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
