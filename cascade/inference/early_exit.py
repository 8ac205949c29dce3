"""The early exit: the words answer alone when they are sure, and the encoder is spared."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import logsumexp

from cascade.models.optimized import EarlyExit
from cascade.models.scores import UNPROPOSED, Ranked
from cascade.models.sources.notes import AnalysedNotes
from cascade.models.task import OneDiagnosis, SeveralDiagnoses, Task

if TYPE_CHECKING:
    from cascade.inference.scorer import Scorer

# Keeps the log odds of a certain or an impossible diagnosis finite.
_LOG_RANGE = (-100.0, -1e-12)
# The most, in log odds, that a note's length adds to its lead or takes from it.
_MOST_FOR_LENGTH = 1.0


def score_with_exit(
    scorer: "Scorer",
    rule: EarlyExit,
    notes: AnalysedNotes,
    whole: str | None,
    originals: AnalysedNotes | None,
) -> Ranked:
    """Copies go the way that their originals went, so that their scores compare."""
    task, words = scorer.manifest.task, scorer.rank(notes, encoder=False)
    originals = originals if whole is None else scorer.analyse([whole])
    judged = scorer.rank(originals, encoder=False) if originals else words
    sure = skips(task, rule, judged.log_probs, [each.text for each in judged.notes.analyses])
    unsure = np.flatnonzero(~np.broadcast_to(sure, len(notes))).tolist()
    words = dataclasses.replace(words, log_probs=rescaled(task, words.log_probs, rule.scale))
    words = dataclasses.replace(words, stages=_stages(scorer, words))
    return _merged(words, scorer.rank(notes.select(unsure), whole), unsure) if unsure else words


def skips(task: Task, rule: EarlyExit, words: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """Which notes the words answer alone, given their log-probabilities."""
    return leads(task, words) + length_allowance(rule, texts) >= rule.lead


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
    return OneDiagnosis(True).log_probs(scale * log_probs) + logsumexp(
        log_probs, axis=1, keepdims=True
    )


def _log_odds(log_probs: np.ndarray) -> np.ndarray:
    log_probs = np.clip(log_probs, *_LOG_RANGE)
    return log_probs - np.log(-np.expm1(log_probs))


def _stages(scorer: "Scorer", words: Ranked) -> dict[str, list[str]]:
    """No stage ran, so each gets the value that these probabilities favour."""
    assert scorer.cascade
    tree = scorer.cascade.architecture.tree
    # The last column takes the codes that the cascade was not trained on.
    table = np.full((len(words.codes), len(tree.paths) + 1), UNPROPOSED)
    np.put_along_axis(table, words.codes.clip(max=len(tree.paths)), words.log_probs, axis=1)
    return tree.guesses(table[:, :-1])


def _merged(words: Ranked, full: Ranked, rows: list[int]) -> Ranked:
    """`full` in those rows. The result has no `parts`, as the encoder's lacks the other rows."""

    def overlay(under: Any, over: Any) -> Any:
        merged = under.copy()
        for row, value in zip(rows, over, strict=True):
            merged[row] = value
        return merged

    return Ranked(
        words.notes,
        overlay(words.codes, full.codes),
        overlay(words.log_probs, full.log_probs),
        overlay(words.principal, full.principal),
        stages={name: overlay(words.stages[name], full.stages[name]) for name in full.stages},
        cut=[rows[index] for index in full.cut],
    )
