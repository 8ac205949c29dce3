"""The rules of CIE-10-ES that a coded record must keep. Codes are in their standard spelling."""

import fnmatch
import functools
import itertools
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ontology import cie10es, pcs
from ontology.catalogue import Catalogue
from ontology.codes import DIAGNOSIS, ICD10, PROCEDURE, ancestors, is_code, kind_of
from ontology.resources import read_toml

Flags = Mapping[str, frozenset[str]]

_CODE = r"[A-Z]\d[0-9A-Z](?:\.[0-9A-Z]{1,4})?"
_RANGE = re.compile(rf"({_CODE})(?:\.?-+ ?({_CODE}))?")
_BRACKETS = re.compile(r"\(([^()]*)\)")
_CAUSED = re.compile(" (?:in|due to) ")
_SUBCATEGORY = re.compile(r"\.(?:[0-9A-Z?]|\[.*?\])+")
_IMPOSSIBLE_FOR = {"F": "male", "M": "female"}
_CACHED = 1 << 16


class Violation(NamedTuple):
    """A rule that some codes break. For `missing_code`, `needs` says which would mend it."""

    rule: str
    codes: tuple[str, ...]
    needs: str = ""


def check_record(
    codes: Sequence[str],
    sex: str | None = None,
    age: float | None = None,
    flags: Flags | None = None,
    *,
    catalogue: Catalogue | None = None,
) -> list[Violation]:
    """The rules that a record breaks.

    Args:
        codes: its diagnoses, the principal first, with any procedures and morphologies.
        sex: "F" or "M", if known.
        age: in years, if known.
        flags: the Ministry's flags of each code, in place of ours and the catalogue's.
        catalogue: the diagnoses that exist, if not those of CIE-10-ES. WHO's edition is held
            only to the rules on sex and age, and another system to none.
    """
    flags = flags or (catalogue.flags if catalogue else None)
    faults = {code: _fault_of(code, catalogue) for code in codes}
    found = [Violation(rule, (code,)) for code, rule in faults.items() if rule]
    if catalogue and catalogue.system != ICD10:
        return found
    real = [code for code, rule in faults.items() if rule in (None, "not_final")]
    found += [Violation("sex", (code,)) for code in real if not fits(code, sex, None, flags)]
    found += [Violation("age", (code,)) for code in real if not fits(code, None, age, flags)]
    if catalogue and not catalogue.edition:
        return found
    diagnoses = [code for code in faults if _kind(code) == DIAGNOSIS]
    if diagnoses and diagnoses[0] in real and not can_be_principal(diagnoses[0], flags):
        found.append(Violation("principal", (diagnoses[0],)))
    diagnoses = [code for code in diagnoses if code in real]
    found += [Violation("excludes1", pair) for pair in _excluded_pairs(diagnoses)]
    return found + list(_missing(diagnoses))


def can_be_principal(code: str, flags: Flags | None = None) -> bool:
    """An external cause, a manifestation or a status is never the reason for an admission."""
    barred = {"manifestation", "not_principal"}
    return _kind(code) == DIAGNOSIS and barred.isdisjoint(_flags_of(code, flags))


def is_poa_exempt(code: str, flags: Flags | None = None) -> bool:
    """Whether a record need not say if the diagnosis was present on admission."""
    return "poa_exempt" in _flags_of(code, flags)


def fits(code: str, sex: str | None, age: float | None, flags: Flags | None = None) -> bool:
    """Whether a patient of this sex and age can have the code. What is unknown fits."""
    own = _flags_of(code, flags)
    if _IMPOSSIBLE_FOR.get(sex or "") in own:
        return False
    if age is None or not own:
        return True
    ages = filter(None, map(read_toml("checks.toml")["ages"].get, own))
    return all(first <= age < last + 1 for first, last in ages)


def excludes(a: str, b: str) -> bool:
    """Whether an Excludes1 note at or above either diagnosis names the other."""
    return _holds(_excluded_by(a), b) or _holds(_excluded_by(b), a)


def _excluded_pairs(diagnoses: Sequence[str]) -> list[tuple[str, str]]:
    """In the record's order. Ranges are looked up, as a long record has too many pairs to try."""
    ordered, place = sorted(diagnoses), {code: at for at, code in enumerate(diagnoses)}
    pairs = {
        (min(place[code], place[other]), max(place[code], place[other]))
        for code in (diagnoses if len(diagnoses) > 1 else ())
        for each in _excluded_by(code)
        for other in ordered[
            bisect_left(ordered, each.first) : bisect_left(ordered, each.last + "~")
        ]
        if _holds([each], other)
    }
    return [(diagnoses[first], diagnoses[second]) for first, second in sorted(pairs)]


