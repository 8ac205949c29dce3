"""From cues to scopes, and from scopes to the text that counts as evidence."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cascade.assertions.extent import REACH, after_lead_in, backward, forward
from cascade.assertions.patterns import Cue, Kind, cues, pattern
from cascade.assertions.text import PlainText, Span

_WORDS = re.compile(r"[\w\[](?:.*[\w\]%])?", re.DOTALL)


@dataclass(frozen=True)
class Scope:
    """A stretch of a note that is denied, doubted or said of a relative. It leaves out its cue.

    Attributes:
        start: Where it starts, in code points.
        end: Where it ends, exclusive.
        kind: "negated", "uncertain" or "family".
        discounted: Whether it is no evidence for the patient's diagnosis. A suspicion is
            evidence, and so is a negation that describes the case, as in "no oye".
    """

    start: int
    end: int
    kind: Kind
    discounted: bool

    def to_dict(self) -> dict[str, int | str]:
        """The span that `cascade assertions` prints."""
        return {"start": self.start, "end": self.end, "kind": self.kind}


def find_scopes(text: str) -> list[Scope]:
    """Find what a Spanish note denies, doubts or says of a relative.

    Args:
        text: The note, in any case, with or without accents.

    Returns:
        Its scopes, in the order in which they start. Those of different kinds may overlap.
    """
    plain = PlainText(text)
    scopes: list[Scope] = []
    for (start, end), kind, discounted in _plain_scopes(plain.text):
        if words := _WORDS.search(plain.text, start, end):
            first, last = plain.original_span(*words.span())
            scopes.append(Scope(first, first + len(text[first:last].rstrip()), kind, discounted))
    return _without_repeats(scopes)


def affirmed(text: str) -> str:
    """The text with spaces in place of what is no evidence. Every other character keeps its offset."""
    pieces, done = [], 0
    for scope in find_scopes(text):
        if scope.discounted and scope.end > done:
            start = max(done, scope.start)
            pieces += [text[done:start], " " * (scope.end - start)]
            done = scope.end
    return "".join([*pieces, text[done:]])


def _plain_scopes(text: str) -> Iterator[tuple[Span, Kind, bool]]:
    any_cue, behaviours = cues()
    for match in any_cue.finditer(text):
        cue = behaviours[match.lastgroup or ""]
        if cue.kind is None or _follows(text, match.start(), cue.unless_after):
            continue
        if cue.side != "before":
            span, discounted = _scope_after(text, match.end(), cue)
            if not _looks_back(text, match, span, cue):
                yield span, cue.kind, discounted
                continue
        start, end = backward(text, match.start(), of_test=cue.side == "before")
        yield (start, end), cue.kind, _discounts(text, start, end, cue)


def _follows(text: str, position: int, words: str) -> bool:
    return bool(words and pattern(rf"\b{words} \Z").search(text, max(0, position - 60), position))


def _scope_after(text: str, start: int, cue: Cue) -> tuple[Span, bool]:
    if cue.kind == "family":
        # "Madre con", "padre fue operado de": what joins the relative to the disease is the cue's.
        link = pattern(
            r"(?: ?(?::|(?:con|sin)\b|c/)| (?=<suffers>)(?:\w+ ){1,3}?(?:de|por|con)\b)?"
        )
        start = joined.end() if (joined := link.match(text, start, start + REACH)) else start
    finding = after_lead_in(text, start)
    discounted = _discounts(text, finding, start + REACH, cue)
    if discounted and cue.discounts == "finding" and text[max(0, start - 2) : start] == "no":
        shown = pattern(r" <shows>\b").match(text, start, start + REACH)
        discounted = bool(shown or not pattern(r" <act_or_quality>\b").match(text, start))
    return (start, forward(text, finding, cue.lists, cautious=discounted)), discounted


def _discounts(text: str, start: int, end: int, cue: Cue) -> bool:
    if cue.discounts == "finding":
        return not pattern(r" ?<normal>\b").match(text, start, end)
    return cue.discounts == "always"


def _looks_back(text: str, match: re.Match[str], after: Span, cue: Cue) -> bool:
    """Whether the cue's term came before it: "hernia descartada por ecografía", "fiebre: no"."""
    start, end = after
    nothing_follows = not _WORDS.search(text, after_lead_in(text, start), end)
    if cue.side == "after":
        return nothing_follows and cue.kind == "negated" and _follows(text, match.start(), r".*:")
    has_term = _WORDS.search(text, *backward(text, match.start(), of_test=False))
    circumstance = pattern(r"(?: \w+mente)? <circumstance>\b").match(text, start, start + REACH)
    passive = pattern(r"(?:ad|id)[ao]s?\Z").search(match[0]) or _follows(
        text, match.start(), "que(?: se)?"
    )
    return bool(has_term and (nothing_follows or (circumstance and passive)))


def _without_repeats(scopes: list[Scope]) -> list[Scope]:
    """In "sin fiebre ni tos", the scope of "ni" lies within that of "sin"."""
    kept, reached = [], dict[tuple[Kind, bool], int]()
    for scope in sorted(scopes, key=lambda scope: (scope.start, -scope.end)):
        if scope.end > reached.get((scope.kind, scope.discounted), 0):
            reached[scope.kind, scope.discounted] = scope.end
            kept.append(scope)
    return kept
