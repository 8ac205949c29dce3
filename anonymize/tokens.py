"""A note cut into words and the gaps between them."""

import re
from functools import cached_property
from itertools import accumulate

from anonymize import cues
from anonymize.patterns import FIELD_VALUE
from anonymize.pieces import with_names_whole
from anonymize.spans import MASK, Found
from anonymize.vocabulary import Vocabulary
from anonymize.words import BOUNDARY, NAME_LIKE, Kind, Opens

_LATIN = [chr(code) for code in (*range(0x250), *range(0x1E00, 0x1F00))]
_UPPER = "".join(filter(str.isupper, _LATIN))
_LOWER = "".join(filter(str.islower, _LATIN))
# A capital starts a new word, which parts names typed without their space: "RuizGómez".
_WORD = re.compile(
    rf"([{_LOWER}]++|[{_UPPER}]++[{_LOWER}]*+|{re.escape(MASK)}|[\u0370-\u1dff\u3040-\ud7ff]+)"
)
_SENTENCE_END = re.compile(r"[.!?:;\n•*]|- ")
_PADDING = 6


class Tokens:
    """`gaps[i]` is the text before `words[i]`, digits included.

    Both lists end in padding, so a rule can look a few words past either end of the note.
    """

    def __init__(self, text: str, folded: str, vocabulary: Vocabulary) -> None:
        self.text = text
        self.folded = folded
        self.vocabulary = vocabulary
        pieces = _WORD.split(text)
        self.words = words = [*map(vocabulary.__getitem__, pieces[1::2])]
        self._openers = [index for index, word in enumerate(words) if word.opens]
        if self._openers and with_names_whole(pieces, words, self.openers(Opens.PIECE), vocabulary):
            self._openers = [index for index, word in enumerate(words) if word.opens]
        words += [BOUNDARY] * _PADDING
        self.gaps = pieces[::2] + ["\n"] * _PADDING
        self.keys = [word.key for word in words]
        self.key = self.keys.__getitem__
        self._offsets = [*accumulate(map(len, pieces))]

    def openers(self, rules: int) -> list[int]:
        """The indices of the words at which any of these rules of `Opens` can start."""
        words = self.words
        return [index for index in self._openers if words[index].opens & rules]

    def start(self, index: int) -> int:
        return self._offsets[2 * index]

    def end(self, index: int) -> int:
        return self._offsets[2 * index + 1]

    def span(self, first: int, last: int, kind: str) -> Found:
        return self._offsets[2 * first], self._offsets[2 * last + 1], kind

    def follows_closely(self, index: int) -> bool:
        """Whether only spaces, a hyphen or an apostrophe part this word from the last."""
        return self.gaps[index] in (" ", "-", "  ", "", "'", "   ")

    def is_glued(self, index: int) -> bool:
        """Whether it is part of a code or an abbreviation, as in "Val600Glu" and "ClCr"."""
        before, after = self.gaps[index], self.gaps[index + 1]
        is_after_another = index > 0 and (not before or before[-1].isdigit())
        return is_after_another or after[:1].isdigit() or (not after and bool(self.key(index + 1)))

    def starts_sentence(self, index: int) -> bool:
        return index == 0 or bool(_SENTENCE_END.search(self.gaps[index]))

    def opens_clause(self, index: int) -> bool:
        return self.starts_sentence(index) or self.key(index - 1) in cues.BEFORE_A_SUBJECT

    def starts_field(self, index: int) -> bool:
        """Whether a form's label could start here, as in "Médico:" but not "Informe médico:"."""
        return (
            self.gaps[index] != " "
            or self.words[index].title > self.words[index - 1].title
            or self.words[index - 1].kind in NAME_LIKE
            or not self.key(index - 1)
        )

    def is_capitalised(self, index: int) -> bool:
        """Whether its capital was a choice: not a sentence's first, nor A Heading's Habit."""
        if not self.words[index].title or self.starts_sentence(index):
            return False
        before = self.words[index - 1]
        if not before.title or self.gaps[index] != " " or before.key in cues.ROLES:
            return True
        is_word = before.kind in (Kind.WORD, Kind.RARE_WORD, Kind.NEVER) or before.name_score < -1
        if is_word or (before.kind == Kind.UNKNOWN and self.vocabulary.is_typo(before.key)):
            return (
                self.starts_sentence(index - 1) and not self.words[index + 1].title
            ) or before.key in cues.PARTICLES
        return before.kind != Kind.CLINICAL

    @cached_property
    def is_lower_case(self) -> bool:
        """Whether the note has no capitalised word past its first, so that case says nothing."""
        return MASK not in self.text and not any(word.title for word in self.words[1:])

    def has_case_of_a_name(self, index: int) -> bool:
        """Whether it has a capital, or is in the one case that the text around it has."""
        word = self.words[index]
        return word.title or (self.is_among_capitals(index) if word.upper else self.is_lower_case)

    def is_adjective(self, index: int) -> bool:
        """Whether it is a name that diagnoses use as a word, with no capital of its own."""
        word = self.words[index]
        return word.kind == Kind.NAME_OR_WORD and "medical" in word.lists and not word.title

    def is_among_capitals(self, index: int) -> bool:
        around = self.words[max(index - 3, 0) : index + 4]
        return all(word.upper for word in around if word.key)

    def is_laboratory_test(self, index: int) -> bool:
        """Whether a name in capitals is a test or a scale: "ELISA", "ANA Y FR"."""
        word = self.words[index]
        if not (word.upper and word.key in cues.ACRONYMS):
            return False
        near = [self.key(index + step) for step in (-2, -1, 1, 2, 3)]
        is_person = word.key in cues.NAMES_IN_CAPITALS and self.is_among_capitals(index)
        has_result = self.gaps[index + 1].lstrip(" (:").startswith(("+", "-)", "1/", "1:"))
        return not is_person or has_result or not cues.LABORATORY.isdisjoint(near)

    def is_eponym(self, index: int) -> bool:
        """Whether it stands where an eponym would: "signo de X", "nevus azul de X", "sonda X"."""
        if self.gaps[index] == "-" and index > 0:  # técnica de Gil-Vernet
            index -= 1
        if not self.follows_closely(index) and self.key(index - 1) not in ("sd", "enf", "sdr"):
            return False
        if self.key(index - 1) in cues.EPONYM_HEADS:
            return True
        word = self.words[index]
        is_patient = word.given and word.kind != Kind.EPONYM  # "el eccema de Pilar"
        return self.key(index - 1) == "de" and (
            self.key(index - 2) in cues.EPONYM_HEADS
            or (self.words[index - 2].kind == Kind.CLINICAL and not is_patient)
            or (self.key(index - 3) in cues.EPONYM_HEADS and self.follows_closely(index - 2))
        )

    def field_end(self, label: int) -> int | None:
        """Where the value of a form's field ends, if the word at `label` is followed by one."""
        gap = self.gaps[label + 1]
        if not gap.lstrip(" 12)").startswith(":") or "\n" in gap or not self.key(label + 1):
            return None
        value = FIELD_VALUE.match(self.folded, self.start(label + 1))
        is_next_label = self.gaps[label + 2].lstrip(" ").startswith(":")
        return value.end() if value and not is_next_label else None
