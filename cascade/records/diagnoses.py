"""A note's diagnoses, from cells that hold one, a list, or several with signs between them.

Codes are told apart here by their shape alone, and given on as they were written.
`ontology.codes` says what each one means.
"""

import functools
import json
import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from cascade.errors import option
from cascade.note import Diagnosis
from cascade.records import limits
from cascade.records.cells import NestedText, cell_text, fold, trimmed
from cascade.records.rows import RecordError

_CODE = r"""(?:
    (?:M-?)?[89]\d{3}/\d\d?(?:/H)?                                          # ICD-O
  | [A-Z]\d[0-9A-Z](?:\.[0-9A-Z]{0,4}-?|,(?:\d[0-9A-Z]{0,3}|X\d?(?!\d))|[0-9A-Z]{0,4})
  | (?:E?\d{3}|V\d\d)(?:[.,]\d\d?|\d{0,15})                                 # ICD-9, SNOMED CT
)(?![0-9A-Z])"""
_DIAGNOSIS = re.compile(
    rf"""
    {_CODE}\ ?[†+][\s,;/|]*(?:\({_CODE}\ ?\*\)|{_CODE}\ ?\*)    # a dagger code, then its asterisk
  | {_CODE}(?:\ ?†\ ?|\+\ ?)(?:\({_CODE}\)|{_CODE})
  | {_CODE}[\ /]+(?:\({_CODE}\ ?\*\)|{_CODE}\ ?\*(?![\s,;/|(]*{_CODE}\ ?[†+]))  # no dagger typed
  | {_CODE}\ ?\*[\s,;/|]*(?:\({_CODE}\ ?[†+]\)|{_CODE}\ ?[†+])
  | [†*]?{_CODE}(?:\ ?[†*]|[+!])?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# "L40.0 - Psoriasis" or "Psoriasis (L40.0)", as a form's list shows a code. A title may end in
# "B12", but holds no second diagnosis.
_TITLE = r"[^\W\d_]{3}(?:(?![,/]\s*[A-Z]\d\d|\b[A-Z]\d\d(?:\.?\d|\W+\w(?!\d))).)*?"
_SURE_CODE = rf"(?=[A-Z]\d\d|\d+[./]\d){_CODE}[†*+]?"
_TITLED = (
    re.compile(rf"[(\[]?({_SURE_CODE})[)\]]?[\s:\u2013-]+{_TITLE}", re.VERBOSE | re.IGNORECASE),
    re.compile(rf"{_TITLE}[(\[]({_SURE_CODE})[)\]]", re.VERBOSE | re.IGNORECASE),
)
_BETWEEN_CODES = re.compile(r"(?:[\s,;|/]|(?<=\s)(?:\+|y|and)(?=\s))*")
# A semicolon inside brackets belongs to its label.
_BETWEEN_LABELS = re.compile(r"[|\r\n]|;(?![^()\[\]]{0,200}[)\]])")
# A list as pandas, NumPy, JSON or PostgreSQL writes it into a CSV cell.
_QUOTED = r"'[^']*'|" + r'"(?:[^"\\]|\\.)*"'
_WRITTEN_LIST = re.compile(rf"[\[{{]\s*+(?:(?:{_QUOTED})[\s,]*+)*+[\]}}]")
_NO_VALUE = frozenset(("", "null", "nan", "none", "n/a", "na", "\\n", "-", "--"))


def read_diagnoses(
    cells: dict[str, str], pairs: Sequence[tuple[str | None, str | None]]
) -> list[Diagnosis]:
    """Every distinct diagnosis in a row, in order.

    Args:
        cells: The row.
        pairs: Each column of labels, with the column of their codes. Either may be None.

    Raises:
        RecordError: A cell holds something else, or its labels and codes can't be matched.
    """
    found: list[Diagnosis] = []
    for label_column, code_column in pairs:
        label = cells.get(label_column, "") if label_column else ""
        code = cells.get(code_column, "") if code_column else ""
        if len(pairs) > 1:
            label = _value(label)
            # Columns named dx1, dx2... hold codes in some exports and names in others.
            if code_column is None and _codes(trimmed(label)):
                code = label
        found += _paired(label, code)
    return found if len(found) < 2 else _distinct(found)


@functools.lru_cache(maxsize=1024, typed=True)
def _paired(label_cell: str, code_cell: str) -> tuple[Diagnosis, ...]:
    codes = [_without_title(_value(code)) for code in _split(code_cell)]
    labels = _split(label_cell)
    # Beside a single code, a semicolon is part of its title. A long cell may be a note.
    is_whole = (len(codes) == 1 and codes[0]) or len(label_cell) > limits.LABEL_CHARACTERS
    if is_whole and len(labels) != len(codes) and not _is_list(label_cell):
        labels = [trimmed(label_cell)]
    if any(len(label) > limits.LABEL_CHARACTERS for label in (*labels, *codes)):
        raise _refused(
            f"the label is longer than the limit of {limits.LABEL_CHARACTERS} characters"
        )
    if len(labels) != len(codes) and min(len(labels), len(codes)) > 1:
        raise _refused(f"its {len(labels)} labels can't be matched to its {len(codes)} codes")
    pairs = zip_longest(labels, codes)
    return tuple(Diagnosis(label or None, code or None) for label, code in pairs if label or code)


def _split(cell: str) -> list[str]:
    """A cell's items. Those of a list keep their positions, blank or not."""
    if isinstance(cell, NestedText):
        return _items(json.loads(cell))
    cell = trimmed(cell)
    if not cell:
        return []
    if _WRITTEN_LIST.fullmatch(cell):
        return [_unquoted(item) for item in re.findall(_QUOTED, cell)]
    if codes := _codes(cell[1:-1] if cell[0] + cell[-1] in ("[]", "{}") else cell):
        return codes
    parts = filter(None, map(str.strip, _BETWEEN_LABELS.split(cell)))
    return [item for part in parts for item in _codes(part) or [part]]


def _is_list(cell: str) -> bool:
    cell_is_list = isinstance(cell, NestedText) or _WRITTEN_LIST.fullmatch(cell.strip())
    return bool(cell_is_list or _codes(cell.strip()))


def _items(values: Any) -> list[str]:
    if not isinstance(values, list) or any(isinstance(value, dict | list) for value in values):
        raise _refused("its diagnosis holds a list or an object, not a text or a list of them")
    if len(values) > 2 and all(value in (0, 1) for value in values):
        raise _refused("its diagnoses are a list of zeros and ones, not of labels or codes")
    return [trimmed(cell_text(value)) for value in values]


def _unquoted(item: str) -> str:
    try:
        return str(json.loads(item)).strip()
    except ValueError:
        return item[1:-1].strip()


def _codes(text: str) -> list[str]:
    """The codes in a text that holds nothing else; otherwise none."""
    codes: list[str] = []
    position = 0
    while position < len(text):
        code = _DIAGNOSIS.match(text, position)
        gap = code and _BETWEEN_CODES.match(text, code.end())
        if not code or not gap:
            return []
        codes.append(code[0])
        position = gap.end()
    return codes


def _value(cell: str) -> str:
    """Databases fill the code columns that a note doesn't need with NULL and the like."""
    return "" if cell.strip().lower() in _NO_VALUE else cell


def _without_title(code: str) -> str:
    if len(code) > limits.LABEL_CHARACTERS:
        return code
    titled = _TITLED[0].fullmatch(code) or _TITLED[1].fullmatch(code)
    return titled[1] if titled else code


def _refused(cause: str) -> RecordError:
    return RecordError(cause, f"Check {option('label_column')} and {option('code_column')}")


def _distinct(diagnoses: Iterable[Diagnosis]) -> list[Diagnosis]:
    first: dict[tuple[str, str], Diagnosis] = {}
    for one in diagnoses:
        first.setdefault((fold(one.label or ""), fold(one.code or "")), one)
    return list(first.values())
