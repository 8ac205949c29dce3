"""The early exit: the cheap experts answer alone when they are sure, and the encoder is spared."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from scipy.special import logsumexp

from cascade.models.manifest import Manifest
from cascade.models.neural import CascadeExpert
from cascade.models.optimized import EarlyExit
from cascade.models.scores import Scores
from cascade.models.task import SeveralDiagnoses, Task

# Keeps the log odds of a certain or an impossible diagnosis finite.
_LOG_RANGE = (-100.0, -1e-12)
# The most, in log odds, that a note's length adds to its lead or takes from it.
_MOST_FOR_LENGTH = 1.0


class TwoSpeeds(Protocol):
    manifest: Manifest
    cascade: CascadeExpert | None

    def score_cheaply(self, texts: Sequence[str]) -> Scores: ...

    def score_fully(self, texts: Sequence[str], whole: str | None = None) -> Scores: ...


def score_with_exit(
    scorer: TwoSpeeds, rule: EarlyExit, texts: Sequence[str], whole: str | None
) -> Scores:
    """Copies of `whole` all go the way that it went, so that their scores compare with its own."""
    task = scorer.manifest.task
    if whole is not None:
        [is_sure] = skips(task, rule, scorer.score_cheaply([whole]).log_probs, [whole])
        if not is_sure:
            return scorer.score_fully(texts, whole)
    cheap = scorer.score_cheaply(texts)
    unsure = np.flatnonzero(~skips(task, rule, cheap.log_probs, texts)).tolist()
    log_probs = rescaled(task, cheap.log_probs, rule.scale)
    cheap = dataclasses.replace(
        cheap, log_probs=log_probs, stages=_stages(scorer.cascade, log_probs), parts={}
    )
    if whole is not None or not unsure:
        return cheap
    return _merged(cheap, scorer.score_fully([texts[row] for row in unsure]), unsure)


def skips(task: Task, rule: EarlyExit, cheap: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """Which notes the cheap experts answer alone, given their log-probabilities."""
    return leads(task, cheap) + length_allowance(rule, texts) >= rule.lead


def length_allowance(rule: EarlyExit, texts: Sequence[str]) -> np.ndarray:
    """Twice the length needs half the odds, so the encoder's time goes where it changes most."""
    if not rule.usual_length:
        return np.zeros(len(texts))
    lengths = np.array([max(len(text), 1) for text in texts])
    return np.log(lengths / rule.usual_length).clip(-_MOST_FOR_LENGTH, _MOST_FOR_LENGTH)


def leads(task: Task, log_probs: np.ndarray) -> np.ndarray:
    """How far each note's decision is from changing, in log odds."""
    if isinstance(task, SeveralDiagnoses):
        return np.abs(_log_odds(log_probs) - _log_odds(np.log(task.threshold))).min(axis=1)
    second, first = np.partition(log_probs, -2, axis=1)[:, -2:].clip(*_LOG_RANGE).T
    return first - second


def rescaled(task: Task, log_probs: np.ndarray, scale: float) -> np.ndarray:
    """Sharper or flatter probabilities, in the same order."""
    if scale == 1:
        return log_probs
    if isinstance(task, SeveralDiagnoses):
        return task.log_probs(scale * _log_odds(log_probs))
    # A ranker leaves some probability to the codes that nobody proposed.
    return task.log_probs(scale * log_probs) + logsumexp(log_probs, axis=1, keepdims=True)


def _log_odds(log_probs: np.ndarray) -> np.ndarray:
    log_probs = np.clip(log_probs, *_LOG_RANGE)
    return log_probs - np.log(-np.expm1(log_probs))


def _stages(cascade: CascadeExpert | None, log_probs: np.ndarray) -> dict[str, list[str]]:
    """No stage ran, so each gets the value that these probabilities favour."""
    if cascade is None:
        return {}
    tree = cascade.architecture.tree
    return tree.guesses(log_probs[:, : len(tree.paths)])


def _merged(cheap: Scores, full: Scores, rows: list[int]) -> Scores:
    """`full` in those rows. The result has no `parts`, as the encoder's lacks the other rows."""

    def overlay(under: Any, over: Any) -> Any:
        merged = under.copy()
        for row, value in zip(rows, over, strict=True):
            merged[row] = value
        return merged

    return dataclasses.replace(
        cheap,
        log_probs=overlay(cheap.log_probs, full.log_probs),
        stages={name: overlay(cheap.stages[name], full.stages[name]) for name in full.stages},
        cut=[rows[index] for index in full.cut],
    )
