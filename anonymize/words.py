"""What is known of one word of a note, judged by itself."""

from dataclasses import dataclass

from anonymize import cues, endings, place_cues
from anonymize.names.spelling import name_likeness
from anonymize.packaged import packaged_lexicon

TOP_NAME_SCORE = 3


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
LISTED = (Kind.NAME, Kind.LIKELY_NAME)
UNLISTED = (Kind.PROPER, Kind.UNKNOWN)
UNLISTED_OR_RARE = (*UNLISTED, Kind.RARE_WORD)
PLACES = frozenset({"lands", "cities", "towns"})
MAJOR_PLACES = frozenset({"lands", "cities"})


class Opens:
    """The rules that can start at a word, as bits. Most words start none, and are passed over."""

    NAME = 1
    DOUBTFUL_NAME = 2  # a name only after a cue, or in a note with no capitals
    ANNOUNCEMENT = 4  # Dra., Nombre:, Médico:
    ANY_NAME = NAME | DOUBTFUL_NAME | ANNOUNCEMENT
    HEAD = 8  # hospital, calle, Domicilio:, marzo
    PLACE = 16
    LONGER_PLACE = 32  # is its first word, articles aside
    ANY_PLACE = HEAD | PLACE | LONGER_PLACE
    PIECE = 64  # may be part of a name, or hold one


@dataclass(slots=True)
class Word:
    key: str  # folded
    kind: str
    lists: frozenset[str] = frozenset()  # the names of those that hold it
    title: bool = False  # Written Like This
    upper: bool = False
    given: bool = False  # can be a given name
    opens: int = 0
    parts: int = 0  # where it parts into a name and what is glued to that, if it does
    _name_score: int | None = None

    @property
    def listed(self) -> bool:
        """Whether it is a Hispanic given name or surname, whatever else it is."""
        return self.kind != Kind.NEVER and ("given" in self.lists or "surnames" in self.lists)

    @property
    def is_plainly_clinical(self) -> bool:
        """Whether even after "Dr." or "C.S." it rather starts a sentence about the patient."""
        if self.listed or "official" in self.lists or self.kind in NAME_LIKE:
            return False
        if "clinical_words" in self.lists or self.key in cues.PERSON_VERBS:
            return True
        is_medical = ("medical" in self.lists and len(self.key) > 7) or endings.CLINICAL.end(
            self.key
        )
        return is_medical and spelling_score(self.key) < 0

    @property
    def month(self) -> bool:
        return self.key in place_cues.MONTHS

    @property
    def name_score(self) -> int:
        """How much likelier a name it is than the others of its kind, from -3 to 4."""
        if self._name_score is None:
            if self.kind in UNLISTED_OR_RARE:
                self._name_score = spelling_score(self.key) + (not PLACES.isdisjoint(self.lists))
            else:
                self._name_score = TOP_NAME_SCORE * ("seldom_words" in self.lists)
        return self._name_score


BOUNDARY = Word("", Kind.NEVER)


def spelling_score(key: str) -> int:
    """How much it is spelt like a name, from -3 to 3. Brands end as few Spanish names do."""
    score = name_likeness(key, packaged_lexicon().trigrams) - endings.BRAND.end(key)
    return max(min(score, TOP_NAME_SCORE), -TOP_NAME_SCORE)
