"""Knowing a note again once it has been masked.

Only the masked words are compared. A hash of the original, kept beside the masked text, would
let anyone who holds both guess the names that were taken out.
"""

import re

from anonymize.spans import KIND_MASKS, MASK
from cascade.models.seen import text_key

ANY_MASK = re.compile("|".join(map(re.escape, (MASK, *KIND_MASKS.values()))))
_WORD = re.compile(r"[^\W_]+")


def plain_masks(text: str) -> str:
    """With the one mask that models read, in place of those that name their kind."""
    return ANY_MASK.sub(MASK, text)


def masked_key(masked: str) -> str:
    """The same for masked texts with the same words, and never the key of an original text."""
    return "\0" + _words(ANY_MASK.sub(" ", masked))


def is_same_text(first: str, second: str) -> bool:
    """Whether they are one text, or one could be the other with some stretches masked."""
    return text_key(first) == text_key(second) or _masks(first, second) or _masks(second, first)


def _masks(masked: str, original: str) -> bool:
    pieces = [_words(piece) for piece in ANY_MASK.split(masked)]
    if len(pieces) == 1 or not any(pieces):
        return False
    # Without spaces, as a mask may take part of a word.
    first, *middle, last = (piece.replace(" ", "") for piece in pieces)
    whole = _words(original).replace(" ", "")
    position = len(first)
    for piece in middle:
        if (found := whole.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return whole.startswith(first) and whole[position:].endswith(last)


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text_key(text)))
