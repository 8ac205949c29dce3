"""A note cut into words and the gaps between them."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, compress, count
from operator import attrgetter

from anonymize import cues
from anonymize.patterns import FIELD_VALUE
from anonymize.spans import MASK, Found
from anonymize.vocabulary import BOUNDARY, Kind, Vocabulary

_LATIN = [chr(code) for code in (*range(0x250), *range(0x1E00, 0x1F00))]
_UPPER = "".join(filter(str.isupper, _LATIN))
_LOWER = "".join(filter(str.islower, _LATIN))
# A capital starts a new word, which parts names typed without their space: "RuizGómez".
_WORD = re.compile(
    rf"([{_LOWER}]+|[{_UPPER}]+[{_LOWER}]*|{re.escape(MASK)}|[\u0370-\u1dff\u3040-\ud7ff]+)"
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
        self._pieces = pieces = _WORD.split(text)
        self.words = [*map(vocabulary.__getitem__, pieces[1::2]), *[BOUNDARY] * _PADDING]
        self.gaps = pieces[::2] + ["\n"] * _PADDING

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate(map(len, self._pieces)))

    def where(self, flag: str) -> Iterator[int]:
        """The indices of the words that have this flag of `Word` set."""
        return compress(count(), map(attrgetter(flag), self.words))

    def start(self, index: int) -> int:
        return self._offsets[2 * index]

    def end(self, index: int) -> int:
        return self._offsets[2 * index + 1]

    def span(self, first: int, last: int, kind: str) -> Found:
        return self.start(first), self.end(last), kind

    def key(self, index: int) -> str:
        return self.words[index].key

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

    def is_capitalised(self, index: int) -> bool:
        """Whether its capital was a choice: not a sentence's first, nor A Heading's Habit."""
        if not self.words[index].title or self.starts_sentence(index):
            return False
        before = self.words[index - 1]
        if not before.title or self.gaps[index] != " " or before.key in cues.ROLES:
            return True
        if before.kind in (Kind.WORD, Kind.RARE_WORD, Kind.NEVER):
            return (
                self.starts_sentence(index - 1) and not self.words[index + 1].title
            ) or before.key in cues.PARTICLES
        return before.kind is not Kind.CLINICAL

    @cached_property
    def is_one_case(self) -> bool:
        """Whether the note is nearly all capitals or all lower case, so that case says nothing."""
        words = [word for word in self.words if word.key]
        capitals = sum(word.upper for word in words)
        return 2 * capitals > len(words) or not any(word.title for word in words[1:])

    def is_eponym(self, index: int) -> bool:
        """Whether it stands where an eponym would: "signo de X", "nevus azul de X", "sonda X"."""
        if self.gaps[index] == "-" and index > 0:  # técnica de Gil-Vernet
            index -= 1
        if not self.follows_closely(index) and self.key(index - 1) not in ("sd", "enf", "sdr"):
            return False
        if self.key(index - 1) in cues.EPONYM_HEADS:
            return True
        return self.key(index - 1) == "de" and (
            self.key(index - 2) in cues.EPONYM_HEADS
            or self.words[index - 2].kind is Kind.CLINICAL
            or (self.key(index - 3) in cues.EPONYM_HEADS and self.follows_closely(index - 2))
        )

    def field_end(self, label: int) -> int | None:
        """Where the value of a form's field ends, if the word at `label` is followed by one."""
        gap = self.gaps[label + 1]
        if not gap.lstrip(" ").startswith(":") or "\n" in gap or not self.key(label + 1):
            return None
        value = FIELD_VALUE.match(self.folded, self.start(label + 1))
        is_next_label = self.gaps[label + 2].lstrip(" ").startswith(":")
        return value.end() if value and not is_next_label else None
