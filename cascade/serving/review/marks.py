"""A masked note cut into stretches, each with what is to be marked on it."""

import bisect
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import Indel

from cascade.analysis import find_scopes
from cascade.inference.prediction import Span
from cascade.models.masked_text import ANY_MASK
from cascade.serving.review.answers import Suggested
from cascade.serving.review.sheets import key_of

_WORD = re.compile(r"[^\W\d_]+|\d+")


class Stretch(NamedTuple):
    text: str
    is_mask: bool
    # The kind of the scope that it lies in, such as "negated", or "".
    assertion: str
    # The key of each suggestion that it is a mention of, and which mention, from 0 for the best.
    mentions: dict[str, int]


def stretches(text: str, suggestions: Iterable[Suggested] = ()) -> Iterator[Stretch]:
    """The whole text, in order. The marks may overlap."""
    spans: list[tuple[int, int, object]] = [(*m.span(), None) for m in ANY_MASK.finditer(text)]
    spans += [(scope.start, scope.end, scope.kind) for scope in find_scopes(text)]
    spans += [
        (start, end, (key_of(suggested.diagnosis), rank))
        for suggested in suggestions
        for rank, (start, end, _) in enumerate(suggested.mentions)
    ]
    spans.sort(key=lambda span: -span[0])
    edges = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    active: list[tuple[int, int, object]] = []
    for start, end in itertools.pairwise(edges):
        while spans and spans[-1][0] <= start:
            active.append(spans.pop())
        active = [span for span in active if span[1] > start]
        marks = [mark for _, _, mark in active]
        assertion = next((mark for mark in marks if isinstance(mark, str)), "")
        mentions: dict[str, int] = dict(mark for mark in marks if isinstance(mark, tuple))
        yield Stretch(text[start:end], None in marks, assertion, mentions)


class SpanMover:
    """Moves spans from one text to another that differs from it by its masks."""

    def __init__(self, source: str, target: str) -> None:
        self._source, self._target = source, target

    def __call__(self, spans: Sequence[Span]) -> list[Span]:
        """A span that is masked whole is left out."""
        moved = []
        for start, end, status in spans:
            first, last = (bisect.bisect_left(self._words, (edge,)) for edge in (start, end))
            if first < last:
                moved.append(Span(self._words[first][1], self._words[last - 1][2], status))
        return moved

    @cached_property
    def _words(self) -> list[tuple[int, int, int]]:
        """Of each word that both have: its start in the source, and its span in the target."""
        before, after = list(_WORD.finditer(self._source)), list(_WORD.finditer(self._target))
        blocks = Indel.opcodes([word[0] for word in before], [word[0] for word in after])
        return [
            (before[block.a + step].start(), *after[block.b + step].span())
            for block in blocks.as_matching_blocks()
            for step in range(block.size)
        ]
