"""Towns and countries, and the words at which an institution, a street or a date starts."""

from collections.abc import Iterator

from anonymize import cues, patterns, place_cues
from anonymize.identifiers import date_around
from anonymize.number_patterns import DIGITS
from anonymize.packaged import ARTICLES
from anonymize.premises import (
    abbreviated_institution,
    home_address,
    institution,
    proper_name,
    street,
    unheaded_street,
)
from anonymize.spans import Found
from anonymize.tokens import Tokens
from anonymize.words import MAJOR_PLACES, NAME_LIKE, PLACES, PROPER, Kind, Opens

_LABELS = place_cues.ADDRESS_LABELS | place_cues.PLACE_LABELS


def find_places_and_months(tokens: Tokens) -> Iterator[Found]:
    words, gaps = tokens.words, tokens.gaps
    for index in tokens.openers(Opens.ANY_PLACE):
        word = words[index]
        is_second = "after_article" in word.lists and words[index - 1].key in ARTICLES
        if is_second and (found := _listed_place(tokens, index - 1)):
            yield found
        found = _headed(tokens, index) if word.opens & Opens.HEAD else None
        if word.opens & Opens.PLACE and not word.month:
            found = found or _listed_place(tokens, index) or _unlisted_place(tokens, index)
        elif "place_starts" in word.lists and "second_words" in words[index + 1].lists:
            found = found or _listed_place(tokens, index)
        if found:
            yield found
        is_unnumbered = word.key == "s" and gaps[index + 1] == "/"
        ends_street = is_unnumbered or (len(gaps[index]) > 5 and _follows_postcode(tokens, index))
        if ends_street and (found := unheaded_street(tokens, index)):
            yield found


def _headed(tokens: Tokens, index: int) -> Found | None:
    key = tokens.key(index)
    if key in place_cues.MONTHS:
        return _month(tokens, index)
    return (
        (key in _LABELS and _field(tokens, index))
        or (key in place_cues.INSTITUTIONS and institution(tokens, index))
        or (key in ("h", "c") and abbreviated_institution(tokens, index))
        or (key in place_cues.BEFORE_AN_ADDRESS and home_address(tokens, index + 1))
        or (key in place_cues.BEFORE_A_HOME and _home_without_capital(tokens, index + 2))
        or (key in place_cues.STREETS and street(tokens, index))
        or (tokens.words[index].upper and _hospital_acronym(tokens, index))
        or None
    )


def _month(tokens: Tokens, index: int) -> Found | None:
    bare = tokens.span(index, index, "date")
    date = date_around(tokens.folded, *bare[:2])
    if date != bare:
        return date
    word = tokens.words[index]
    is_person = word.kind == Kind.NAME and tokens.key(index - 1) not in place_cues.BEFORE_A_MONTH
    is_mayo_score = word.key == "mayo" and word.title and tokens.is_eponym(index)
    return None if is_person or is_mayo_score else date


def _hospital_acronym(tokens: Tokens, index: int) -> Found | None:
    word = tokens.words[index]
    is_unknown = word.kind == Kind.UNKNOWN or not patterns.VOWEL.search(word.key)
    if is_unknown and patterns.HOSPITAL_ACRONYM.fullmatch(word.key):
        return tokens.span(index, index, "institution")
    return None


def _field(tokens: Tokens, label: int) -> Found | None:
    key = tokens.key(label)
    if tokens.key(label + 1) == "de" and tokens.key(label + 2) in place_cues.PLACE_LABEL_TAILS:
        label += 2
    elif tokens.key(label - 1) in ("en", "a", "su", "al"):  # "tratamiento en domicilio: ..."
        return None
    end = tokens.field_end(label)
    if end is None:
        return None
    if key in ("direccion", "poblacion"):  # "dirección: craneocaudal"
        value = tokens.words[label + 1]
        is_plain = (
            not value.title and value.kind not in PROPER and value.key not in place_cues.STREETS
        )
        if is_plain and not DIGITS.search(tokens.folded, tokens.start(label + 1), end):
            return None
    return tokens.start(label + 1), end, "address" if key in place_cues.ADDRESS_LABELS else "place"


def _listed_place(tokens: Tokens, first: int) -> Found | None:
    phrase, last, best = tokens.key(first), first, None
    lists = tokens.words[first].lists
    while True:
        if not lists.isdisjoint(PLACES) and _is_place(tokens, first, last, lists):
            best = tokens.span(first, last, "place")
        elif "hospitals" in lists and _has_proper_word(tokens, first, last):
            best = tokens.span(first, last, "institution")
        last += 1
        is_short = len(phrase) <= 2  # EE. UU.
        if "place_starts" not in lists or not (is_short or tokens.follows_closely(last)):
            return best
        phrase = f"{phrase} {tokens.key(last)}"
        lists = tokens.vocabulary.lists_with(phrase)


