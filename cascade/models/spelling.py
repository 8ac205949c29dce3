"""Misspelt words, read as the catalogue's words that were meant.

A word of one patient's is never learned, and most typos are such words.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from cascade.coding.typos import SHORTEST, Speller
from cascade.models.sources.patterns import WORD
from cascade.models.sources.words import Words
from cascade.models.stored import Stored
from ontology.text import unaccented


@dataclass(frozen=True)
class Spelling(Stored):
    """`words` are the catalogue's, the commonest first. No note has a part in them."""

    words: list[str]

    @classmethod
    def of(cls, names: Iterable[Iterable[str]]) -> Self:
        """From each code's title and synonyms."""
        uses = Counter(WORD.findall(unaccented(" ".join(map(" ".join, names)))))
        return cls([word for word, _ in uses.most_common() if len(word) >= SHORTEST])

    def in_words(self, words: Words) -> Words:
        return words.renamed(map(self._meant, words.vocabulary))

    def in_text(self, text: str) -> str:
        """A word that needs no correction stays as it was written."""

        def meant(written: str) -> str:
            word = unaccented(written)
            return written if (other := self._meant(word)) == word else other

        return WORD.sub(lambda word: meant(word[0]), text)

    def _meant(self, word: str) -> str:
        speller = self._speller
        is_right = word in speller.known or len(word) < SHORTEST
        return word if is_right else speller.corrected(word, word)

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.words, SHORTEST)
