"""How a hospital's notes are written. What is shown of one style says little about another."""

import numpy as np
from pydantic import BaseModel

from cascade.models.sources.notes import AnalysedNotes

# The share of the model's own notes that may count as unusual.
_FALSE_ALARMS = 0.04
# A measure that hardly varies in training must not make a small change a large distance.
_LEAST_SPREADS = (0.1, 0.01, 0.01, 0.01, 0.1, 0.1)
_FEWEST_NOTES = 50
_SHORT_WORD = 3


def style_of(notes: AnalysedNotes, unfamiliar: np.ndarray) -> np.ndarray:
    """A row of measures for each note. `unfamiliar` is its share of words new to the model."""
    words, stems = notes.affirmed, notes.affirmed.stems
    size = words.lengths + 2
    is_short = np.array([w.isalpha() and len(w) <= _SHORT_WORD for w in stems.vocabulary], bool)
    sentences = np.bincount(words.note_of_sentence, minlength=len(notes)) + 1
    sections = np.array([len(analysis.sections) for analysis in notes.analyses])
    return np.column_stack(
        [
            np.log(size),
            unfamiliar,
            # Prose has articles and prepositions, and shorthand has abbreviations.
            (words.lengths - stems.lengths + 0.5) / size,
            (np.bincount(stems.note_of_word, is_short[stems.ids], len(notes)) + 0.2) / size,
            np.log(size / sentences),
            np.log1p(sections),
        ]
    )


class Style(BaseModel, frozen=True):
    """A note is unusual when it lies past `limit` from the usual one, in standard deviations."""

    mean: list[float]
    spread: list[float]
    limit: float = 0.0

    @classmethod
    def fit(cls, table: np.ndarray) -> "Style | None":
        if len(table) < _FEWEST_NOTES:
            return None
        spread = np.hypot(table.std(axis=0), _LEAST_SPREADS)
        style = cls(mean=table.mean(axis=0).tolist(), spread=spread.tolist())
        limit = np.quantile(style.distances(table), 1 - _FALSE_ALARMS, method="weibull")
        return style.model_copy(update={"limit": float(limit)})

    def distances(self, table: np.ndarray) -> np.ndarray:
        return np.linalg.norm((table - self.mean) / self.spread, axis=1)

    def flags(self, table: np.ndarray) -> np.ndarray:
        return self.distances(table) > self.limit
