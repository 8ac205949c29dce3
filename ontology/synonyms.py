"""What clinicians write for each code. data/synonyms/README.md explains the files."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ontology.codes import ICD10, ICDO, PCS
from ontology.editions import CM, exists
from ontology.names import NAME_FILES
from ontology.pcs import procedure_names
from ontology.resources import list_files, read_names, read_text

_GRADED_NAMES = 3
_LINKS = re.compile(r" (?:(?:del?|en|el|la|los|las) )+")
_SAME_CATEGORY = re.compile(r"^((\w{3})\.\w+)\|(\2\.\w+):", re.MULTILINE)


@functools.cache
def synonyms_of(system: str, edition: str) -> Mapping[str, Sequence[str]]:
    """Each code's names, the usual one first. Only ICD-10, ICD-10-PCS and ICD-O have any."""
    if system == PCS:
        return procedure_names()
    names = defaultdict(list)
    for codes, name in _entries(system, edition):
        for code in codes:
            names[code].append(name)
    if system == ICDO:
        for code, name in list(_graded(names)):
            names[code].append(name)
    return dict(names)


@functools.cache
def broader_codes() -> Mapping[str, str]:
    """For a code that ICD-10-CM has added to a category, the one that was used before it.

    That is WHO's code, as F32.9 is for F32.A, or the unspecified one where ICD-10-CM lacks WHO's.
    """
    tables = "\n".join(map(read_text, list_files("synonyms", f"{ICD10}_")))
    return {
        cm: who if exists(who, CM) else f"{category}.9"
        for who, category, cm in _SAME_CATEGORY.findall(tables)
    }


def _graded(names: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    """Each malignant morphology's usual names with each grade, as in 8140/32."""
    for digit, grade in read_names("synonyms/grades.txt"):
        for code, own in names.items():
            if code.endswith("/3"):
                yield from ((code + digit, f"{name} {grade}") for name in own[:_GRADED_NAMES])


def _entries(system: str, edition: str) -> Iterator[tuple[list[str], str]]:
    if system not in (ICD10, ICDO):
        return
    placed = set()
    for file in list_files("synonyms", f"{system}_"):
        for heading, name in read_names(file):
            who, differs, cm = heading.partition("|")
            if codes := (cm if differs and edition == CM else who).split():
                placed.add(_LINKS.sub(" ", name.casefold()))
                yield codes, name
    # These stop at the category, which would compete with the finer code given above.
    for file in NAME_FILES if system == ICD10 else ():
        for heading, name in read_names(file):
            if _LINKS.sub(" ", name.casefold()) not in placed:
                yield [heading.lstrip("?")], name
