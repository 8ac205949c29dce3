"""Offsets between a text and an edited copy of it."""

import re
import unicodedata
from bisect import bisect_left, bisect_right

from anonymize.spans import Found

# Accents stored apart from their letter, and characters that can't be seen.
_UNSEEN = "\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff"
_HAS_UNSEEN = re.compile(f"[{_UNSEEN}]")
_CLUSTER = re.compile(f"[^{_UNSEEN}]?[{_UNSEEN}]+")
_LOOK_ALIKES = {
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f", " "),
    **dict.fromkeys("\u2010\u2011\u2012\u2013", "-"),
    **dict.fromkeys("\u2019\u00b4`", "'"),
    **dict.fromkeys("\r\u2028\u2029\x0b\x0c\x85", "\n"),
}
_LOOK_ALIKE = re.compile(f"[{''.join(_LOOK_ALIKES)}]")
_NEEDS_READING = re.compile(f"[{_UNSEEN}{''.join(_LOOK_ALIKES)}]")


class Alignment:
    """Records edits from left to right, and then maps spans of the copy back to the source."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._edits: list[tuple[int, int, int]] = []
        self._shift = 0

    def record(self, start: int, end: int, length: int) -> None:
        """The source's `start:end` became `length` characters."""
        self._starts.append(start + self._shift)
        self._edits.append((start + self._shift + length, start, end))
        self._shift += length - (end - start)

    def to_source(self, found: list[Found]) -> list[Found]:
        if not self._edits:
            return found
        return [(self._start(start), self._end(end), kind) for start, end, kind in found]

    def _start(self, offset: int) -> int:
        index = bisect_right(self._starts, offset) - 1
        if index < 0:
            return offset
        copy_end, start, end = self._edits[index]
        return start if offset < copy_end else end + offset - copy_end

    def _end(self, offset: int) -> int:
        index = bisect_left(self._starts, offset) - 1
        if index < 0:
            return offset
        copy_end, _, end = self._edits[index]
        return end + max(offset - copy_end, 0)


def as_read(text: str) -> tuple[str, Alignment]:
    """The text as a reader sees it: a character for each letter, plain spaces and hyphens."""
    alignment = Alignment()

    def compose(cluster: re.Match[str]) -> str:
        letter = _HAS_UNSEEN.sub("", unicodedata.normalize("NFC", cluster[0][:4]))
        alignment.record(*cluster.span(), len(letter))
        return letter

    if not _NEEDS_READING.search(text):
        return text, alignment
    if _HAS_UNSEEN.search(text):
        text = _CLUSTER.sub(compose, text)
    return _LOOK_ALIKE.sub(lambda match: _LOOK_ALIKES[match[0]], text), alignment
