"""A text's terms: its words without those that only join them, each in its usual form.

Names and notes are read by the same code, so whatever it makes equal matches.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import count
from typing import Any, NamedTuple

from cascade.analysis import Tokens
from cascade.coding.lexicon import listed, pairs, table, term_of

# What stands between a term and the one before it, from the weakest parting to the strongest.
NEXT, OF, LINK, AND, BREAK, STOP = range(6)
# The mark of a denied term in a name: "sin elevación" is the one term "-elevacion".
DENIED = "-"

# The term of a number that is a measure, and no type or grade.
MEASURE = "#"

_TERM, _JOINT, _DENIAL = range(3)
# When a word's reading depends on its context: never, with a capital, as a letter, or always.
_NEVER, _CAPITAL, _LETTER, _ALWAYS = range(4)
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
# Several tokens that are one: "T.A.C", or a size, which may stand inside a name.
_RUN = re.compile(
    r"(?P<letters>[a-z](?:\.[a-z]\b){2,})|\d+(?:[.,']\d+)?(?: ?[x×-] ?\d+(?:[.,']\d+)?){0,2} ?"
    r"(?:[cm]ms?|(?:cent|mil)[ií]metros?|kgs?|kilos?)\b(?: de (?:di[aá]metro|tama[ñn]o))?",
    re.IGNORECASE,
)
# After an acronym, this is a test's value and no year.
_VALUE = re.compile(r"[ :=)]*(?:de )?(?!(?:19|20)\d\d\b|\d+ (?:a[ñn]os|meses|d[ií]as|horas))\d")
_DECIMAL = re.compile(r"[.,/:-]\d| ?%")


class NoteTerms(NamedTuple):
    """Parallel lists. The terms of an abbreviation share its offsets."""

    terms: list[str]
    starts: list[int]
    ends: list[int]
    joints: list[int]


class _Reading(NamedTuple):
    role: int
    joint: int = NEXT
    terms: tuple[str, ...] = ()
    depends: int = _NEVER
    # By the next word, the one word that the two are read as.
    pairs: dict[str, str] | None = None


class _Word(NamedTuple):
    """A word with its neighbours, which are "" across punctuation."""

    word: str
    written: str
    before: str
    after: str
    stands_out: bool


def read_terms(text: str, tokens: Tokens, opens_sentence: Callable[[int], bool]) -> NoteTerms:
    """The terms of `text`. `opens_sentence` tells a full stop from an abbreviation's."""
    words, starts, ends = tokens
    # A term, its start, its end and its joint, one after another.
    rows: list[Any] = []
    joint, done, denial, lettered = STOP, 0, -1, _lettered()
    for at, start, end, reading in zip(count(), starts, ends, map(_reading, words)):
        if text[done:start] != " ":
            if start < done:
                continue
            if mark := _punctuation(text[done:start], start, opens_sentence):
                joint, denial = mark if mark > joint else joint, -1
        done, (role, parting, own, depends, seconds) = end, reading
        if seconds and at + 1 < len(words) and words[at + 1] in seconds:
            (role, parting, own, _, _), done = _plain_reading(seconds[words[at + 1]]), ends[at + 1]
        elif depends and (
            depends == _ALWAYS
            or text[end - 1].isupper()
            or (depends == _LETTER and words[at - 1] in lettered)
        ):
            run = _RUN.match(text, start)
            role, parting, own, _, _ = _of_run(run) if run else _in_context(text, tokens, at)
            done = run.end() if run else end
        if role:
            joint = parting if parting > joint else joint
            denial = start if role == _DENIAL else denial
            continue
        if denial >= 0:
            rows += DENIED + own[0], denial, done, joint
            joint, denial = NEXT, -1
        for term in own:
            rows += term, start, done, joint
            joint = NEXT
    return NoteTerms(rows[::4], rows[1::4], rows[2::4], rows[3::4])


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


@cache
def _joints() -> dict[str, int]:
    return {word: joint for name, joint in reversed(_JOINTS.items()) for word in listed(name)}


@cache
def _lettered() -> frozenset[str]:
    return listed("lettered") | listed("grades")


