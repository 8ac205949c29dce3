"""From anonymized notes to predictions: what is decided, once the scores are there."""

import dataclasses
import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cascade.errors import CascadeError, option
from cascade.inference.explain import find_reasons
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
        self.set_threshold = self._checked_threshold(request.coverage) if request.coverage else None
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
        self.unread.update(empty=len(notes) - len(texts), cut=len(scores.cut))
        rows = iter(range(len(texts)))
        for note in notes:
            blank = self.request.unanswered(note, self.manifest.id)
            yield self._decide(blank, scores, next(rows)) if note.text.strip() else blank

    def _decide(self, blank: Prediction, scores: Scores, row: int) -> Prediction:
        request, diseases = self.request, self.manifest.diseases
        probabilities = np.exp(scores.log_probs[row])
        selected = self.manifest.task.selected(probabilities)
        ranked = np.argsort(-scores.log_probs[row], kind="stable")
        ranked = ranked[: self._count(probabilities, selected)].tolist()
        sentences = scores.sentences[row] if request.explain and scores.sentences else {}
        suggestions = [
            Suggestion(
                diseases[index].label,
                diseases[index].code,
                float(probabilities[index]),
                selected=None if selected is None else bool(selected[index]),
                evidence=Evidence.at(blank.text, *sentences[index]) if index in sentences else None,
            )
            for index in ranked
        ]
        confidence = suggestions[0].probability
        return dataclasses.replace(
            blank,
            suggestions=suggestions,
            relations=dict(diseases[ranked[0]].relations),
            stages={stage: guesses[row] for stage, guesses in scores.stages.items()},
            outside=False,
            review=None if request.min_confidence is None else confidence < request.min_confidence,
            reasons=self._reasons(blank.text, ranked[0], confidence) if request.explain else None,
        )

    def _count(self, probabilities: np.ndarray, selected: np.ndarray | None) -> int:
        if self.set_threshold is not None:
            return max(1, int((probabilities >= self.set_threshold).sum()))
        # No diagnosis that is to be assigned is left out.
        return max(self.request.k, 0 if selected is None else int(selected.sum()))

    def _reasons(self, text: str, disease: int, probability: float) -> list[Reason]:
        def score(shortened: Sequence[str]) -> np.ndarray:
            return self.scorer.score(shortened, whole=text).log_probs

        return find_reasons(text, disease, probability, score)

    def _checked_threshold(self, coverage: float) -> float:
        folder, count = self.scorer.folder, len(self.manifest.components.conformal or ())
        threshold = self.scorer.set_threshold(coverage)
        if threshold is None:
            raise CascadeError(
                f"{folder} was trained with no calibration notes, which {option('coverage')} "
                f"needs. Train with calibration_size=0.1, or use {option('k')}."
            )
        if coverage > count / (count + 1):
            raise CascadeError(
                f"{folder} has {count} calibration notes, too few to guarantee a coverage "
                f"of {coverage}. Ask for {int(1000 * count / (count + 1)) / 1000} at most, or "
                "train with a larger calibration_size."
            )
        return threshold


def warn_of_unread(tally: Counter[str]) -> None:
    if tally["empty"]:
        logger.warning("Empty notes, which get no suggestion: %d.", tally["empty"])
    if tally["cut"]:
        logger.warning("Notes longer than the encoder reads (see max_windows): %d.", tally["cut"])
