"""What the cascade, and then the whole model, give for a batch of notes."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from cascade.models.sources.notes import AnalysedNotes

# The name of the last stage, beside the relations' names.
DISEASE = "disease"
# The log-probability of a code that no source proposed.
UNPROPOSED = -40.0


@dataclass(frozen=True)
class Scores:
    """The cascade's: a row for each note, and a column for each disease that it was trained on."""

    log_probs: np.ndarray
    # Each stage's own guess for every note, under the relation's name or DISEASE.
    stages: dict[str, list[str]]
    # The rows whose notes were longer than the encoder's windows could hold.
    cut: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Ranked:
    """Each note's shortlist, as a row of the model's columns and one of their log-probabilities.

    The likeliest come first, but for the principal diagnosis, which leads.
    """

    notes: "AnalysedNotes"
    codes: np.ndarray
    log_probs: np.ndarray
    # Among a note's selected diagnoses, the principal one has the highest.
    principal: np.ndarray
    stages: dict[str, list[str]] = field(default_factory=dict)
    # Where a model has both, the log-probabilities of the "words" alone and of the "cascade".
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    cut: list[int] = field(default_factory=list)

    def in_order(self, order: np.ndarray) -> "Ranked":
        codes, log_probs, principal, *parts = (
            np.take_along_axis(table, order, axis=1)
            for table in (self.codes, self.log_probs, self.principal, *self.parts.values())
        )
        named = dict(zip(self.parts, parts, strict=True))
        return replace(self, codes=codes, log_probs=log_probs, principal=principal, parts=named)

    def likeliest_first(self) -> "Ranked":
        """Ties go to the commoner code."""
        return self.in_order(np.lexsort((self.codes, -self.log_probs)))

    def at(self, codes: np.ndarray) -> np.ndarray:
        """The log-probabilities of other codes, of which each note has a row."""
        same = codes[:, :, None] == self.codes[:, None, :]
        found = np.take_along_axis(self.log_probs, same.argmax(axis=2), axis=1)
        return np.where(same.any(axis=2), found, UNPROPOSED)
