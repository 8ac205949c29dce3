"""What has a shape: numbers, dates, and e-mail and web addresses. All read folded text."""

import re
from collections.abc import Iterator

from anonymize import patterns
from anonymize.spans import Found

_LABEL_REACH = 36


def find_numbers(folded: str) -> Iterator[Found]:
    """Every digit: within an identifier where it is part of one, and otherwise as a number."""
    done = 0
    for run in patterns.DIGIT_RUN.finditer(folded):
        start, end = run.span()
        if end <= done:
            continue
        if start >= done and (identifier := _identifier_at(folded, start)):
            yield identifier
            done = identifier[1]
        if end > done:
            for digits in patterns.DIGITS.finditer(folded, max(start, done), end):
                yield *digits.span(), "number"


def _identifier_at(folded: str, start: int) -> Found | None:
    if not patterns.THREE_DIGITS_OR_DATE.match(folded, start):
        return _short_date(folded, start) if folded[start - 1 : start] in "-/'" else None
    label = _before(patterns.LABEL_BEFORE, folded, start, _LABEL_REACH)
    if label and (number := patterns.LABELLED_NUMBER.match(folded, start)):
        return label.start("prefix"), number.end(), "phone" if label["phone"] else "id"
    if folded[start - 1 : start] == "+" and (
        phone := patterns.INTERNATIONAL_PHONE.match(folded, start)
    ):
        return start - (2 if folded[start - 2 : start] == "(+" else 1), phone.end(), "phone"
    match = patterns.NUMERIC_IDENTIFIER.match(folded, start)
    if not match:
        return _short_date(folded, start)
    if match["date"]:
        opening = _before(patterns.DATE_START, folded, start, 14)
        return opening.start() if opening else start, match.end(), "date"
    prefix = _before(patterns.NUMBER_PREFIX, folded, start, 6)
    return prefix.start() if prefix else start, match.end(), "phone" if match["phone"] else "id"


def _short_date(folded: str, start: int) -> Found | None:
    date = patterns.SHORT_DATE.match(folded, start)
    before = date and _before(patterns.SHORT_DATE_BEFORE, folded, start, 8)
    if not (date and before and (before["month"] or date["day"])):
        return None
    return before.start() if before["month"] else start, date.end(), "date"


def _before(pattern: re.Pattern[str], text: str, end: int, reach: int) -> re.Match[str] | None:
    return pattern.search(text, max(end - reach, 0), end)


def find_measurements(folded: str) -> Iterator[Found]:
    """Amounts with a unit of size, dose or dosing time, and schedules such as 1-0-1."""
    for run in patterns.DIGIT_RUN.finditer(folded):
        start = run.start()
        amount = patterns.MEASUREMENT.match(folded, start)
        if amount := amount or patterns.DOSE_SCHEDULE.match(folded, start):
            yield *amount.span(), "measurement"
        elif run[0] in ("2", "3") and _before(patterns.UNIT_BEFORE, folded, start, 4):
            yield *run.span(), "measurement"


def date_around(folded: str, start: int, end: int) -> Found:
    """The whole date of which the month at `start:end` is part."""
    day = _before(patterns.DAY_BEFORE, folded, start, 48)
    year = patterns.YEAR_AFTER.match(folded, end)
    return day.start() if day else start, year.end() if year else end, "date"


def find_spelled_years(folded: str) -> Iterator[Found]:
    if " mil" in folded:
        for year in patterns.SPELLED_YEAR.finditer(folded):
            yield *year.span("year"), "date"


def find_internet_addresses(text: str, folded: str) -> Iterator[Found]:
    hosts = list(patterns.EMAIL_HOST.finditer(folded))
    if "arroba" in folded or "(at)" in folded or "[at]" in folded:
        hosts += patterns.SPELLED_EMAIL_HOST.finditer(folded)
    for host in hosts:
        if user := _before(patterns.EMAIL_USER, folded, host.start(), 65):
            yield user.start(), host.end(), "email"
    done = 0
    for hint in patterns.WEB_HINT.finditer(folded):
        if hint.start() < done or not _is_web(text, hint):
            continue
        before = _before(patterns.WEB_BEFORE, folded, hint.start(), 80)
        after = patterns.WEB_AFTER.match(folded, hint.end())
        if before:
            done = after.end() if after else hint.end()
            yield before.start(), done, "url"


def _is_web(text: str, hint: re.Match[str]) -> bool:
    """In "sin fiebre.Es derivado" a sentence starts, with no space before it."""
    if hint[0] == "://" or text[max(hint.start() - 3, 0) : hint.start()].lower() == "www":
        return True
    if hint[0] == ".es":
        return text[hint.start() : hint.end()] == ".es" and not patterns.VERB_ES.match(
            text, hint.end()
        )
    return hint[0] != "." and not text[hint.start() : hint.end()].istitle()
