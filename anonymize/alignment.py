"""Offsets between a text and an edited copy of it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from anonymize.spans import Found

# Start, end, and what takes their place.
Edit = tuple[int, int, str]


class Rewritten:
    """A text after rounds of edits, whose spans can be mapped back to the text as given."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.rounds: list[Alignment] = []

    def apply(self, edits: Iterable[Edit]) -> None:
        """One round. Its edits come from left to right, and don't overlap."""
        if not (edits := list(edits)):
            return
        alignment = Alignment()
        pieces: list[str] = []
        position = 0
        for start, end, new in edits:
            pieces += self.text[position:start], new
            alignment.record(start, end, len(new))
            position = end
        self.text = "".join(pieces) + self.text[position:]
        self.rounds.append(alignment)

    def to_source(self, found: list[Found]) -> list[Found]:
        for alignment in reversed(self.rounds):
            found = alignment.to_source(found)
        return found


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
        return [(self._start(start), self._end(end), kind) for start, end, kind in found]

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        first = self._start(start)
        return first, max(first, self._end(end))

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
