"""A model's answer about a note, as the store keeps it and the queue ranks it."""

import json
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, cast

from cascade.inference.prediction import Prediction, Span, Suggestion
from cascade.note import Diagnosis
from cascade.serving.review.sheets import Kind, Poa, SheetRow, diagnoses_in, filter_words

# Why a note stands where it does in the queue, the most urgent first.
REASONS = ("label", "outside", "doubtful", "confident")
CONFIDENT = 0.8
# A first suggestion below this is ticked like any other, so the coder is warned.
_GUESS = 0.2
_STEPS = 1000
_FEWEST_DIAGNOSES, _MOST_UNTICKED = 5, 8


class Suggested(NamedTuple):
    label: str
    code: str | None
    probability: float
    # Whether the model would assign it.
    proposed: bool
    kind: Kind = "diagnosis"
    poa: Poa | None = None
    # Each one's start and end in the stored text, and its status. The best comes first.
    mentions: Sequence[Span] = ()

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.label, self.code)

    @property
    def status(self) -> str | None:
        """Such as "negated", if no mention says that it is a present problem."""
        statuses = [status for _, _, status in self.mentions]
        return statuses[0] if statuses and not {None, "present"} & set(statuses) else None


@dataclass(frozen=True)
class Answer:
    model: str
    several: bool
    # The principal diagnosis comes first.
    suggestions: list[Suggested]
    outside: bool
    # A diagnosis that the model can't suggest, and that fits the note better.
    rival: Diagnosis | None

    @classmethod
    def of(
        cls, prediction: Prediction, several: bool, moved: Callable[[Sequence[Span]], list[Span]]
    ) -> "Answer":
        """`moved` takes mentions from the text that was predicted on to the one that is stored."""

        def suggested(found: Suggestion, kind: Kind, is_first: bool = False) -> Suggested:
            proposed, poa = is_first or bool(found.selected), cast(Poa | None, found.poa)
            mentions = moved(found.mentions)
            return Suggested(
                found.label, found.code, found.probability, proposed, kind, poa, mentions
            )

        diagnoses = sorted(prediction.suggestions, key=lambda s: (not s.principal, not s.selected))
        others = {"procedure": prediction.procedures, "morphology": prediction.morphologies}
        suggestions = [
            suggested(found, "diagnosis", not rank)
            for rank, found in enumerate(_worth_showing(diagnoses, _FEWEST_DIAGNOSES))
        ]
        for kind, listed in others.items():
            suggestions += [suggested(s, cast(Kind, kind)) for s in _worth_showing(listed or [], 0)]
        rival = prediction.rival and Diagnosis(prediction.rival.label, prediction.rival.code)
        return cls(prediction.model, several, suggestions, prediction.outside, rival or None)

    @classmethod
    def from_json(cls, stored: str) -> "Answer":
        fields = json.loads(stored)
        fields["suggestions"] = [Suggested(*row) for row in fields["suggestions"]]
        return cls(**fields | {"rival": fields["rival"] and Diagnosis(*fields["rival"])})

    @property
    def sheet(self) -> list[SheetRow]:
        return [
            SheetRow(s.label, s.code, s.kind, s.proposed, not rank and s.kind == "diagnosis", s.poa)
            for rank, s in enumerate(self.suggestions)
        ]

    @property
    def proposed(self) -> list[Diagnosis]:
        return diagnoses_in(self.sheet)

    @property
    def confidence(self) -> float:
        return statistics.fmean([s.probability for s in self.suggestions if s.proposed] or [0])

    @property
    def is_guess(self) -> bool:
        return all(suggested.probability < _GUESS for suggested in self.suggestions)

    @property
    def is_unmarked(self) -> bool:
        """Whether the note doesn't name the first suggestion, so only `explain` can mark it."""
        return any(not first.mentions for first in self.suggestions[:1])

    def columns(self, given: Sequence[Diagnosis]) -> dict[str, str | int | None]:
        """The columns of `notes` that follow from this answer, and from labels in doubt."""
        if given or self.outside:
            reason = "label" if given else "outside"
        else:
            reason = "confident" if self.confidence >= CONFIDENT else "doubtful"
        return {
            "model": self.model,
            "answer": json.dumps(asdict(self), ensure_ascii=False),
            "suggested": filter_words(self.sheet),
            "reason": reason,
            "priority": REASONS.index(reason) * _STEPS + int(self.confidence * (_STEPS - 1)),
            "given": json.dumps(given, ensure_ascii=False) if given else None,
        }


def _worth_showing(found: Sequence[Suggestion], fewest: int) -> list[Suggestion]:
    """The record, and of the rest those that are likely, or the best for a mention of their own."""
    shown = list(found[:fewest])
    for suggestion in found[fewest:]:
        named = {mention[:2] for each in shown for mention in each.mentions}
        is_new = any(mention[:2] not in named for mention in suggestion.mentions[:1])
        has_room = sum(not each.selected for each in shown) < _MOST_UNTICKED
        if suggestion.selected or (has_room and (is_new or suggestion.probability >= _GUESS)):
            shown.append(suggestion)
    return shown
