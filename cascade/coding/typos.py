"""A long word that is one slip of the finger from a known term."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from anonymize.packaged import packaged_lexicon
from cascade.coding.lexicon import same_terms

SHORTEST = 6
# A word on one of these lists was meant as it stands.
_DICTIONARIES = frozenset(("common", "verbs", "rare", "medical"))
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
        """A copy for another process, without the words that this one has seen."""
        return Speller, (self.known,)

    def _corrected(self, term: str, written: str) -> str:
        """The known term that was meant, or else `term`."""
        alike = self._alike.get((term[:_KEPT_LETTERS], len(term)), ())
        near = process.extractOne(term, alike, scorer=OSA.distance, score_cutoff=1)
        if not near or not term.isalpha() or _DICTIONARIES & packaged_lexicon().lists_with(written):
            return term
        return same_terms().get(near[0], near[0])
