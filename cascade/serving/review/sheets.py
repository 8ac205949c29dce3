"""A sheet: the rows of the coding screen, of which the ticked ones are the record."""

import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from cascade.note import Diagnosis

Kind = Literal["diagnosis", "procedure", "morphology"]
Poa = Literal["S", "N", "D", "I", "E"]
_Name = Annotated[str, Field(max_length=1000)]


class SheetRow(NamedTuple):
    label: _Name
    code: _Name | None
    kind: Kind = "diagnosis"
    ticked: bool = False
    principal: bool = False
    poa: Poa | None = None
    # For a finer code chosen under a suggestion: the key of that one, whose mentions it shares.
    origin: _Name | None = None

    @property
    def diagnosis(self) -> Diagnosis:
        return Diagnosis(self.label, self.code)

    @property
    def key(self) -> str:
        return key_of(self.diagnosis)


def key_of(diagnosis: Diagnosis) -> str:
    """What tells rows apart. A closed list may have two labels with one code."""
    return f"{diagnosis.code or ''} {diagnosis.label}"


def sheet_of(diagnoses: Sequence[Diagnosis]) -> list[SheetRow]:
    """With all of them ticked, and the first as the principal one."""
    return [
        SheetRow(label or code or "", code, ticked=True, principal=not rank)
        for rank, (label, code) in enumerate(diagnoses)
    ]


def ticked(sheet: Iterable[SheetRow], *kinds: Kind) -> list[SheetRow]:
    """The record, or its codes of these kinds, the principal diagnosis first."""
    chosen = (entry for entry in sheet if entry.ticked and (not kinds or entry.kind in kinds))
    return sorted(chosen, key=lambda entry: not entry.principal)


def diagnoses_in(sheet: Iterable[SheetRow]) -> list[Diagnosis]:
    return [entry.diagnosis for entry in ticked(sheet, "diagnosis")]


def filter_words(sheet: Iterable[SheetRow]) -> str:
    return " ".join(entry.key for entry in sheet)


def stored_sheet(stored: str | None) -> list[SheetRow]:
    return [SheetRow(*row) for row in json.loads(stored or "[]")]
