"""Diagnostic accuracy with 95% intervals that allow for several rows of one patient.

`truth` and `predicted` are boolean arrays, a higher `score` means disease, and `patients`
holds one integer per row.
"""

from typing import Any

import numpy as np
from scipy import stats
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, confusion_matrix, roc_curve

from cascade.screening.columns import Array

_Z = float(stats.norm.ppf(0.975))
_ROWS_PER_BIN = 25
_CELLS = ("true_negative", "false_positive", "false_negative", "true_positive")


def auc(truth: Array, score: Array) -> Any:
    """Of each row of `score`. As Mann and Whitney's U, two equal areas are exactly equal."""
    test = stats.mannwhitneyu(score[..., truth], score[..., ~truth], axis=-1, method="asymptotic")
    return (test.statistic / (truth.sum() * (~truth).sum())).tolist()


def auc_interval(truth: Array, score: Array, patients: Array) -> list[float]:
    """DeLong's interval, as R's pROC gives it."""
    area = auc(truth, score)
    margin = _Z * _delong_variance(truth, _placements(truth, score), patients) ** 0.5
    return [max(area - margin, 0.0), min(area + margin, 1.0)]


def delong_test(truth: Array, first: Array, second: Array, patients: Array) -> dict[str, Any]:
    """Whether two scores of the same rows differ in AUC, two-sided."""
    difference = auc(truth, first) - auc(truth, second)
    placements = _placements(truth, first) - _placements(truth, second)
    variance = _delong_variance(truth, placements, patients)
    if variance < 1e-15:
        same = abs(difference) < 1e-12
        return {"difference": difference, "z": 0.0 if same else None, "p": 1.0 if same else None}
    z = difference / variance**0.5
    return {"difference": difference, "z": z, "p": float(2 * stats.norm.sf(abs(z)))}


def _placements(truth: Array, score: Array) -> Array:
    """For each row, the share of the other class that the score ranks on the right side of it."""
    ranks = stats.rankdata(score)
    placements = np.empty(len(truth))
    placements[truth] = (ranks[truth] - stats.rankdata(score[truth])) / (~truth).sum()
    placements[~truth] = 1 - (ranks[~truth] - stats.rankdata(score[~truth])) / truth.sum()
    return placements


def _delong_variance(truth: Array, placements: Array, patients: Array) -> float:
    """Obuchowski's (1997) variance for clusters, which is DeLong's with one row a patient."""
    _, patient = np.unique(patients, return_inverse=True)
    count = patient.max() + 1
    centred = placements - placements[truth].mean()
    variance, sums = 0.0, []
    for side in (truth, ~truth):
        sums.append(np.bincount(patient[side], centred[side], count) / side.sum())
        clusters = len(np.unique(patient[side]))
        variance += clusters / max(clusters - 1, 1) * float(sums[-1] @ sums[-1])
    return max(variance + 2 * count / (count - 1) * float(sums[0] @ sums[1]), 0.0)


def proportion(hits: Array, patients: Array) -> tuple[Any, Any]:
    """A share and its Wilson interval, on a sample size shrunk by the patients' design effect."""
    if not len(hits):
        return None, None
    share, size = float(hits.mean()), float(len(hits))
    _, patient = np.unique(patients, return_inverse=True)
    if 0 < share < 1:
        residuals = np.bincount(patient, hits - share)
        size /= max(float(residuals @ residuals) / (size * share * (1 - share)), 1.0)
    else:
        # Without a single miss the correlation can't be estimated, so assume the worst.
        size = float(patient.max() + 1)
    centre = share + _Z**2 / (2 * size)
    margin = _Z * (share * (1 - share) / size + _Z**2 / (4 * size**2)) ** 0.5
    low, high = ((centre + side * margin) / (1 + _Z**2 / size) for side in (-1, 1))
    return share, [float(np.clip(low, 0, share)), float(np.clip(high, share, 1))]


