"""Long work goes to the model in pieces, so that other callers get their turn."""

from collections.abc import Iterator, Sequence

from cascade.note import Note

PIECE_WEIGHT = 64
_CHARACTERS_PER_WEIGHT = 2000


def weight_of(notes: Sequence[Note]) -> int:
    """A note weighs one, and more if it is long, so that a limit on weight bounds memory too."""
    return sum(1 + len(note.text) // _CHARACTERS_PER_WEIGHT for note in notes)


def pieces(notes: Sequence[Note], most: int = PIECE_WEIGHT) -> Iterator[Sequence[Note]]:
    """The notes in order, cut wherever their weight reaches `most`."""
    start = weight = 0
    for end, note in enumerate(notes, 1):
        if (weight := weight + weight_of([note])) >= most or end == len(notes):
            yield notes[start:end]
            start, weight = end, 0
