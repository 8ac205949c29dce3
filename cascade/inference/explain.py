"""Where a note speaks for a code, and how much its first suggestion rests on that."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from cascade.analysis import Analysis, Scope
from cascade.inference.prediction import Reason
from cascade.inference.scorer import Scorer
from cascade.models.sources.base import Located
from cascade.models.sources.notes import AnalysedNotes
from cascade.note import Span

Stretch = tuple[int, int]

REASONS = 3
# The most removals tried at one level of the search, which bounds a long note's cost.
_TRIALS = 18
_CHARACTERS_AT_A_TIME = 4000
# Up to three words with no punctuation between them. A mask such as [Entidad] is never a reason.
_WORD = r"(?<![\w\[])\w[\w\u0300-\u036f]*"
_PHRASE = re.compile(rf"{_WORD}(?:[ \t]+{_WORD}){{0,2}}")


def locate(
    scorer: Scorer, notes: AnalysedNotes, rows: np.ndarray, codes: np.ndarray, likely: np.ndarray
) -> Located:
    """Each pair's mentions. Past the first source, only the `likely` pairs are worth the search."""
    found: Located = {}
    left = np.arange(len(rows))
    for source in scorer.ranker.sources if scorer.ranker else ():
        if not len(left):
            break
        asked, owners = np.unique(rows[left], return_inverse=True)
        own = source.locate(notes.select(asked), owners, codes[left])
        found |= {int(left[at]): spans for at, spans in own.items()}
        left = np.array([at for at in left[likely[left]].tolist() if at not in found], int)
    return found


def sentence_of(note: Analysis, mention: Span) -> Stretch:
    start, end = next((s for s in note.sentences if mention.start < s[1]), mention[:2])
    sentence = note.text[start:end]
    return end - len(sentence.lstrip()), start + len(sentence.rstrip())


def reasons_for(
    scorer: Scorer,
    notes: AnalysedNotes,
    codes: np.ndarray,
    probabilities: np.ndarray,
    mentions: Sequence[Sequence[Span]],
) -> list[list[Reason]]:
    """A code's mentions are its reasons, and weigh what it loses without them all."""
    stretches = [[span[:2] for span in own] for own in mentions]
    rows, falls = [row for row, own in enumerate(mentions) if own], probabilities.copy()
    if rows:
        copies = [blanked(notes.analyses[row].text, stretches[row]) for row in rows]
        ranked = scorer.score(copies, originals=notes.select(rows))
        falls[rows] -= np.exp(ranked.at(codes[rows, None])[:, 0])
    found = []
    for note, text, code, own, fall in zip(
        notes.analyses, notes.texts, codes, stretches, falls.tolist(), strict=True
    ):
        weighed = [(max(fall, 0.0), span) for span in own[:REASONS]]
        weighed = weighed or _by_occlusion(scorer, note, text, code)
        found.append([_reason(note, weight, *span) for weight, span in weighed])
    return found


def _by_occlusion(
    scorer: Scorer, note: Analysis, affirmed: str, code: int
) -> list[tuple[float, Stretch]]:
    """Where only the encoder speaks for a code. Taking out "se descarta" must not undo a denial."""

    def probability(texts: Sequence[str]) -> np.ndarray:
        # A few long texts at a time, so that a server can answer others in between.
        step = max(1, _CHARACTERS_AT_A_TIME // len(affirmed))
        parts = (scorer.score(texts[at : at + step], affirmed) for at in range(0, len(texts), step))
        return np.exp(
            np.concatenate([p.at(np.full_like(p.codes[:, :1], code))[:, 0] for p in parts])
        )

    scopes = note.scopes if scorer.manifest.components.assertions else ()
    return weightiest_phrases(
        affirmed, probability, [edge for s in scopes for edge in (s.start, s.end)]
    )


def weightiest_phrases(
    text: str, probability: Callable[[Sequence[str]], np.ndarray], breaks: Iterable[int] = ()
) -> list[tuple[float, Stretch]]:
    """Those whose removal costs most. None runs across one of `breaks`.

    A long note is first narrowed to its weightiest passages.
    """

    def weightiest(groups: list[list[Stretch]]) -> list[tuple[float, list[Stretch]]]:
        whole, *trials = probability([text, *(without(text, group) for group in groups)])
        falls = whole - np.array(trials)
        return [(float(falls[i]), groups[i]) for i in np.argsort(-falls, kind="stable")[:REASONS]]

    candidates = phrases(text, breaks)
    while len(candidates) > _TRIALS:
        size = math.ceil(len(candidates) / _TRIALS)
        passages = [candidates[i : i + size] for i in range(0, len(candidates), size)]
        candidates = sorted(span for _, passage in weightiest(passages) for span in passage)
    found = weightiest([[span] for span in candidates]) if candidates else []
    return [(fall, span) for fall, [span] in found if fall > 0]


def phrases(text: str, breaks: Iterable[int] = ()) -> list[Stretch]:
    stretches = itertools.pairwise(sorted({0, *breaks, len(text)}))
    return [match.span() for stretch in stretches for match in _PHRASE.finditer(text, *stretch)]


def without(text: str, spans: Sequence[Stretch]) -> str:
    edges = [0, *(edge for span in sorted(spans) for edge in span), len(text)]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def blanked(text: str, spans: Sequence[Stretch]) -> str:
    """With a dash in each span's place, so that a denial before it reaches no further."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = "—".ljust(end - start)
    return "".join(letters)


def _reason(note: Analysis, weight: float, start: int, end: int) -> Reason:
    return Reason(note.text[start:end], start, end, weight, _assertion(note.scopes, start, end))


def _assertion(scopes: Sequence[Scope], start: int, end: int) -> str | None:
    """The kind of the scope that a stretch lies in. One that discounts it comes first."""
    over = [scope for scope in scopes if scope.start < end and start < scope.end]
    return max(over, key=lambda scope: scope.discounted).kind if over else None
