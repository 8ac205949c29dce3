"""What each word of a note could be, judged by itself."""

from dataclasses import dataclass

from anonymize import cues, patterns, place_cues
from anonymize.folding import fold_in_place, folded_words, own_list
from anonymize.lexicon import shelf, shelved
from anonymize.lists import WordLists
from anonymize.names.spelling import name_likeness
from anonymize.packaged import ARTICLES, packaged_lexicon, phrases, place_parts
from anonymize.spans import MASK

_MOST_REMEMBERED = 200_000
_LONGEST_WORD = 30
_LONGEST_ENDING = 10
_FIRST_CYRILLIC = "\u0400"
_MOST_LIKENESS = 3
_SHARED_ENDINGS = ("ico", "ica", "oso", "osa")


class Kind:
    """Plain constants: in Python 3.11, reading an enum's members took a tenth of all the time."""

    NAME = "name"  # García
    LIKELY_NAME = "likely name"  # Schneider, Urrutikoetxea: on a foreign list, or by its ending
    NAME_OR_WORD = "name or word"  # Dolores, Blanco
    PROPER = "proper"  # Almonacid: seen in Spanish text, but in no dictionary
    UNKNOWN = "unknown"  # a rare name, a brand or a typo
    EPONYM = "eponym"  # Bowen
    LETTER = "letter"
    RARE_WORD = "rare word"  # becerro: a likelier surname than a word of a note
    WORD = "word"
    VERB = "verb"
    CLINICAL = "clinical"
    NEVER = "never"  # de, paciente, hospital


NAME_LIKE = (Kind.NAME, Kind.LIKELY_NAME, Kind.NAME_OR_WORD, Kind.PROPER, Kind.UNKNOWN, Kind.EPONYM)
PROPER = (Kind.NAME, Kind.LIKELY_NAME, Kind.PROPER)
UNLISTED = (Kind.PROPER, Kind.UNKNOWN)
PLACES = frozenset({"lands", "cities", "towns"})
MAJOR_PLACES = frozenset({"lands", "cities"})
_PLAIN = (Kind.WORD, Kind.VERB, Kind.CLINICAL, Kind.NEVER, Kind.LETTER)
_NEVER = cues.NEVER_NAMES | cues.TITLES | cues.SPELLED_TITLES
_NAME_OPENERS = cues.TITLES | cues.SPELLED_TITLES | cues.NAME_LABELS | cues.NAME_PREFIXES
_PLACE_OPENERS = frozenset({"h", "s"}).union(
    place_cues.INSTITUTIONS,
    place_cues.STREETS,
    place_cues.ADDRESS_LABELS,
    place_cues.PLACE_LABELS,
    place_cues.BEFORE_A_HOME,
    place_cues.MONTHS,
)
_PERSON_LABELS = cues.ROLES | cues.STAFF | cues.CLOSINGS | {"por"}
_CUES = _NEVER | _NAME_OPENERS | _PLACE_OPENERS | _PERSON_LABELS
# Most words of a note are on these lists alone, and need no more thought.
_ORDINARY = {
    frozenset({name, *others}): kind
    for name, kind in (("common", Kind.WORD), ("verbs", Kind.VERB))
    for others in ((), ("medical",))
}


@dataclass(slots=True)
class Word:
    key: str  # folded
    kind: str
    lists: frozenset[str] = frozenset()  # the names of those that hold it
    title: bool = False  # Written Like This
    upper: bool = False
    given: bool = False  # can be a given name
    listed: bool = False  # is a Hispanic given name or surname, whatever else it is
    likeness: int = 0  # how much likelier a name than the others of its kind, from -3 to 3
    month: bool = False
    # Whether a rule can start here. Most words start none, and are never looked at again.
    opens_name: bool = False
    opens_field: bool = False
    opens_place: bool = False
    starts_place: bool = False  # is the first word of a longer one, articles aside
    opens: bool = False  # any of the four


BOUNDARY = Word("", Kind.NEVER)


