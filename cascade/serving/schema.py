"""What the service takes and gives, as its OpenAPI schema states it."""

from typing import Any

from pydantic import BaseModel, Field, StrictInt

from cascade.inference.prediction import Request


class PredictOptions(BaseModel, extra="forbid"):
    """The options of `cascade predict`."""

    k: int = Field(2, ge=1, description="Suggestions for each note.")
    coverage: float | None = Field(
        None, gt=0, lt=1, description="In place of k, a set that holds the diagnosis this often."
    )
    min_confidence: float | None = Field(
        None, ge=0, le=1, description="Mark a note for review below this probability."
    )
    accept: float | None = Field(
        None, gt=0, lt=1, description="Mark what can be taken unseen, and be right this often."
    )
    explain: bool = Field(False, description="Give the phrases behind the first suggestion.")

    def request(self) -> Request:
        return Request(**{name: getattr(self, name) for name in PredictOptions.model_fields})


class GivenNote(BaseModel, extra="allow"):
    """Other fields are read as a file's columns are: a `nombre` or a `dni` helps the masking."""

    id: str | StrictInt | None = Field(None, description="By default its position, from 1.")
    text: str | None
    patient: str | StrictInt | None = None
    episode: str | StrictInt | None = None


class GivenNotes(PredictOptions):
    notes: list[GivenNote]


class Suggestion(BaseModel, extra="allow"):
    label: str
    code: str | None
    probability: float
    selected: bool | None = Field(None, description="Where a note has several diagnoses.")


class Row(BaseModel, extra="allow"):
    """A row of `cascade predict`, with the further fields that its options add."""

    id: str
    suggestions: list[Suggestion]
    relations: dict[str, str]
    stages: dict[str, str]
    model: str
    outside: bool


class Predictions(BaseModel):
    predictions: list[Row]


class Health(BaseModel):
    status: str = "ok"
    model: str


class Refusal(BaseModel):
    detail: str


def notes_body() -> dict[str, Any]:
    """FastAPI describes only a body that it parses itself, and ours has three formats."""
    notes = GivenNotes.model_json_schema()
    notes["properties"]["notes"]["items"] = notes.pop("$defs")[GivenNote.__name__]
    content = {
        "application/json": {"schema": notes},
        "application/fhir+json": {"schema": {"type": "object", "required": ["resourceType"]}},
        "x-application/hl7-v2+er7": {"schema": {"type": "string"}},
    }
    return {"requestBody": {"required": True, "content": content}}


def refusals(reasons: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Refusal, "description": why} for status, why in reasons.items()}
