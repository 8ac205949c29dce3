"""Working out each word of a note from the lists that hold it, and from how it ends."""

from collections.abc import Iterable

from anonymize import cues, endings, patterns, place_cues
from anonymize.folding import fold_in_place, folded_words, own_list
from anonymize.lexicon import shelved
from anonymize.lists import WordLists
from anonymize.packaged import ARTICLES, packaged_lexicon, phrases, place_parts
from anonymize.spans import MASK
from anonymize.typos import is_near
from anonymize.words import (
    BOUNDARY,
    MAJOR_PLACES,
    PLACES,
    UNLISTED,
    Kind,
    Opens,
    Word,
    spelling_score,
)

_MOST_REMEMBERED = 50_000
_LONGEST_WORD = 30
_FIRST_CYRILLIC = "\u0400"
_PLAIN = (Kind.WORD, Kind.VERB, Kind.CLINICAL, Kind.NEVER, Kind.LETTER)
_NEVER = cues.NEVER_NAMES | cues.ANY_TITLE
_ANNOUNCERS = frozenset({"d", "por"}).union(
    cues.ANY_TITLE,
    cues.NAME_LABELS,
    cues.ROLES,
    cues.STAFF,
    cues.PARTIES,
    cues.CLOSINGS,
)
_HEADS = frozenset({"h", "s"}).union(
    place_cues.INSTITUTIONS,
    place_cues.STREETS,
    place_cues.ADDRESS_LABELS,
    place_cues.PLACE_LABELS,
    place_cues.BEFORE_A_HOME,
    place_cues.BEFORE_AN_ADDRESS,
    place_cues.MONTHS,
)
_SPANISH = ("common", "verbs", "rare")
_OWN_LISTS = ("clinical_words", "eponyms", "names_and_words", "names_first", "seldom_words")
# Most words of a note are of these kinds and on these lists alone, and need no further lookup.
_ORDINARY_KINDS = (Kind.WORD, Kind.VERB, Kind.CLINICAL)
_DICTIONARIES = frozenset(
    {"common", "verbs", "rare", "medical", "english", "unlisted", "clinical_words", "second_words"}
)