def accuracy_measures(
    truth: Array, score: Array, predicted: Array, patients: Array
) -> dict[str, Any]:
    """AUC and the measures of the yes/no call, each with its interval under `NAME_ci`."""
    right = truth == predicted
    measures = {"rows": len(truth), "auc": auc(truth, score)}
    measures["auc_ci"] = auc_interval(truth, score, patients)
    denominators = {
        "accuracy": np.ones_like(truth),
        "sensitivity": truth,
        "specificity": ~truth,
        "precision": predicted,
    }
    for name, rows in denominators.items():
        measures[name], measures[f"{name}_ci"] = proportion(right[rows], patients[rows])
    # F1 is 2J / (1 + J), where J is the share of right calls among rows that are or seem positive.
    jaccard, bounds = proportion(right[truth | predicted], patients[truth | predicted])
    measures["f1"], *measures["f1_ci"] = (2 * j / (1 + j) for j in (jaccard, *bounds))
    counts = confusion_matrix(truth, predicted).ravel().tolist()
    return measures | {"confusion": dict(zip(_CELLS, counts, strict=True))}


def youden_index(truth: Array, predicted: Array) -> float:
    return float(predicted[truth].mean() - predicted[~truth].mean())


def youden_cutoff(truth: Array, score: Array) -> dict[str, float]:
    """The score from which (≥) calling disease maximizes sensitivity plus specificity."""
    false_rate, true_rate, cutoffs = roc_curve(truth, score, drop_intermediate=False)
    # The curve's first point has an infinite cut-off, and is no use as a rule.
    best = 1 + int(np.argmax(np.round(true_rate - false_rate, 12)[1:]))
    return {
        "cutoff": float(cutoffs[best]),
        "sensitivity": float(true_rate[best]),
        "specificity": float(1 - false_rate[best]),
    }


def roc_points(truth: Array, score: Array) -> dict[str, list[float]]:
    false_rate, true_rate, _ = roc_curve(truth, score)
    return {
        "false_positive_rate": false_rate.round(5).tolist(),
        "true_positive_rate": true_rate.round(5).tolist(),
    }


def predictive_values(
    sensitivity: float, specificity: float, prevalence: float
) -> dict[str, float | None]:
    """The chance that a positive (ppv) or negative (npv) call is right, by Bayes' rule."""
    true_positive, true_negative = sensitivity * prevalence, specificity * (1 - prevalence)
    positive = true_positive + (1 - specificity) * (1 - prevalence)
    negative = true_negative + (1 - sensitivity) * prevalence
    return {
        "prevalence": prevalence,
        "ppv": true_positive / positive if positive else None,
        "npv": true_negative / negative if negative else None,
    }


def calibration(truth: Array, probability: Array) -> dict[str, Any]:
    """Observed against predicted risk, in bins of equal size, and the Brier score."""
    bins = int(np.clip(len(truth) // _ROWS_PER_BIN, 3, 10))
    observed, predicted = calibration_curve(truth, probability, n_bins=bins, strategy="quantile")
    brier = brier_score_loss(truth, probability)
    return {"brier": brier, "predicted": predicted.tolist(), "observed": observed.tolist()}


def describe_feature(values: Array, truth: Array) -> dict[str, Any]:
    """Fisher's test for a yes/no feature; otherwise Kruskal-Wallis and the F-test."""
    if not np.ptp(values):
        return {"kind": "constant"}
    sides = {"negative": values[~truth], "positive": values[truth]}
    table = stats.contingency.crosstab(truth, values).count
    area = auc(truth, values)
    # Goodman and Kruskal's gamma is Somers' D, which is 2 AUC - 1, over the untied pairs alone.
    untied = 1 - table[0] @ table[1] / table.sum(axis=1).prod()
    found: dict[str, Any] = {"gamma": float((2 * area - 1) / untied), "separates": area in (0, 1)}
    if set(values) == {0, 1}:
        found |= {name: {"share": float(side.mean())} for name, side in sides.items()}
        return found | {"kind": "binary", "fisher_p": float(stats.fisher_exact(table).pvalue)}
    for name, side in sides.items():
        q1, median, q3 = np.quantile(side, [0.25, 0.5, 0.75]).tolist()
        found[name] = {"q1": q1, "median": median, "q3": q3}
    h, h_p = map(float, stats.kruskal(*sides.values()))
    varies = any(np.ptp(side) for side in sides.values())
    f, f_p = map(float, stats.f_oneway(*sides.values())) if varies else (None, None)
    return found | {"kind": "numeric", "kruskal_h": h, "kruskal_p": h_p, "f": f, "f_p": f_p}