def _has_proper_word(tokens: Tokens, first: int, last: int) -> bool:
    return any(tokens.words[index].kind in PROPER for index in range(first, last + 1))


def _is_place(tokens: Tokens, first: int, last: int, lists: frozenset[str]) -> bool:
    """Whether a name of the gazetteer is meant as one. Many towns are named like common words."""
    word = tokens.words[last]
    is_major = not lists.isdisjoint(MAJOR_PLACES)
    if first == last and (word.kind in (Kind.NEVER, Kind.LETTER) or len(word.key) < 3):
        return False
    if _is_announced(tokens, first) or _follows_postcode(tokens, first):
        is_word = word.kind in (Kind.WORD, Kind.VERB, Kind.CLINICAL) or word.key in cues.ROLES
        return word.title or is_major or not is_word  # not "vive en pareja"
    if tokens.is_eponym(first):
        return False
    if first == last:
        return _is_one_word_place(tokens, first, is_major)
    kinds = [tokens.words[index].kind for index in range(first, last + 1)]
    if all(kind in (Kind.NEVER, Kind.CLINICAL) for kind in kinds):
        return False
    if tokens.key(first) in ("a", "o") and not tokens.words[first].upper:  # not "viaja a Coruña"
        return False
    is_distinct = is_major and kinds[0] != Kind.NEVER
    return word.title or is_distinct or _has_proper_word(tokens, first, last)


def _is_one_word_place(tokens: Tokens, index: int, is_major: bool) -> bool:
    word = tokens.words[index]
    is_located, ends_phrase = _is_located(tokens, index), not tokens.follows_closely(index + 1)
    if word.kind in (Kind.CLINICAL, Kind.EPONYM):
        return False
    if word.key == "usa":
        return (
            word.upper
            and (is_located or ends_phrase)
            and (not tokens.is_among_capitals(index) or (ends_phrase and "," in tokens.gaps[index]))
        )
    if word.kind in (*PROPER, Kind.UNKNOWN):
        return word.title or (is_major and len(word.key) > 3) or (is_located and len(word.key) > 4)
    if "lands" in word.lists:
        is_last = ends_phrase or tokens.key(index + 1) in ("e", "email", "tel", "correo")
        is_set_apart = is_last and (word.upper or not tokens.follows_closely(index))
        if word.title or is_set_apart or is_located:
            return True
    if is_major and word.kind == Kind.RARE_WORD:
        return word.title or is_located or len(word.key) > 4
    if is_major:
        return tokens.is_capitalised(index) or (word.title and ends_phrase)
    is_placed = tokens.key(index - 1) == "en" or (word.kind == Kind.RARE_WORD and is_located)
    return is_placed and tokens.is_capitalised(index)


def _unlisted_place(tokens: Tokens, first: int) -> Found | None:
    word = tokens.words[first]
    if (
        word.title
        and word.kind in NAME_LIKE
        and (_is_announced(tokens, first) or _follows_postcode(tokens, first))
    ):
        return tokens.span(first, proper_name(tokens, first)[0], "place")
    return None


def _home_without_capital(tokens: Tokens, first: int) -> Found | None:
    """A village that the gazetteer lacks, or spells otherwise: "vecino de bollullos"."""
    word = tokens.words[first]
    is_odd = word.kind in (Kind.PROPER, Kind.UNKNOWN) and len(word.key) > 4
    is_located = tokens.key(first - 1) in ("en", "de") and tokens.gaps[first] == " "
    if is_odd and is_located and not tokens.vocabulary.is_typo(word.key):
        return tokens.span(first, proper_name(tokens, first)[0], "place")
    return None


def _is_announced(tokens: Tokens, index: int) -> bool:
    return _is_located(tokens, index) and tokens.key(index - 2) in place_cues.BEFORE_A_PLACE


def _is_located(tokens: Tokens, index: int) -> bool:
    return tokens.key(index - 1) in ("en", "de", "a", "desde") and tokens.gaps[index] == " "


def _follows_postcode(tokens: Tokens, index: int) -> bool:
    gap = tokens.gaps[index]
    return len(gap) > 5 and bool(patterns.POSTCODE_BEFORE.search(gap[-10:]))
