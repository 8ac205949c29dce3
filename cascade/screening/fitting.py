"""Fitting one model on some rows: scaling, tuning, cut-off and calibration all see those alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit
from sklearn.utils.parallel import Parallel, delayed

from cascade.screening.columns import Array
from cascade.screening.features import Feature
from cascade.screening.learners import Learner, Setting
from cascade.screening.predictors import Calibration, Fit, Scaling
from cascade.screening.statistics import auc, youden_cutoff, youden_index

Fold = tuple[Array, Array]

FOLDS = 5
# Below this many rows a fit is mostly Python, which threads would only queue for.
_THREADS_FROM_ROWS = 1000


@dataclass(frozen=True)
class Model:
    name: str
    learner: Learner
    features: Sequence[Feature]
    settings: Sequence[Setting] = ({},)
    criterion: Literal["auc", "youden", "accuracy"] = "auc"
    """What tuning maximizes. The AUC sets no cut-off, so Youden's is then tuned as well."""
    scaling: Literal["standard", "range", "none"] = "standard"
    cutoff: float | None = None
    """A cut-off fixed beforehand, on the unscaled score."""
    description: str = ""
    most_rows: int | None = None
    """Beyond this the model is too slow to run unless it is asked for."""


@dataclass(frozen=True)
class Sample:
    x: Array
    truth: Array
    patients: Array

    def __getitem__(self, rows: Array) -> "Sample":
        return Sample(self.x[rows], self.truth[rows], self.patients[rows])

    def __len__(self) -> int:
        return len(self.truth)


@dataclass(frozen=True)
class Choice:
    """What tuning settled on."""

    setting: Setting
    cutoff: float
    calibration: Calibration


def patient_folds(sample: Sample, count: int, seed: int) -> list[Fold]:
    """Folds that keep each patient's rows together, and all hold both outcomes."""
    _, patient = np.unique(sample.patients, return_inverse=True)
    diseased = np.bincount(patient, sample.truth) > 0
    healthy = np.bincount(patient, ~sample.truth) > 0
    count = int(min(count, diseased.sum(), healthy.sum()))
    # Folds take patients in turn: the healthy, those with rows of both kinds, then the diseased.
    # StratifiedGroupKFold promises no fold both outcomes, and is slow with thousands of patients.
    shuffled = np.random.default_rng(seed).permutation(len(diseased))
    kind = diseased.astype(int) - healthy
    dealt = shuffled[np.argsort(kind[shuffled], kind="stable")]
    return list(PredefinedSplit((np.argsort(dealt) % count)[patient]).split())


def fit_scaling(kind: str, x: Array) -> Scaling:
    if kind == "standard":
        centre, scale = x.mean(axis=0), x.std(axis=0)
    elif kind == "range":
        centre, scale = (x.max(axis=0) + x.min(axis=0)) / 2, np.ptp(x, axis=0) / 2
    else:
        centre, scale = np.zeros(x.shape[1]), np.ones(x.shape[1])
    return Scaling(centre=centre.tolist(), scale=np.where(np.ptp(x, axis=0), scale, 1).tolist())


def fit(model: Model, setting: Setting, sample: Sample, seed: int) -> Fit:
    scaling = fit_scaling(model.scaling, sample.x)
    predictor = model.learner.fit(setting, scaling.apply(sample.x), sample.truth, seed)
    return Fit(scaling=scaling, predictor=predictor)


def fit_folds(
    model: Model, setting: Setting, sample: Sample, seed: int, count: int = FOLDS
) -> list[tuple[Fit, Array, Array]]:
    """For each fold: the fit, the rows that it learned from, and the rows held out."""
    folds = patient_folds(sample, count, seed)
    run = Parallel(n_jobs=-1 if len(sample) >= _THREADS_FROM_ROWS else 1, prefer="threads")
    fits = run(delayed(fit)(model, setting, sample[train], seed) for train, _ in folds)
    return [(fitted, *fold) for fitted, fold in zip(fits, folds, strict=True)]


def tune(model: Model, sample: Sample, seed: int, folds: int = FOLDS) -> Choice:
    """Choose by cross-validation within `sample`. Of equal settings the first wins."""
    held_out = np.empty((len(model.settings), len(sample)))
    for scores, setting in zip(held_out, model.settings, strict=True):
        for fitted, _, test in fit_folds(model, setting, sample, seed, folds):
            scores[test] = fitted.score(sample.x[test])
    best = int(np.argmax([_merit(model, sample.truth, scores) for scores in held_out]))
    return choose(model, model.settings[best], sample.truth, held_out[best])


def _merit(model: Model, truth: Array, scores: Array) -> float:
    if model.criterion == "auc":
        return auc(truth, scores)
    predicted = scores >= model.learner.cutoff
    if model.criterion == "youden":
        return youden_index(truth, predicted)
    return float((predicted == truth).mean())


def choose(model: Model, setting: Setting, truth: Array, scores: Array) -> Choice:
    """Complete a setting with a cut-off and a calibration, from its held-out scores."""
    if model.cutoff is not None:
        cutoff = model.cutoff
    elif model.criterion == "auc":
        # Halfway to the next score down: a new patient need not match the weakest case exactly.
        lowest_called = youden_cutoff(truth, scores)["cutoff"]
        below = scores[scores < lowest_called]
        cutoff = (lowest_called + float(below.max())) / 2 if len(below) else lowest_called
    else:
        cutoff = model.learner.cutoff
    return Choice(setting, cutoff, _calibrate(truth, scores, model.learner.compress))


def _calibrate(truth: Array, scores: Array, compress: bool) -> Calibration:
    """Platt's method, whose softened targets keep the slope finite on separable scores."""
    margin = np.arcsinh(scores) if compress else scores
    centre, scale = float(margin.mean()), float(margin.std()) or 1.0
    positives, negatives = int(truth.sum()), int((~truth).sum())
    targets = np.where(truth, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    sigmoid = LogisticRegression(C=1e4).fit(
        np.tile((margin - centre) / scale, 2)[:, None],
        np.repeat([1, 0], len(truth)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    slope = float(sigmoid.coef_[0, 0]) / scale
    if slope <= 0:
        # A score that is no better than chance must not be read upside down.
        return Calibration(slope=0.0, intercept=float(np.log(positives / negatives)))
    intercept = float(sigmoid.intercept_[0]) - slope * centre
    return Calibration(slope=slope, intercept=intercept, compress=compress)
