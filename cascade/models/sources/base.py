"""The contract of a source."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from cascade.models.groups import CodeGroups
from cascade.models.sources.arrays import best_of_each, ranges
from cascade.models.sources.evidence import Evidence, Measures
from cascade.models.sources.notes import AnalysedNotes, Codes, Examples
from cascade.models.sources.words import Words
from cascade.models.stored import required_file, weights_file
from cascade.note import Span

# Words this near a note's best word for a code, and this telling beside it, are its mention too.
_NEAR_WORDS, _TELLING = 3, 0.3


# The mentions of some of the (note, code) pairs that were asked about, by their place among those.
Located = dict[int, Sequence[Span]]


@dataclass(frozen=True)
class Source(ABC):
    """Evidence for codes. Each further field of a source is a file of the model, of that name."""

    name: ClassVar[str]

    # Every number that its evidence depends on and that is in none of its files. They go in the
    # manifest. Under "proposal" is the weight of each measure in choosing the shortlist.
    settings: dict[str, Any]
    groups: CodeGroups

    @classmethod
    def suits(cls, examples: Examples) -> bool:
        """Whether it is worth its time on notes like these."""
        return True

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, codes: Codes) -> Self: ...

    def refit(self, examples: Examples, codes: Codes) -> Self:
        """As `fit`, for a fold. It may keep all that it did not learn from labels."""
        return self.fit(examples, codes)

    @abstractmethod
    def evidence(self, notes: AnalysedNotes) -> list[Evidence]: ...

    def code_features(self) -> Measures:
        """What the ranker should know of each code, whatever the note."""
        return {}

    def locate(self, notes: AnalysedNotes, rows: np.ndarray, codes: np.ndarray) -> Located:
        """Where each of these notes speaks for the code beside it."""
        return {}

    def save(self, folder: Path) -> None:
        for file, field in self.files().items():
            getattr(self, field.name).save(folder / file)

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], groups: CodeGroups) -> Self:
        parts = [
            field.type.load(required_file(folder, file)) for file, field in cls.files().items()
        ]
        return cls(settings, groups, *parts)

    @classmethod
    def files(cls) -> dict[str, Any]:
        """The field that each of its files holds."""
        fields: Any = dataclasses.fields(cls)[2:]
        return {weights_file(field.name, field.type): field for field in fields}


def telling_words(
    words: Words,
    rows: np.ndarray,
    codes: np.ndarray,
    support: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Located:
    """For `locate`. `support` gives how much each word says for the code beside it."""
    edges = np.searchsorted(words.note_of_word, np.arange(words.notes + 1))
    pair, word = ranges(edges[rows], edges[rows + 1])
    if not len(pair):
        return {}
    says = support(words.ids[word], codes[pair])
    pair, word, says = (values[says > 0] for values in (pair, word, says))
    best = best_of_each(pair, says)[np.unique(pair, return_inverse=True)[1]]
    sentence = words.sentence_of_word
    near = (np.abs(word - word[best]) <= _NEAR_WORDS) & (sentence[word] == sentence[word[best]])
    kept = near & (says >= _TELLING * says[best])
    pair, word = pair[kept], word[kept]
    first, last = best_of_each(pair, -word), best_of_each(pair, word)
    spans = map(Span, words.spans[word[first], 0].tolist(), words.spans[word[last], 1].tolist())
    return {at: (span,) for at, span in zip(pair[first].tolist(), spans, strict=True)}
