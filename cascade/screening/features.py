"""The formulas that turn a table's columns into what a model sees.

Saved models name these formulas, so an existing one must never change its meaning.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from pydantic import field_validator

from cascade.screening.columns import Array, Column, Saved

RMI_LARGE_CM = 7
# Index -> U for no sign, one sign and more; M after the menopause; the factor for a large mass.
RMI_FACTORS = {
    "rmi1": ((0, 1, 3), 3, 1),
    "rmi2": ((1, 1, 4), 4, 1),
    "rmi3": ((1, 1, 3), 3, 1),
    "rmi4": ((1, 1, 4), 4, 2),
}


def _rmi(index: str, ca125: Array, menopause: Array, *findings: Array) -> Array:
    """The risk of malignancy index, from the five ultrasound signs and, for RMI 4, the size."""
    by_signs, after_menopause, if_large = RMI_FACTORS[index]
    signs = np.minimum(np.sum(findings[:5], axis=0), 2).astype(int)
    size = np.where(findings[5] >= RMI_LARGE_CM, if_large, 1) if if_large > 1 else 1
    return np.array(by_signs)[signs] * np.where(menopause, after_menopause, 1) * size * ca125


def _minus_axis(axis: Array, cylinder: Array) -> Array:
    """The axis of a prescription once it is transposed to a minus cylinder."""
    return np.where(cylinder > 0, np.where(axis > 90, axis - 90, axis + 90), axis)


FORMULAS: dict[str, Callable[..., Array]] = {
    "value": lambda values: values,
    "magnitude": np.abs,
    "flat_k": lambda steep, cylinder: steep - np.abs(cylinder),
    "minus_sphere": lambda sphere, cylinder: sphere + np.maximum(cylinder, 0),
    "minus_axis": _minus_axis,
    **{index: partial(_rmi, index) for index in RMI_FACTORS},
}
TRANSFORMS: dict[str, Callable[[Array], Array]] = {
    "none": lambda values: values,
    "log": np.log1p,
    # An axis of 179° lies next to one of 1°.
    "axis_sin": lambda degrees: np.sin(2 * np.radians(degrees)),
    "axis_cos": lambda degrees: np.cos(2 * np.radians(degrees)),
}


class Feature(Saved):
    name: str
    inputs: tuple[str, ...]
    """The roles of the columns that the formula takes."""
    formula: str = "value"
    transform: str = "none"
    level: int | None = None
    """For a category: the index of the level that this feature flags."""

    @field_validator("formula", "transform")
    @classmethod
    def _check_known(cls, name: str) -> str:
        if name not in FORMULAS and name not in TRANSFORMS:
            raise ValueError("unknown formula")
        return name

    def compute(self, values: Mapping[str, Array]) -> Array:
        result = FORMULAS[self.formula](*(values[role] for role in self.inputs))
        return TRANSFORMS[self.transform](result) if self.level is None else result == self.level

    def transformed(self, name: str, transform: str) -> "Feature":
        return self.model_copy(update={"name": name, "transform": transform})


def plain(role: str) -> Feature:
    return Feature(name=role, inputs=(role,))


def features_of(columns: Sequence[Column]) -> list[Feature]:
    """Each column as it is; a category as one flag per level, or one in all if it has two."""
    features = []
    for column in columns:
        if column.kind != "category":
            features.append(plain(column.role))
        levels = list(enumerate(column.levels))
        features += [
            Feature(name=f"{column.role} = {level}", inputs=(column.role,), level=index)
            for index, level in (levels[1:] if len(levels) == 2 else levels)
        ]
    return features


def feature_matrix(features: Sequence[Feature], values: Mapping[str, Array]) -> Array:
    return np.column_stack([feature.compute(values) for feature in features]).astype(float)
