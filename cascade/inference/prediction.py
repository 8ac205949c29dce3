"""What is asked of a model, and what it says about one note."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from cascade.analysis import Scope
from cascade.checking import Check as Check
from cascade.errors import CascadeError, option
from cascade.note import Note
from cascade.note import Span as Span
from ontology.codes import MORPHOLOGY, PROCEDURE


@dataclass(frozen=True)
class Sentence:
    """The sentence of the anonymized note that best supports a suggestion."""

    sentence: str = field(repr=False)
    start: int
    end: int

    @classmethod
    def at(cls, text: str, start: int, end: int) -> "Sentence":
        return cls(text[start:end], start, end)


@dataclass(frozen=True)
class Suggestion:
    """A diagnosis, a procedure or a morphology. The fields that don't apply are None."""

    label: str
    code: str | None
    probability: float
    # Whether to assign it, where a note has several diagnoses.
    selected: bool | None = None
    evidence: Sentence | None = None
    # Whether it can be taken without review, where a note has several and that was asked.
    accepted: bool | None = None
    # The best comes first.
    mentions: tuple[Span, ...] = ()
    # Whether it is the principal diagnosis, where a note has several.
    principal: bool | None = None
    # Whether a selected diagnosis was present on admission: S, N, D or E.
    poa: str | None = None

    def to_dict(self) -> dict[str, Any]:
        row = {"label": self.label, "code": self.code, "probability": self.probability}
        optional = {
            "selected": self.selected,
            "principal": self.principal,
            "poa": self.poa,
            "accepted": self.accepted,
            "mentions": [mention.to_dict() for mention in self.mentions],
            "evidence": self.evidence and asdict(self.evidence),
        }
        return row | {name: value for name, value in optional.items() if value is not None}


@dataclass(frozen=True)
class Reason:
    """A phrase of the anonymized note, and how far the probability falls without it."""

    phrase: str = field(repr=False)
    start: int
    end: int
    weight: float
    # "negated", "uncertain" or "family", if the phrase lies in such a scope.
    assertion: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class Rival:
    """A title of the catalogue that the model can't suggest, and that explains the note better."""

    label: str
    code: str


@dataclass(frozen=True)
class Prediction:
    """`review`, `reasons`, `scopes` and `accepted` are None unless they were asked for."""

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
    rival: Rival | None = None
    # Whether the first suggestion, or with several diagnoses every selected one, can be taken
    # without review.
    accepted: bool | None = None
    # What `text` denies, doubts or says of a relative. They come with the reasons.
    scopes: list[Scope] | None = None
    # None where the model has no codes of that kind.
    procedures: list[Suggestion] | None = None
    morphologies: list[Suggestion] | None = None
    checks: list[Check] = field(default_factory=list)
    episode: str | None = field(default=None, repr=False)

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
        for name in ("procedures", "morphologies"):
            if (codes := getattr(self, name)) is not None:
                row[name] = [suggestion.to_dict() for suggestion in codes]
        row["checks"] = [check.to_dict() for check in self.checks]
        if self.rival:
            row["rival"] = asdict(self.rival)
        if self.accepted is not None:
            row["accepted"] = self.accepted
        if self.review is not None:
            row["review"] = self.review
        if self.reasons is not None:
            row["reasons"] = [reason.to_dict() for reason in self.reasons]
        if self.scopes is not None:
            row["scopes"] = [
                {"phrase": self.text[scope.start : scope.end], **scope.to_dict()}
                for scope in self.scopes
            ]
        return row


@dataclass(frozen=True)
class Request:
    k: int = 2
    coverage: float | None = None
    min_confidence: float | None = None
    explain: bool = False
    accept: float | None = None

    def __post_init__(self) -> None:
        if self.k < 1:
            raise CascadeError(f"{option('k')} is {self.k}. Ask for one suggestion or more.")
        for name, share in (("coverage", self.coverage), ("accept", self.accept)):
            if share is not None and not 0 < share < 1:
                raise CascadeError(f"{option(name)} is {share}. Give a share below 1, such as 0.9.")
        if self.min_confidence is not None and not 0 <= self.min_confidence <= 1:
            raise CascadeError(
                f"{option('min_confidence')} is {self.min_confidence}. Give one from 0 to 1."
            )

    def unanswered(self, note: Note, model: str, kinds: Collection[str] = ()) -> Prediction:
        """The prediction for a note with nothing to read, which a person must look at."""
        return Prediction(
            note.id,
            suggestions=[],
            relations={},
            stages={},
            review=None if self.min_confidence is None else True,
            reasons=[] if self.explain else None,
            text=note.text,
            kept=note.kept,
            model=model,
            outside=True,
            accepted=None if self.accept is None else False,
            scopes=[] if self.explain else None,
            procedures=[] if PROCEDURE in kinds else None,
            morphologies=[] if MORPHOLOGY in kinds else None,
            episode=note.episode,
        )
