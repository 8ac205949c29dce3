"""What each word of a note could be, judged by itself."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from anonymize import cues, patterns
from anonymize.folding import fold, folded_words, own_list
from anonymize.lists import WordLists
from anonymize.packaged import packaged_lists
from anonymize.spans import MASK

_MOST_REMEMBERED = 200_000
_LONGEST_WORD = 30
_LONGEST_ENDING = 10
_FIRST_CYRILLIC = "\u0400"


class Kind(IntEnum):
    NAME = auto()  # García
    LIKELY_NAME = auto()  # Schneider, Urrutikoetxea: on a foreign list, or by its ending
    NAME_OR_WORD = auto()  # Dolores, Blanco
    PROPER = auto()  # Almonacid: seen in Spanish text, but in no dictionary
    UNKNOWN = auto()  # a rare name, a brand or a typo
    EPONYM = auto()  # Bowen
    LETTER = auto()
    RARE_WORD = auto()  # becerro: a likelier surname than a word of a note
    WORD = auto()
    VERB = auto()
    CLINICAL = auto()
    NEVER = auto()  # de, paciente, hospital


NAME_LIKE = (Kind.NAME, Kind.LIKELY_NAME, Kind.NAME_OR_WORD, Kind.PROPER, Kind.UNKNOWN, Kind.EPONYM)
PROPER = (Kind.NAME, Kind.LIKELY_NAME, Kind.PROPER)
_ARTICLES = ("el", "la", "las", "los")
_PLAIN = (Kind.WORD, Kind.VERB, Kind.CLINICAL, Kind.NEVER, Kind.LETTER)
_NAME_OPENERS = cues.TITLES | cues.SPELLED_TITLES | cues.NAME_LABELS | cues.NAME_PREFIXES
_PLACE_LABELS = cues.ADDRESS_LABELS | cues.PLACE_LABELS | cues.BEFORE_A_HOME
_PLACE_OPENERS = cues.INSTITUTIONS | cues.STREETS | _PLACE_LABELS | {"h", "s"}


@dataclass(slots=True)
class Word:
    key: str  # folded
    kind: Kind
    given: bool  # can be a given name
    title: bool  # Written Like This
    upper: bool
    month: bool
    # Whether a rule can start here. Most words start none, and are never looked at again.
    opens_name: bool
    opens_place: bool
    starts_place: bool  # is the first word of a longer one


BOUNDARY = Word("", Kind.NEVER, *[False] * 7)


class Vocabulary(dict[str, Word]):
    """Maps a word as written to its `Word`, working each out on first sight."""

    def __init__(self, lists: WordLists) -> None:
        self._lists = packaged = packaged_lists()
        self._given = packaged["given"] | own_list("given_names")
        self._names = self._given | packaged["surnames"] | own_list("surnames")
        self._official_given = frozenset(folded_words(" ".join(lists.given_names)))
        self._official = self._official_given.union(folded_words(" ".join(lists.surnames)))
        self._clinical = own_list("clinical_words")
        self._eponyms = own_list("eponyms")
        self._ambiguous = own_list("names_and_words")
        self._names_first = own_list("names_first")
        self._near_words = _Neighbours(packaged["common"] | self._clinical | cues.NEVER_NAMES)
        self._near_verbs = _Neighbours(packaged["verbs"])
        self._near_names = _Neighbours(self._names)
        self.lands = packaged["lands"] | own_list("places")
        self.major_places = self.lands | packaged["cities"]
        self.places = self.major_places | packaged["towns"] | _phrases(lists.places)
        self.hospitals = _phrases(lists.hospitals)
        self.place_openings = {
            tuple(name.split(" ", 2)[:2]) for name in self.places | self.hospitals if " " in name
        }
        # The starts of longer names, by which a search knows whether to read on.
        self.place_starts = {
            name[:index]
            for name in self.places | self.hospitals
            if " " in name
            for index, character in enumerate(name)
            if character == " "
        }

    def __missing__(self, written: str) -> Word:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        word = self[written] = BOUNDARY if written == MASK else self._describe(written)
        return word

    def _describe(self, written: str) -> Word:
        key = fold(written)
        kind = self._kind(key)
        upper = written.isupper()
        title = written[0].isupper() and not upper
        given = key in self._given or (
            key not in self._names
            and (key in self._lists["foreign_given"] or key in self._official_given)
        )
        month = bool(patterns.MONTH.fullmatch(key))
        opens_name = (
            kind in NAME_LIKE
            or key in _NAME_OPENERS
            or (kind is Kind.LETTER and upper)
            or (kind is Kind.RARE_WORD and title)
        )
        opens_place = (
            month
            or key in _PLACE_OPENERS
            or (key in self.places and (title or kind not in _PLAIN or key in self.major_places))
            or (upper and bool(patterns.HOSPITAL_ACRONYM.fullmatch(key)))
            or (title and kind in (Kind.PROPER, Kind.UNKNOWN))
        )
        starts_place = key in self.place_starts and (
            title or kind is not Kind.NEVER or key in _ARTICLES
        )
        return Word(key, kind, given, title, upper, month, opens_name, opens_place, starts_place)

    def _kind(self, key: str) -> Kind:
        if key in cues.NEVER_NAMES or key in cues.TITLES or key in cues.SPELLED_TITLES:
            return Kind.NEVER
        if len(key) == 1:
            return Kind.LETTER
        if key in self._ambiguous:
            return Kind.NAME_OR_WORD
        if key in self._clinical:
            return Kind.CLINICAL
        if key in self._eponyms:
            return Kind.EPONYM
        as_word = self._dictionary_kind(key)
        if key in self._names:
            is_word = as_word in (Kind.WORD, Kind.VERB) and key not in self._names_first
            return Kind.NAME_OR_WORD if is_word or len(key) == 2 else Kind.NAME
        return as_word or self._kind_outside_dictionary(key)

    def _dictionary_kind(self, key: str) -> Kind | None:
        if key in self._lists["common"]:
            return Kind.WORD
        if key in self._lists["verbs"]:
            return Kind.VERB
        if key in self._lists["rare"]:
            return Kind.WORD if self._is_technical(key) else Kind.RARE_WORD
        return None

    def _kind_outside_dictionary(self, key: str) -> Kind:
        lists = self._lists
        if len(key) > _LONGEST_WORD:
            return Kind.WORD
        if len(key) > 2 and min(key) >= _FIRST_CYRILLIC:  # no clinical term is in another script
            return Kind.NAME
        if key in lists["foreign_given"] or key in lists["foreign_surnames"]:
            return Kind.LIKELY_NAME if len(key) > 4 and key not in lists["english"] else Kind.PROPER
        if key in lists["english"] or not patterns.VOWEL.search(key):
            return Kind.WORD
        if self._is_technical(key):
            return Kind.CLINICAL
        if patterns.SURNAME_ENDING.search(key):
            return Kind.LIKELY_NAME
        is_seen = key in lists["unlisted"] or key in self._official or key in self.places
        return Kind.PROPER if is_seen and len(key) > 3 else Kind.UNKNOWN

    def _is_technical(self, key: str) -> bool:
        ending = patterns.CLINICAL_ENDING.search(key, max(len(key) - _LONGEST_ENDING, 0))
        return bool(ending) and key not in self._official

    def is_typo(self, key: str) -> bool:
        """Whether one slip of the fingers separates a long word from an everyday one."""
        if not 6 <= len(key) <= _LONGEST_WORD or key in self._official or key in self.places:
            return False
        # A short name is often one letter away from some form of some verb.
        may_be_verb = len(key) >= 8 or key not in self._lists["unlisted"]
        is_near = key in self._near_words or (may_be_verb and key in self._near_verbs)
        return is_near and key not in self._near_names


class _Neighbours:
    """Holds whatever is one edit from any of `words`, and starts with the same letter."""

    def __init__(self, words: Iterable[str]) -> None:
        self._shelves: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in words:
            self._shelves[word[0], len(word)].append(word)

    def __contains__(self, key: str) -> bool:
        shelves = (self._shelves.get((key[0], len(key) + change), ()) for change in (0, 1, -1))
        return any(extractOne(key, shelf, scorer=OSA.distance, score_cutoff=1) for shelf in shelves)


def _phrases(entries: frozenset[str]) -> frozenset[str]:
    return frozenset(" ".join(folded_words(entry)) for entry in entries) - {""}
