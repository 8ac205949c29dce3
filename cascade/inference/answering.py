"""From anonymized notes to predictions: what is decided, once the scores are there."""

import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cascade.analysis import Scope, affirmed, find_scopes
from cascade.inference.deciding import Decisions, accept_threshold, coverage_threshold, decide
from cascade.inference.explain import find_reasons
from cascade.inference.held_out import best_first
from cascade.inference.prediction import Evidence, Prediction, Reason, Request, Suggestion
from cascade.inference.scorer import Scorer
from cascade.models.scores import Scores
from cascade.note import Note

logger = logging.getLogger(__name__)


class Answerer:
    """Answers one request. Making it refuses a request that the model can't serve."""

    def __init__(self, scorer: Scorer, request: Request) -> None:
        self.scorer = scorer
        self.manifest = scorer.manifest
        self.request = request
        self.set_threshold = request.coverage and coverage_threshold(scorer, request.coverage)
        self.accept_threshold = request.accept and accept_threshold(scorer, request.accept)
        # The notes so far that were "empty", or "cut" short.
        self.unread = Counter[str]()

    def stream(self, notes: Iterable[Note]) -> Iterator[Prediction]:
        notes = iter(notes)
        while chunk := list(itertools.islice(notes, self.scorer.chunk_notes)):
            yield from self.answer(chunk)

    def answer(self, notes: Sequence[Note]) -> Iterator[Prediction]:
        """Score these notes together."""
        texts = [note.text for note in notes if note.text.strip()]
        scores = self.scorer.score(texts) if texts else Scores(np.empty((0, 0)), {})
        decisions = decide(self.scorer, texts, scores.log_probs, self.accept_threshold)
        self.unread.update(empty=len(notes) - len(texts), cut=len(scores.cut))
        rows = iter(range(len(texts)))
        for note in notes:
            blank = self.request.unanswered(note, self.manifest.id)
            yield self._fill(blank, scores, decisions, next(rows)) if note.text.strip() else blank

    def _fill(
        self, blank: Prediction, scores: Scores, decisions: Decisions, row: int
    ) -> Prediction:
        request = self.request
        ranked, suggestions = self._suggestions(blank.text, scores, decisions, row)
        first, outside = suggestions[0], bool(decisions.outside[row])
        prediction = dataclasses.replace(
            blank,
            suggestions=suggestions,
            relations=dict(self.manifest.diseases[ranked[0]].relations),
            stages={stage: guesses[row] for stage, guesses in scores.stages.items()},
            outside=outside,
            rival=decisions.rivals[row],
            accepted=None
            if request.accept is None
            else bool(decisions.accepted[row, ranked[0]])
            and all(each.accepted for each in suggestions if each.selected),
            review=None
            if request.min_confidence is None
            else outside or first.probability < request.min_confidence,
        )
        return self._explained(prediction, ranked[0]) if request.explain else prediction

    def _suggestions(
        self, text: str, scores: Scores, decisions: Decisions, row: int
    ) -> tuple[list[int], list[Suggestion]]:
        """The columns of the diseases to suggest, best first, and the suggestions."""
        request, diseases = self.request, self.manifest.diseases
        probabilities = np.exp(scores.log_probs[row])
        selected = self.manifest.task.selected(probabilities)
        ranked = best_first(scores.log_probs[row], self._count(probabilities, selected)).tolist()
        sentences = self.scorer.supporting_sentences(text, ranked) if request.explain else {}
        one_by_one = selected is not None and request.accept is not None
        return ranked, [
            Suggestion(
                diseases[index].label,
                diseases[index].code,
                float(probabilities[index]),
                selected=None if selected is None else bool(selected[index]),
                evidence=Evidence.at(text, *sentences[index]) if index in sentences else None,
                accepted=bool(decisions.accepted[row, index]) if one_by_one else None,
            )
            for index in ranked
        ]

    def _count(self, probabilities: np.ndarray, selected: np.ndarray | None) -> int:
        if self.set_threshold is not None:
            return max(1, int((probabilities >= self.set_threshold).sum()))
        # No diagnosis that is to be assigned is left out.
        return max(self.request.k, 0 if selected is None else int(selected.sum()))

    def _explained(self, prediction: Prediction, disease: int) -> Prediction:
        text, scopes, breaks = prediction.text, find_scopes(prediction.text), []
        if self.manifest.components.assertions:
            # Otherwise taking out "se descarta" would bring back what it denies.
            text = affirmed(text)
            breaks = [edge for scope in scopes for edge in (scope.start, scope.end)]

        def score(shortened: Sequence[str]) -> np.ndarray:
            return self.scorer.score(shortened, whole=text).log_probs

        probability = prediction.suggestions[0].probability
        if text != prediction.text:
            probability = float(np.exp(score([text])[0, disease]))
        reasons = find_reasons(text, disease, probability, score, breaks)
        reasons = [dataclasses.replace(r, assertion=_assertion(r, scopes)) for r in reasons]
        return dataclasses.replace(prediction, reasons=reasons, scopes=scopes)


def _assertion(reason: Reason, scopes: Sequence[Scope]) -> str | None:
    """The kind of the scope that a reason lies in. One that discounts it comes first."""
    over = [scope for scope in scopes if scope.start < reason.end and reason.start < scope.end]
    return max(over, key=lambda scope: scope.discounted).kind if over else None


def warn_of_unread(tally: Counter[str]) -> None:
    if tally["empty"]:
        logger.warning("Empty notes, which get no suggestion: %d.", tally["empty"])
    if tally["cut"]:
        logger.warning("Notes longer than the encoder reads (see max_windows): %d.", tally["cut"])
