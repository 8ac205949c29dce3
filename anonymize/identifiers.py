"""What has a shape: numbers, dates, and e-mail and web addresses. All read folded text."""

import re
from collections.abc import Iterator

from anonymize import number_patterns, patterns
from anonymize.spans import Found

_LABEL_REACH = 36


def find_numbers(folded: str) -> Iterator[Found]:
    """Every digit: within an identifier where it is part of one, and otherwise as a number."""
    done = 0
    for run in number_patterns.DIGIT_RUN.finditer(folded):
        start, end = run.span()
        if end <= done:
            continue
        if start >= done and (identifier := _identifier_at(folded, start)):
            yield identifier
            done = identifier[1]
        if end > done:
            for digits in number_patterns.DIGITS.finditer(folded, max(start, done), end):
                yield *digits.span(), "number"


def _identifier_at(folded: str, start: int) -> Found | None:
    if not number_patterns.THREE_DIGITS_OR_DATE.match(folded, start):
        return short_date(folded, start) if folded[start - 1 : start] in "-/'" else None
    return (
        labelled_identifier(folded, start)
        or shaped_identifier(folded, start)
        or short_date(folded, start)
    )


def labelled_identifier(folded: str, start: int) -> Found | None:
    """The number at `start`, if it follows a label such as "DNI" or "tel"."""
    label = before(number_patterns.LABEL_BEFORE, folded, start, _LABEL_REACH)
    number = label and number_patterns.LABELLED_NUMBER.match(folded, start)
    if not (label and number):
        return None
    return label.start("prefix"), number.end(), "phone" if label["phone"] else "id"


def shaped_identifier(folded: str, start: int) -> Found | None:
    """The phone, date, identity or record number whose first digit is at `start`."""
    if folded[start - 1 : start] == "+" and (
        phone := number_patterns.INTERNATIONAL_PHONE.match(folded, start)
    ):
        return start - (2 if folded[start - 2 : start] == "(+" else 1), phone.end(), "phone"
    if number_patterns.SIX_DIGITS.match(folded, start):
        code = number_patterns.LETTERED_IDENTIFIER.search(folded, max(start - 6, 0), start + 20)
        if code and code.start() < start:
            return *code.span(), "id"
    match = number_patterns.NUMERIC_IDENTIFIER.match(folded, start)
    if not match:
        return None
    if match["date"]:
        opening = before(number_patterns.DATE_START, folded, start, 14)
        return opening.start() if opening else start, match.end(), "date"
    prefix = before(number_patterns.NUMBER_PREFIX, folded, start, 7)
    suffix = number_patterns.NUMBER_SUFFIX.match(folded, match.end())
    kind = "phone" if match["phone"] else "id"
    return prefix.start() if prefix else start, (suffix or match).end(), kind


def short_date(folded: str, start: int) -> Found | None:
    date = number_patterns.SHORT_DATE.match(folded, start)
    cue = date and before(number_patterns.SHORT_DATE_BEFORE, folded, start, 8)
    if not (date and cue and (cue["month"] or date["day"])):
        return None
    return cue.start() if cue["month"] else start, date.end(), "date"


def before(pattern: re.Pattern[str], text: str, end: int, reach: int) -> re.Match[str] | None:
    """The match of a pattern that ends in \\Z, within `reach` characters before `end`."""
    return pattern.search(text, max(end - reach, 0), end)


def find_measurements(folded: str) -> Iterator[Found]:
    """Amounts with a unit of size, dose or dosing time, and schedules such as 1-0-1."""
    for run in number_patterns.DIGIT_RUN.finditer(folded):
        start = run.start()
        amount = number_patterns.MEASUREMENT.match(folded, start)
        if amount := amount or number_patterns.DOSE_SCHEDULE.match(folded, start):
            yield *amount.span(), "measurement"
        elif run[0] in ("2", "3") and before(number_patterns.UNIT_BEFORE, folded, start, 4):
            yield *run.span(), "measurement"


def date_around(folded: str, start: int, end: int) -> Found:
    """The whole date of which the month at `start:end` is part."""
    day = before(number_patterns.DAY_BEFORE, folded, start, 48)
    year = number_patterns.YEAR_AFTER.match(folded, end)
    return day.start() if day else start, year.end() if year else end, "date"


def find_spelled_years(folded: str) -> Iterator[Found]:
    if "s mil" in folded or "mil nov" in folded:
        for year in number_patterns.SPELLED_YEAR.finditer(folded):
            yield *year.span("year"), "date"


def find_internet_addresses(text: str, folded: str) -> Iterator[Found]:
    hosts = list(patterns.EMAIL_HOST.finditer(folded)) if "@" in folded else []
    if "arroba" in folded or "(at)" in folded or "[at]" in folded:
        hosts += patterns.SPELLED_EMAIL_HOST.finditer(folded)
    for at in hosts:
        if user := before(patterns.EMAIL_USER, folded, at.start(), 65):
            yield user.start(), at.end(), "email"
    done = 0
    hints = patterns.WEB_HINT_OR_SCHEME if "://" in folded else patterns.WEB_HINT  # the quicker
    for hint in hints.finditer(folded):
        if hint.start() < done or not _is_web(text, hint):
            continue
        host = before(patterns.WEB_BEFORE, folded, hint.start(), 80)
        after = patterns.WEB_AFTER.match(folded, hint.end())
        if host:
            done = after.end() if after else hint.end()
            yield host.start(), done, "url"


def _is_web(text: str, hint: re.Match[str]) -> bool:
    """In "sin fiebre.Es derivado" a sentence starts, with no space before it."""
    if hint[0] == "://" or text[max(hint.start() - 3, 0) : hint.start()].lower() == "www":
        return True
    if hint[0] == ".es":
        return text[hint.start() : hint.end()] == ".es" and not patterns.VERB_ES.match(
            text, hint.end()
        )
    return hint[0] != "." and not text[hint.start() : hint.end()].istitle()
