"""What the other rules miss between the parts of an address: the "2, P3 2E" before "23008"."""

import re
from collections.abc import Iterator
from itertools import pairwise

from anonymize import endings, patterns, place_cues
from anonymize.spans import Found, trimmed
from anonymize.vocabulary import Vocabulary
from anonymize.words import Kind, Word

_LONGEST_GAP = 48
_WORD = re.compile(r"[^\W\d_]{2,}")
_PARTS = ("address", "postcode", "place", "institution")
_ADDRESS_WORDS = frozenset({"tres", "dos", "alta", "alto", "altos"}).union(
    place_cues.PLACE_LINKS, place_cues.STREETS, place_cues.DEDICATIONS, place_cues.DWELLING_PARTS
)


def house_numbers(folded: str, found: list[Found]) -> Iterator[Found]:
    """Streets that have no "calle", and so were taken for a person or a town."""
    for start, end, kind in found:
        is_street = kind in ("name", "place") and patterns.SURE_HOUSE_NUMBER.match(folded, end)
        if is_street and (number := patterns.HOUSE_NUMBER.match(folded, end)):
            yield start, number.end(), "address"


def rest_of_addresses(text: str, found: list[Found], vocabulary: Vocabulary) -> Iterator[Found]:
    """`found` is merged."""
    for one, other in pairwise(found):
        gap = text[one[1] : other[0]]
        if not 2 < len(gap) <= _LONGEST_GAP or "\n" in gap or ":" in gap:
            continue
        first, second = _part(text, one), _part(text, other)
        is_numbered = second == "postcode" and patterns.HAS_HOUSE_NUMBER.search(gap.lower())
        is_inside = {first, second}.issubset(_PARTS) and {first, second} & {"address", "postcode"}
        words = (
            [vocabulary[word] for word in _WORD.findall(gap)] if is_numbered or is_inside else None
        )
        if words is not None and all(map(_fits, words)):
            is_only_links = all(word.key in place_cues.PLACE_LINKS for word in words)
            if not is_only_links or patterns.HAS_HOUSE_NUMBER.search(gap):
                yield from trimmed(text, one[1], other[0], "address")


def _part(text: str, span: Found) -> str:
    start, end, kind = span
    return "postcode" if kind == "id" and patterns.POSTCODE.fullmatch(text, start, end) else kind


def _fits(word: Word) -> bool:
    if word.key in _ADDRESS_WORDS:
        return True
    if word.kind == Kind.WORD:
        return (word.title or word.upper) and not endings.CLINICAL.end(word.key)
    return word.kind not in (Kind.NEVER, Kind.VERB, Kind.CLINICAL)
