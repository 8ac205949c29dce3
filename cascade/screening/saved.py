"""The saved model, model.json, and its use on new patients."""

import json
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from cascade.errors import CascadeError
from cascade.screening.columns import PATIENT, Array, Column, Stored
from cascade.screening.features import Feature, feature_matrix
from cascade.screening.numbers import looks_like_sentinel
from cascade.screening.options import TableOptions, known
from cascade.screening.predictors import Calibration, Form, Scaling
from cascade.screening.sheet import Sheet

log = logging.getLogger(__name__)

MODEL_FILE = "model.json"
FORMAT = "clinical-cascade screening model"
FORMAT_VERSION = 1
# Distances and kernels take memory in proportion to the rows scored at once.
_BATCH_ROWS = 2000


class Classifier(Stored):
    features: list[Feature]
    ranges: list[tuple[float, float]]
    """The lowest and highest value of each feature in the fitted rows."""
    scaling: Scaling
    predictor: Form
    cutoff: float
    calibration: Calibration


class Contents(Stored):
    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    study: str
    classes: tuple[str, str]
    group: str | None
    columns: list[Column]
    default_model: str
    models: dict[str, Classifier]
    missing: dict[str, list[str]] = Field(default_factory=dict)
    """A role -> the values that the fitted table used for "missing"."""

    @model_validator(mode="after")
    def _check_that_every_model_scores(self) -> Self:
        blank = {column.role: np.zeros(1) for column in self.columns}
        for model in (self.models[self.default_model], *self.models.values()):
            np.reshape(model.ranges, (len(model.features), 2))
            model.predictor.score(model.scaling.apply(feature_matrix(model.features, blank)))
        return self


class ScreeningModel:
    """Every model of one run, fitted on all its rows."""

    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> "ScreeningModel":
        """Open a folder that `screen` wrote. It holds numbers only, and no code is run from it.

        Raises:
            CascadeError: if it has no model.json, or one that is damaged or of a later format.
        """
        path = Path(folder) / MODEL_FILE
        if not path.is_file():
            raise CascadeError(
                f"{folder} has no {MODEL_FILE}. Give a folder that `cascade screen` wrote."
            )
        try:
            document = json.loads(path.read_bytes())
            if document["format"] == FORMAT and document["format_version"] <= FORMAT_VERSION:
                return cls(Contents.model_validate(document))
        except (ValueError, LookupError, TypeError):
            raise CascadeError(
                f"{path} is damaged, or is no screening model. Run `cascade screen` again."
            ) from None
        raise CascadeError(f"{path} is in a format that this release can't read. Upgrade it.")

    def apply(
        self,
        table: Any,
        *,
        model: str | None = None,
        keep: Sequence[str] = (),
        options: TableOptions | None = None,
    ) -> list[dict[str, Any]]:
        """Screen each row of `table`, a path or a DataFrame, which needs no outcome.

        Args:
            table: the new cases, one a row.
            model: the model to use, if not the run's default.
            keep: columns to copy into the rows returned.
            options: how to read the table, where it differs from the fitted one.

        Returns:
            Each case's id, prediction, probability, score and cut-off.

        Raises:
            CascadeError: if a column is absent, or a value is missing or can't be read.
        """
        contents, options = self._contents, options or TableOptions()
        name = known("model", model or contents.default_model, contents.models)
        classifier = contents.models[name]
        sheet = Sheet(table, options, contents.columns)
        columns = self._bind(sheet, classifier, options)
        group = sheet.require(options.group, "group") if options.group else contents.group
        ids = sheet.ids(sheet.find(*filter(None, [group, "id", PATIENT.role, *PATIENT.aliases])))
        headers = [str(column.header) for column in columns]
        for column in columns:
            sheet.declare_missing(column, contents.missing.get(column.role, ()))
        if dropped := sheet.keep_complete_rows(headers, options.drop_incomplete):
            log.warning("Rows left out for missing values: %d.", dropped)
        values = sheet.values(columns)
        x = feature_matrix(classifier.features, values)
        _reject_sentinels(classifier, x, sheet, columns, values)
        _warn_of_far_values(classifier, x, sheet)
        batches = np.split(classifier.scaling.apply(x), range(_BATCH_ROWS, len(x), _BATCH_ROWS))
        scores = np.concatenate([classifier.predictor.score(batch) for batch in batches])
        probabilities = classifier.calibration.probability(scores)
        rows = [
            {
                "id": ids[row.place],
                "prediction": contents.classes[score >= classifier.cutoff],
                "positive": score >= classifier.cutoff,
                "probability": round(probability, 6),
                "score": round(score, 6),
                "cutoff": round(classifier.cutoff, 6),
                "model": name,
            }
            for row, score, probability in zip(
                sheet.rows, scores.tolist(), probabilities.tolist(), strict=True
            )
        ]
        for header in sheet.require_all(keep, "keep"):
            key = f"input_{header}" if header in rows[0] else header
            for row, cell in zip(rows, sheet.cells(header), strict=True):
                row[key] = cell
        return rows

    def _bind(self, sheet: Sheet, classifier: Classifier, options: TableOptions) -> list[Column]:
        """Find the columns that this one model needs. Flags for the others' do no harm."""
        needed = {role for feature in classifier.features for role in feature.inputs}
        columns = [c.changed(required=c.role in needed) for c in self._contents.columns]
        return [column for column in sheet.bind(columns, options) if column.required]


def _far(classifier: Classifier, x: Array) -> Array:
    low, high = np.array(classifier.ranges).T
    return (high > low) & ((x < low - (high - low)) | (x > high + (high - low)))


def _reject_sentinels(
    classifier: Classifier, x: Array, sheet: Sheet, columns: list[Column], values: dict[str, Array]
) -> None:
    """A few new rows can't show that 999 is out of place, but the fitted table can."""
    numbers = {column.role: column for column in columns if column.kind == "number"}
    lowest = np.array(classifier.ranges)[:, 0]
    for row, at in np.argwhere(_far(classifier, x) | ((x < 0) & (lowest >= 0))):
        [role, *others] = classifier.features[at].inputs
        if not others and role in numbers and looks_like_sentinel(values[role][row]):
            sheet.reject_sentinel(numbers[role], row)


def _warn_of_far_values(classifier: Classifier, x: Array, sheet: Sheet) -> None:
    far = _far(classifier, x)
    for feature, rows in zip(classifier.features, far.T, strict=True):
        if rows.any():
            log.warning(
                "%s: %s is far from any value that the model was fitted on (rows like this: "
                "%d). Check its unit.",
                *(sheet.rows[int(rows.argmax())].place, feature.name, rows.sum()),
            )