class Vocabulary(dict[str, Word]):
    """Maps a word as written to its `Word`, working each out on first sight."""

    def __init__(self, lists: WordLists) -> None:
        self._lexicon = packaged_lexicon()
        given, surnames = own_list("given_names"), own_list("surnames")
        clinical, eponyms = own_list("clinical_words"), own_list("eponyms")
        official_given = folded_words(" ".join(lists.given_names))
        lands, towns, hospitals = (
            own_list("places"),
            phrases(lists.places),
            phrases(lists.hospitals),
        )
        added = {
            "given": given,
            "surnames": surnames,
            "clinical": clinical,
            "sure_eponyms": eponyms,
            **{name: own_list(name) for name in ("names_and_words", "names_first", "seldom_words")},
            "official_given": official_given,
            "official": [*official_given, *folded_words(" ".join(lists.surnames))],
            "lands": lands,
            "towns": towns,
            "hospitals": hospitals,
            "cues": _CUES,
            **place_parts([*lands, *towns, *hospitals]),
        }
        self._added: dict[str, tuple[str, ...]] = {}
        for name, entries in added.items():
            for entry in entries:
                self._added[entry] = (*self._added.get(entry, ()), name)
        self._shelves = {
            "words": shelved(clinical | eponyms | cues.NEVER_NAMES),
            "names": shelved(given | surnames),
        }
        self._typos: dict[str, bool] = {}

    def lists_with(self, entry: str) -> frozenset[str]:
        """The names of the lists, packaged or added, that hold this folded word or phrase."""
        lists = self._lexicon.lists_with(entry)
        return lists.union(added) if (added := self._added.get(entry)) else lists

    def __missing__(self, written: str) -> Word:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
            self._typos.clear()
        word = self[written] = BOUNDARY if written == MASK else self._describe(written)
        return word

    def _describe(self, written: str) -> Word:
        key = fold_in_place(written)
        lists = self.lists_with(key)
        upper = written.isupper()
        title = not upper and written[0].isupper()
        if (ordinary := _ORDINARY.get(lists)) and len(key) > 1:
            return Word(key, ordinary, lists, title, upper)
        word = Word(key, self._kind(key, lists), lists, title, upper)
        if word.kind != Kind.NEVER:
            self._describe_as_name(word)
        _set_openings(word)
        return word

    def _describe_as_name(self, word: Word) -> None:
        lists = word.lists
        word.listed = "given" in lists or "surnames" in lists
        is_foreign = "foreign_given" in lists or "official_given" in lists
        word.given = "given" in lists or (is_foreign and not word.listed)
        if "seldom_words" in lists:
            word.likeness = _MOST_LIKENESS
        elif word.kind in UNLISTED or word.kind == Kind.RARE_WORD:
            word.likeness = self.likeness(word.key) + (not lists.isdisjoint(PLACES))
            word.given |= word.likeness >= -1 and self._is_familiar_form(word)

    def likeness(self, key: str) -> int:
        """How much it is spelt like a name, from -3 to 3. Brands end as few Spanish names do."""
        likeness = name_likeness(key, self._lexicon.trigrams)
        likeness -= bool(patterns.BRAND_ENDING.search(key, len(key) - 4))
        return max(min(likeness, _MOST_LIKENESS), -_MOST_LIKENESS)

    def _is_familiar_form(self, word: Word) -> bool:
        """A given name made small or cut short: "Carlitos", "Benja"."""
        if ending := patterns.DIMINUTIVE.search(word.key):
            stem = word.key[: ending.start()]
            names = (stem + vowel for vowel in ("", "o", "a", "e", "os"))
            return any(self._is_given_name(name) for name in names)
        return "short_forms" in word.lists and word.kind in UNLISTED

    def _is_given_name(self, key: str) -> bool:
        lists = self.lists_with(key)
        return "given" in lists and self._kind(key, lists) == Kind.NAME

    def _kind(self, key: str, lists: frozenset[str]) -> str:
        if key in _NEVER:
            return Kind.NEVER
        if len(key) == 1:
            return Kind.LETTER
        if "names_and_words" in lists or "seldom_words" in lists:
            return Kind.NAME_OR_WORD
        if "clinical" in lists:
            return Kind.CLINICAL
        if "sure_eponyms" in lists:
            return Kind.EPONYM
        as_word = _dictionary_kind(key, lists)
        if "given" in lists or "surnames" in lists:
            is_word = as_word in (Kind.WORD, Kind.VERB) and "names_first" not in lists
            return Kind.NAME_OR_WORD if is_word or len(key) == 2 else Kind.NAME
        kind = as_word or _kind_outside_dictionary(key, lists)
        verb = kind in UNLISTED and patterns.VERB_WITH_PRONOUNS.fullmatch(key)
        if verb and not self.lists_with(verb[1]).isdisjoint(("verbs", "common")):
            return Kind.VERB
        is_by_ending = kind == Kind.CLINICAL and "medical" not in lists
        if is_by_ending and key.endswith(_SHARED_ENDINGS) and self.likeness(key) > 1:
            return Kind.UNKNOWN  # Zapico, Cardosa
        return kind

    def is_typo(self, key: str) -> bool:
        """Whether one slip of the fingers separates a long word from an everyday one."""
        if (known := self._typos.get(key)) is not None:
            return known
        lists = self.lists_with(key)
        if not 6 <= len(key) <= _LONGEST_WORD or "official" in lists or lists & PLACES:
            return False
        # A short name is often one letter away from some form of some verb.
        may_be_verb = len(key) >= 8 or "unlisted" not in lists
        is_near = self._is_near(key, "words") or (may_be_verb and self._is_near(key, "verbs"))
        known = self._typos[key] = is_near and not self._is_near(key, "names")
        return known

    def _is_near(self, key: str, group: str) -> bool:
        """Whether one edit, past its first letter, makes it a word of the group."""
        from rapidfuzz.distance import OSA

        # One edit leaves the first three letters or the last two as they were.
        start, end = f" {key[:3]}", f"{key[-2:]} "
        for shelves in (self._lexicon.shelves[group], self._shelves.get(group, {})):
            for length in (len(key), len(key) + 1, len(key) - 1):
                words = f" {shelves.get(shelf(key[0], length), '')} "
                for part, offset in ((start, 1), (end, 2 - length)):
                    at = words.find(part)
                    while at >= 0:
                        if OSA.distance(key, words[at + offset : at + offset + length]) <= 1:
                            return True
                        at = words.find(part, at + 1)
        return False


