"""From anonymized notes to predictions: what `decide` chose, with its words and its mentions."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from cascade.analysis import Analysis
from cascade.inference.deciding import Decisions, accept_threshold, coverage_threshold, decide
from cascade.inference.explain import locate, reasons_for, sentence_of
from cascade.inference.pieces import collector_paused, pieces
from cascade.inference.prediction import Prediction, Request, Sentence, Suggestion
from cascade.inference.scorer import Scorer
from cascade.models.scores import Ranked
from cascade.note import Note, Span
from ontology.codes import DIAGNOSIS, MORPHOLOGY, PROCEDURE

logger = logging.getLogger(__name__)

# A less likely suggestion points only to its names, and not to the words that resemble them.
_WORTH_LOCATING = 0.1

# The mentions of each note's candidates, by the note's row and the candidate's place.
_Mentions = dict[tuple[int, int], Sequence[Span]]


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
        chunks = pieces(notes, self.scorer.chunk_notes)
        while True:
            # Drawing a chunk reads and masks its notes.
            with collector_paused():
                answers = list(self.answer(next(chunks, [])))
            if not answers:
                return
            yield from answers

    def answer(self, notes: Sequence[Note]) -> Iterator[Prediction]:
        """Score these notes together."""
        filled = [note for note in notes if note.text.strip()]
        self.unread.update(empty=len(notes) - len(filled))
        answers = self._predictions(filled)
        for note in notes:
            blank = not note.text.strip()
            yield (
                self.request.unanswered(note, self.manifest.id, self.scorer.kinds_held)
                if blank
                else next(answers)
            )

    def _predictions(self, notes: Sequence[Note]) -> Iterator[Prediction]:
        request, ranked = self.request, self.scorer.score(notes)
        decisions = decide(self.scorer, ranked, self.accept_threshold, request.accept)
        self.unread.update(cut=len(ranked.cut))
        shown = self._shown(ranked, decisions)
        mentions = self._mentions(ranked, decisions, shown)
        found = self._suggestions(notes, ranked, decisions, shown, mentions)
        # The place of each note's first diagnosis.
        first = self.scorer.is_judged[ranked.codes].argmax(axis=1)
        cells = (np.arange(len(notes)), first)
        reasons = (
            [None] * len(notes)
            if not request.explain
            else reasons_for(
                self.scorer,
                ranked.notes,
                ranked.codes[cells],
                decisions.probabilities[cells],
                [mentions.get(cell, ()) for cell in enumerate(first.tolist())],
            )
        )
        outside, accepted = decisions.outside.tolist(), decisions.complete.tolist()
        for row, (note, own, code) in enumerate(
            zip(notes, found, ranked.codes[cells].tolist(), strict=True)
        ):
            suggestions = self._filled_up(own[self.manifest.kind], ranked.codes[row])
            least = request.min_confidence
            yield Prediction(
                note.id,
                suggestions,
                relations=dict(self.manifest.diseases[code].relations),
                stages={stage: guesses[row] for stage, guesses in ranked.stages.items()},
                review=None
                if least is None
                else outside[row] or suggestions[0].probability < least,
                reasons=reasons[row],
                text=note.text,
                kept=note.kept,
                model=self.manifest.id,
                outside=outside[row],
                rival=decisions.rivals[row],
                accepted=None if request.accept is None else accepted[row],
                scopes=ranked.notes.analyses[row].scopes if request.explain else None,
                procedures=own.get(PROCEDURE),
                morphologies=own.get(MORPHOLOGY),
                checks=decisions.checks[row],
                episode=note.episode,
            )

    def _shown(self, ranked: Ranked, decisions: Decisions) -> np.ndarray:
        """The first k of each kind, or a conformal set, and every candidate that is selected."""
        if self.set_threshold is not None:
            return decisions.selected | (decisions.probabilities >= self.set_threshold)
        shown, kinds = decisions.selected.copy(), self.scorer.kinds[ranked.codes]
        for kind in self.scorer.kinds_held:
            shown |= (kinds == kind) & (np.cumsum(kinds == kind, axis=1) <= self.request.k)
        return shown

    def _mentions(self, ranked: Ranked, decisions: Decisions, shown: np.ndarray) -> _Mentions:
        rows, places = np.nonzero(shown)
        likely = (decisions.probabilities[shown] >= _WORTH_LOCATING) | (places == 0)
        found = locate(
            self.scorer, ranked.notes, rows, ranked.codes[shown], likely | self.request.explain
        )
        cells = list(zip(rows.tolist(), places.tolist(), strict=True))
        return {cells[at]: spans for at, spans in found.items()}

    def _suggestions(
        self,
        notes: Sequence[Note],
        ranked: Ranked,
        decisions: Decisions,
        shown: np.ndarray,
        mentions: _Mentions,
    ) -> list[dict[str, list[Suggestion]]]:
        """Each note's, under each kind of code."""
        request, diseases = self.request, self.manifest.diseases
        several = not self.manifest.task.is_exclusive
        found: list[dict[str, list[Suggestion]]] = [
            {kind: [] for kind in self.scorer.kinds_held} for _ in notes
        ]
        tables = (ranked.codes, decisions.probabilities, decisions.selected, decisions.accepted)
        cells = (
            each.tolist() for each in (*np.nonzero(shown), *(table[shown] for table in tables))
        )
        for row, place, code, probability, selected, accepted in zip(*cells, strict=True):
            note, disease, spans = notes[row], diseases[code], mentions.get((row, place), ())
            analysis, is_diagnosis = (
                ranked.notes.analyses[row],
                several and disease.kind == DIAGNOSIS,
            )
            sentence = sentence_of(analysis, spans[0]) if request.explain and spans else None
            found[row][disease.kind].append(
                Suggestion(
                    disease.label,
                    disease.code,
                    probability,
                    selected=selected if several else None,
                    evidence=Sentence.at(note.text, *sentence) if sentence else None,
                    accepted=accepted if several and request.accept else None,
                    mentions=tuple(_as_given(span, note) for span in spans),
                    principal=(selected and place == 0) if is_diagnosis else None,
                    poa=self._poa(ranked, row, code, analysis, spans)
                    if is_diagnosis and selected
                    else None,
                )
            )
        return found

    def _poa(
        self, ranked: Ranked, row: int, code: int, note: Analysis, spans: Sequence[Span]
    ) -> str:
        """As the guidelines' record has it, or else by where the note first mentions the code."""
        if self.scorer.rules.is_poa_exempt(self.manifest.diseases[code].code):
            return "E"
        if self.scorer.rules.names:
            [reading] = self.scorer.rules.names.read(ranked.notes.select([row]))
            if (entry := reading.record.get(code)) and entry.poa:
                return entry.poa
        return "S" if spans and note.section_at(min(s.start for s in spans)) != "course" else "D"

    def _filled_up(self, suggestions: list[Suggestion], listed: np.ndarray) -> list[Suggestion]:
        """A `k` beyond the shortlist gets the commonest of the codes that no source proposed."""
        if (missing := self.request.k - len(suggestions)) <= 0 or self.set_threshold is not None:
            return suggestions
        taken, selected = set(listed.tolist()), None if self.manifest.task.is_exclusive else False
        others = (d for at, d in enumerate(self.manifest.diseases) if at not in taken)
        of_kind = itertools.islice((d for d in others if d.kind == self.manifest.kind), missing)
        accepted = selected if self.request.accept else None
        principal = selected if self.manifest.kind == DIAGNOSIS else None
        return suggestions + [
            Suggestion(d.label, d.code, 0.0, selected, accepted=accepted, principal=principal)
            for d in of_kind
        ]


def _as_given(span: Span, note: Note) -> Span:
    start, end = note.given_span(span.start, span.end)
    return Span(start, end, span.status)


def warn_of_unread(tally: Counter[str]) -> None:
    if tally["empty"]:
        logger.warning("Empty notes, which get no suggestion: %d.", tally["empty"])
    if tally["cut"]:
        logger.warning("Notes longer than the encoder reads (see max_windows): %d.", tally["cut"])
