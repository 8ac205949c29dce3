"""The `strict` and `clinical` profiles, over the packaged lists and any that the user adds."""

from anonymize.addresses import house_numbers, rest_of_addresses
from anonymize.alignment import Rewritten
from anonymize.clinical_numbers import find_identifying_numbers
from anonymize.folding import own_list
from anonymize.identifiers import find_internet_addresses, find_numbers, find_spelled_years
from anonymize.lists import WordLists
from anonymize.names.finding import find_names
from anonymize.pieces import spaced_letters
from anonymize.places import find_places_and_months
from anonymize.reading import lost_letters, without_catalan_grades, without_idle_capitals
from anonymize.signatures import makers, rest_of_signatures
from anonymize.spans import Found, merge
from anonymize.tokens import Tokens
from anonymize.vocabulary import Vocabulary
from anonymize.wrapping import stray_hyphens, unwrapping

_FIXED_TERMS = own_list("fixed_terms")
_FIXED_TERM_WORDS = frozenset(" ".join(_FIXED_TERMS).split())


class Rules:
    """The two profiles differ only in what becomes of numbers."""

    def __init__(self, lists: WordLists, keeps_clinical_numbers: bool) -> None:
        self._settings = lists, keeps_clinical_numbers
        self._vocabulary = Vocabulary(lists)
        self._find_numbers = find_identifying_numbers if keeps_clinical_numbers else find_numbers

    def __reduce__(self) -> tuple[type["Rules"], tuple[WordLists, bool]]:
        # The vocabulary is big, and remembers words of the notes that it has seen.
        return Rules, self._settings

    def repair(self, reading: Rewritten) -> None:
        """Mend what only the vocabulary can tell is broken."""
        if "?" in reading.text or "\ufffd" in reading.text:
            reading.apply(lost_letters(reading.text, self._vocabulary))
        for sign, edits in ((" ", spaced_letters), ("- ", stray_hyphens), ("\n", unwrapping)):
            if sign in reading.text:
                reading.apply(edits(reading.text, self._vocabulary))

    def find(self, text: str, folded: str, known: frozenset[str]) -> list[Found]:
        """The merged spans. Where two rules find the same span, the first one's kind stands."""
        plain = without_catalan_grades(without_idle_capitals(text))
        tokens = Tokens(plain, folded, self._vocabulary)
        proper = [*find_places_and_months(tokens), *find_names(tokens, known)]
        found = [
            *find_internet_addresses(text, folded),
            *[span for span in proper if not _is_in_fixed_term(folded, span)],
            *self._find_numbers(folded),
            *find_spelled_years(folded),
        ]
        if not found and "®" not in text and "™" not in text:
            return []
        found = merge(text, found)
        masked = [span for span in found if span[2] != "number"]
        rest = [
            *house_numbers(folded, masked),
            *rest_of_addresses(text, masked, self._vocabulary),
            *rest_of_signatures(text, folded, masked, self._vocabulary),
            *makers(text, masked, self._vocabulary),
        ]
        return merge(text, found + rest) if rest else found


def _is_in_fixed_term(folded: str, span: Found) -> bool:
    """Whether it is the "Perú" of "bálsamo del Perú"."""
    start, end, _ = span
    inner = folded[start:end].replace("-", " ")
    return _FIXED_TERM_WORDS.issuperset(inner.split()) and any(
        folded[start - at : start - at + len(term)].replace("-", " ") == term
        for term in _FIXED_TERMS
        if (at := term.find(inner)) >= 0
    )
