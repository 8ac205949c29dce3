"""The recipe of Schaub Torre, Quirós and García Mieres 2024, leaks and all."""

import re
from collections.abc import Iterator

from anonymize.alignment import Rewritten
from anonymize.errors import AnonymizeError
from anonymize.folding import folded_words, own_list
from anonymize.lists import WordLists
from anonymize.number_patterns import DIGITS
from anonymize.spans import MASK, Found, merge

_WORD = re.compile(rf"{re.escape(MASK.lower())}|[^\W\d_]+")
_TITLE = re.compile(r"\b(?:dra?|doctora?)\b[. ]{1,4}")
# The paper doesn't say how much follows a title: here a word, and up to three capitalised ones.
_DOCTOR = re.compile(r"[^\W\d_]+(?: [A-ZÁÉÍÓÚÑ][a-záéíóúüñç]+\b){0,3}")
_NEEDED = ("given_names", "surnames", "places", "hospitals", "frequent_words")


class PaperRules:
    """Digits, listed words that are not frequent, and the name after a doctor's title."""

    def __init__(self, lists: WordLists) -> None:
        missing = [name.replace("_", " ") for name in _NEEDED if not getattr(lists, name)]
        if missing:
            raise AnonymizeError(
                f"The paper profile needs the official lists, and lacks: {', '.join(missing)}. "
                "Download them with `cascade lists fetch`, and give their folder as the lists."
            )
        listed = " ".join([*lists.given_names, *lists.surnames, *lists.places, *lists.hospitals])
        spared = {*folded_words(" ".join(lists.frequent_words)), *own_list("paper_exceptions")}
        self._masked = set(folded_words(listed)) - spared

    def repair(self, reading: Rewritten) -> None:
        """The paper mends nothing."""

    def find(self, text: str, folded: str, known: frozenset[str]) -> list[Found]:
        return merge(text, self._find(text, folded, known))

    def _find(self, text: str, folded: str, known: frozenset[str]) -> Iterator[Found]:
        for word in _WORD.finditer(folded):
            if word[0] in self._masked or word[0] in known:
                yield *word.span(), "name"
        for title in _TITLE.finditer(folded):
            if name := _DOCTOR.match(text, title.end()):
                yield *name.span(), "name"
        for digits in DIGITS.finditer(folded):
            yield *digits.span(), "number"
