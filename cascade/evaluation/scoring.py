"""Put notes to a model a chunk at a time, and keep what `predict` would make of them."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from cascade.console import progress
from cascade.errors import CascadeError
from cascade.evaluation.answers import AnswerKey, TopCodes
from cascade.evaluation.stages import StageGuesses
from cascade.inference.deciding import accept_threshold, coverage_threshold, decide
from cascade.inference.scorer import Scorer
from cascade.models.scores import Ranked
from cascade.note import Note

logger = logging.getLogger(__name__)

# For `--coverage` and for `--accept`.
TARGETS = (0.8, 0.9, 0.95)


class Answers:
    """A model's answers to the notes of `key`. Every table has a row for each of them."""

    def __init__(self, scorer: Scorer, key: AnswerKey, notes: Sequence[Note], k: int) -> None:
        self._scorer, self._key, self._k = scorer, key, k
        # The diagnoses, in the order that `predict` gives them.
        self.top = key.no_answers(k)
        self.accept_thresholds = _granted(accept_threshold, scorer)
        # What those thresholds are held against, for each suggestion of `top`.
        self.trust: np.ndarray = np.zeros(self.top.columns.shape)
        self.outside = ~key.has_text
        # The procedures and morphologies that are selected beside the diagnoses.
        self.other_codes: list[list[int]] = [[] for _ in notes]
        self._set_thresholds = _granted(coverage_threshold, scorer)
        self.set_sizes = {target: np.zeros(len(key), int) for target in self._set_thresholds}
        self.set_holds = {target: np.zeros(len(key), bool) for target in self._set_thresholds}
        # The answers of the "words" alone and of the "cascade" alone, where a model has both.
        self.parts: dict[str, TopCodes] = defaultdict(lambda: key.no_answers(k))
        self.stages: dict[str, StageGuesses] = {}

        rows, cut = np.flatnonzero(key.has_text), 0
        for start in progress(range(0, len(rows), scorer.chunk_notes), "Scoring the notes"):
            chunk = rows[start : start + scorer.chunk_notes]
            ranked = scorer.score([notes[row] for row in chunk])
            cut += len(ranked.cut)
            self._add_decisions(chunk, ranked)
            self._add_parts(chunk, ranked)
        if cut:
            logger.warning("Test notes that were cut short (see max_windows): %d.", cut)

    def _add_decisions(self, rows: np.ndarray, ranked: Ranked) -> None:
        decided = decide(self._scorer, ranked, min(self.accept_thresholds.values(), default=None))
        is_judged, depth = self._scorer.is_judged[ranked.codes], self.trust.shape[1]
        order = self._put(self.top, rows, ranked)[:, :depth]
        self.top.assigned[rows] = (decided.selected & is_judged).sum(axis=1)
        self.trust[rows, : order.shape[1]] = np.take_along_axis(decided.trust * is_judged, order, 1)
        self.outside[rows] = decided.outside
        for at, place in np.argwhere(decided.selected & ~is_judged):
            self.other_codes[rows[at]].append(ranked.codes[at, place])
        is_true = ranked.codes == self._key.truth[rows, None]
        for target, threshold in self._set_thresholds.items():
            members = decided.selected | (decided.probabilities >= threshold)
            self.set_sizes[target][rows] = members.sum(axis=1)
            self.set_holds[target][rows] = (members & is_true).any(axis=1)

    def _add_parts(self, rows: np.ndarray, ranked: Ranked) -> None:
        scorer = self._scorer
        for name, scores in ranked.parts.items():
            if name == "words":
                # With the rules too, or the encoder would get the credit for them.
                words = scorer.rules.applied(scorer.rank(ranked.notes, encoder=False))
                self._put(self.parts[name], rows, words)
            else:
                scores = np.where(scorer.is_judged[ranked.codes], scores, -np.inf)
                self.parts[name].put_best(rows, ranked.codes, scores)
        for name in ranked.stages if self._key.task.is_exclusive else ():
            if name not in self.stages:
                self.stages[name] = StageGuesses(name, self._key, self._k)
            self.stages[name].add(rows, ranked)

    def _put(self, top: TopCodes, rows: np.ndarray, ranked: Ranked) -> np.ndarray:
        """Keep the diagnoses of each shortlist, and return their places in it."""
        is_judged = self._scorer.is_judged[ranked.codes]
        order = np.argsort(~is_judged, axis=1, kind="stable")
        tables = (ranked.codes, np.where(is_judged, ranked.log_probs, -np.inf))
        top.put(rows, *(np.take_along_axis(table, order, axis=1) for table in tables))
        return order


def _granted(threshold: Callable[[Scorer, float], float], scorer: Scorer) -> dict[float, float]:
    """The threshold of each target that `predict` would not refuse."""
    granted = {}
    for target in TARGETS:
        with suppress(CascadeError):
            granted[target] = threshold(scorer, target)
    return granted
