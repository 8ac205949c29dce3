"""Joining again what the end of a line cut, as HL7 messages and PDFs do at a fixed width.

A line break also ends a form's field or an item of a list. So it is taken out only where the
words on either side could be one name, place or date.
"""

import re
from collections.abc import Iterator

from anonymize import cues, place_cues
from anonymize.alignment import Edit
from anonymize.vocabulary import Vocabulary
from anonymize.words import NAME_LIKE, Kind, Word

# Not after a sentence's last word, nor before the label of a field.
_BREAK = re.compile(
    r"\n(?<![^\W\d_]{5}\.\n)[ \t]{0,12}(?P<word>[^\W\d_]{1,30}+|(?=\d))(?![^\W\d]{0,20} ?:)"
)
# Matched against the line's end, written backwards.
_LINE_END = re.compile(r"[ \t]{0,12}(?P<sign>[-.,]?)(?P<word>[^\W\d_]{1,30}|\d(?=\d?\b))")
_LINE_END_REACH = 44
_LISTED = (Kind.NAME, Kind.LIKELY_NAME)
_UNLISTED = (Kind.PROPER, Kind.UNKNOWN)
_TITLES = cues.TITLES | cues.SPELLED_TITLES
_PLACE_HEADS = place_cues.STREETS | place_cues.INSTITUTIONS | place_cues.INSTITUTION_KINDS
_ANNOUNCERS = cues.ROLES | cues.BEFORE_A_NAME | cues.PARTICLES | _TITLES | _PLACE_HEADS
_ANNOUNCERS |= place_cues.DEDICATIONS | place_cues.PLACE_LINKS | {"en"}


def unwrapping(text: str, vocabulary: Vocabulary) -> Iterator[Edit]:
    """The edits that replace such line breaks by a space, a hyphen or nothing."""
    for after in _BREAK.finditer(text):
        at = after.start()
        before = _LINE_END.match(text[max(at - _LINE_END_REACH, 0) : at][::-1])
        if before:
            left, right = before["word"][::-1], after["word"]
            joint = _joint(left, before["sign"], right, vocabulary)
            if joint is not None:
                yield at - before.start("word"), after.start("word"), joint


def _joint(left: str, sign: str, right: str, vocabulary: Vocabulary) -> str | None:
    """What stood between the two before the line was cut, or None if it was not."""
    if left.isdigit():  # the day of a date
        return " " if right.lower() == "de" and not sign else None
    first = vocabulary[left]
    if not right:  # a house number or a year
        return f"{sign} " if first.key in ("de", "del") or first.month else None
    second = vocabulary[right]
    if sign in ("-", "") and not second.title and _is_one_word(left, sign, right, vocabulary):
        return ""
    if sign == "-":
        return "-" if first.kind in NAME_LIKE else None
    if sign == ".":
        is_short = first.key in cues.TITLES or first.key in place_cues.PLACE_ABBREVIATIONS
        is_initial = first.kind == Kind.LETTER and second.kind in NAME_LIKE
        return ". " if is_initial or (is_short and _may_follow_title(second)) else None
    return f"{sign} " if _is_one_phrase(first, second) else None


def _is_one_word(left: str, sign: str, right: str, vocabulary: Vocabulary) -> bool:
    """As "Fernán-dez" is, and "RUIZ-OLALLA" is not."""
    first, second, whole = (vocabulary[word] for word in (left, right, left + right))
    if first.upper != second.upper and len(left) > 1:
        return False
    if sign:
        return whole.kind not in _UNLISTED or first.title or second.kind not in _LISTED
    return whole.kind == Kind.NAME and (first.title or Kind.NEVER not in (first.kind, second.kind))


def _may_follow_title(word: Word) -> bool:
    is_noun = word.kind not in (Kind.VERB, Kind.CLINICAL, Kind.NEVER)
    return word.listed or is_noun or word.key in cues.PARTICLES


def _is_one_phrase(first: Word, second: Word) -> bool:
    is_link = second.key in place_cues.PLACE_LINKS and not second.title
    could_be_name = second.kind in (*_LISTED, Kind.NAME_OR_WORD) or second.likeness > 0
    if first.key in _ANNOUNCERS:
        is_named = second.title and first.key in _TITLES | place_cues.PLACE_LINKS
        is_place = first.key in _PLACE_HEADS and (is_link or second.key in _ANNOUNCERS)
        return could_be_name or second.month or is_place or (is_named and _may_follow_title(second))
    if first.kind == Kind.NAME and second.kind == Kind.NAME:  # each is masked on its own line
        return False
    if first.kind in _LISTED or first.month or (first.given and first.kind in NAME_LIKE):
        is_alike = (first.title, first.upper) == (second.title, second.upper)
        is_next_person = second.given and (not first.given or "surnames" in first.lists)
        is_surname = is_alike and could_be_name and not is_next_person
        return is_link or second.key in cues.PERSON_VERBS or is_surname
    return first.kind in NAME_LIKE and first.title == second.title and second.kind == Kind.NAME
