"""Cells as text, and names as they are compared."""

import datetime
import decimal
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from ontology.text import fold

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_EXACT_INTEGERS = 2**53
# Apostrophes count, so that a text that already starts with one reads back as it was.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


class NestedText(str):
    """The JSON text of a cell that held a list or an object."""


class NumberText(str):
    """The text of a spreadsheet's cell that held a number, and so has no zeros at its ends."""


def header_key(name: str) -> str:
    """What is left of a column's or sheet's name without case, accents, spaces and signs."""
    folded = fold(trimmed(name))
    return _NOT_ALPHANUMERIC.sub("", folded) or folded


def trimmed(cell: str) -> str:
    """Fixed-width exports pad with NUL as well as with spaces."""
    return cell.replace("\0", "").strip()


def known_identifiers(values: Iterable[str]) -> tuple[str, ...]:
    """The distinct names and numbers that are safe to mask wherever they stand in a note."""
    # An initial would match the words "a" and "y", and a two-digit number a temperature.
    found = (value.strip() for value in values)
    return tuple(dict.fromkeys(v for v in found if len(v) > (2 if v.isdigit() else 1)))


def cell_text(value: Any) -> str:
    """Write a typed value as a CSV file would hold it. Every kind of missing value becomes ""."""
    if isinstance(value, str):
        return value
    value = plain(value)
    if isinstance(value, Mapping | list | tuple):
        return NestedText(to_json(value))
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < _EXACT_INTEGERS:
        return str(int(value))
    if isinstance(value, decimal.Decimal):
        # Databases keep ids as decimals of a fixed scale: 1234567.0000000000.
        return re.sub(r"\.0+$", "", format(value, "f"))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value)


def plain(value: Any) -> Any:
    """Python's own value for a NumPy number or array."""
    return value.tolist() if hasattr(value, "tolist") else value


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_json_value)


def _json_value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return plain(value) if hasattr(value, "tolist") else cell_text(value)


def guard_formula(text: str) -> str:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unguard_formula(text: str) -> str:
    """Undo `guard_formula`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
