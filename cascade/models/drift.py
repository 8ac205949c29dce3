"""What a batch of notes and its answers look like, in numbers that hold no note's text."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

_QUANTILES = 200


class Distribution(BaseModel, frozen=True):
    notes: int
    # Evenly spaced through the sorted values.
    quantiles: list[float]

    @classmethod
    def of(cls, values: Sequence[float] | np.ndarray) -> "Distribution":
        count = min(len(values), _QUANTILES)
        picked = ((np.arange(count) + 0.5) * len(values) / max(count, 1)).astype(int)
        return cls(notes=len(values), quantiles=np.sort(values)[picked].round(4).tolist())

    @property
    def median(self) -> float:
        return float(np.median(self.quantiles))

    def cdf(self, points: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.quantiles, points, side="right") / len(self.quantiles)


class NotesSummary(BaseModel, frozen=True):
    # The probability of the first suggestion.
    confidence: Distribution
    # How many of the same notes were outside the model.
    outside: int
    # How often each diagnosis came first.
    suggestions: dict[str, int]
    # In words.
    length: Distribution
    # Each note's share of words that training did not meet in two patients.
    unfamiliar: Distribution

    @classmethod
    def of(
        cls,
        labels: Sequence[str],
        confidences: Sequence[float] | np.ndarray,
        outside: int,
        lengths: Sequence[float] | np.ndarray,
        unfamiliar: Sequence[float] | np.ndarray,
    ) -> "NotesSummary":
        return cls(
            confidence=Distribution.of(confidences),
            outside=outside,
            suggestions=dict(Counter(labels).most_common()),
            length=Distribution.of(lengths),
            unfamiliar=Distribution.of(unfamiliar),
        )
