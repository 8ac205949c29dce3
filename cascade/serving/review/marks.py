"""A masked note cut into stretches, each with what is to be marked on it."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz.distance import Indel

from cascade.analysis import find_scopes
from cascade.inference.prediction import Prediction
from cascade.models.experts.patterns import INFLECTION, STOP_WORDS, TITLE_EXCLUSION, TITLE_FILLER
from cascade.models.experts.words import fold
from cascade.models.masked_text import ANY_MASK
from cascade.note import Diagnosis

_WORD = re.compile(r"[^\W\d_]+|\d+")
_STEM_LETTERS = 7
# A phrase is marked if it weighs this share of the weightiest.
_WEIGHTY = 0.25


class Support(NamedTuple):
    """A stretch of the note that speaks for a diagnosis."""

    start: int
    end: int
    diagnosis: Diagnosis


class Stretch(NamedTuple):
    text: str
    is_mask: bool
    # "negated", "uncertain", "family" or "".
    assertion: str
    supports: list[Diagnosis]


def stretches(text: str, supports: Iterable[Support] = ()) -> Iterator[Stretch]:
    """The whole text, in order. The marks may overlap."""
    spans: list[tuple[int, int, object]] = [(*m.span(), None) for m in ANY_MASK.finditer(text)]
    spans += [(scope.start, scope.end, scope.kind) for scope in find_scopes(text)]
    spans += supports
    spans.sort(key=lambda span: -span[0])
    edges = sorted({0, len(text), *(edge for start, end, _ in spans for edge in (start, end))})
    active: list[tuple[int, int, object]] = []
    for start, end in itertools.pairwise(edges):
        while spans and spans[-1][0] <= start:
            active.append(spans.pop())
        active = [span for span in active if span[1] > start]
        marks = [mark for _, _, mark in active]
        assertion = next((mark for mark in marks if isinstance(mark, str)), "")
        diagnoses = [mark for mark in marks if isinstance(mark, Diagnosis)]
        yield Stretch(text[start:end], None in marks, assertion, diagnoses)


def _evidence(prediction: Prediction) -> list[Support]:
    """In the text that the model read: the first suggestion's phrases, and each one's sentence."""
    found, reasons = [], prediction.reasons or []
    weighty = [(r.start, r.end) for r in reasons if r.weight >= _WEIGHTY * reasons[0].weight]
    for rank, suggestion in enumerate(prediction.suggestions):
        diagnosis = Diagnosis(suggestion.label, suggestion.code)
        spans = [] if rank else weighty
        if sentence := suggestion.evidence:
            named = _words_of(suggestion.label, prediction.text, sentence.start, sentence.end)
            # A short note is one sentence, and to mark all of it would point at nothing.
            spans = [*spans, *named] or [(sentence.start, sentence.end)]
        found += [Support(*span, diagnosis) for span in spans]
    return found


def _words_of(title: str, text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Where this stretch of the text has one of the title's words."""
    words = _WORD.findall(TITLE_FILLER.sub(" ", TITLE_EXCLUSION.sub("", fold(title))))
    stems = {_stem(word) for word in words if word.isalpha() and word not in STOP_WORDS}
    return [w.span() for w in _WORD.finditer(text, start, end) if _stem(fold(w[0])) in stems]


def _stem(word: str) -> str:
    return INFLECTION.sub("", word)[:_STEM_LETTERS]


def supports_in(shown: str, prediction: Prediction) -> list[Support]:
    """A prediction's evidence, moved from the text that the model read to the one that is shown.

    They differ where the model's own anonymizer masks in another way.
    """
    moved = _same_words(prediction.text, shown)
    supports: list[Support] = []
    for start, end, diagnosis in _evidence(prediction):
        if words := [word for at, word in moved if start <= at < end]:
            start, end = words[0].start(), words[-1].end()
            # Phrases that follow one another read better as one.
            joins = any(s.start == end + 1 and s.diagnosis == diagnosis for s in supports)
            follows = any(s.end == start - 1 and s.diagnosis == diagnosis for s in supports)
            supports.append(Support(start - follows, end + joins, diagnosis))
    return supports


def _same_words(read: str, shown: str) -> list[tuple[int, re.Match[str]]]:
    """Where each word that both texts have starts in the first, and that word in the second."""
    before, after = list(_WORD.finditer(read)), list(_WORD.finditer(shown))
    blocks = Indel.opcodes([word[0] for word in before], [word[0] for word in after])
    return [
        (before[block.a + step].start(), after[block.b + step])
        for block in blocks.as_matching_blocks()
        for step in range(block.size)
    ]
