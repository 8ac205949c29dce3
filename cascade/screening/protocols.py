"""The ways to estimate how a model will do on new patients."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold, train_test_split

from cascade.screening import fitting
from cascade.screening.columns import Array
from cascade.screening.fitting import FOLDS, Choice, Fold, Model, Sample, fit, tune
from cascade.screening.learners import INDEX, RANDOM_FOREST
from cascade.screening.leave_one_out import leave_one_out_scores
from cascade.screening.statistics import accuracy_measures, auc

SPLIT_TUNING_FOLDS = 10
SPREAD_SPLITS = 30


@dataclass(frozen=True)
class Estimate:
    """A model's answers for rows that it was not fitted on."""

    rows: Array
    score: Array
    predicted: Array
    probability: Any
    """None where the protocol calibrates nothing."""
    final: Choice
    """What the saved model, which is fitted on every row, uses."""
    extras: dict[str, Any] = field(default_factory=dict)


def nested(model: Model, sample: Sample, seed: int) -> Estimate:
    estimate = _cross_validate(model, sample, fitting.patient_folds(sample, FOLDS, seed), seed)
    # Folds may choose different settings, whose scores are comparable only as probabilities.
    return estimate if model.learner is INDEX else replace(estimate, score=estimate.probability)


def folds(model: Model, sample: Sample, seed: int) -> Estimate:
    """Five unshuffled stratified folds, and a 70/30 split beside them."""
    splits = list(StratifiedKFold(5).split(sample.x, sample.truth))
    estimate = _cross_validate(model, sample, splits, seed)
    train, test = _random_split(sample, 0.3, seed, stratified=False)
    scores = fit(model, estimate.final.setting, sample[train], seed).score(sample.x[test])
    holdout = accuracy_measures(
        sample.truth[test], scores, scores >= estimate.final.cutoff, sample.patients[test]
    )
    return replace(estimate, extras={"holdout": holdout})


def split(model: Model, sample: Sample, seed: int) -> Estimate:
    """One 80/20 split tuned by ten folds, and the AUC's spread over more such splits."""
    splits = [_random_split(sample, 0.2, seed + offset) for offset in range(SPREAD_SPLITS)]
    if model.learner is INDEX:
        # An index with a fixed cut-off learns nothing, so every row tests it.
        estimate = nested(model, sample, seed)
    else:
        estimate = _cross_validate(model, sample, splits[:1], seed, SPLIT_TUNING_FOLDS)
    # A forest is too slow to tune on every split, and keeps the first one's setting.
    areas, setting = [], None
    for train, test in splits:
        if setting is None or model.learner is not RANDOM_FOREST:
            setting = tune(model, sample[train], seed, SPLIT_TUNING_FOLDS).setting
        scores = fit(model, setting, sample[train], seed).score(sample.x[test])
        areas.append(auc(sample.truth[test], scores))
    spread = {"mean": np.mean(areas), "low": min(areas), "high": max(areas), "aucs": areas}
    return replace(estimate, extras={"spread": spread})


def leave_one_out(model: Model, sample: Sample, seed: int) -> Estimate:
    """One setting, on features scaled once for the whole table."""
    (setting,) = model.settings
    x = fitting.fit_scaling(model.scaling, sample.x).apply(sample.x)
    scores = leave_one_out_scores(setting, x, sample.truth)
    final = fitting.choose(model, setting, sample.truth, scores)
    return Estimate(np.arange(len(sample)), scores, scores >= final.cutoff, None, final)


def _cross_validate(
    model: Model, sample: Sample, splits: list[Fold], seed: int, inner: int = FOLDS
) -> Estimate:
    parts = []
    for train, test in splits:
        choice = tune(model, sample[train], seed, inner)
        scores = fit(model, choice.setting, sample[train], seed).score(sample.x[test])
        probability = choice.calibration.probability(scores)
        parts.append((test, scores, scores >= choice.cutoff, probability))
    rows, scores, predicted, probability = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(rows)
    final = tune(model, sample, seed, inner)
    return Estimate(rows[order], scores[order], predicted[order], probability[order], final)


def _random_split(sample: Sample, share: float, seed: int, stratified: bool = True) -> Fold:
    """Split rows. Where chance leaves an outcome out of the test rows, stratify after all."""
    train, test = train_test_split(
        np.arange(len(sample)),
        test_size=share,
        random_state=seed,
        stratify=sample.truth if stratified else None,
    )
    if stratified or 0 < sample.truth[test].sum() < len(test):
        return train, test
    return _random_split(sample, share, seed)


PROTOCOLS = {"nested": nested, "split": split, "folds": folds, "leave_one_out": leave_one_out}
