"""A note's coding, from cells that hold one code, a list, or several with signs between them.

Diagnoses are given on as they were written. `ontology.codes` says what each one means.
"""

import functools
import json
import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from cascade.errors import option
from cascade.note import Diagnosis
from cascade.records import limits
from cascade.records.cells import NestedText, cell_text, trimmed
from cascade.records.column_names import ranked_role
from cascade.records.rows import RecordError, Table
from ontology.codes import ICD9, ICD10, ICDO, PCS, is_code, standard_code, system_by_shape
from ontology.grammar import split_codes, without_title
from ontology.text import fold

# A semicolon inside brackets belongs to its label.
_BETWEEN_LABELS = re.compile(r"[|\r\n]|;(?![^()\[\]]{0,200}[)\]])")
# A list as pandas, NumPy, JSON or PostgreSQL writes it into a CSV cell.
_QUOTED = r"'[^']*'|" + r'"(?:[^"\\]|\\.)*"'
_WRITTEN_LIST = re.compile(rf"[\[{{]\s*+(?:(?:{_QUOTED})[\s,]*+)*+[\]}}]")
_NO_VALUE = frozenset(("", "null", "nan", "none", "n/a", "na", "\\n", "-", "--"))
_LONGEST_CODE = 12
# The discharge register's flags, and HL7's and FHIR's. Undetermined (I, W) counts as unknown.
_POA = {
    **dict.fromkeys(("s", "si", "y", "yes", "true"), "S"),
    **dict.fromkeys(("n", "no", "false"), "N"),
    **dict.fromkeys(("d", "i", "u", "w"), "D"),
    "e": "E",
}


class CodedRecord(NamedTuple):
    diagnoses: list[Diagnosis]
    procedures: tuple[str, ...]
    morphologies: tuple[str, ...]
    poa: dict[str, str]


class RecordReader:
    """Reads the coded record in each row of a table, given the columns of each role."""

    def __init__(
        self, table: Table, columns: Mapping[str, Sequence[str]], system: str | None
    ) -> None:
        labels, codes = columns.get("label", ()), columns.get("code", ())
        self._columns = columns
        self._has_more = bool(columns.keys() & {"principal", "procedures", "morphologies"})
        self._pairs = list(zip_longest(labels, codes))
        # Where a source has only procedures or only morphologies, they are its labels.
        first = table.first_cells((*codes, *labels, "")[0])
        self._has_other_kinds = _holds_diagnoses(first)
        self.is_icd9 = system == ICD9 or (system is None and _holds_icd9(first))
        flags = {_rank(column): column for column in columns.get("poa", ())}
        self._flags = [flags.get(_rank(code or label), "") for label, code in self._pairs]

    def read(self, cells: dict[str, str]) -> CodedRecord:
        """Raises RecordError if a cell holds something else, or labels and codes don't match."""
        found: list[Diagnosis] = []
        poa: dict[str, str] = {}
        for (label_column, code_column), flags in zip(self._pairs, self._flags, strict=True):
            label, code = cells.get(label_column, ""), cells.get(code_column, "")
            if self.is_icd9:
                label, code = _with_first_zeros(label), _with_first_zeros(code)
            if len(self._pairs) > 1:
                label = _value(label)
                # Columns named dx1, dx2... hold codes in some exports and names in others.
                if code_column is None and split_codes(trimmed(label)):
                    code = label
            found += (own := _paired(label, code))
            if flags:
                poa |= _on_admission(own, cells.get(flags, ""))
        if len(found) == 1 and not self._has_more and not self._other_kind(found[0]):
            return CodedRecord(found, (), (), poa)
        if "principal" in self._columns:
            found = _with_principal(found, self._codes(cells, "principal"))
        others = {PCS: self._codes(cells, "procedures"), ICDO: self._codes(cells, "morphologies")}
        diagnoses = []
        for one in found:
            if system := self._other_kind(one):
                others[system].append(one.code or one.label or "")
            else:
                diagnoses.append(one)
        procedures, morphologies = (
            tuple(dict.fromkeys(standard_code(code, system) for code in codes)) if codes else ()
            for system, codes in others.items()
        )
        return CodedRecord(_distinct(diagnoses), procedures, morphologies, poa)

    def _other_kind(self, one: Diagnosis) -> str | None:
        """The system of a procedure or a morphology that stands among diagnoses."""
        system = _system(one.code or one.label or "") if self._has_other_kinds else None
        return system if system in (PCS, ICDO) else None

    def _codes(self, cells: dict[str, str], role: str) -> list[str]:
        columns = self._columns.get(role, ())
        return [code for column in columns for code in _codes_in(cells.get(column, ""))]


