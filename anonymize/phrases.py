"""Finding given words and phrases, whatever their case, accents and punctuation."""

import re
from collections.abc import Iterable, Iterator

from anonymize.folding import fold
from anonymize.spans import MASK, Found

_PIECE = re.compile(rf"{re.escape(MASK.lower())}|[^\W\d_]+|\d+")
_LONGEST_GAP = 3


class Phrases:
    """A set of phrases, searched in time that does not depend on how many there are."""

    def __init__(self, phrases: Iterable[str], kind: str) -> None:
        self._kind = kind
        self._phrases = {tuple(_PIECE.findall(fold(phrase))) for phrase in phrases} - {()}
        self._lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    def find(self, folded: str) -> list[Found]:
        return list(self._matches(folded)) if self._phrases else []

    def _matches(self, folded: str) -> Iterator[Found]:
        matches = list(_PIECE.finditer(folded))
        pieces = [match[0] for match in matches]
        for first, piece in enumerate(pieces):
            for length in self._lengths.get(piece, ()):
                run = matches[first : first + length]
                if tuple(pieces[first : first + length]) in self._phrases and _is_unbroken(run):
                    yield run[0].start(), run[-1].end(), self._kind


def _is_unbroken(run: list[re.Match[str]]) -> bool:
    return all(run[i].start() - run[i - 1].end() <= _LONGEST_GAP for i in range(1, len(run)))
