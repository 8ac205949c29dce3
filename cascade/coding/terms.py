"""A text's terms: its words without those that only join them, each in its usual form.

Names and notes are read by the same code, so whatever it makes equal matches.
"""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from cascade.analysis import Tokens
from cascade.coding.lexicon import listed, pairs, table, term_of

# What stands between a term and the one before it, from the weakest parting to the strongest.
NEXT, OF, LINK, AND, BREAK, STOP = range(6)
# The mark of a denied term in a name: "sin elevación" is the one term "-elevacion".
DENIED = "-"

_TERM, _JOINT, _DENIAL, _DEPENDS = range(4)
_JOINTS = {
    "articles": NEXT,
    "grades": NEXT,
    "prepositions": OF,
    "links": LINK,
    "conjunctions": AND,
    "breaks": BREAK,
}
_SIDE_LETTERS = {"d": "derecho", "i": "izquierdo"}
_BEFORE_ACRONYM = frozenset(("con", "de", "por", "un", "una", "y", "en"))
_DECIMAL = re.compile(r"[.,/:-]\d| ?%")


class Terms(NamedTuple):
    """Parallel lists. The terms of an abbreviation share its offsets."""

    terms: list[str]
    starts: list[int]
    ends: list[int]
    joints: list[int]


class _Reading(NamedTuple):
    role: int
    joint: int = NEXT
    terms: tuple[str, ...] = ()


def read_terms(text: str, tokens: Tokens, opens_sentence: Callable[[int], bool]) -> Terms:
    """The terms of `text`. `opens_sentence` tells a full stop from an abbreviation's."""
    words, starts, ends = tokens
    found = Terms([], [], [], [])
    terms, term_starts, term_ends, joints = found
    joint, done, denial, paired = STOP, 0, -1, pairs()
    for at, word in enumerate(words):
        start, end = starts[at], ends[at]
        if start < done:
            continue
        if (gap := text[done:start]) != " ":
            parting = _punctuation(gap, start, opens_sentence)
            joint, denial = max(joint, parting), -1 if parting > NEXT else denial
        if word in paired and at + 1 < len(words) and words[at + 1] in paired[word]:
            word, end = paired[word][words[at + 1]], ends[at + 1]
        done = end
        role, parting, own = _reading(word)
        if role == _DEPENDS:
            role, parting, own = _in_context(text, tokens, at)
        if role != _TERM:
            joint = max(joint, parting)
            denial = start if role == _DENIAL else denial
            continue
        if denial >= 0:
            own, term_starts[len(terms) :] = (DENIED + own[0], *own), [denial]
        for term in own:
            if len(term_starts) == len(terms):
                term_starts.append(start)
            terms.append(term)
            term_ends.append(end)
            joints.append(joint)
            joint = NEXT
        denial = -1
    return found


def name_terms(terms: Iterable[str]) -> list[str]:
    """A name's terms. It does not hold the term that it denies."""
    kept: list[str] = []
    for term in terms:
        if not kept or kept[-1] != DENIED + term:
            kept.append(term)
    return kept


def _punctuation(gap: str, start: int, opens_sentence: Callable[[int], bool]) -> int:
    if ("." in gap or "\n" in gap) and opens_sentence(start):
        return STOP
    return _joint_of(gap)


@lru_cache(maxsize=1024)
def _joint_of(gap: str) -> int:
    if any(mark in gap for mark in (";", "?", "!", "|", "•", "·", "\t", "    ")):
        return STOP
    if any(mark in gap for mark in (":", " -", "–", "—", "[", "]", "=", ">")):
        return BREAK
    return AND if any(mark in gap for mark in ",/+") else OF if "(" in gap or ")" in gap else NEXT


@lru_cache(maxsize=200_000)
def _reading(word: str) -> _Reading:
    depends = len(word) == 1 or word.isdigit() or word.upper() in table()["short"]
    depends = depends or word in listed("everyday") or word in listed("measured")
    return _Reading(_DEPENDS) if depends else _plain_reading(word)


@lru_cache(maxsize=4096)
def _plain_reading(word: str) -> _Reading:
    if word in listed("denials"):
        return _Reading(_DENIAL)
    for name, joint in _JOINTS.items():
        if word in listed(name):
            return _Reading(_JOINT, joint)
    return _Reading(_TERM, NEXT, tuple(map(term_of, table()["short"].get(word, word).split())))


def _in_context(text: str, tokens: Tokens, at: int) -> _Reading:
    """A number, a letter, or a word that may be an acronym."""
    words, starts, ends = tokens
    word, written = words[at], text[starts[at] : ends[at]]
    before = words[at - 1] if at else ""
    is_last = at + 1 == len(words) or bool(text[ends[at] : starts[at + 1]].strip(" "))
    after = "" if is_last else words[at + 1]
    is_joined = at > 0 and starts[at] - ends[at - 1] == 1
    if word.isdigit():
        is_measure = after in listed("units") or _DECIMAL.match(text, ends[at])
        is_decimal = is_joined and before.isdigit() and text[starts[at] - 1] != " "
        if before in listed("grades") or not (is_measure or is_decimal or len(word) > 2):
            return _plain_reading(word)
        return _Reading(_TERM, NEXT, ("#",))
    is_beside_number = after.isdigit() or (is_joined and before.isdigit())
    if word in listed("measured") and is_beside_number and len(after) != 4:
        return _Reading(_TERM, NEXT, ("#",))
    if written.lower() in ("uña", "uñas", "año"):
        return _Reading(_TERM, NEXT, ("anyo" if word == "ano" else "ungueal",))
    if word in listed("measured") or (not written.isupper() and len(word) > 1):
        return _plain_reading(word)
    around = text[starts[max(at - 2, 0)] : ends[min(at + 2, len(words) - 1)]]
    stands_out = written.isupper() and not around.isupper()
    if len(word) == 1:
        return _letter(word, before, stands_out or is_last, after)
    is_acronym = (stands_out and not (after and text[starts[at + 1] : ends[at + 1]].isupper())) or (
        _plain_reading(word).role == _TERM and (is_last or before in _BEFORE_ACRONYM)
    )
    if not is_acronym:
        return _plain_reading(word)
    plain = _plain_reading(word.upper() if word.upper() in table()["short"] else word)
    if word in table()["short"] or word.upper() in table()["short"]:
        return plain
    return _Reading(_TERM, NEXT, (word.upper(),))


def _letter(letter: str, before: str, stands_out: bool, after: str) -> _Reading:
    plain = _plain_reading(letter)
    if before in listed("lettered") or before in listed("grades"):
        follows = _plain_reading(after) if after else plain
        is_joint = letter in "aeyou" and not stands_out and (letter != "a" or after.isdigit())
        if letter == "a" and not stands_out and follows.role == _JOINT and follows.joint == NEXT:
            is_joint = True
        if not is_joint and letter != "y":
            return _Reading(_TERM, NEXT, (term_of(letter),))
    if letter in _SIDE_LETTERS and stands_out and before in listed("paired"):
        return _plain_reading(_SIDE_LETTERS[letter])
    return plain
