"""A note's words, folded, with their offsets into the text as given."""

import re
from itertools import accumulate
from typing import NamedTuple

from ontology.text import unaccented

# Accents typed as marks of their own, soft hyphens and characters of no width.
INVISIBLE = "\u0300-\u036f\u00ad\u200b-\u200d\u2060\ufeff"

_WORD = re.compile(rf"([^\W_]+(?:[{INVISIBLE}]+[^\W_]+)*[\u0300-\u036f]*)")
_PLAIN_WORD = re.compile("([a-z0-9]+)")
# Beyond Latin-1 and the usual dashes, quotes and boxes, a word may change length as it is folded.
_UNUSUAL = re.compile(
    "[^\x00-\xac\xae-\xb4\xb6-\xbb¿-ÅÇ-ÏÑ-×Ù-Ýà-åç-ïñ-÷ù-ýÿ\u2010-\u2027\u2190-\u2300\u2500-\u2775]"
)


class Tokens(NamedTuple):
    """Runs of letters and digits, as parallel lists. `text[starts[i] : ends[i]]` is `words[i]`."""

    words: list[str]
    starts: list[int]
    ends: list[int]


# Translating bytes is many times faster than folding each word.
_LATIN_1 = bytes(
    ord(folded) if len(folded := unaccented(chr(code))) == 1 and folded.isascii() else ord("?")
    for code in range(256)
)


def tokenize(text: str) -> Tokens:
    if text.isascii() or not _UNUSUAL.search(text):
        folded = text.encode("latin-1", "replace").translate(_LATIN_1).decode("ascii")
        pieces = _PLAIN_WORD.split(folded)
        words = pieces[1::2]
    else:
        pieces = _WORD.split(text)
        words = list(map(unaccented, pieces[1::2]))
    offsets = list(accumulate(map(len, pieces)))
    return Tokens(words, offsets[:-1:2], offsets[1::2])
