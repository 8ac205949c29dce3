"""What clinicians write for each code. data/synonyms/README.md explains the files."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ontology.codes import ICD10, ICDO, PCS
from ontology.editions import CM
from ontology.names import NAME_FILES
from ontology.pcs import procedure_names
from ontology.resources import list_files, read_names

_GRADED_NAMES = 3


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
                placed.add(name.casefold())
                yield codes, name
    # These stop at the category, which would compete with the finer code given above.
    for file in NAME_FILES if system == ICD10 else ():
        for heading, name in read_names(file):
            if name.casefold() not in placed:
                yield [heading.lstrip("?")], name
