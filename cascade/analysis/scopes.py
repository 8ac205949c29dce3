"""From cues to scopes, and from scopes to the text that counts as evidence."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from cascade.analysis.extent import REACH, after_lead_in, backward, forward, list_below
from cascade.analysis.forms import answers
from cascade.analysis.past import past_spans
from cascade.analysis.patterns import Cue, Kind, cues, pattern
from cascade.analysis.sections import Section, kind_at
from cascade.analysis.text import PlainText, Span

# A scope in the plain text, and whether it is discounted.
_Found = tuple[Span, Kind, bool]
Cues = list[tuple[re.Match[str], Cue]]

# Idle words, and any character that begins no other word of two letters.
_ONLY_IDLE = r"(?:\b<idle>\b|(?![^\W\d_]{2})(?s:.))*+"
_WORDS = re.compile(r"[\w\[](?:.*[\w\]%])?", re.DOTALL)
# What joins a relative to the disease belongs to the cue: "madre con", "padre fue operado de".
_FAMILY_LINK = (
    r" ?(?::|(?:con|sin)\b|c/)"  # A sign or a preposition, or else a verb and its own.
    r"| (?:\w+ ){0,2}\w+(?:[ai]d[ao]s?|dora?|urio|ecio|ece|urs[ao]|ontrol|miento) (?:de|por|con)\b"
)
# "Hernia no complicada en la ingle" denies one word, and "no irradiado al brazo" more.
_BARE_QUALITY = r" (?!asociad|relacionad)<quality>\b(?! (?:a|al|por|ni|para)\b| ?,)"


@dataclass(frozen=True)
class Scope:
    """A stretch of a note that is not plainly the patient's present problem, without its cue.

    Attributes:
        start: Where it starts, in code points.
        end: Where it ends, exclusive.
        kind: "negated", "uncertain", "family", "past" or "hypothetical".
        discounted: Whether it is no evidence for the patient's diagnosis. A suspicion and the
            past are evidence, and so is a negation that describes the case, as in "no oye".
    """

    start: int
    end: int
    kind: Kind
    discounted: bool

    def to_dict(self) -> dict[str, int | str]:
        """The span that `cascade assertions` prints."""
        return {"start": self.start, "end": self.end, "kind": self.kind}


def scopes_of(plain: PlainText, cued: Cues, sections: list[Section]) -> list[Scope]:
    """The scopes in the given text. `sections` are in the plain text's offsets."""
    text = plain.text
    found = list(_of_cues(plain, cued, sections))
    if answered := dict(answers(text)):
        found = _with_answers(text, found, answered)
    found += [(span, "past", False) for span in past_spans(plain, sections)]
    found += [(_body(text, s), "family", True) for s in sections if s.kind == "family"]
    scopes = [
        Scope(*plain.original_span(*words.span()), kind, discounted)
        for span, kind, discounted in found
        if (words := _WORDS.search(text, *span))
    ]
    return _without_repeats(scopes) if len(scopes) > 1 else scopes


def _with_answers(text: str, found: list[_Found], answered: dict[Span, bool]) -> list[_Found]:
    """A form's question raises no suspicion, and one "no" does not deny the next question."""
    starts, ends = map(set, zip(*answered, strict=True))
    kept = [
        ((start, end), kind, discounted)
        for (start, end), kind, discounted in found
        if not (kind == "uncertain" and text.find("?", end, end + REACH) in ends)
        and not (kind == "negated" and text.endswith("no", 0, start) and start + 1 in starts)
    ]
    return kept + [(span, "negated", True) for span, yes in answered.items() if not yes]


def _body(text: str, section: Section) -> Span:
    heading = pattern(r"[:\n]|\.-").search(text, section.start, section.end)
    return (heading.end() if heading else section.end), section.end


def cues_in(plain: PlainText) -> Cues:
    """Without the look-alikes."""
    any_cue, behaviours = cues()
    return [(m, cue) for m in any_cue.finditer(plain.text) if (cue := behaviours[m.lastindex]).kind]


