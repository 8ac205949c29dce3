"""A patient's sex and age, as sources write them. What can't be told is None, and stops nothing."""

import contextlib
import datetime
import re
from collections.abc import Iterable, Mapping
from typing import Literal

from cascade.records.dates import DateParser
from ontology.text import fold

Sex = Literal["F", "M"]

_WOMAN = ("f", "female", "woman", "mujer", "femenino", "femenina", "fem", "dona", "d")
_MAN = ("h", "v", "male", "man", "hombre", "varon", "masculino", "masc", "home")
_AGE = re.compile(r"(\d{1,3}(?:[.,]\d+)?(?:e[+-]\d\d)?) ?(?:([aymsdh])[a-z]*\b.*)?")
_YEAR_DAYS = 365.25
_IN_A_YEAR = {"m": 12, "s": _YEAR_DAYS / 7, "d": _YEAR_DAYS, "h": _YEAR_DAYS * 24}
_OLDEST = 125


def sex_values(column: str, cells: Iterable[str]) -> Mapping[str, Sex]:
    """What each folded value of a column means, given its name and its first cells.

    M is a woman beside H or V, and a man beside F or under an English name. 1 and 2 are ISO 5218's
    man and woman, unless a 0 with no 2 shows another numbering.
    """
    seen = set(map(fold, cells))
    values: dict[str, Sex] = {**dict.fromkeys(_WOMAN, "F"), **dict.fromkeys(_MAN, "M")}
    if seen & {"h", "v"}:
        values["m"] = "F"
    elif "f" in seen or not fold(column).startswith(("sexo", "genero")):
        values["m"] = "M"
    if "2" in seen or "0" not in seen:
        values |= {"1": "M", "2": "F"}
    return values


def parse_age(cell: str) -> float | None:
    """Years, from "87", "87 años", "3 meses" or "10 días"."""
    match = _AGE.fullmatch(fold(cell))
    age = float(match[1].replace(",", ".")) / _IN_A_YEAR.get(match[2], 1) if match else None
    return age if age is not None and age <= _OLDEST else None


def age_on(birth: str, day: str) -> float | None:
    """Completed years, or the part of a year that an infant has lived."""
    born, then = _date(birth), _date(day)
    if not (born and then) or then < born:
        return None
    years = then.year - born.year - ((then.month, then.day) < (born.month, born.day))
    return None if years > _OLDEST else float(years) or (then - born).days / _YEAR_DAYS


def _date(cell: str) -> datetime.date | None:
    # The discharge register writes ddmmaaaa, whose first zero a spreadsheet drops.
    compact = cell.partition(" ")[0].zfill(8)
    for text, date_format in ((cell, None), (compact, "%d%m%Y"), (cell, "%m/%d/%Y")):
        with contextlib.suppress(ValueError, IndexError):
            return DateParser(date_format, day_first=True).parse(text)
    return None
