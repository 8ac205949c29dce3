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
from cascade.screening.columns import PATIENT, Array, Column, Saved
from cascade.screening.features import Feature, feature_matrix
from cascade.screening.numbers import looks_like_sentinel
from cascade.screening.options import TableOptions, known
from cascade.screening.predictors import Calibration, Fit
from cascade.screening.sheet import Sheet

log = logging.getLogger(__name__)

MODEL_FILE = "model.json"
FORMAT = "clinical-cascade screening model"
FORMAT_VERSION = 1


class Classifier(Fit):
    features: list[Feature]
    ranges: list[tuple[float, float]]
    """The lowest and highest value of each feature in the fitted rows."""
    cutoff: float
    calibration: Calibration


class Contents(Saved):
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
            model.score(feature_matrix(model.features, blank))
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
        needed = {role for feature in classifier.features for role in feature.inputs}
        # All are bound, so that flags for another model's columns do no harm.
        columns = [column.changed(required=column.role in needed) for column in contents.columns]
        columns = [column for column in sheet.bind(columns, options.columns) if column.required]
        group = sheet.require(options.group, "group") if options.group else contents.group
        id_header = sheet.find(group or "id", "id", *PATIENT.names)
        for column in columns:
            sheet.declare_missing(column.header, contents.missing.get(column.role, ()))
        if dropped := sheet.keep_complete_rows([column.header for column in columns]):
            log.warning("Rows left out for missing values: %d.", dropped)
        scores = classifier.score(_checked_features(classifier, sheet, columns))
        probabilities = classifier.calibration.probability(scores).tolist()
        rows = [
            {
                "id": (id_header and sheet.cells[id_header][row]) or sheet.row_numbers[row],
                "prediction": contents.classes[score >= classifier.cutoff],
                "positive": score >= classifier.cutoff,
                "probability": round(probabilities[row], 6),
                "score": round(score, 6),
                "cutoff": round(classifier.cutoff, 6),
                "model": name,
            }
            for row, score in enumerate(scores.tolist())
        ]
        for header in sheet.require_all(keep, "keep"):
            key = f"input_{header}" if header in rows[0] else header
            for answer, cell in zip(rows, sheet.cells[header], strict=True):
                answer[key] = cell
        return rows


def _checked_features(classifier: Classifier, sheet: Sheet, columns: list[Column]) -> Array:
    """A few new rows can't show that 999 or a wrong unit is out of place. The fitted table can."""
    values = sheet.values(columns)
    x, (low, high) = feature_matrix(classifier.features, values), np.array(classifier.ranges).T
    far = (high > low) & ((x < low - (high - low)) | (x > high + (high - low)))
    numbers = {column.role: column for column in columns if column.kind == "number"}
    for row, at in np.argwhere(far | ((x < 0) & (low >= 0))):
        [role, *others] = classifier.features[at].inputs
        if not others and role in numbers and looks_like_sentinel(values[role][row]):
            sheet.reject_sentinel(numbers[role], row)
    for feature, rows in zip(classifier.features, far.T, strict=True):
        if rows.any():
            log.warning(
                "%s: %s is far from any value that the model was fitted on (rows like this: "
                "%d). Check its unit.",
                *(sheet.places[rows.argmax()], feature.name, rows.sum()),
            )
    return x
