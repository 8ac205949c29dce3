"""The `clinical` profile's numbers: those that identify go, and those that are medicine stay.

A number goes if it has an identifier's label or a sure shape, such as a phone's or a whole
date's. A doubtful one, such as 2010, 14/07 or 250300, goes unless something explains it: a unit
after it, or the name of a quantity before. Everything here reads folded text.
"""

import re
from collections.abc import Iterator

from anonymize import clinical_patterns as patterns
from anonymize.identifiers import before, labelled_identifier, shaped_identifier, short_date
from anonymize.number_patterns import DIGITS
from anonymize.spans import Found

_LABEL_REACH = 48
_LEAST_IN_GROUPS = 7


def find_identifying_numbers(folded: str) -> Iterator[Found]:
    position = 0
    while run := patterns.WORTH_A_LOOK.search(folded, position):
        found = _identifier(folded, run)
        if found:
            yield found
        position = found[1] if found and found[1] > run.start() else run.end()
    if "noventa" in folded or " cien" in folded:
        for age in patterns.SPELLED_OLD_AGE.finditer(folded):
            if not folded[age.start() - 1 : age.start()].isalpha():
                yield *age.span(), "age"


def _identifier(folded: str, run: re.Match[str]) -> Found | None:
    start, end = run.span()
    if age := _old_age(folded, start):
        return age
    labelled = labelled_identifier(folded, start)
    if labelled and not patterns.SMALL_AMOUNT.match(folded, start):
        return labelled
    shaped = shaped_identifier(folded, start)
    if shaped and patterns.SURE_IDENTIFIER.search(folded, *shaped[:2]):
        return shaped
    if end - start <= 2 and not patterns.MORE_DIGITS.match(folded, end):
        return shaped or short_date(folded, start) or _short_number(folded, run)
    if date := _day_and_month(folded, run):
        return date
    shapes = filter(None, (shaped, _loose_date(folded, start), _long_number(folded, run)))
    found = max(shapes, key=lambda span: span[1], default=None)
    return None if not found or _is_explained(folded, run, found) else found


def _old_age(folded: str, start: int) -> Found | None:
    """So few people are 90 or over that their age helps to identify them."""
    age = patterns.OLD_AGE.match(folded, start)
    if not age:
        return None
    is_labelled = before(patterns.AGE_LABEL, folded, start, 16)
    is_age = age["years"] or (is_labelled and not patterns.UNIT.match(folded, age.end()))
    return (*age.span("age"), "age") if is_age else None


def _short_number(folded: str, run: re.Match[str]) -> Found | None:
    """One that only its label makes an identifier: "cama 12", "el año 98"."""
    label = before(patterns.SHORT_LABEL, folded, run.start(), 20)
    if not label or patterns.UNIT.match(folded, run.end()):
        return None
    return *run.span(), "date" if label["year"] else "id"


def _loose_date(folded: str, start: int) -> Found | None:
    """The dates that `strict` need not know, as it deletes their digits anyway."""
    date = patterns.LOOSE_DATE.match(folded, start)
    return (*date.span(), "date") if date else None


def _day_and_month(folded: str, run: re.Match[str]) -> Found | None:
    date = patterns.TWO_PART_DATE.match(folded, run.start())
    if not date or patterns.UNIT.match(folded, date.end()):
        return None
    found = *date.span(), "date"
    is_announced = before(patterns.DATE_CUE, folded, run.start(), 16)
    is_date = is_announced or (date["plainly"] and not _is_explained(folded, run, found))
    return found if is_date else None


def _long_number(folded: str, run: re.Match[str]) -> Found | None:
    start = run.start()
    groups = patterns.DIGIT_GROUPS.match(folded, start)
    is_apart = not folded[start - 1 : start].isalpha()
    if groups and is_apart and sum(map(len, DIGITS.findall(groups[0]))) >= _LEAST_IN_GROUPS:
        has_area_code = ")" in groups[0] and folded[start - 1 : start] == "("
        return start - has_area_code, groups.end(), "id"
    return (*run.span(), "id") if patterns.LONG_NUMBER.search(run[0]) else None


def _is_explained(folded: str, run: re.Match[str], found: Found) -> bool:
    start, (_, end, kind) = run.start(), found
    number = folded[start:end]
    if patterns.YEARS.fullmatch(number):
        if before(patterns.YEAR_CUE, folded, start, 10):
            return False
        unit, label = patterns.PHYSICAL_UNIT, patterns.COUNT_LABEL
    elif patterns.LONG_NUMBER.search(number) or (kind != "date" and "." in number):
        unit, label = patterns.UNIT, patterns.COUNT_LABEL
    else:
        unit, label = patterns.UNIT, patterns.SERIES_LABEL
    return bool(
        unit.match(folded, end)
        or patterns.AMOUNTS.fullmatch(max(number, run[0], key=len))
        or (patterns.RANGE.fullmatch(number) and before(patterns.RANGE_LABEL, folded, start, 16))
        or patterns.CLINICAL_CODE.match(folded, start)
        or before(label, folded, start, _LABEL_REACH)
    )
