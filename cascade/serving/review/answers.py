"""A model's answer about a note, as the store keeps it and the queue ranks it."""

import json
import statistics
from dataclasses import asdict, dataclass
from typing import NamedTuple

from cascade.inference.prediction import Prediction
from cascade.note import Diagnosis

# Why a note stands where it does in the queue, the most urgent first.
REASONS = ("label", "outside", "doubtful", "confident")
CONFIDENT = 0.8
# A first suggestion below this is ticked like any other, so the coder is warned.
_GUESS = 0.2
_STEPS = 1000


class Suggested(NamedTuple):
    label: str
    code: str | None
    probability: float
    # Whether the model would assign it.
    proposed: bool

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.label, self.code)


@dataclass(frozen=True)
class Answer:
    model: str
    several: bool
    suggestions: list[Suggested]
    outside: bool
    # A diagnosis that the model can't suggest, and that fits the note better.
    rival: Diagnosis | None

    @classmethod
    def of(cls, prediction: Prediction, several: bool) -> "Answer":
        suggestions = [
            Suggested(found.label, found.code, found.probability, not rank or bool(found.selected))
            for rank, found in enumerate(prediction.suggestions)
        ]
        rival = prediction.rival and Diagnosis(prediction.rival.label, prediction.rival.code)
        return cls(prediction.model, several, suggestions, prediction.outside, rival or None)

    @classmethod
    def from_json(cls, stored: str) -> "Answer":
        fields = json.loads(stored)
        fields["suggestions"] = [Suggested(*row) for row in fields["suggestions"]]
        return cls(**fields | {"rival": fields["rival"] and Diagnosis(*fields["rival"])})

    @property
    def proposed(self) -> list[Diagnosis]:
        return [suggested.diagnosis for suggested in self.suggestions if suggested.proposed]

    @property
    def confidence(self) -> float:
        return statistics.fmean([s.probability for s in self.suggestions if s.proposed] or [0])

    @property
    def is_guess(self) -> bool:
        return all(suggested.probability < _GUESS for suggested in self.suggestions)

    def columns(self, label_in_doubt: bool) -> dict[str, str | int]:
        """The columns of `notes` that follow from this answer."""
        if label_in_doubt or self.outside:
            reason = "label" if label_in_doubt else "outside"
        else:
            reason = "confident" if self.confidence >= CONFIDENT else "doubtful"
        first = self.proposed[0] if self.suggestions else ()
        return {
            "model": self.model,
            "answer": json.dumps(asdict(self), ensure_ascii=False),
            "suggested": " ".join(filter(None, first)),
            "reason": reason,
            "priority": REASONS.index(reason) * _STEPS + int(self.confidence * (_STEPS - 1)),
        }
