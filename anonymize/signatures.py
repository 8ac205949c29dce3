"""Two stretches that say nothing of the patient's health, and so can go whole.

One is the line on which a clinician signs and gives an address. The other is a product's maker.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from anonymize import cues, place_cues
from anonymize.identifiers import before
from anonymize.spans import Found, trimmed
from anonymize.vocabulary import Vocabulary
from anonymize.words import Kind, Word

_LONGEST_OPENING = 70
_LONGEST_GAP = 120
# MSD and Roche are on the list of clinical words, and no active ingredient is as short.
_SHORT_MAKER = 5
# What the line has before the signer's name, in folded text.
_OPENING = re.compile(
    r"(?:(?:remitid|responsable|firma|fdo|atte|medic|correspond|direccion para)[a-z .]{0,50}[:.,]"
    r"[ .]{0,3}(?:(?:dra?|prof)\b[ .:]{0,3})?|dra?\.? )"
)
_CONTACTS = ("address", "email", "id")
_PIECE = re.compile(r"[^,.;:()]+")
_WORD = re.compile(r"[^\W\d_]+")
_HEADS = place_cues.INSTITUTIONS | place_cues.STREETS
_KEPT = place_cues.DEPARTMENTS | place_cues.CONTACT_LABELS | cues.STAFF | cues.TITLES
_KEPT |= cues.ROLES | {"y"}
# "(Combigan®, Allergan)", "KeraOs® (Keramat)" and "(OCT 3000, Zeiss Instruments, Dublin)".
_MAKER = r"(?P<maker>[A-Z][^()®™\d\n:\[]{1,80})"
_AFTER_MARK = re.compile(rf"[®™](?:[^;()\n®™]{{0,12}}?[,;]| \() ?{_MAKER}(?=\))")
_UP_TO_PLACE = re.compile(rf"\([^,;()\n]{{2,40}}[,;] (?=[^,()]{{2,40}}[,.] ){_MAKER}\Z")


def rest_of_signatures(
    text: str, folded: str, found: list[Found], vocabulary: Vocabulary
) -> Iterator[Found]:
    """What stands between the signer and the last detail, less departments and labels."""
    for line in _signature_lines(folded, found):
        for one, other in pairwise(line):
            for start, end, words in _pieces(text, one[1], other[0], vocabulary):
                if not _is_kept(words):
                    yield from trimmed(text, start, end, "address")


def makers(text: str, found: list[Found], vocabulary: Vocabulary) -> Iterator[Found]:
    """What ends a bracket after a trade mark, or after a product and up to a place."""
    brackets = [*_AFTER_MARK.finditer(text)] if "®" in text or "™" in text else []
    for _, end, kind in found:
        if kind == "place" and text.startswith((")", ".)"), end):
            brackets += filter(None, [before(_UP_TO_PLACE, text, end, _LONGEST_GAP)])
    for bracket in brackets:
        words = [vocabulary[word] for word in _WORD.findall(bracket["maker"])]
        is_proper = all(word.title or word.upper or len(word.key) < 4 for word in words)
        is_ingredient = words[0].kind == Kind.CLINICAL and len(words[0].key) > _SHORT_MAKER
        is_other = is_ingredient or words[0].key in ("ver", "tabla", "figura")
        if is_proper and not is_other:
            yield from trimmed(text, *bracket.span("maker"), "institution")


def _signature_lines(folded: str, found: list[Found]) -> Iterator[list[Found]]:
    last = -1
    for first, (start, _, kind) in enumerate(found):
        if kind != "name" or first <= last:
            continue
        reach = max(start - _LONGEST_OPENING, 0)
        line_start = folded.rfind("\n", reach, start) + 1
        if line_start < reach or not _OPENING.fullmatch(folded, line_start, start):
            continue
        last = first
        while last + 1 < len(found) and _is_near(folded, found[last], found[last + 1]):
            last += 1
        line = found[first : last + 1]
        is_located = any(span[2] in ("address", "institution", "place") for span in line)
        if is_located and any(span[2] in _CONTACTS for span in line):
            yield line


def _is_near(folded: str, one: Found, other: Found) -> bool:
    gap = folded[one[1] : other[0]]
    return len(gap) <= _LONGEST_GAP and "\n" not in gap and cues.PROSE.isdisjoint(gap.split())


def _pieces(
    text: str, start: int, end: int, vocabulary: Vocabulary
) -> Iterator[tuple[int, int, list[Word]]]:
    """Cut at punctuation, and before each word that opens a department, a label or a place."""
    for piece in _PIECE.finditer(text, start, end):
        cut = piece.start()
        words: list[Word] = []
        for written in _WORD.finditer(text, *piece.span()):
            word = vocabulary[written[0]]
            is_inner = word.key in ("clinica", "y")  # "Psicología Clínica", "Ramón y Cajal"
            if words and words[0].key in _HEADS:  # "Instituto de Medicina Legal"
                is_inner |= words[-1].key == "de" or word.key in place_cues.INSTITUTION_KINDS
            if (word.key in _KEPT or word.key in _HEADS) and not is_inner:
                yield cut, written.start(), words
                cut, words = written.start(), []
            words.append(word)
        yield cut, piece.end(), words


def _is_kept(words: list[Word]) -> bool:
    if not words or words[0].key in _HEADS:
        return False
    return words[0].key in _KEPT or any(
        word.kind == Kind.CLINICAL or word.key.endswith(("logia", "iatria", "cirugia"))
        for word in words
    )
