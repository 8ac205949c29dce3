"""A long word that is one slip of the finger from a known term."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from anonymize.packaged import packaged_lexicon
from ontology.text import unaccented

# Of a known term, and of a word that is taken for one.
SHORTEST, _SHORTEST_WORD = 5, 7
# A word on one of these lists was meant as it stands.
_DICTIONARIES = frozenset(("common", "verbs", "rare", "medical"))
# Letters that sound alike, which a misspelling may change besides its one slip.
_SOUNDS = re.compile(r"(?P<s>s?c(?=[ei])|z)|(?P<b>v)|(?P<c>k|qu)|(?P<i>y)|(?P<j>g(?=[ei]))")


class Speller:
    """A first letter is taken as right, since a prefix is no slip: "afebril", "asintomático".

    Of two terms that are as near, the earlier one was meant.
    """

    def __init__(self, terms: Sequence[str], shortest_word: int = _SHORTEST_WORD) -> None:
        self.known, self._given, self._shortest_word = frozenset(terms), terms, shortest_word
        long = (term for term in terms if len(term) >= SHORTEST)
        self._terms = {spelling: term for term in long for spelling in (_sound(term), term)}
        self._alike: dict[tuple[str, int], list[str]] = defaultdict(list)
        for sound in self._terms:
            for length in range(len(sound) - 1, len(sound) + 2):
                self._alike[sound[0], length].append(sound)
        self.corrected = lru_cache(maxsize=100_000)(self._corrected)

    def __reduce__(self) -> tuple[type, tuple[Sequence[str], int]]:
        """A copy for another process, without the words that this one has seen."""
        return Speller, (self._given, self._shortest_word)

    def _corrected(self, term: str, written: str) -> str:
        """The known term that was meant by this word, or else its own `term`."""
        word = unaccented(written)
        if len(word) < self._shortest_word or not word.isalpha():
            return term
        if _DICTIONARIES & packaged_lexicon().lists_with(word):
            return term
        for sound in dict.fromkeys((word, term, _sound(word), _sound(term))):
            alike = self._alike.get((sound[0], len(sound)), ())
            if near := process.extractOne(sound, alike, scorer=OSA.distance, score_cutoff=1):
                return self._terms[near[0]]
        return term


def _sound(word: str) -> str:
    return _SOUNDS.sub(lambda letters: letters.lastgroup or "", word)
