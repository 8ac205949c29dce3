"""The procedures of CIE-10-ES, which are ICD-10-PCS: their titles, their names, and their details.

Each of a code's seven characters is an axis: section, body system, root operation, body part,
approach, device and qualifier. The files of data/procedures explain their own formats.
"""

import fnmatch
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ontology.codes import PCS, is_code
from ontology.resources import list_files, read_names, read_text

LENGTH = 7
_SIDE, _OPERATION, _PART, _APPROACH = 0, 3, 4, 5
_SIDES = {"R": "lado derecho", "L": "lado izquierdo", "B": "bilateral"}
_CHOICES = re.compile(r"\[(\w+)\]|(\w)")
# Change, removal and revision are done to a device, and not with one.
_ON_A_DEVICE = "2PW"
_ROUTINE = "procedures/names_routine"


class _Value(NamedTuple):
    """What one character means at one position. `cues` are the words that choose it."""

    title: str
    side: str = ""
    cues: str = ""


def title(code: str) -> str:
    """Our Spanish title, which is unofficial, or "" if we don't know the operation or the part."""
    values = [_value(code, position) for position in range(_OPERATION, len(code) + 1)]
    if not is_code(code, PCS) or not values[0] or not values[1]:
        return ""
    operation, part, *details = (
        _with_side(value) if value else f"carácter {position}: {code[position - 1]}"
        for position, value in enumerate(values, _OPERATION)
    )
    if code[0] == "0" and code[2] in _ON_A_DEVICE:
        details = [detail.removeprefix("con ") for detail in details]
    return ", ".join(filter(None, (f"{operation} {part}".strip(), *details)))


def is_possible(code: str) -> bool:
    """Whether a code has a procedure's shape and, if surgical, a real body part and approach.

    Only the Ministry's table says which combinations of them exist.
    """
    positions = (_PART, _APPROACH) if code[0] == "0" else ()
    values = (_value(code, position) for position in positions if position <= len(code))
    return is_code(code, PCS) and all(value and value.title for value in values)


@functools.cache
def procedure_names() -> Mapping[str, Sequence[str]]:
    """What clinicians write for each procedure, under its usual code. `specify` adjusts that."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for file in list_files("procedures", "names_"):
        for heading, name in read_names(file):
            names[_usual(heading)][name] = None
    return {code: tuple(own) for code, own in names.items()}


@functools.cache
def possible_codes() -> tuple[str, ...]:
    """Every code that `specify` can give, in order."""
    products = (itertools.product(*choices) for choices in _choices().values())
    return tuple(sorted({"".join(code) for product in products for code in product}))


def specify(code: str, words: Sequence[str]) -> str:
    """The code that the words around a procedure's name choose: its site, side, approach and so on.

    Args:
        code: one of `procedure_names`. Any other comes back as it is.
        words: folded words, the most trusted first, since the first cue for each axis decides.
    """
    text = " ".join(words)
    for position, choices in enumerate(_choices().get(code, ()), 1):
        if len(choices) > 1:
            code = _with(code, position, _chosen(code, position, choices, text))
    return code


def other_side(code: str, words: Sequence[str]) -> str | None:
    """The second code of a bilateral procedure on a part that has no value for both sides."""
    if _side(" ".join(words)) != "B" or not _is_on_one_side(code, words):
        return None
    both = {specify(code, [side, *words]) for side in ("derecho", "izquierdo")}
    return next(iter(both - {specify(code, words)}), None)


def lacks_side(code: str, words: Sequence[str]) -> bool:
    """Whether `specify` has to guess the side, or a site such as the skin's, for want of a cue."""
    text = " ".join(words)
    cues = {each: part.cues for each, part in _values(code, _PART, _parts(code)).items()}
    lacks_site = code[0] == "0" and len(set(cues.values())) > 1 and bool(cues[code[_PART - 1]])
    if lacks_site and not _first_cued(cues, text):
        return True
    return _is_on_one_side(code, words) and not _side(text)


def is_reported(code: str) -> bool:
    """Whether an inpatient record reports the procedure, as it does operations and not X-rays."""
    for shape, is_routine in _shapes(code[:3]) if len(code) in (_PART, LENGTH) else ():
        if all(map(str.__contains__, shape, code)):
            return not is_routine
    return code[0] in "01"


def _is_on_one_side(code: str, words: Sequence[str]) -> bool:
    """Whether the name leaves the part open, and the words choose a right or a left one."""
    part = _value(specify(code, words), _PART) if len(_parts(code)) > 1 else None
    return part is not None and part.side in ("R", "L")


def _parts(code: str) -> str:
    return _choices()[code][_PART - 1] if code in _choices() else ""


