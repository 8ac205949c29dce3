import numpy as np
import pytest

from cascade.models.outside import fit_outside

IDLE = (
    "bias confidence unfamiliar new_terms own_title no_own_title class_size foreign terms "
    "unknown_cancer"
)


def threshold(notes, highest):
    """Of the test of other diagnoses, where own notes' scores lie evenly up to `highest`."""
    measures = dict.fromkeys(IDLE.split(), np.zeros(notes))
    measures["rival_title"] = np.linspace(0, highest / 2, notes)
    measures["says_nothing"] = np.zeros(notes, bool)
    outside = fit_outside(measures, np.ones(notes, bool), rivals=True, listed=True, exclusive=True)
    return outside.other_diagnosis.threshold


def test_a_low_threshold_takes_many_notes_to_believe_and_a_high_one_does_not():
    assert threshold(50, 0.1) > 0.5
    assert threshold(20_000, 0.1) == pytest.approx(0.0925, abs=0.01)
    assert threshold(50, 4) == pytest.approx(3.7, abs=0.1)