class _Range(NamedTuple):
    first: str
    last: str
    # A pattern for what follows the category, as in "E08-E13 with .22".
    subcategory: str = ""


def _holds(ranges: Iterable[_Range], code: str) -> bool:
    for first, last, subcategory in ranges:
        is_within = first <= code and code[: len(last)] <= last
        if is_within and (not subcategory or fnmatch.fnmatchcase(code[3:], f"{subcategory}*")):
            return True
    return False


@functools.cache
def _ranges(written: str) -> tuple[_Range, ...]:
    """The codes of "I50.-, N18.1-N18.4". Those that words qualify can't be told, and give none."""
    codes, _, subcategories = written.partition(" with ")
    if any(map(str.islower, codes + subcategories)):
        return ()
    return tuple(
        _Range(first, last or first, subcategory)
        for first, last in _RANGE.findall(codes)
        for subcategory in (_SUBCATEGORY.findall(subcategories) if subcategories else [""])
    )


@functools.lru_cache(_CACHED)
def _excluded_by(code: str) -> tuple[_Range, ...]:
    if _kind(code) != DIAGNOSIS:
        return ()
    places = (code, *ancestors(code), *cie10es.blocks(code))
    # A note that names the code's own range only says where else to look.
    return tuple(each for up in places for each in _excluded_at(up) if not _holds([each], code))


@functools.lru_cache(_CACHED)
def _excluded_at(place: str) -> tuple[_Range, ...]:
    return tuple(
        each
        for note in cie10es.notes(place, "excludes1")
        for text in _BRACKETS.findall(note)
        for each in _ranges(text)
        # "Coma in diabetes (E08-E13)" excludes a cause of coma, and not every diabetic.
        if each.subcategory or each.first[:3] == each.last[:3] or not _CAUSED.search(note)
    )


def _missing(diagnoses: Sequence[str]) -> Iterator[Violation]:
    for code in diagnoses:
        for needs in _required_by(code):
            # N18 may stand for the stage that is needed, and is already reported as not final.
            if not any(_holds(_ranges(needs), other) or other in needs for other in diagnoses):
                yield Violation("missing_code", (code,), ", ".join(needs.split()))


@functools.lru_cache(_CACHED)
def _required_by(code: str) -> tuple[str, ...]:
    return tuple(needs for needs, ranges in _table("requires", code[:1]) if _holds(ranges, code))


@functools.cache
def _table(name: str, letter: str) -> list[tuple[str, list[_Range]]]:
    """Each flag or need of a table of checks.toml, with its ranges of codes under one letter."""
    table = read_toml("checks.toml")[name].items()
    rows = table if name == "flags" else [(needs, [codes]) for codes, needs in table]
    ranges = ((value, itertools.chain(*map(_ranges, lines))) for value, lines in rows)
    near = ((value, [r for r in own if r.first[0] <= letter <= r.last[0]]) for value, own in ranges)
    return [(value, own) for value, own in near if own]


def _fault_of(code: str, catalogue: Catalogue | None) -> str | None:
    """What is wrong with a code by itself."""
    if catalogue and code in catalogue.titles:
        return None if catalogue.is_final(code) else "not_final"
    if catalogue and (catalogue.system != ICD10 or _kind(code) == DIAGNOSIS):
        return "unknown_code" if is_code(code, catalogue.system) else "no_code"
    return _own_fault(code)


@functools.lru_cache(_CACHED)
def _own_fault(code: str) -> str | None:
    if _kind(code) == PROCEDURE:
        known, final = pcs.is_possible(code), len(code) == pcs.LENGTH
    elif _kind(code) != DIAGNOSIS:
        known, final = True, "/" in code
    elif is_code(code):
        known, final = cie10es.exists(code), cie10es.is_final(code)
    else:
        return "no_code"
    return "unknown_code" if not known else None if final else "not_final"


def _flags_of(code: str, official: Flags | None) -> frozenset[str]:
    # The Ministry's table of diagnoses says nothing of procedures.
    if official and (code in official or _kind(code) == DIAGNOSIS):
        return official.get(code, frozenset())
    return _own_flags(code)


@functools.lru_cache(_CACHED)
def _own_flags(code: str) -> frozenset[str]:
    rules = read_toml("checks.toml")
    if _kind(code) != DIAGNOSIS:
        return frozenset(f for f, tables in rules["procedure_flags"].items() if code[:2] in tables)
    return frozenset(flag for flag, ranges in _table("flags", code[:1]) if _holds(ranges, code))


_kind = functools.lru_cache(_CACHED)(kind_of)
