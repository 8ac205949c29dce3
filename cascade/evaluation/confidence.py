"""Whether a model's probabilities can be taken at their word, and what `predict` makes of them."""

from typing import Any

import numpy as np

from cascade.evaluation.metrics import ALL_NOTES, Marks
from cascade.evaluation.scoring import TARGETS, Answers

BINS = 10
ROUND_THRESHOLDS = (0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
_ANSWERED_STEPS = 20
# With several diagnoses, the many codes that a note plainly lacks would hide any error in the rest.
_LEAST_CALIBRATED = 0.1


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


def confidence_figures(marks: Marks, answers: Answers) -> dict[str, Any]:
    key, probabilities = marks.key, np.exp(marks.top.scores)
    checked = probabilities >= _LEAST_CALIBRATED
    if key.task.is_exclusive:
        checked = marks.top.is_assigned & key.has_text[:, None]
    found: dict[str, Any] = {}
    for suffix, notes in (("", key.counted & key.has_text), (ALL_NOTES, np.ones(len(key), bool))):
        cells = checked & notes[:, None]
        found[f"calibration{suffix}"] = calibration(probabilities[cells], marks.right[cells])
        found[f"conformal{suffix}"] = [
            {
                "target": target,
                "coverage": float(holds[notes].mean()),
                "mean_size": float(answers.set_sizes[target][notes].mean()),
            }
            for target, holds in answers.set_holds.items()
        ]
    first, right = probabilities[~answers.outside, 0], marks.hits()[~answers.outside]
    return found | {
        "by_confidence": _by_confidence(first, right, len(key)),
        "acceptance": [_acceptance(marks, answers, target) for target in TARGETS],
        "outside": {
            name: {"notes": int(notes.sum()), "flagged": int(answers.outside[notes].sum())}
            for name, notes in (("known", key.covered), ("unknown", ~key.covered))
        },
    }


def _by_confidence(confidence: np.ndarray, right: np.ndarray, notes: int) -> list[dict[str, float]]:
    """What `--min-confidence` buys. It leaves the notes that are outside to a person too."""
    if not len(confidence):
        return []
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


def _acceptance(marks: Marks, answers: Answers, target: float) -> dict[str, Any]:
    """What `--accept` takes unseen."""
    if (threshold := answers.accept_thresholds.get(target)) is None:
        return {"target": target, "threshold": None}
    accepted = answers.trust >= threshold
    right = marks.right[accepted]
    return {
        "target": target,
        "threshold": threshold,
        "accepted": len(right),
        "accuracy": float(right.mean()) if len(right) else None,
        "share_of_notes": float(accepted.any(axis=1).mean()),
        "recall": int(right.sum()) / len(marks.key.rows),
    }