def holds_codes(cells: Sequence[str], role: str) -> bool:
    """Whether these first cells of a column are, for the most part, codes that fit this role."""
    system = {"procedures": PCS, "morphologies": ICDO}.get(role, ICD10)
    listed = [codes for cell in cells if (codes := _codes_in(cell, strict=False))]
    return 2 * sum(any(is_code(code, system) for code in codes) for codes in listed) >= len(listed)


def _holds_diagnoses(cells: Sequence[str]) -> bool:
    """B020 could be zoster or a scan of the brain, so it doesn't count."""
    listed = [codes for cell in cells if (codes := _codes_in(cell, strict=False))]
    coded = (any(_system(c) == ICD10 and not is_code(c, PCS) for c in codes) for codes in listed)
    return 2 * sum(coded) >= len(listed) > 0


def _holds_icd9(cells: Sequence[str]) -> bool:
    """Bare numbers could be a hospital's own list, so some must have a dot or a first zero."""
    codes = [cell.strip() for cell in cells if is_code(cell, ICD9)]
    return 2 * len(codes) >= len(cells) and any("." in code or code[0] == "0" for code in codes)


def _with_first_zeros(cell: str) -> str:
    """A spreadsheet saves ICD-9's 042 as 42."""
    return cell.strip().zfill(3) if cell.strip().isdecimal() else cell


@functools.lru_cache(maxsize=1 << 14)
def _system(written: str) -> str | None:
    return system_by_shape(written) if len(written) < _LONGEST_CODE else None


def _codes_in(cell: str, *, strict: bool = True) -> list[str]:
    """Unless `strict`, a cell that can't be split is one item, and fails when its row is read."""
    try:
        return [code for _, code in _paired("", cell) if code]
    except RecordError:
        if strict:
            raise
        return [cell]


def _rank(column: str) -> int:
    """POAD2 goes with D2, and a plain POA with the first column."""
    return ranked[1] if (ranked := ranked_role(column)) else 1


def _on_admission(diagnoses: Sequence[Diagnosis], cell: str) -> dict[str, str]:
    flags = _split(cell) if _is_list(cell) else re.split(r"\s*[,;|\s]\s*", trimmed(cell))
    return {
        standard_code(one.code or one.label or ""): _POA[fold(flag)]
        for one, flag in zip(diagnoses, flags, strict=False)
        if fold(flag) in _POA
    }


def _with_principal(diagnoses: list[Diagnosis], codes: list[str]) -> list[Diagnosis]:
    if not codes:
        return diagnoses
    wanted = standard_code(codes[0])
    own = [one for one in diagnoses if standard_code(one.code or "") == wanted]
    return [*(own or [Diagnosis(None, codes[0])]), *(one for one in diagnoses if one not in own)]


@functools.lru_cache(maxsize=1 << 14, typed=True)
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
    if codes := split_codes(cell[1:-1] if cell[0] + cell[-1] in ("[]", "{}") else cell):
        return codes
    parts = filter(None, map(str.strip, _BETWEEN_LABELS.split(cell)))
    return [item for part in parts for item in split_codes(part) or [part]]


def _is_list(cell: str) -> bool:
    cell_is_list = isinstance(cell, NestedText) or _WRITTEN_LIST.fullmatch(cell.strip())
    return bool(cell_is_list or split_codes(cell.strip()))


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


def _value(cell: str) -> str:
    """Databases fill the code columns that a note doesn't need with NULL and the like."""
    return "" if cell.strip().lower() in _NO_VALUE else cell


def _without_title(code: str) -> str:
    return code if len(code) > limits.LABEL_CHARACTERS else without_title(code)


def _refused(cause: str) -> RecordError:
    return RecordError(cause, f"Check {option('label_column')} and {option('code_column')}")


def _distinct(diagnoses: list[Diagnosis]) -> list[Diagnosis]:
    if len(diagnoses) < 2:
        return diagnoses
    first: dict[tuple[str, str], Diagnosis] = {}
    for one in diagnoses:
        first.setdefault((fold(one.label or ""), fold(one.code or "")), one)
    return list(first.values())