class Vocabulary(dict[str, Word]):
    """Maps a word as written to its `Word`, working each out on first sight."""

    def __init__(self, lists: WordLists) -> None:
        super().__init__({MASK: BOUNDARY})
        self._lexicon = lexicon = packaged_lexicon()
        added = _added_lists(lists)
        self._added: dict[str, tuple[str, ...]] = {}
        for name, entries in added.items():
            for entry in entries:
                self._added[entry] = (*self._added.get(entry, ()), name)
        own_words = shelved({*added["clinical_words"], *added["eponyms"], *cues.NEVER_NAMES})
        self._words = lexicon.shelves["words"], own_words
        self._verbs = (lexicon.shelves["verbs"],)
        self._names = lexicon.shelves["names"], shelved({*added["given"], *added["surnames"]})
        # Every Hispanic given name and surname.
        self.names = frozenset(
            " ".join(names for shelves in self._names for names in shelves.values()).split()
        )
        self._first_parts = self.names | cues.GLUED_LABELS
        self._typos: dict[str, bool] = {}

    def lists_with(self, entry: str) -> frozenset[str]:
        """The names of the lists, packaged or added, that hold this folded word or phrase."""
        lists = self._lexicon.lists_with(entry)
        return lists.union(self._added[entry]) if entry in self._added else lists

    def __missing__(self, written: str) -> Word:
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
            self._typos.clear()
            self[MASK] = BOUNDARY
        key = written.lower() if written.isascii() else fold_in_place(written)
        if key == "placa" and written.lower() == "plaça":
            key = "plaza"
        lists = self.lists_with(key)
        kind = self._kind(key, lists)
        if key == written or written.islower():
            word = Word(key, kind, lists)
        else:
            upper = written.isupper()
            word = Word(key, kind, lists, not upper and written[0].isupper(), upper)
        if kind not in _ORDINARY_KINDS or not lists <= _DICTIONARIES:
            word.given = kind != Kind.NEVER and self._is_given(word)
            word.opens = _name_rules(word)
            if word.title or word.upper or not lists <= _DICTIONARIES:
                word.opens |= _place_rules(word)
        # The accent of "Ló pez" shows that it is not "lo".
        is_accented = word.title and not written.isascii()
        if kind not in _PLAIN or kind == Kind.LETTER or not lists or is_accented:
            word.opens |= Opens.PIECE * (kind != Kind.NAME or len(key) < 6)
        if not lists and 6 < len(key) <= 2 * _LONGEST_WORD and (parts := self._glued_at(key)):
            if key[:parts] in cues.TITLES:
                word.kind, word.opens = Kind.NAME, Opens.NAME
            else:
                word.parts, word.opens = parts, word.opens | Opens.PIECE
        self[written] = word
        return word

    def _glued_at(self, key: str) -> int:
        """Where a name meets a form's label or another name, or 0."""
        for cut in range(len(key) - 3, 1, -1):
            if key[:cut] in self._first_parts:
                names = [part for part in (key[:cut], key[cut:]) if part not in cues.GLUED_LABELS]
                is_long = len(names) == 1 or 3 < cut < len(key) - 3
                if names and is_long and all(map(self._is_sure_name, names)):
                    return cut
        return 0

    def _is_sure_name(self, key: str) -> bool:
        kinds = (Kind.NAME, Kind.NAME_OR_WORD) if len(key) > 4 else (Kind.NAME,)
        return key in self.names and self._kind(key, self.lists_with(key)) in kinds

    def _kind(self, key: str, lists: frozenset[str]) -> str:
        if key in _NEVER:
            return Kind.NEVER
        if len(key) == 1:
            return Kind.LETTER
        if kind := lists and _listed_kind(key, lists):
            return kind
        kind = _kind_outside_dictionary(key, lists)
        verb = kind in UNLISTED and patterns.VERB_WITH_PRONOUNS.fullmatch(key)
        is_verb = verb and not self.lists_with(verb[1]).isdisjoint(("verbs", "common"))
        return Kind.VERB if is_verb else kind

    def _is_given(self, word: Word) -> bool:
        lists = word.lists
        if "given" in lists or "foreign_given" in lists or "official_given" in lists:
            return "given" in lists or "surnames" not in lists
        if word.kind not in UNLISTED and word.kind != Kind.RARE_WORD:
            return False
        # A given name made small or cut short: "Carlitos", "Benja".
        if word.key.endswith(("ito", "ita", "itos")):
            stem = word.key.removesuffix("s")[:-3]
            stem = stem.replace("gu", "g").replace("qu", "c") if stem.endswith("u") else stem
            names = (stem + vowel for vowel in ("", "o", "a", "e", "os"))
            is_familiar = any(map(self._is_only_given, (stem.removesuffix("c"), *names)))
        else:
            is_familiar = "short_forms" in lists and word.kind in UNLISTED
        return is_familiar and word.name_score >= -1

    def _is_only_given(self, key: str) -> bool:
        lists = self.lists_with(key)
        return "given" in lists and self._kind(key, lists) == Kind.NAME

    def could_be_verb(self, key: str) -> bool:
        """Whether it is also what someone does or did, as "ronca", "tose" and "pregunta" are."""
        infinitives = {"a": ("ar",), "e": ("er", "ir"), "o": ("ar",)}.get(key[-1:], ())
        stems = (self.lists_with(key[:-1] + ending) for ending in infinitives)
        return len(key) > 3 and any(not lists.isdisjoint(_SPANISH) for lists in stems)

    def is_typo(self, key: str) -> bool:
        """Whether one slip of the fingers separates a long word from an everyday one."""
        if key not in self._typos:
            self._typos[key] = 6 <= len(key) <= _LONGEST_WORD and self._is_typo(key)
        return self._typos[key]

    def _is_typo(self, key: str) -> bool:
        lists = self.lists_with(key)
        if "official" in lists or lists & PLACES:
            return False
        # A short name is often one letter away from some form of some verb.
        may_be_verb = len(key) >= 8 or "unlisted" not in lists
        is_word = is_near(key, self._words) or (may_be_verb and is_near(key, self._verbs))
        return is_word and not is_near(key, self._names)


