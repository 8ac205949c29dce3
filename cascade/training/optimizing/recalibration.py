"""Keeping the thresholds of `coverage` and `accept` true once the probabilities have moved."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from cascade.inference.safeguards import carry_over, refit_safeguards
from cascade.inference.scorer import Scorer
from cascade.models.manifest import Components
from cascade.note import Note
from cascade.training.optimizing.sample import score_in_chunks, true_columns

# With fewer notes, matching their quantiles adds more noise than it removes.
_LEAST_NOTES = 50
# Smaller probabilities weigh nothing, and a catalogue has millions of them.
_NEGLIGIBLE = 1e-7


def carry_thresholds(components: Components, before: np.ndarray, after: np.ndarray) -> bool:
    """Move each threshold to where it does what it did, on notes scored by both models.

    A threshold of confidence passes as many notes as before. A set holds the diagnosis as often as
    before, if the original's probabilities are true. Returns whether there were notes enough.
    """
    if len(before) < _LEAST_NOTES:
        return False
    old, new = np.exp(before), np.exp(after)
    if components.conformal:
        likely = old > _NEGLIGIBLE
        moved = matching_quantiles(old[likely], new[likely], old[likely])
        components.conformal = moved(np.array(components.conformal)).tolist()
    if (selected := components.selection) and (old >= selected.threshold).any():
        # Each selected diagnosis is accepted by itself.
        either = np.maximum(old, new) >= selected.threshold
        old, new = old[either], new[either]
    else:
        old, new = old.max(axis=1), new.max(axis=1)
    carry_over(components, matching_quantiles(old, new, np.ones(len(old))))
    return True


def matching_quantiles(
    old: np.ndarray, new: np.ndarray, weights: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """From an old probability to the new one that has as much of the weight below it."""

    def curve(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(values, kind="stable")
        below = (np.cumsum(weights[order], dtype=float) - weights[order] / 2) / weights.sum()
        return np.r_[0, values[order], 1], np.r_[0, below, 1]

    (old_values, old_shares), (new_values, new_shares) = curve(old), curve(new)
    return lambda given: np.interp(np.interp(given, old_values, old_shares), new_shares, new_values)


def refit_thresholds(scorer: Scorer, labelled: Sequence[Note]) -> list[str]:
    """Fit each guarantee anew if there are as many notes as it rested on. Returns those fitted."""
    components, refitted = scorer.manifest.components, []
    known = list(itertools.compress(labelled, true_columns(scorer.manifest, labelled)))
    if components.conformal and len(known) >= len(components.conformal):
        ranked = score_in_chunks(scorer.score, known, "Calibrating")
        own = ranked.at(np.array(true_columns(scorer.manifest, known)))
        components.conformal = np.sort(np.exp(own[:, 0])).tolist()
        refitted.append("coverage")
    if components.acceptance and len(labelled) >= components.acceptance.notes:
        # Drift is still measured from the training notes.
        drift = components.drift
        refit_safeguards(scorer, labelled)
        components.drift = drift
        refitted.append("accept")
    return refitted
