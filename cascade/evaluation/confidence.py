"""Whether a model's probabilities can be taken at their word, and what `predict` makes of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cascade.errors import CascadeError
from cascade.evaluation.answers import AnswerKey
from cascade.evaluation.metrics import Marks
from cascade.evaluation.rubrics import rubric_of
from cascade.inference.deciding import accept_threshold, coverage_threshold, decide
from cascade.inference.scorer import Scorer
from cascade.models.scores import Ranked

BINS = 10
# For `--coverage` and for `--accept`.
TARGETS = (0.8, 0.9, 0.95)
ROUND_THRESHOLDS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
_ANSWERED_STEPS = 20


def calibration(confidence: np.ndarray, right: np.ndarray) -> dict[str, Any]:
    """The expected calibration error, over bins of equal width."""
    bin_of = np.minimum((confidence * BINS).astype(int), BINS - 1)
    bins = [
        {
            "notes": int(np.sum(bin_of == number)),
            "confidence": float(confidence[bin_of == number].mean()),
            "accuracy": float(right[bin_of == number].mean()),
        }
        for number in np.unique(bin_of)
    ]
    error = sum(row["notes"] * abs(row["accuracy"] - row["confidence"]) for row in bins)
    return {"ece": error / len(right) if bins else None, "bins": bins}


def probability_figures(marks: Marks) -> dict[str, Any]:
    key, rubric = marks.key, rubric_of(marks.key.task)
    probabilities, claims = np.exp(marks.ranking.scores), rubric.claims(marks.ranking)
    counted = claims & rubric.counted(key)[:, None]
    first = probabilities[key.has_text, 0].astype(float)
    return {
        "calibration": calibration(probabilities[counted], marks.right[counted]),
        "calibration_all_notes": calibration(probabilities[claims], marks.right[claims]),
        "by_confidence": _by_confidence(first, marks.hits()[key.has_text], len(key)),
    }


def _by_confidence(confidence: np.ndarray, right: np.ndarray, notes: int) -> list[dict[str, float]]:
    """What `--min-confidence` buys. It can't know which notes have a disease the model lacks."""
    steps = np.quantile(confidence, np.arange(_ANSWERED_STEPS) / _ANSWERED_STEPS, method="lower")
    return [
        {
            "min_confidence": float(bar),
            "answered": float(np.sum(confidence >= bar) / notes),
            "accuracy": float(right[confidence >= bar].mean()),
        }
        for bar in np.union1d(steps, ROUND_THRESHOLDS)
        if bar <= confidence.max()
    ]


class ConformalSets:
    """How often the sets of `--coverage` hold the true diagnosis, and how large they are."""

    def __init__(self, scorer: Scorer, key: AnswerKey) -> None:
        self._key = key
        self._thresholds = _granted(coverage_threshold, scorer)
        self._held = {target: np.zeros(len(key.rows), bool) for target in self._thresholds}
        self._sizes = {target: np.zeros(len(key)) for target in self._thresholds}

    def add(self, rows: np.ndarray, ranked: Ranked) -> None:
        for target, threshold in self._thresholds.items():
            members = np.exp(ranked.log_probs) >= threshold
            members[:, 0] = True
            self._sizes[target][rows] = members.sum(axis=1)
            self._held[target][_true_among(self._key, rows, ranked.codes, members)] = True

    def figures(self) -> dict[str, list[dict[str, float]]]:
        key = self._key
        counted = rubric_of(key.task).counted(key) & key.has_text
        scopes = {"conformal": counted, "conformal_all_notes": np.ones(len(key), bool)}
        return {
            name: [
                {
                    "target": target,
                    "coverage": float(held[notes[key.rows]].mean()),
                    "mean_size": float(self._sizes[target][notes].mean()),
                }
                for target, held in self._held.items()
            ]
            for name, notes in scopes.items()
        }


class Decisions:
    """Which notes `predict` calls outside the model, and what `--accept` takes unseen."""

    def __init__(self, scorer: Scorer, key: AnswerKey) -> None:
        self._scorer, self._key = scorer, key
        self._thresholds = _granted(accept_threshold, scorer)
        self._outside = ~key.has_text
        self._accepted = {target: np.zeros(len(key), int) for target in self._thresholds}
        self._right = dict.fromkeys(self._thresholds, 0)

    def add(self, rows: np.ndarray, ranked: Ranked) -> None:
        lowest = min(self._thresholds.values(), default=None)
        decided = decide(self._scorer, ranked, lowest)
        self._outside[rows] = decided.outside
        for target, threshold in self._thresholds.items():
            accepted = decided.trust >= threshold
            self._accepted[target][rows] = accepted.sum(axis=1)
            self._right[target] += len(_true_among(self._key, rows, ranked.codes, accepted))

    def figures(self) -> dict[str, Any]:
        groups = {"known": self._key.covered, "unknown": ~self._key.covered}
        return {
            "acceptance": [self._acceptance(target) for target in TARGETS],
            "outside": {
                name: {"notes": int(notes.sum()), "flagged": int(self._outside[notes].sum())}
                for name, notes in groups.items()
            },
        }

    def _acceptance(self, target: float) -> dict[str, Any]:
        if target not in self._thresholds:
            return {"target": target, "threshold": None}
        accepted, right = self._accepted[target], self._right[target]
        return {
            "target": target,
            "threshold": self._thresholds[target],
            "accepted": int(accepted.sum()),
            "accuracy": right / int(accepted.sum()) if accepted.any() else None,
            "share_of_notes": float(np.mean(accepted > 0)),
            "recall": right / len(self._key.rows),
        }


def _granted(threshold: Callable[[Scorer, float], float], scorer: Scorer) -> dict[float, float]:
    """The threshold of each target that `predict` would not refuse."""
    granted = {}
    for target in TARGETS:
        try:
            granted[target] = threshold(scorer, target)
        except CascadeError:
            continue
    return granted


def _true_among(
    key: AnswerKey, rows: np.ndarray, codes: np.ndarray, marked: np.ndarray
) -> np.ndarray:
    """Which of the key's diagnoses are marked among these notes' candidates."""
    span = np.arange(*np.searchsorted(key.rows, [rows[0], rows[-1] + 1]))
    span = span[key.known[span] & key.has_text[key.rows[span]]]
    own = np.searchsorted(rows, key.rows[span])
    return span[(marked[own] & (codes[own] == key.columns[span, None])).any(axis=1)]
