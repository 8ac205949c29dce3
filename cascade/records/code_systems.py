"""Which code system a header or a message names, and which of a diagnosis's codes is read."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cascade.records.cells import cell_text
from cascade.records.rows import ReadContext
from ontology.codes import ICD10, ICDO, PCS, is_code, system_named

_OTHER = "other"
# None is a code whose system is not stated.
_PREFERRED = ("icd10", None, "icd10pcs", "icd9", "icpc2", "icdo", "icd11", "snomed", _OTHER)
_PLAIN_HEADER = re.compile(r"|codes?|labels?|DG1-.*")
_SEVERAL = "Notes with several diagnoses, of which only the principal is read"
_NOT_PCS = "Procedures with no ICD-10-PCS code, which are left out"
_MIXED = "Secondary diagnoses coded in another system than the principal, which keep only a label"


class Coding(NamedTuple):
    code: str
    system: str | None
    title: str = ""


class CodeableConcept(NamedTuple):
    """A diagnosis as HL7 and FHIR give it: its own words, and its code in one or more systems."""

    text: str
    codings: tuple[Coding, ...]
    # Whether it was present on admission, as the source says it.
    poa: str = ""


class CodeCells(NamedTuple):
    """A row's diagnoses, as cells that hold lists."""

    label: str
    code: str
    system: str | None
    poa: str = ""
    morphologies: str = ""


@functools.lru_cache(maxsize=256)
def header_system(name: str) -> str | None:
    """The system that a name such as CIAP-2 or I10 stands for, if any."""
    if _PLAIN_HEADER.fullmatch(name):
        return None
    return system_named(name)


def declared_system(name: str) -> str | None:
    """The system in a field that is meant to hold one: "other" if it is not a known one."""
    return None if name.strip() in ("", "auto") else header_system(name) or _OTHER


def choose_codes(concepts: Sequence[CodeableConcept], context: ReadContext) -> CodeCells:
    """The principal diagnosis, which comes first, and the others unless they are unwanted."""
    distinct: dict[object, CodeableConcept] = {}
    for concept in concepts:
        distinct.setdefault((concept.text, concept.codings), concept)
    concepts = [one for one in distinct.values() if one.text or one.codings]
    morphologies = [c.code for one in concepts for c in one.codings if c.system == ICDO]
    if diagnoses := [one for one in concepts if {c.system for c in one.codings} != {ICDO}]:
        concepts = diagnoses
    if not concepts:
        return CodeCells("", "", None)
    if len(concepts) > 1 and not context.options.all_diagnoses:
        context.notices.add(_SEVERAL)
        del concepts[1:]
    system = declared_system(context.options.code_system or "")
    labels, codes, first_system = [], [], None
    for concept in concepts:
        coding = _best(concept.codings, first_system or system)
        label, code = concept.text or coding.title, coding.code
        first_system = first_system or coding.system
        if coding.system not in (None, first_system):
            context.notices.add(_MIXED)
            label, code = label or code, ""
        labels.append(label)
        codes.append(code)
    poa = cell_text([one.poa for one in concepts])
    others = "" if first_system == ICDO else cell_text(morphologies)
    return CodeCells(cell_text(labels), cell_text(codes), first_system, poa, others)


def procedure_codes(concepts: Iterable[CodeableConcept], context: ReadContext) -> str:
    """The ICD-10-PCS codes of these procedures, as a cell that holds a list."""
    codes = []
    for concept in concepts:
        own = [c.code for c in concept.codings if c.system in (PCS, ICD10, None)]
        codes += (own := [code for code in own if is_code(code, PCS)][:1])
        if not own:
            context.notices.add(_NOT_PCS)
    return cell_text(codes)


def _best(codings: Sequence[Coding], wanted: str | None) -> Coding:
    order = (wanted, *_PREFERRED) if wanted else _PREFERRED
    return min(codings, key=lambda one: order.index(one.system), default=Coding("", None))