def _dictionary_kind(key: str, lists: frozenset[str]) -> str | None:
    if "common" in lists:
        return Kind.WORD
    if "verbs" in lists:
        return Kind.VERB
    if "rare" in lists:
        is_medical = "medical" in lists and not ("given" in lists or "surnames" in lists)
        return Kind.WORD if is_medical or _is_technical(key, lists) else Kind.RARE_WORD
    return None


def _kind_outside_dictionary(key: str, lists: frozenset[str]) -> str:
    if len(key) > _LONGEST_WORD:
        return Kind.WORD
    if len(key) > 2 and min(key) >= _FIRST_CYRILLIC:  # no clinical term is in another script
        return Kind.NAME
    if "foreign_given" in lists or "foreign_surnames" in lists:
        return Kind.LIKELY_NAME if len(key) > 4 and "english" not in lists else Kind.PROPER
    if "english" in lists or not patterns.VOWEL.search(key):
        return Kind.WORD
    if "medical" in lists or _is_technical(key, lists):
        return Kind.CLINICAL
    if "eponyms" in lists and lists.isdisjoint(PLACES):
        return Kind.EPONYM
    if patterns.SURNAME_ENDING.search(key, max(len(key) - _LONGEST_ENDING, 0)):
        return Kind.LIKELY_NAME
    is_seen = "unlisted" in lists or "official" in lists or lists & PLACES
    return Kind.PROPER if is_seen and len(key) > 3 else Kind.UNKNOWN


def _is_technical(key: str, lists: frozenset[str]) -> bool:
    ending = patterns.CLINICAL_ENDING.search(key, max(len(key) - _LONGEST_ENDING, 0))
    return bool(ending) and "official" not in lists


def _set_openings(word: Word) -> None:
    key, kind, lists, title = word.key, word.kind, word.lists, word.title
    word.month = key in place_cues.MONTHS
    word.opens_field = key in _PERSON_LABELS
    word.opens_name = (
        (kind in NAME_LIKE and (title or word.given or word.likeness > -2))
        or key in _NAME_OPENERS
        or (kind == Kind.LETTER and word.upper)
        or (kind == Kind.RARE_WORD and (title or word.given or word.likeness > 0))
    )
    is_place = bool(lists & (PLACES if title or kind not in _PLAIN else MAJOR_PLACES))
    word.opens_place = (
        is_place
        or key in _PLACE_OPENERS
        or (word.upper and bool(patterns.HOSPITAL_ACRONYM.fullmatch(key)))
        or (title and kind in UNLISTED)
    )
    is_start = "place_starts" in lists and key not in ARTICLES
    word.starts_place = (is_start or "after_article" in lists) and (title or kind != Kind.NEVER)
    word.opens = word.opens_name or word.opens_field or word.opens_place or word.starts_place
