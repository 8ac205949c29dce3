"""The patient's sex and age, from the note's own words."""

from typing import Literal

from cascade.analysis.patterns import pattern

Sex = Literal["F", "M"]


def sex_in(text: str) -> Sex | None:
    found = pattern(
        r"\b(?:(mujer|senora|nina|femenin[ao]|gestante)|varon|hombre|senor|nino|masculino)\b"
    ).search(text, 0, 400)
    return None if not found else "F" if found[1] else "M"


def age_in(text: str) -> float | None:
    found = pattern(
        r"\b(?:mujer|senora?|nin[ao]|varon|hombre|paciente|edad:?)(?: de)? (\d{1,3}) anos"
    ).search(text)
    return float(found[1]) if found else None
