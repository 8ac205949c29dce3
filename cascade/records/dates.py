"""Dates as exports write them, with no guess between day and month."""

import datetime
import re
from collections.abc import Iterator

from cascade.errors import CascadeError, option
from cascade.records.rows import Record, RecordError, Row
from ontology.text import fold

_TIME = r"(?:[t ,]+\d{1,2}[:.]\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)" + _TIME)
_COMPACT = re.compile(
    r"((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{4}(?:\d\d(?:\.\d+)?)?|\d\d)?(?:[+-]\d{4})?"
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})" + _TIME)
_WEEKDAY = r"(?:[a-z]{3,9}\.?,? )?"
_MONTH = r"(?P<month>[a-z]{3})[a-z]*\.?"
_MONTH_NAMED = (
    # "º" is folded to "o". SAS writes 25SEP2024:10:30:00.
    re.compile(
        rf"{_WEEKDAY}(?P<day>\d\d?)(?:\.?[o°](?= ))?(?: de |[-/ ])?{_MONTH}(?: del? |, |[-/ ])?"
        rf"(?P<year>\d{{4}})(?:(?::\d\d)+|{_TIME})"
    ),
    re.compile(rf"{_WEEKDAY}{_MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}}){_TIME}"),
)
_NO_DAY = re.compile(r"(?:19|20)\d\d(?:-\d\d)?")
# Days since 1900, which a date cell shows when it loses its format: 1954 to 2064.
_SERIAL = re.compile(r"([2-5]\d{4})(?:[.,]\d+)?")
_SERIAL_ZERO = datetime.date(1899, 12, 30)
_MONTHS = {
    name: number
    for names in (
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "jan feb mar apr may jun jul aug sep oct nov dec",
    )
    for number, name in enumerate(names.split(), 1)
} | {"set": 9}
_LOOKAHEAD = 10_000


class DateParser:
    """Reads one column. A date such as 25/03/2024 settles the order for those after it."""

    def __init__(self, date_format: str | None = None, day_first: bool | None = None) -> None:
        self._format = date_format
        self._day_first = day_first

    def undecided(self, text: str) -> bool:
        """Whether this date could be read two ways, given the dates seen so far."""
        match = _YEAR_LAST.fullmatch(fold(text))
        if self._format or self._day_first is not None or not match:
            return False
        first, second = int(match[1]), int(match[2])
        if (first > 12) != (second > 12):
            self._day_first = first > 12
        return first != second and max(first, second) <= 12

    def parse(self, text: str) -> datetime.date:
        """Raises RecordError, which never quotes the date: a date may identify a patient."""
        if self.undecided(text):
            raise RecordError("its date could have the day or the month first", _give_format())
        if not self._format and _NO_DAY.fullmatch(text):
            raise RecordError("its date has no day", "Complete it")
        try:
            return self._with_format(text) if self._format else self._usual(fold(text))
        except (ValueError, KeyError, re.error):
            expected = f"the format {self._format}" if self._format else "a known format"
            raise RecordError(
                f"its date is not a real date in {expected}", _give_format()
            ) from None

    def _with_format(self, text: str) -> datetime.date:
        for candidate in (text, text.split()[0]):
            try:
                return datetime.datetime.strptime(candidate, self._format or "").date()
            except ValueError:
                continue
        # A sheet's real date cells come as ISO text, whatever its typed ones look like.
        return datetime.datetime.strptime(text[:10], "%Y-%m-%d").date()

    def _usual(self, text: str) -> datetime.date:
        if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
            return datetime.date(*map(int, match.groups()))
        if match := _MONTH_NAMED[0].fullmatch(text) or _MONTH_NAMED[1].fullmatch(text):
            return datetime.date(int(match["year"]), _MONTHS[match["month"]], int(match["day"]))
        if match := _YEAR_LAST.fullmatch(text):
            first, second, year = map(int, match.groups())
            day, month = (second, first) if self._day_first is False else (first, second)
            return datetime.date(year, month, day)
        if match := _SERIAL.fullmatch(text):
            return _SERIAL_ZERO + datetime.timedelta(int(match[1]))
        raise ValueError


def with_order_settled(
    records: Iterator[Record], column: str, dates: DateParser
) -> Iterator[Record]:
    """Hold back records with dates like 03/04/2024 until a later one shows the order."""
    held: list[Record] = []
    waiting = ""
    for record in records:
        held.append(record)
        date = record.cells[column] if isinstance(record, Row) else ""
        waiting = date if dates.undecided(date) else waiting
        if not dates.undecided(waiting):
            yield from held
            held.clear()
        elif len(held) >= _LOOKAHEAD:
            break
    if held:
        raise CascadeError(
            f"{held[0].place}: the dates could have the day or the month first. {_give_format()}."
        )


def _give_format() -> str:
    return f"Give the format, as in {option('date_format', '%d/%m/%Y')}"
