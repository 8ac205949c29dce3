"""Reasons by occlusion: the phrases whose removal costs a suggestion the most."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from cascade.inference.prediction import Reason

Span = tuple[int, int]
# Anonymized texts in, a row of log-probabilities for each out.
ScoreTexts = Callable[[Sequence[str]], np.ndarray]

REASONS = 3
# The most removals tried at one level of the search, which bounds a long note's cost.
_TRIALS = 18
# Up to three words with no punctuation between them. A mask such as [Entidad] is never a reason.
_WORD = r"(?<![\w\[])\w[\w\u0300-\u036f]*"
_PHRASE = re.compile(rf"{_WORD}(?:[ \t]+{_WORD}){{0,2}}")


def find_reasons(
    text: str, disease: int, probability: float, score: ScoreTexts, breaks: Iterable[int] = ()
) -> list[Reason]:
    """The weightiest phrases first. A long note is narrowed to its weightiest passages.

    No phrase runs across one of `breaks`.
    """

    def weightiest(groups: list[list[Span]]) -> list[tuple[float, list[Span]]]:
        trials = [without(text, group) for group in groups]
        falls = probability - np.exp(score(trials)[:, disease])
        return [(float(falls[i]), groups[i]) for i in np.argsort(-falls, kind="stable")[:REASONS]]

    candidates = phrases(text, breaks)
    while len(candidates) > _TRIALS:
        size = math.ceil(len(candidates) / _TRIALS)
        passages = [candidates[i : i + size] for i in range(0, len(candidates), size)]
        candidates = sorted(span for _, passage in weightiest(passages) for span in passage)
    if not candidates:
        return []
    return [
        Reason(text[start:end], start, end, fall)
        for fall, [(start, end)] in weightiest([[span] for span in candidates])
        if fall > 0
    ]


def phrases(text: str, breaks: Iterable[int] = ()) -> list[Span]:
    stretches = itertools.pairwise(sorted({0, *breaks, len(text)}))
    return [match.span() for stretch in stretches for match in _PHRASE.finditer(text, *stretch)]


def without(text: str, spans: Sequence[Span]) -> str:
    edges = [0, *(edge for span in sorted(spans) for edge in span), len(text)]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
