"""From a user's table to the patients that a study is run on."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from cascade.errors import CascadeError, option
from cascade.records.rows import counted
from cascade.screening.columns import PATIENT, Array, Column
from cascade.screening.features import feature_matrix
from cascade.screening.fitting import Model, Sample
from cascade.screening.numbers import is_missing, readings
from cascade.screening.options import TableOptions
from cascade.screening.sheet import Sheet, code_key, quote
from cascade.screening.studies import Study

FEWEST_PATIENTS = 10
MOST_LEVELS = 12
_IDS = (*PATIENT.names, "index", "fila", "row", "Unnamed: 0")


class Cohort:
    """A table's complete rows. `classes` are the outcome's values without and with disease."""

    def __init__(self, study: Study, source: Any, options: TableOptions) -> None:
        self.sheet = sheet = Sheet(source, options, [*study.columns, PATIENT])
        self.target, self.group, columns = _bind(study, sheet, options)
        headers = [self.target.header, *(column.header for column in columns)]
        headers += filter(None, [self.group])
        self.unused = [header for header in sheet.headers if header not in headers]
        self.dropped = sheet.keep_complete_rows(headers)
        self.columns = [_with_levels(sheet, column) for column in columns]
        self.truth, self.classes = _read_outcome(sheet, self.target, options.positive)
        ids = [*map(str.casefold, sheet.cells[self.group])] if self.group else sheet.row_numbers
        _, first_row, index = np.unique(ids, return_index=True, return_inverse=True)
        # Numbered by their first row, so that renaming the patients leaves the folds as they are.
        self.patients = first_row[index]
        self._check_size()
        self.values = sheet.values(self.columns)

    def sample(self, model: Model) -> Sample:
        return Sample(feature_matrix(model.features, self.values), self.truth, self.patients)

    def to_dict(self) -> dict[str, Any]:
        """The `data` of results.json."""
        return {
            "table": PurePath(self.sheet.name).name,
            "rows": len(self.truth),
            "patients": len(np.unique(self.patients)),
            "positives": int(self.truth.sum()),
            "prevalence": float(self.truth.mean()),
            "target": self.target.header,
            "negative": self.classes[0],
            "positive": self.classes[1],
            "group": self.group,
            "columns": {column.role: column.header for column in self.columns},
            "unused_columns": self.unused,
            "dropped_rows": self.dropped,
        }

    def _check_size(self) -> None:
        without, diseased = (len(set(self.patients[self.truth == side])) for side in (0, 1))
        if min(without, diseased) < FEWEST_PATIENTS:
            no, yes = map(quote, self.classes)
            raise CascadeError(
                f"{self.sheet.name} has too few rows: {counted(diseased, 'patient')} with {yes} "
                f"and {without} with {no}. Cross-validation needs {FEWEST_PATIENTS} of each."
            )


def _bind(
    study: Study, sheet: Sheet, options: TableOptions
) -> tuple[Column, str | None, list[Column]]:
    """The outcome, the header of the patient's id, and the inputs."""
    named = dict(options.columns)
    for role, named_by in (("target", "target"), ("patient", "group")):
        if (name := getattr(options, named_by)) is not None:
            named[role] = sheet.require(name, named_by)
    if not study.columns and "target" not in named:
        raise CascadeError(
            f"Name the outcome's column with {option('target')}. {sheet.list_headers()}"
        )
    if "target" in options.codings:
        raise CascadeError(
            f"Give the outcome's value that means disease with {option('positive')}."
        )
    outcome, *inputs = study.columns or [Column(role="target", kind="flag")]
    outcome, *columns = sheet.bind([outcome, PATIENT, *inputs], named)
    excluded = set(sheet.require_all(options.exclude, "exclude"))
    for column in (outcome, *columns):
        if column.header in excluded and column.required:
            raise CascadeError(
                f"{option('exclude')} names {column.header!r}, which the study needs."
            )
    # Excluding the patient's id keeps it from the features, and must not ungroup the folds.
    group = next((column.header for column in columns if column.role == PATIENT.role), None)
    taken = {column.header for column in (outcome, *columns)}
    columns = [column for column in columns if column.header not in {group, *excluded}]
    return outcome, group, columns + _further_columns(study, sheet, options, taken, excluded)


