"""Put notes to a model a chunk at a time, and keep only what its evaluation needs."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np
from scipy import sparse

from cascade.console import progress
from cascade.evaluation.answers import NONE, AnswerKey, Ranking
from cascade.evaluation.rubrics import rubric_of
from cascade.evaluation.stages import Stage
from cascade.inference.scorer import Scorer
from cascade.models.scores import Ranked
from cascade.models.task import Task
from cascade.note import Note

logger = logging.getLogger(__name__)

# Of one chunk's table of notes by diseases. Several such tables are alive at once.
_MOST_SCORES = 4_000_000


class Tally(Protocol):
    """Something that needs each chunk's whole shortlists."""

    def add(self, rows: np.ndarray, ranked: Ranked) -> None: ...


class ExpertsAndStages:
    """The rankings of the words alone, of the cascade alone, and of each stage."""

    def __init__(self, scorer: Scorer, key: AnswerKey, k: int) -> None:
        self._judged, self._key, self._k = scorer.is_judged, key, k
        self._experts: dict[str, list[Ranking]] = defaultdict(list)
        self._stages: dict[str, Stage] = {}

    def add(self, rows: np.ndarray, ranked: Ranked) -> None:
        for name, values in ranked.parts.items():
            scores = np.where(self._judged[ranked.codes], values, -np.inf)
            best = Ranking.of(scores, _depth(self._key, self._k))
            self._experts[name].append(_named(best, ranked.codes))
        if ranked.stages and rubric_of(self._key.task).judges_stages:
            starts = ranked.codes.shape[1] * np.arange(len(rows) + 1)
            cells = (np.exp(ranked.log_probs).ravel(), ranked.codes.ravel(), starts)
            probabilities = sparse.csr_matrix(cells, (len(rows), len(self._key.classes)))
            for name, guesses in ranked.stages.items():
                if name not in self._stages:
                    self._stages[name] = Stage(name, self._key.classes.diseases, self._k)
                self._stages[name].add(guesses, probabilities)

    def experts(self) -> dict[str, Ranking]:
        return {name: _rival(self._key, chunks) for name, chunks in self._experts.items()}

    def stages(self) -> dict[str, dict[str, float]]:
        return {name: stage.figures(self._key) for name, stage in self._stages.items()}


def rank_model(
    scorer: Scorer, key: AnswerKey, notes: Sequence[Note], k: int, tallies: Iterable[Tally] = ()
) -> Ranking:
    """The model's best diagnoses and their log-probabilities, in `predict`'s order."""
    rows, chunks, cut = np.flatnonzero(key.has_text), [], 0
    for start in progress(range(0, len(rows), scorer.chunk_notes), "Scoring the notes"):
        chunk = rows[start : start + scorer.chunk_notes]
        ranked = scorer.score([notes[row] for row in chunk])
        cut += len(ranked.cut)
        judged = scorer.is_judged[ranked.codes]
        first = np.argsort(~judged, axis=1, kind="stable")[:, : _depth(key, k)]
        scores = np.take_along_axis(np.where(judged, ranked.log_probs, -np.inf), first, axis=1)
        chunks.append(_named(Ranking(first, scores, np.ones(len(chunk), int)), ranked.codes))
        for tally in tallies:
            tally.add(chunk, ranked)
    if cut:
        logger.warning("Test notes that were cut short (see max_windows): %d.", cut)
    return assigning(scorer.manifest.task, Ranking.joined(chunks, key.has_text))


def assigning(task: Task, ranking: Ranking) -> Ranking:
    """With what `predict` would assign, from a ranking by log-probability."""
    return replace(ranking, assigned=task.selected(np.exp(ranking.scores)).sum(axis=1))


def _named(ranking: Ranking, codes: np.ndarray) -> Ranking:
    """From places in each note's shortlist to the model's columns."""
    columns = np.take_along_axis(codes, ranking.columns, axis=1)
    return replace(ranking, columns=np.where(np.isfinite(ranking.scores), columns, NONE))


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