def _values(code: str, position: int, choices: str) -> dict[str, _Value]:
    return {each: _value(_with(code, position, each), position) or _Value("") for each in choices}


def _chosen(code: str, position: int, choices: str, text: str) -> str:
    values = _values(code, position, choices)
    cued = _first_cued({each: value.cues for each, value in values.items()}, text) or choices[0]
    side = _side(text) if position == _PART else None
    on_side = [each for each, value in values.items() if side and value.side == side]
    # The same part on that side. A whole organ, such as the liver, has its sides in other parts.
    same = [each for each in on_side if values[each].title == values[cued].title]
    return (same or ([] if values[cued].cues else on_side) or [cued])[0]


def _side(text: str) -> str | None:
    return _first_cued({side: value.cues for side, value in _axis(_SIDE, "").items()}, text)


def _first_cued(cues: Mapping[str, str], text: str) -> str | None:
    """Whose cue decides: one marked with ! if any, then the earliest, then the longest."""
    text = f" {text}"
    found = [
        (is_plain, match.start(), -match.end(), order, key)
        for order, (key, own) in enumerate(cues.items())
        for is_plain, pattern in _patterns(own)
        if (match := pattern.search(text))
    ]
    return min(found)[-1] if found else None


@functools.cache
def _patterns(cues: str) -> list[tuple[bool, re.Pattern[str]]]:
    """One pattern for the marked cues and one for the others, the longest cue first."""
    choices = defaultdict(list)
    for cue in sorted(filter(None, cues.split(", ")), key=len, reverse=True):
        choices[cue[0] != "!"].append(cue.lstrip("!").replace("*", r"\w*"))
    # A pattern that opens with a space is searched much faster than one that opens with \b.
    return [(is_plain, re.compile(rf" (?:{'|'.join(own)})\b")) for is_plain, own in choices.items()]


def _with(code: str, position: int, character: str) -> str:
    return code[: position - 1] + character + code[position:]


def _with_side(value: _Value) -> str:
    return f"{value.title}, {_SIDES[value.side]}" if value.side else value.title


def _value(code: str, position: int) -> _Value | None:
    character = code[position - 1]
    none = _Value("") if character == "Z" and position > _OPERATION else None
    return _axis(position, code[: position - 1]).get(character, none)


@functools.lru_cache(1 << 14)
def _axis(position: int, start: str) -> dict[str, _Value]:
    """The values at a position, for the codes that start so."""
    values: dict[str, _Value] = {}
    for scope, entries in _axes()[position]:
        if scope.match(start):
            values |= entries
    return values


@functools.cache
def _axes() -> dict[int, list[tuple[re.Pattern[str], dict[str, _Value]]]]:
    axes = defaultdict(list)
    for line in read_text("procedures/axes.txt").splitlines():
        if line and not line.startswith("#"):
            heading, _, entries = line.partition(": ")
            position, *scopes = heading.split()
            scope = re.compile("|".join(fnmatch.translate(f"{each}*") for each in scopes))
            axes[int(position)].append((scope, dict(_entries(entries))))
    return axes


def _entries(entries: str) -> Iterator[tuple[str, _Value]]:
    for entry in entries.split("; "):
        meaning, _, cues = entry.partition(" = ")
        characters, _, words = meaning.partition(" ")
        for character, side in zip(characters, _SIDES, strict=False):
            yield character, _Value(words, side if len(characters) > 1 else "", cues)


@functools.cache
def _headings() -> dict[str, bool]:
    """Each heading, such as 0DTJ[04]ZZ, and whether it is of a routine test."""
    return {
        line.partition(": ")[0]: file.startswith(_ROUTINE)
        for file in list_files("procedures", "names_")
        for line in read_text(file).splitlines()
        if line[:1].isalnum()
    }


@functools.cache
def _shapes(table: str) -> list[tuple[list[str], bool]]:
    """The headings of one table, each as the characters that its positions may take."""
    return [(_split(each), routine) for each, routine in _headings().items() if each[:3] == table]


@functools.cache
def _choices() -> dict[str, list[str]]:
    """The characters that each position of a usual code may take, the usual one first."""
    choices: dict[str, list[str]] = {}
    for heading in _headings():
        known = choices.get(code := _usual(heading), list(code))
        pairs = zip(known, _split(heading), strict=True)
        choices[code] = ["".join(dict.fromkeys(old + new)) for old, new in pairs]
    return choices


@functools.cache
def _usual(heading: str) -> str:
    return "".join(choices[0] for choices in _split(heading))


def _split(heading: str) -> list[str]:
    return [several or one for several, one in _CHOICES.findall(heading)]