@lru_cache(maxsize=200_000)
def _reading(word: str) -> _Reading:
    is_counted = word in listed("measured") or word in listed("doses")
    if word.isdigit() or is_counted or word in ("una", "unas", "ano"):
        depends = _ALWAYS
    elif len(word) == 1:
        depends = _LETTER
    else:
        is_acronym = word in listed("everyday") or word.upper() in table()["short"]
        depends = _CAPITAL if is_acronym else _NEVER
    return _Reading(*_plain_reading(word)[:3], depends, pairs().get(word))


@lru_cache(maxsize=4096)
def _plain_reading(word: str) -> _Reading:
    if word in listed("denials"):
        return _Reading(_DENIAL)
    if word in _joints():
        return _Reading(_JOINT, _joints()[word])
    return _Reading(_TERM, NEXT, tuple(map(term_of, table()["short"].get(word, word).split())))


def _of_run(run: re.Match[str]) -> _Reading:
    letters = run["letters"]
    return _plain_reading(letters.replace(".", "").lower()) if letters else _Reading(_JOINT)


def _in_context(text: str, tokens: Tokens, at: int) -> _Reading:
    """A number, a letter, or a word that may be an acronym."""
    words, starts, ends = tokens
    word, start, end, last = words[at], starts[at], ends[at], len(words) - 1
    before = words[at - 1] if at and text[ends[at - 1] : start].strip() in ("", "-") else ""
    after = words[at + 1] if at < last and text[end : starts[at + 1]].isspace() else ""
    if word.isdigit():
        is_measure = len(word) > 2 or after in listed("units") or _DECIMAL.match(text, end)
        is_part = at and words[at - 1].isdigit() and text[start - 1] != " "
        is_grade = before in listed("grades") or not (is_measure or is_part)
        return _plain_reading(word) if is_grade else _term(MEASURE)
    # In "1- FA" the number is an item's, and counts nothing.
    amount = before if before.isdigit() and "-" not in text[ends[at - 1] : start] else ""
    if word in listed("measured"):
        is_value = amount or _VALUE.match(text, end)
        return _term(MEASURE) if is_value else _plain_reading(word)
    if word in listed("doses"):
        is_dose = amount == "1" and text[ends[at - 1] : start] == " "
        return _term(MEASURE) if is_dose else _plain_reading(word)
    written = text[start:end]
    if "ñ" in written.lower():
        return _term("anyo" if word == "ano" else "ungueal")
    around = text[starts[max(at - 2, 0)] : ends[min(at + 2, last)]]
    stands_out = written.isupper() and not around.isupper()
    if len(word) == 1:
        return _letter(_Word(word, written, before, after, stands_out or not after))
    if (
        last == 0
        and written.isupper()
        and word in listed("everyday")
        and word not in table()["short"]
    ):
        return _term(written)
    is_shouted = bool(after) and text[starts[at + 1] : ends[at + 1]].isupper()
    return _acronym(_Word(word, written, before, after, stands_out and not is_shouted))


def _acronym(at: _Word) -> _Reading:
    """Among capitals, "LES" is the disease only where a noun could stand."""
    plain = _plain_reading(at.word)
    is_noun = at.word in listed("nouns_in_capitals") and (
        not at.after or at.before in _BEFORE_ACRONYM
    )
    if not at.written.isupper() or not (at.stands_out or is_noun) or at.word in table()["short"]:
        return plain
    upper = at.word.upper()
    return _plain_reading(upper) if upper in table()["short"] else _term(upper)


def _letter(at: _Word) -> _Reading:
    if at.before in _lettered() and at.word != "y":
        is_counted = at.after.isdigit() or at.after in listed("articles")
        if at.stands_out or at.word not in "aeou" or (at.word == "a" and not is_counted):
            return _term(term_of(at.word))
    if at.word in _SIDE_LETTERS and at.stands_out and at.before in listed("paired"):
        return _plain_reading(_SIDE_LETTERS[at.word])
    return _plain_reading(at.word)


def _term(term: str) -> _Reading:
    return _Reading(_TERM, NEXT, (term,))
