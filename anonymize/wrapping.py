"""Joining again what the end of a line cut, as HL7 messages and PDFs do at a fixed width.

A line break also ends a form's field or an item of a list. So it is taken out only where the
words on either side could be one name, place or date.
"""

import re
from collections.abc import Iterator

from anonymize import cues, place_cues
from anonymize.alignment import Edit
from anonymize.vocabulary import Vocabulary
from anonymize.words import LISTED, NAME_LIKE, UNLISTED, Kind, Word

# Not after a sentence's last word, nor before the label of a field or the number of an item.
_BREAK = re.compile(
    r"\n(?<![^\W\d_]{5}\.\n)(?:(?<=-\n)\n)?[ \t]{0,12}"
    r"(?P<word>[^\W\d_]{1,30}+|(?=\d)(?!\d[.)]-? [^\d]))(?![^\W\d]{0,20} ?:)"
)
_STRAY_HYPHEN = re.compile(r"- (?<=[^\W\d_]- )(?P<word>[^\W\d_]{2,30})")
# Matched against the line's end, written backwards.
_LINE_END = re.compile(r"[ \t]{0,12}(?P<sign>[-.,/]?)(?P<word>[^\W\d_]{1,30}|\d{1,5}\b)")
_LINE_END_REACH = 44
_POSTCODE_DIGITS = 5
_BEFORE_A_NUMBER = place_cues.DWELLING_PARTS | {"de", "del", "km"}
_AFTER_A_NUMBER = place_cues.DWELLING_PARTS | {"de", "der", "dcha", "izq", "izda"}
_PLACE_HEADS = place_cues.STREETS | place_cues.INSTITUTIONS | place_cues.INSTITUTION_KINDS
_ANNOUNCERS = cues.ROLES | cues.BEFORE_A_NAME | cues.PARTICLES | cues.ANY_TITLE | _PLACE_HEADS
_ANNOUNCERS |= place_cues.DEDICATIONS | place_cues.PLACE_LINKS | {"en"}


def unwrapping(text: str, vocabulary: Vocabulary) -> Iterator[Edit]:
    """The edits that replace such line breaks by a space, a hyphen or nothing."""
    for after in _BREAK.finditer(text):
        at = after.start()
        if before := _line_end(text, at):
            left, right = before["word"][::-1], after["word"]
            joint = _joint(left, before["sign"], right, vocabulary)
            if joint is not None:
                yield at - before.start("word"), after.start("word"), joint


def stray_hyphens(text: str, vocabulary: Vocabulary) -> Iterator[Edit]:
    """The line-end hyphens of names whose lines were joined since: "Fernán- dez"."""
    for hyphen in _STRAY_HYPHEN.finditer(text):
        at = hyphen.start()
        before = _line_end(text, at)
        if before and vocabulary[before["word"][::-1] + hyphen["word"]].kind == Kind.NAME:
            yield at, hyphen.start("word"), ""


def _line_end(text: str, at: int) -> re.Match[str] | None:
    return _LINE_END.match(text[max(at - _LINE_END_REACH, 0) : at][::-1])


def _joint(left: str, sign: str, right: str, vocabulary: Vocabulary) -> str | None:
    """What stood between the two before the line was cut, or None if it was not."""
    if sign == "/":
        return "/ " if left in ("C", "c") else None
    if left.isdigit() or left in ("º", "ª"):
        return f"{sign} " if _goes_on_after_number(left, sign, right, vocabulary) else None
    first = vocabulary[left]
    if not right or right in ("s", "S"):  # a year, a house number or "s/n"
        is_street = first.listed or first.title or first.kind in NAME_LIKE
        is_street |= first.key in _BEFORE_A_NUMBER
        is_cut = sign == "," or (not sign and (is_street or first.month))
        return f"{sign} " if is_cut else None
    second = vocabulary[right]
    if sign in ("-", "") and not second.title and _is_one_word(left, sign, right, vocabulary):
        return ""
    if sign == "-":
        return "-" if first.kind in NAME_LIKE else None
    if sign == ".":
        is_short = first.key in cues.TITLES or first.key in place_cues.PLACE_ABBREVIATIONS
        is_initial = first.kind == Kind.LETTER and second.kind in NAME_LIKE
        return ". " if is_initial or (is_short and _may_follow_title(second)) else None
    is_place = "place_starts" in first.lists and vocabulary.lists_with(f"{first.key} {second.key}")
    return f"{sign} " if is_place or _is_one_phrase(first, second) else None


def _goes_on_after_number(left: str, sign: str, right: str, vocabulary: Vocabulary) -> bool:
    """As after the day of a date, a house number and a postcode."""
    if not right or sign in (".", "-"):
        return sign == "," and len(left) < 4
    word = vocabulary[right]
    if len(left) == _POSTCODE_DIGITS:
        return word.kind in NAME_LIKE
    return len(left) < 4 and (len(right) == 1 or word.key in _AFTER_A_NUMBER)


def _is_one_word(left: str, sign: str, right: str, vocabulary: Vocabulary) -> bool:
    """As "Fernán-dez" is, and "RUIZ-OLALLA" is not."""
    first, second, whole = (vocabulary[word] for word in (left, right, left + right))
    if first.upper != second.upper and len(left) > 1:
        return False
    if sign:
        return whole.kind not in UNLISTED or first.title or second.kind not in LISTED
    return whole.kind == Kind.NAME and (first.title or Kind.NEVER not in (first.kind, second.kind))


def _may_follow_title(word: Word) -> bool:
    is_noun = word.kind not in (Kind.VERB, Kind.CLINICAL, Kind.NEVER)
    return word.listed or is_noun or word.key in cues.PARTICLES


def _is_one_phrase(first: Word, second: Word) -> bool:
    is_link = second.key in place_cues.PLACE_LINKS and not second.title
    could_be_name = second.kind in (*LISTED, Kind.NAME_OR_WORD) or second.name_score > 0
    if first.key in _ANNOUNCERS:
        is_named = second.title and first.key in cues.ANY_TITLE | place_cues.PLACE_LINKS
        is_place = first.key in _PLACE_HEADS and (is_link or second.key in _ANNOUNCERS)
        return could_be_name or second.month or is_place or (is_named and _may_follow_title(second))
    if first.kind == Kind.NAME and second.kind == Kind.NAME:  # each is masked on its own line
        return False
    if first.kind in LISTED or first.month or (first.given and first.kind in NAME_LIKE):
        is_alike = (first.title, first.upper) == (second.title, second.upper)
        is_next_person = second.given and (not first.given or "surnames" in first.lists)
        is_proper = could_be_name or (second.title and second.kind == Kind.PROPER)
        is_surname = is_alike and is_proper and not is_next_person
        return is_link or second.key in cues.PERSON_VERBS or is_surname
    return first.kind in NAME_LIKE and first.title == second.title and second.kind == Kind.NAME
