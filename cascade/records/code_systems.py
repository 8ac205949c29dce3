"""Which code system a header or a message names, and which of a diagnosis's codes is read."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

from cascade.records.cells import cell_text
from cascade.records.rows import Request

_OTHER = "other"
# None is a code whose system is not stated.
_PREFERRED = ("icd10", None, "icd9", "icpc2", "icdo", "icd11", "snomed", _OTHER)
_PLAIN_HEADER = re.compile(r"|codes?|labels?|DG1-.*")
_SEVERAL = "Notes with several diagnoses, of which only the principal is read"
_MIXED = "Secondary diagnoses coded in another system than the principal, which keep only a label"


class Coding(NamedTuple):
    code: str
    system: str | None
    title: str = ""


class Concept(NamedTuple):
    """A diagnosis as HL7 and FHIR give it: its own words, and its code in one or more systems."""

    text: str
    codings: tuple[Coding, ...]


class Coded(NamedTuple):
    """A row's diagnoses, as cells that hold lists."""

    label: str
    code: str
    system: str | None


@functools.lru_cache(maxsize=256)
def header_system(name: str) -> str | None:
    """The system that a name such as CIAP-2 or I10 stands for, if any."""
    if _PLAIN_HEADER.fullmatch(name):
        return None
    # Imported late, so that notes with no codes are read without loading the ontology.
    from ontology.codes import system_named

    return system_named(name)


def declared_system(name: str) -> str | None:
    """The system in a field that is meant to hold one: "other" if it is not a known one."""
    return None if name.strip() in ("", "auto") else header_system(name) or _OTHER


def choose_codes(concepts: Sequence[Concept], request: Request) -> Coded:
    """The principal diagnosis, which comes first, and the others if they were asked for."""
    concepts = [one for one in dict.fromkeys(concepts) if one.text or one.codings]
    if not concepts:
        return Coded("", "", None)
    if len(concepts) > 1 and not request.options.all_diagnoses:
        request.notices.add(_SEVERAL)
        del concepts[1:]
    system = declared_system(request.options.code_system or "")
    labels, codes, first_system = [], [], None
    for concept in concepts:
        coding = _best(concept.codings, first_system or system)
        label, code = concept.text or coding.title, coding.code
        first_system = first_system or coding.system
        if coding.system not in (None, first_system):
            request.notices.add(_MIXED)
            label, code = label or code, ""
        labels.append(label)
        codes.append(code)
    return Coded(cell_text(labels), cell_text(codes), first_system)


def _best(codings: Sequence[Coding], wanted: str | None) -> Coding:
    order = (wanted, *_PREFERRED) if wanted else _PREFERRED
    return min(codings, key=lambda one: order.index(one.system), default=Coding("", None))
