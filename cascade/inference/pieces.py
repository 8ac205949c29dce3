"""Long work goes to the model in pieces, which bounds memory and gives others their turn."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from cascade.note import Note

PIECE_WEIGHT = 64
_CHARACTERS_PER_WEIGHT = 2000
_MOST_CHARACTERS = 400_000


def weight_of(notes: Sequence[Note]) -> int:
    """A note weighs one, and more if it is long, so that a limit on weight bounds memory too."""
    return sum(1 + len(note.text) // _CHARACTERS_PER_WEIGHT for note in notes)


def pieces(notes: Iterable[Note], most: int = PIECE_WEIGHT) -> Iterator[list[Note]]:
    """The notes in order, cut wherever their weight reaches `most`, or their text is too much."""
    piece, weight, size = [], 0, 0
    for note in notes:
        piece.append(note)
        weight, size = weight + weight_of([note]), size + len(note.text)
        if weight >= most or size >= _MOST_CHARACTERS:
            yield piece
            piece, weight, size = [], 0, 0
    if piece:
        yield piece


@contextmanager
def collector_paused() -> Iterator[None]:
    """Models and notes are so many objects that Python would keep searching them for garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
