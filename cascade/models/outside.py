"""The stored tests of whether a note is outside what a model can suggest, and their fitting."""

from collections.abc import Mapping

import numpy as np
from pydantic import BaseModel

from cascade.models.logistic import fit_logistic

# A measure under each name, with an entry for each note. `OutsideDetector.measure` explains them.
Measures = Mapping[str, np.ndarray]

# Where fitting starts from. Sums above zero speak for a note being outside.
_OTHER_DIAGNOSIS = {
    "bias": -1.0,
    "confidence": -0.35,
    "unfamiliar": 2.0,
    "new_terms": 3.0,
    "own_title": -2.5,
    "no_own_title": 2.0,
    "rival_title": 2.0,
    "class_size": -0.6,
}
_NOT_CLINICAL = {"bias": -2.0, "foreign": 8.0, "terms": -1.5, "confidence": -0.5}

# The shares of a model's own notes that each test may flag. That of other diagnoses includes the
# notes that were flagged already.
_OTHER_DIAGNOSIS_ALARMS = 0.075
_NOT_CLINICAL_ALARMS = 0.01
# With fewer notes than this, a quantile or a weight would be noise.
_FEWEST_NOTES = 20
# A few easy notes would set the threshold of other diagnoses too low, so a lower one than this is
# pulled toward it, with the weight of so many notes.
_USUAL_THRESHOLD, _USUAL_THRESHOLD_NOTES = 0.7, 200


class LinearTest(BaseModel, frozen=True):
    weights: dict[str, float]
    threshold: float = 0.0

    def scores(self, measures: Measures) -> np.ndarray:
        return np.sum([weight * measures[name] for name, weight in self.weights.items()], axis=0)

    def flags(self, measures: Measures) -> np.ndarray:
        return self.scores(measures) > self.threshold


class Outside(BaseModel, frozen=True):
    not_clinical: LinearTest
    # Absent where the model can suggest any code, or suggests several.
    other_diagnosis: LinearTest | None = None
    # Whether the folder holds the catalogue's other titles.
    rivals: bool = False
    # Whether a note is outside for naming a cancer that the model does not know or passed over.
    unknown_cancers: bool = False

    def flags(self, measures: Measures) -> np.ndarray:
        flags = self.not_clinical.flags(measures) | measures["says_nothing"]
        if self.unknown_cancers:
            flags |= measures["unknown_cancer"] > 0
        if self.other_diagnosis:
            flags |= self.other_diagnosis.flags(measures)
        return flags


def fit_outside(
    measures: Measures, own: np.ndarray, *, rivals: bool, listed: bool, exclusive: bool
) -> Outside:
    """Set the tests on notes that the model did not learn from.

    Args:
        measures: Those of the notes.
        own: Which of them have a diagnosis that the model can suggest. The rest are examples of
            what lies outside.
        rivals: Whether the model has rival titles.
        listed: Whether its diagnoses are a short list, and not a whole catalogue.
        exclusive: Whether it gives a note one diagnosis.
    """
    of_own = {name: values[own] for name, values in measures.items()}
    unflagged = np.zeros(own.sum(), bool)
    knows_cancers = rivals or (exclusive and not listed)
    outside = Outside(
        not_clinical=_limited(_NOT_CLINICAL, of_own, _NOT_CLINICAL_ALARMS, unflagged),
        rivals=rivals,
        # Where many notes speak of cancer in passing, as in oncology, the word proves nothing.
        unknown_cancers=knows_cancers and of_own["unknown_cancer"].sum() <= 1 + 0.04 * own.sum(),
    )
    if not (listed and exclusive):
        return outside
    weights = _learned(measures, own)
    test = _limited(weights, of_own, _OTHER_DIAGNOSIS_ALARMS, outside.flags(of_own))
    shrinkage = _USUAL_THRESHOLD_NOTES / (_USUAL_THRESHOLD_NOTES + int(own.sum()))
    threshold = test.threshold + shrinkage * max(0.0, _USUAL_THRESHOLD - test.threshold)
    return outside.model_copy(
        update={"other_diagnosis": LinearTest(weights=weights, threshold=threshold)}
    )


def _limited(
    weights: dict[str, float], own: Measures, share: float, flagged: np.ndarray
) -> LinearTest:
    """The test that flags at most this share of the model's own notes, and none without cause."""
    scores = LinearTest(weights=weights).scores(own)
    if len(scores) < _FEWEST_NOTES:
        return LinearTest(weights=weights, threshold=1.0)
    room = max(share - flagged.mean(), share / 3)
    quantile = np.quantile(scores[~flagged], 1 - room, method="weibull")
    return LinearTest(weights=weights, threshold=max(0.0, float(quantile)))


def _learned(measures: Measures, own: np.ndarray) -> dict[str, float]:
    """Logistic regression at even odds, pulled toward the starting weights."""
    fewer = min(own.sum(), (~own).sum())
    if fewer < _FEWEST_NOTES:
        return _OTHER_DIAGNOSIS
    table = np.column_stack([measures[name] for name in _OTHER_DIAGNOSIS])
    counts = np.where(own, fewer / own.sum(), fewer / (~own).sum())
    weights = fit_logistic(table, ~own, np.array(list(_OTHER_DIAGNOSIS.values())), counts)
    return dict(zip(_OTHER_DIAGNOSIS, weights, strict=True))
