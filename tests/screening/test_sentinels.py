import json

import numpy as np
import pytest

from cascade.errors import CascadeError
from cascade.screening import ScreeningModel, TableOptions, screen
from cascade.screening.cohort import Cohort
from cascade.screening.numbers import sentinels_in
from cascade.screening.studies import find_study
from tests.screening.tables import clinic

OUTCOME = {"target": "outcome", "positive": "ill"}
AGES = list(range(18, 86))
MARKER = [round(1.1**power, 1) for power in range(10, 90)]


def coded(value, rows=(4, 7, 9)):
    table = clinic().assign(id=range(970, 1030))
    table.loc[list(rows), "marker"] = value
    return table


def read(table, **options):
    return Cohort(find_study("custom"), table, TableOptions(**OUTCOME, **options))


@pytest.mark.parametrize(
    ("values", "found"),
    [
        ([*AGES, 999], [999]),
        ([*AGES, -1, -9, 888], [-9, -1, 888]),
        ([*AGES, 99, 99, 99], [99]),
        ([*MARKER, 999, 999, 999], [999]),
        ([0, 1] * 10 + [9], [9]),
        ([0, 1] * 10 + [-1, -1], [-1]),
        ([1.5, 1.6, 1.8] * 5 + [99.9], [99.9]),
        ([*np.arange(-3.05, 3, 0.1), *[-1] * 8], [-1]),
        ([*MARKER, *[99] * 8], [99]),
        ([*AGES, 99], []),
        ([*np.arange(-6, 2, 0.25), -1, -1, -1], []),
        ([*MARKER, 999], []),
        ([92, 94, 95, 96, 97, 98, 99, 99, 99] * 5, []),
        (list(range(10)) * 5, []),
        ([-1, 0, 1] * 10, []),
        ([-6, -4.5, -3, -2, -1, -1, -1, -1] * 5, []),
    ],
)
def test_only_codes_that_are_out_of_place_are_found(values, found):
    assert sentinels_in(np.array(values, dtype=float)) == found


@pytest.mark.parametrize("value", [999, -1, -999])
def test_a_run_stops_until_the_value_is_declared(value):
    with pytest.raises(CascadeError, match=rf"column 'marker'(.|\n)*missing=\['marker={value}"):
        read(coded(value))
    with pytest.raises(CascadeError, match="drop_incomplete=True"):
        read(coded(value), missing=[value])
    assert read(coded(value), missing=[f"Marker={value}"], drop_incomplete=True).dropped == 3
    assert read(coded(value), not_missing=[value]).values["marker"][4] == value


def test_a_patients_number_is_never_missing():
    assert read(coded(999), missing=[999], drop_incomplete=True).dropped == 3


def test_a_model_remembers_declared_values_and_stops_at_others(tmp_path):
    options = TableOptions(**OUTCOME, missing=["marker=3"], drop_incomplete=True)
    screen("custom", clinic(), options=options, models=["logistic"], out=tmp_path / "run")
    stored = json.loads((tmp_path / "run/model.json").read_text())
    assert stored["missing"] == {"marker": ["3.0"]}
    model = ScreeningModel.load(tmp_path / "run")
    with pytest.raises(CascadeError, match="'marker' is missing"):
        model.apply(coded(3, [0]).head(2))
    with pytest.raises(CascadeError, match="not_missing"):
        model.apply(coded(999, [0]).head(1))
