"""What is asked of a model, and what it says about one note."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from cascade.errors import CascadeError
from cascade.note import Note


@dataclass(frozen=True)
class Evidence:
    """The sentence of the anonymized note that best supports a suggestion."""

    sentence: str = field(repr=False)
    start: int
    end: int

    @classmethod
    def at(cls, text: str, start: int, end: int) -> "Evidence":
        return cls(text[start:end], start, end)


@dataclass(frozen=True)
class Suggestion:
    label: str
    code: str | None
    probability: float
    # Whether to assign it, where a note has several diagnoses.
    selected: bool | None = None
    evidence: Evidence | None = None

    def to_dict(self) -> dict[str, Any]:
        row = {"label": self.label, "code": self.code, "probability": self.probability}
        optional = {"selected": self.selected, "evidence": self.evidence and asdict(self.evidence)}
        return row | {name: value for name, value in optional.items() if value is not None}


@dataclass(frozen=True)
class Reason:
    """A phrase of the anonymized note, and how far the probability falls without it."""

    phrase: str = field(repr=False)
    start: int
    end: int
    weight: float


@dataclass(frozen=True)
class Prediction:
    """`review` and `reasons` are None unless they were asked for."""

    id: str
    suggestions: list[Suggestion]
    # Those of the first suggestion.
    relations: dict[str, str]
    # Each stage's own guess.
    stages: dict[str, str]
    review: bool | None = None
    reasons: list[Reason] | None = None
    # The anonymized note, which the reasons' offsets point into.
    text: str = field(default="", repr=False)
    kept: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The id of the model that answered.
    model: str = ""
    # Whether the note seems to be about nothing that the model can suggest.
    outside: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The row that `cascade predict` prints."""
        row: dict[str, Any] = {
            "id": self.id,
            **self.kept,
            "suggestions": [suggestion.to_dict() for suggestion in self.suggestions],
            "relations": self.relations,
            "stages": self.stages,
            "model": self.model,
            "outside": self.outside,
        }
        if self.review is not None:
            row["review"] = self.review
        if self.reasons is not None:
            row["reasons"] = [asdict(reason) for reason in self.reasons]
        return row


@dataclass(frozen=True)
class Request:
    k: int = 2
    coverage: float | None = None
    min_confidence: float | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        if self.k < 1:
            raise CascadeError(f"-k is {self.k}. Ask for one suggestion or more.")
        if self.coverage is not None and not 0 < self.coverage < 1:
            raise CascadeError(f"--coverage is {self.coverage}. Give a share below 1, such as 0.9.")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise CascadeError(f"--min-confidence is {self.min_confidence}. Give one from 0 to 1.")

    def unanswered(self, note: Note, model: str) -> Prediction:
        """The prediction for a note with nothing to read, which a person must look at."""
        review = None if self.min_confidence is None else True
        reasons: list[Reason] | None = [] if self.explain else None
        return Prediction(note.id, [], {}, {}, review, reasons, note.text, note.kept, model, True)