def _further_columns(
    study: Study, sheet: Sheet, options: TableOptions, taken: set[str], excluded: set[str]
) -> list[Column]:
    """The columns to learn from that the study does not name."""
    if study.wants is None:
        if options.features:
            raise CascadeError(f"The {study.name} study has fixed features. Use `screen custom`.")
        return []
    headers = sheet.require_all(options.features, "features")
    for header in headers:
        if header in taken:
            raise CascadeError(
                f"{option('features')} names {header!r}, which already has another role."
            )
    if not headers:
        skipped = taken | {sheet.find(name) for name in _IDS}
        headers = [
            header
            for header in sheet.headers
            if header not in skipped and study.wants(header) and _informs(sheet.cells[header])
        ]
    headers = [header for header in headers if header not in excluded]
    if not headers and not study.columns:
        raise CascadeError(f"{sheet.name} has no column left to learn from.")
    roles = {column.role for column in study.columns[1:]}
    return [
        Column(
            role=f"{header} (2)" if header in roles else header,
            header=header,
            kind="number" if _mostly_numbers(sheet.cells[header]) else "category",
        )
        for header in headers
    ]


def _informs(cells: Sequence[str]) -> bool:
    """False for a constant, and for row numbers, which leak the outcome of a sorted table."""
    if all(map(str.isdecimal, cells)) and set(np.diff(np.array(cells, dtype=float))) == {1}:
        return False
    return len({code_key(cell) for cell in set(cells) if not is_missing(cell)}) > 1


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(bool(readings(cell)) for cell in filled) >= len(filled)


def _spellings(cells: Sequence[str]) -> dict[str, str]:
    """Each distinct code -> its commonest spelling."""
    return {code_key(cell): cell for cell, _ in reversed(Counter(cells).most_common())}


def _with_levels(sheet: Sheet, column: Column) -> Column:
    if column.kind != "category":
        return column
    levels = _spellings(sheet.cells[column.header])
    if len(levels) > MOST_LEVELS:
        raise CascadeError(
            f"{sheet.name}: the column {column.header!r} holds text with {len(levels)} different "
            f"values, and a category may have {MOST_LEVELS}.\nLeave it out with "
            f"{option('exclude')}, give it to {option('group')} if it identifies the patient, or "
            "write it as plain numbers."
        )
    return column.changed(levels=tuple(levels[key] for key in sorted(levels)))


def _read_outcome(
    sheet: Sheet, outcome: Column, positive: str | None
) -> tuple[Array, tuple[str, str]]:
    cells = sheet.cells[outcome.header]
    found = _spellings(cells)
    where = f"{sheet.name}, column {outcome.header!r}"
    listed = ", ".join(quote(found[key]) for key in sorted(found)[:6])
    if len(found) == 1:
        raise CascadeError(
            f"{where} has one class only: every row is {listed}. "
            "Screening needs patients with the disease and patients without it."
        )
    if len(found) > 2:
        raise CascadeError(
            f"{where} has {len(found)} different values ({listed}), and an outcome must have two. "
            f"Merge or correct them, or give another {option('target')}."
        )
    if positive is not None:
        diseased = found.keys() & {code_key(positive)}
        if not diseased:
            raise CascadeError(
                f"{where} never holds {positive!r}. Give {option('positive')} one of {listed}."
            )
    else:
        diseased = found.keys() & set(map(code_key, outcome.yes))
        if not diseased or not found.keys() & set(map(code_key, outcome.no)):
            raise CascadeError(
                f"{where} holds {listed}. Say which means disease with {option('positive')}."
            )
    (yes,), (no,) = diseased, found.keys() - diseased
    return np.array([code_key(cell) == yes for cell in cells]), (found[no], found[yes])
