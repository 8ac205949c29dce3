"""A long word that is one slip of the finger from a known term."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from cascade.coding.lexicon import same_terms

SHORTEST = 6
# A word this common in Spanish, on the Zipf scale, was meant as it stands.
_REAL_WORD = 1.3
# A prefix that changes the meaning is no slip: "afebril", "asintomático", "eutiroideo".
_KEPT_LETTERS = 1


class Speller:
    def __init__(self, terms: Iterable[str]) -> None:
        self.known = frozenset(terms)
        self._alike: dict[tuple[str, int], list[str]] = defaultdict(list)
        for term in sorted(self.known):
            for length in range(len(term) - 1, len(term) + 2) if len(term) >= SHORTEST else ():
                self._alike[term[:_KEPT_LETTERS], length].append(term)
        self.corrected = lru_cache(maxsize=100_000)(self._corrected)

    def __reduce__(self) -> tuple[type, tuple[frozenset[str]]]:
        return Speller, (self.known,)

    def _corrected(self, term: str, written: str) -> str:
        """The known term that was meant, or else `term`."""
        alike = self._alike.get((term[:_KEPT_LETTERS], len(term)), ())
        near = process.extractOne(term, alike, scorer=OSA.distance, score_cutoff=1)
        if near is None or not term.isalpha() or _is_real(written):
            return term
        return same_terms().get(near[0], near[0])


def _is_real(word: str) -> bool:
    from wordfreq import zipf_frequency

    return zipf_frequency(word, "es") >= _REAL_WORD
