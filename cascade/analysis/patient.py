"""The patient's sex and age, from the words with which a note introduces them."""

import re
from typing import Literal

from cascade.analysis.patterns import data, pattern, scanner

Sex = Literal["F", "M"]

# Further on, a note speaks of other people as often as of its patient.
_OPENING = 1_000
_OLDEST = 120
# By the unit's first letter: años, meses, semanas, días, horas.
_YEARS_IN = {"a": 1, "m": 1 / 12, "s": 7 / 365, "d": 1 / 365, "h": 1 / 8760}
# An age has one of these, which are quicker to look for.
_FIGURE, _IN_WORDS = re.compile(r"[\d\[]"), "eda[dt]|(?:<tens>|<numbers>) ?<unit>"


def sex_in(text: str) -> Sex | None:
    for found in scanner("<sex>").finditer(text, 0, _OPENING):
        if not _is_anothers(text, found):
            return "F" if found["female"] or found["ending"] == "a" else "M"
    return None


def age_in(text: str) -> float | None:
    """In years. If the first age that the note gives is masked, a later one is someone else's."""
    has_sign = _FIGURE.search(text) or scanner(_IN_WORDS).search(text, 0, _OPENING)
    for found in scanner("<age>").finditer(text, 0, _OPENING) if has_sign else ():
        if _is_anothers(text, found):
            continue
        if found["number"].startswith("["):
            return None
        unit = (found["unit"] or "a")[0]
        # "Gestante de 30 semanas" tells how long the pregnancy has lasted.
        if unit == "a" or found["label"] or pattern("<infant>").search(found[0]):
            years = _value(found["number"]) * _YEARS_IN[unit]
            return round(float(years), 3) if years <= _OLDEST else None
    return 0.0 if pattern(r"\W*<newborn>\b").match(text) else None


def _is_anothers(text: str, found: re.Match[str]) -> bool:
    before = pattern(r"\b<anothers> \Z")
    return bool(before.search(text, max(0, found.start() - 30), found.start()))


def _value(number: str) -> float:
    if number[0].isdigit():
        return float(number.replace(",", "."))
    words = data()["words"]
    values = {word: 30 + 10 * place for place, word in enumerate(words["tens"])}
    values |= {word: place for place, word in enumerate(words["numbers"])}
    return sum(values[word] for word in number.split(" y "))
