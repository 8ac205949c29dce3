"""What a run found, as the plain values of results.json."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from cascade.reports.language import N_, _, number
from cascade.screening import statistics
from cascade.screening.cohort import Cohort
from cascade.screening.features import Feature
from cascade.screening.fitting import Model, Sample, fit_folds
from cascade.screening.learners import INDEX, Setting
from cascade.screening.numbers import readings
from cascade.screening.protocols import Estimate
from cascade.screening.statistics import auc, describe_feature
from cascade.screening.studies import Study

RESULTS_VERSION = 1
NOTICE = N_("For research only. This is not a medical device, and must not guide a patient's care.")
_SHUFFLES = 5


def describe_model(
    model: Model, sample: Sample, estimate: Estimate, prevalence: float, seed: int
) -> dict[str, Any]:
    tested = sample[estimate.rows]
    truth, score, setting = tested.truth, estimate.score, estimate.final.setting
    measures = statistics.accuracy_measures(truth, score, estimate.predicted, tested.patients)
    result = measures | {
        "description": model.description,
        "features": [feature.name for feature in model.features],
        "setting": setting,
        "settings_tried": len(model.settings),
        "cutoff": estimate.final.cutoff,
        "youden": statistics.youden_cutoff(truth, score),
        "predictive_values": statistics.predictive_values(
            measures["sensitivity"], measures["specificity"], prevalence
        ),
        "roc": statistics.roc_points(truth, score),
    }
    if estimate.probability is not None:
        result["calibration"] = statistics.calibration(truth, estimate.probability)
    if model.learner.curve is not None:
        result["validation_curve"] = _validation_curve(model, setting, sample, seed)
    if model.learner is not INDEX:
        result["importance"] = _importance(model, setting, sample, seed)
    return result | estimate.extras


def _validation_curve(model: Model, setting: Setting, sample: Sample, seed: int) -> dict[str, Any]:
    """The AUC on fitted and on held-out rows, as one parameter of `setting` varies."""
    assert model.learner.curve is not None
    parameter, values = model.learner.curve
    areas = [
        [auc(sample.truth[rows], fitted.score(sample.x[rows])) for rows in parts]
        for value in values
        for fitted, *parts in fit_folds(model, setting | {parameter: value}, sample, seed)
    ]
    training, validation = np.reshape(areas, (len(values), -1, 2)).mean(axis=1).T.tolist()
    curve = {"parameter": parameter, "values": list(values)}
    return curve | {"training_auc": training, "validation_auc": validation}


def _importance(model: Model, setting: Setting, sample: Sample, seed: int) -> dict[str, float]:
    """The held-out AUC that is lost when each feature is shuffled, largest first."""
    random = np.random.default_rng(seed)
    losses: dict[str, list[float]] = {feature.name: [] for feature in model.features}
    for fitted, _train, rows in fit_folds(model, setting, sample, seed):
        test = sample[rows]
        intact = auc(test.truth, fitted.score(test.x))
        for column, feature in enumerate(model.features):
            # All shuffles go in one call: on a small table the call is the whole cost.
            x = np.tile(test.x, (_SHUFFLES, 1))
            x[:, column] = random.permuted(x[:, column].reshape(_SHUFFLES, -1), axis=1).ravel()
            areas = auc(test.truth, fitted.score(x).reshape(_SHUFFLES, -1))
            losses[feature.name] += [intact - area for area in areas]
    means = {name: float(np.mean(lost)) for name, lost in losses.items()}
    return dict(sorted(means.items(), key=lambda item: -item[1]))


def compare_models(cohort: Cohort, estimates: Mapping[str, Estimate]) -> list[dict[str, Any]]:
    """DeLong's test of each pair, on the rows that tested both."""
    comparisons = []
    for (first, one), (second, other) in combinations(estimates.items(), 2):
        rows, in_one, in_other = np.intersect1d(one.rows, other.rows, return_indices=True)
        test = statistics.delong_test(
            cohort.truth[rows], one.score[in_one], other.score[in_other], cohort.patients[rows]
        )
        comparisons.append({"first": first, "second": second, "rows": len(rows), **test})
    return comparisons


def describe_features(cohort: Cohort, used: Sequence[Feature]) -> dict[str, Any]:
    """Descriptive tests in the table's own units: of CA-125, not of its logarithm."""
    features: dict[tuple[Any, ...], Feature] = {}
    for feature in used:
        name = feature.inputs[0] if feature.transform != "none" else feature.name
        key = (feature.formula, feature.inputs, feature.level)
        features.setdefault(key, feature.transformed(name, "none"))
    return {
        feature.name: describe_feature(feature.compute(cohort.values).astype(float), cohort.truth)
        for feature in features.values()
    }


def cross_check(study: Study, cohort: Cohort, used: Sequence[Feature]) -> dict[str, int]:
    """For each index that the table brings, the number of rows in which ours equals it."""
    features, equal = {feature.name: feature for feature in used}, {}
    for name, usual_header in study.cross_checks.items():
        if name in features and (header := cohort.sheet.find(usual_header, name)):
            # Only a check, so either reading of 1.234 will do, and text is no error.
            ways = list(map(readings, cohort.sheet.cells[header]))
            own = [[way.get(mark, np.nan) for way in ways] for mark in ".,"]
            ours = features[name].compute(cohort.values)
            equal[name] = int(np.isclose(own, ours, atol=0.5).any(axis=0).sum())
    return equal


def list_warnings(study: Study, results: Mapping[str, Any]) -> list[str]:
    data, warnings = results["data"], []
    if data["dropped_rows"]:
        warnings.append(
            _("Rows left out for missing values: %(rows)s.", rows=number(data["dropped_rows"]))
        )
    warnings += [
        _("The table has no column for %(role)s. %(remedy)s", role=role, remedy=_(remedy))
        for role, remedy in study.if_absent.items()
        if role not in data["columns"]
    ]
    warnings += [
        _(
            "The table's own %(name)s differs from ours in %(rows)s rows. Ours is used.",
            name=name,
            rows=number(data["rows"] - equal),
        )
        for name, equal in results["index_checks"].items()
        if equal < data["rows"]
    ]
    warnings += [
        _(
            "%(name)s alone separates the two outcomes perfectly. Check that it is known before "
            "the diagnosis.",
            name=name,
        )
        for name, feature in results["descriptive"].items()
        if feature.get("separates")
    ]
    if results["protocol"] == "published" and data["patients"] < data["rows"]:
        warnings.append(
            _(
                "The published protocol splits rows, not patients, so a patient can be on both "
                "sides of a split, which flatters the figures."
            )
        )
    return warnings
