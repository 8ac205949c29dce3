"""Put notes to a model a chunk at a time, and keep only what its evaluation needs."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from cascade.console import progress
from cascade.evaluation.answers import AnswerKey, Ranking
from cascade.evaluation.rubrics import rubric_of
from cascade.evaluation.stages import Stage
from cascade.inference.scorer import Scorer
from cascade.models.scores import Scores
from cascade.models.task import Task

logger = logging.getLogger(__name__)

# Of one chunk's table of notes by diseases. Several such tables are alive at once.
_MOST_SCORES = 4_000_000


class Tally(Protocol):
    """Something that needs each chunk's scores for every disease."""

    def add(self, rows: np.ndarray, texts: Sequence[str], scores: Scores) -> None: ...


class ExpertsAndStages:
    """The rankings of each expert alone, and of each stage."""

    def __init__(self, key: AnswerKey, k: int) -> None:
        self._key, self._k = key, k
        self._experts: dict[str, list[Ranking]] = defaultdict(list)
        self._stages: dict[str, Stage] = {}

    def add(self, rows: np.ndarray, texts: Sequence[str], scores: Scores) -> None:
        for name, values in scores.parts.items():
            self._experts[name].append(Ranking.of(values, _depth(self._key, self._k)))
        if scores.stages and rubric_of(self._key.task).judges_stages:
            probabilities = np.exp(scores.log_probs)
            for name, guesses in scores.stages.items():
                if name not in self._stages:
                    self._stages[name] = Stage(name, self._key.classes.diseases, self._k)
                self._stages[name].add(guesses, probabilities)

    def experts(self) -> dict[str, Ranking]:
        return {name: _rival(self._key, chunks) for name, chunks in self._experts.items()}

    def stages(self) -> dict[str, dict[str, float]]:
        return {name: stage.figures(self._key) for name, stage in self._stages.items()}


def rank_model(
    scorer: Scorer, key: AnswerKey, texts: Sequence[str], k: int, tallies: Iterable[Tally] = ()
) -> Ranking:
    """The model's best diseases with their log-probabilities, and what it assigns."""
    rows, chunks, cut = np.flatnonzero(key.has_text), [], 0
    for chunk in progress(_chunks(key, scorer.chunk_notes), "Scoring the notes"):
        scores = scorer.score(texts[chunk])
        cut += len(scores.cut)
        chunks.append(Ranking.of(scores.log_probs, _depth(key, k)))
        for tally in tallies:
            tally.add(rows[chunk], texts[chunk], scores)
    if cut:
        logger.warning("Test notes that were cut short (see max_windows): %d.", cut)
    return assigning(scorer.manifest.task, Ranking.joined(chunks, key.has_text))


def assigning(task: Task, ranking: Ranking) -> Ranking:
    """With what `predict` would assign, from a ranking by log-probability."""
    selections = map(task.selected, np.exp(ranking.scores))
    assigned = [1 if selected is None else int(selected.sum()) for selected in selections]
    return replace(ranking, assigned=np.array(assigned))


def rank_rival(key: AnswerKey, score: Callable[[slice], np.ndarray], k: int) -> Ranking:
    """A baseline's ranking. `score` takes a slice of the notes that have text."""
    chunks = _chunks(key, len(key))
    return _rival(key, [Ranking.of(score(chunk), _depth(key, k)) for chunk in chunks])


def _rival(key: AnswerKey, chunks: Iterable[Ranking]) -> Ranking:
    return rubric_of(key.task).rival_assigning(key, Ranking.joined(chunks, key.has_text))


def _depth(key: AnswerKey, k: int) -> int:
    return max(k, rubric_of(key.task).depth)


def _chunks(key: AnswerKey, most_notes: int) -> list[slice]:
    size, total = min(most_notes, max(1, _MOST_SCORES // len(key.classes))), key.has_text.sum()
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