def is_idle(text: str, found: Cues) -> bool:
    """Whether a plain text has nothing but its cues and idle words."""
    edges = [0, *(edge for match, _ in found for edge in match.span()), len(text)]
    rest = " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return bool(pattern(_ONLY_IDLE).fullmatch(rest))


def _of_cues(plain: PlainText, found: Cues, sections: list[Section]) -> Iterator[_Found]:
    text, denied_until = plain.text, 0
    for match, cue in found:
        if cue.kind is None or _follows(text, match.start(), cue.unless_after):
            continue
        if cue.in_advice and not _advises(plain, match.start(), sections):
            continue
        # "Sin signos sugestivos de apendicitis" raises no suspicion.
        if cue.kind == "uncertain" and match.start() < denied_until:
            continue
        span, discounted = _scope_after(plain, match.end(), cue)
        if (
            cue.kind != "family"
            and cue.side != "before"
            and (below := _below(text, match, span, sections))
        ):
            yield below, cue.kind, discounted
        elif cue.side == "before" or _looks_back(text, match, span, cue):
            span = backward(text, match.start(), of_test=cue.discounts == "finding")
            yield span, cue.kind, _discounts(text, *span, cue)
        elif cue.kind == "negated" and (hedge := pattern(r" <hedge> ?\Z").search(text, *span)):
            yield (span[0], hedge.start()), "uncertain", discounted
        else:
            denied_until = span[1] if cue.kind == "negated" and discounted else denied_until
            yield span, cue.kind, discounted


def _advises(plain: PlainText, position: int, sections: list[Section]) -> bool:
    if kind_at(sections, position) in ("treatment", "advice", "medication"):
        return True
    return bool(pattern(r"\b<advising>\b").search(plain.text, *plain.sentence_at(position, REACH)))


def _below(text: str, cue: re.Match[str], after: Span, sections: list[Section]) -> Span | None:
    """The list under a line that ends with the cue and a colon."""
    colon = text.find(":\n", cue.end() - 1, after[1] + 1)
    if colon < 0:
        return None
    following = bisect_right(sections, (colon + 1,))
    limit = sections[following].start if following < len(sections) else len(text)
    return after[0], list_below(text, colon, limit)


def _follows(text: str, position: int, words: str) -> bool:
    return bool(
        words and pattern(rf"(?:\b|(?=\W)){words} \Z").search(text, max(0, position - 60), position)
    )


def _scope_after(plain: PlainText, start: int, cue: Cue) -> tuple[Span, bool]:
    text, limit = plain.text, start + REACH
    if cue.kind == "family" and (link := pattern(_FAMILY_LINK).match(text, start, limit)):
        start = link.end()
    finding = start if cue.only else after_lead_in(text, start)
    discounted = _discounts(text, finding, limit, cue)
    if text.endswith(("no", "ni"), 0, start) and not pattern(r" <shows>\b").match(
        text, start, limit
    ):
        if quality := pattern(_BARE_QUALITY).match(text, start, limit):
            return quality.span(), False
        discounted &= not pattern(r" (?:<act>|<quality>)\b").match(text, start, limit)
    end = forward(text, finding, cue, cautious=discounted)
    return (start, end if cue.kind == "hypothetical" else plain.restart(finding, end)), discounted


def _discounts(text: str, start: int, end: int, cue: Cue) -> bool:
    if cue.discounts == "finding":
        return not pattern(r" ?<normal>\b").match(text, start, end)
    return cue.discounts == "always"


def _looks_back(text: str, match: re.Match[str], after: Span, cue: Cue) -> bool:
    """Whether the cue's term came before it: "hernia descartada por ecografía", "fiebre: no"."""
    start, end = after
    nothing_follows = not _WORDS.search(text, after_lead_in(text, start), end)
    if cue.side == "after":
        question = ".*:" if nothing_follows else "<form_field>:" if match[0] == "no" else ""
        return cue.kind == "negated" and _follows(text, match.start(), question)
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