def _added_lists(lists: WordLists) -> dict[str, Iterable[str]]:
    """This package's own lists and the user's, under the names that the rules know them by."""
    official_given = folded_words(" ".join(lists.given_names))
    places = {
        "lands": own_list("places"),
        "towns": phrases(lists.places),
        "hospitals": phrases(lists.hospitals),
    }
    return {
        "given": own_list("given_names"),
        "surnames": own_list("surnames"),
        **{name: own_list(name) for name in _OWN_LISTS},
        "official_given": official_given,
        "official": [*official_given, *folded_words(" ".join(lists.surnames))],
        "cues": _NEVER | _ANNOUNCERS | _HEADS | cues.NAME_PREFIXES,
        **places,
        **place_parts(frozenset().union(*places.values())),
    }


def _listed_kind(key: str, lists: frozenset[str]) -> str | None:
    if "names_and_words" in lists or "seldom_words" in lists:
        return Kind.NAME_OR_WORD
    if "clinical_words" in lists:
        return Kind.CLINICAL
    if "eponyms" in lists:
        return Kind.EPONYM
    is_name = "given" in lists or "surnames" in lists
    if "common" in lists or "verbs" in lists:
        kind = Kind.WORD if "common" in lists else Kind.VERB
    elif "rare" in lists:
        is_technical = ("medical" in lists and not is_name) or _is_technical(key, lists)
        kind = Kind.WORD if is_technical else Kind.RARE_WORD
    else:
        kind = None
    if not is_name:
        return kind
    is_word = kind in (Kind.WORD, Kind.VERB) and "names_first" not in lists
    return Kind.NAME_OR_WORD if is_word or len(key) == 2 else Kind.NAME


def _kind_outside_dictionary(key: str, lists: frozenset[str]) -> str:
    if len(key) > _LONGEST_WORD:
        return Kind.WORD
    if len(key) > 2 and key[0] >= _FIRST_CYRILLIC:  # no clinical term is in another script
        return Kind.NAME
    if "foreign_given" in lists or "foreign_surnames" in lists:
        return Kind.LIKELY_NAME if len(key) > 4 and "english" not in lists else Kind.PROPER
    if "english" in lists or not patterns.VOWEL.search(key):
        return Kind.WORD
    if "medical" in lists:
        return Kind.CLINICAL
    if _is_technical(key, lists):
        is_short = len(key) < 11 and endings.CLINICAL_OR_SURNAME.end(key)
        return Kind.UNKNOWN if is_short and spelling_score(key) > 1 else Kind.CLINICAL
    if "icd_eponyms" in lists and lists.isdisjoint(PLACES):
        return Kind.EPONYM
    if endings.SURNAME.end(key) and not endings.QUALITY.end(key):
        return Kind.LIKELY_NAME
    is_seen = "unlisted" in lists or "official" in lists or not lists.isdisjoint(PLACES)
    return Kind.PROPER if is_seen and len(key) > 3 else Kind.UNKNOWN


def _is_technical(key: str, lists: frozenset[str]) -> bool:
    return endings.CLINICAL.end(key) and "official" not in lists


def _name_rules(word: Word) -> int:
    kind = word.kind
    announcement = Opens.ANNOUNCEMENT if word.key in _ANNOUNCERS else 0
    if kind in _PLAIN:
        is_start = (kind == Kind.LETTER and word.upper) or word.key in cues.NAME_PREFIXES
        return announcement | (Opens.NAME if is_start else 0)
    is_sure = word.title or word.given or kind in (Kind.NAME, Kind.LIKELY_NAME)
    is_acronym = len(word.key) < 4 and kind != Kind.NAME_OR_WORD
    return announcement | (
        Opens.NAME if is_sure or (word.upper and not is_acronym) else Opens.DOUBTFUL_NAME
    )


def _place_rules(word: Word) -> int:
    key, kind, lists = word.key, word.kind, word.lists
    rules = 0
    if key in _HEADS or (word.upper and patterns.HOSPITAL_ACRONYM.fullmatch(key)):
        rules = Opens.HEAD
    places = PLACES if word.title or kind not in _PLAIN else MAJOR_PLACES
    if not lists.isdisjoint(places) or (word.title and kind in UNLISTED):
        rules |= Opens.PLACE
    is_start = ("place_starts" in lists and key not in ARTICLES) or "after_article" in lists
    if is_start and (word.title or kind != Kind.NEVER):
        rules |= Opens.LONGER_PLACE
    return rules
