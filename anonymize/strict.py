"""The default profile: every rule, over packaged lists and any that the user adds."""

from collections.abc import Iterator

from anonymize import cues
from anonymize.identifiers import find_internet_addresses, find_numbers, find_spelled_years
from anonymize.lists import WordLists
from anonymize.names import find_names
from anonymize.places import find_places_and_months
from anonymize.spans import Found
from anonymize.tokens import Tokens
from anonymize.vocabulary import Vocabulary

_FIXED_TERMS = tuple(cues.FIXED_TERMS)
_SHORTEST_TERM = min(map(len, _FIXED_TERMS))


class StrictRules:
    def __init__(self, lists: WordLists) -> None:
        self._lists = lists
        self._vocabulary = Vocabulary(lists)

    def __reduce__(self) -> tuple[type["StrictRules"], tuple[WordLists]]:
        # The vocabulary is big, and remembers words of the notes that it has seen.
        return StrictRules, (self._lists,)

    def find(self, text: str, folded: str, known: frozenset[str]) -> Iterator[Found]:
        """Where two rules find the same span, the first one's kind stands."""
        tokens = Tokens(text, folded, self._vocabulary)
        yield from find_internet_addresses(text, folded)
        proper = [*find_places_and_months(tokens), *find_names(tokens, known)]
        yield from (span for span in proper if not _ends_fixed_term(folded, span))
        yield from find_numbers(folded)
        yield from find_spelled_years(folded)


def _ends_fixed_term(folded: str, span: Found) -> bool:
    """Whether it is the "Perú" of "bálsamo del Perú"."""
    start, end, _ = span
    return folded.endswith(_FIXED_TERMS, 0, end) and end - start < _SHORTEST_TERM
