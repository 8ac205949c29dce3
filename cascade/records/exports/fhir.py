"""A FHIR R4 Bundle: each episode's Conditions and Procedures, and the Encounter that ranks them."""

import uuid
from collections.abc import Iterable, Iterator
from typing import Any

from cascade.records.cells import to_json
from cascade.records.exports.record import ICD10CM, Coded, Record, by_episode
from ontology.codes import ICD9, ICD10, ICDO, ICPC2, PCS, SNOMED, kind_of
from ontology.editions import CM, WHO, exists

Resource = dict[str, Any]

_TERMS = "http://terminology.hl7.org/CodeSystem/"
_SYSTEMS = {
    ICD10: "http://hl7.org/fhir/sid/icd-10",
    ICD10CM: "http://hl7.org/fhir/sid/icd-10-cm",
    ICD9: "http://hl7.org/fhir/sid/icd-9-cm",
    ICPC2: "http://hl7.org/fhir/sid/icpc-2",
    SNOMED: "http://snomed.info/sct",
    PCS: "http://www.cms.gov/Medicare/Coding/ICD10",
    ICDO: f"{_TERMS}icd-o-3",
}
_SYSTEM_OF_KIND = {"procedure": PCS, "morphology": ICDO}
_POA = (
    "http://hl7.org/fhir/us/qicore/StructureDefinition/qicore-encounter-diagnosisPresentOnAdmission"
)
_POA_SYSTEM = "https://www.cms.gov/Medicare/Medicare-Fee-for-Service-Payment/HospitalAcqCond/Coding"
_POA_CODES = {"S": "Y", "N": "N", "D": "U", "I": "W", "E": "1"}
# The record system knows the patient from the episode.
_ABSENT = "http://hl7.org/fhir/StructureDefinition/data-absent-reason"
_PATIENT = {"extension": [{"url": _ABSENT, "valueCode": "masked"}]}


def bundle_text(records: Iterable[Record]) -> Iterator[str]:
    """The Bundle's JSON, a resource at a time."""
    yield '{"resourceType": "Bundle", "type": "collection"'
    resources = (resource for episode in by_episode(records) for resource in _resources(episode))
    # FHIR allows no empty list.
    count = 0
    for count, resource in enumerate(resources, 1):
        entry = {"fullUrl": _reference(resource)["reference"], "resource": resource}
        yield (",\n" if count > 1 else ', "entry": [\n') + to_json(entry)
    yield "\n]}\n" if count else "}\n"


def _resources(record: Record) -> list[Resource]:
    """A corrected record keeps its resources' ids."""
    name = f"{record.patient} {record.episode}" if record.episode else record.key
    own = uuid.uuid5(uuid.NAMESPACE_OID, name) if name and record.key else uuid.uuid4()
    encounter: Resource = {
        "resourceType": "Encounter",
        "id": str(own),
        "meta": {"tag": [{"code": record.status}]},
        "identifier": [{"value": record.episode or record.id}],
        "status": "unknown",
        "class": {"system": f"{_TERMS}v3-NullFlavor", "code": "UNK"},
    }

    def resource(kind: str, coded: Coded, system: str | None, fields: Resource) -> Resource:
        return {
            "resourceType": kind,
            "id": str(uuid.uuid5(own, f"{kind} {coded.code or coded.label}")),
            "code": _code(coded, system),
            "subject": _PATIENT,
            "encounter": _reference(encounter),
            **({"recorder": {"display": record.coder}} if record.coder else {}),
            **fields,
        }

    sureness = "provisional" if record.status == "suggested" else "confirmed"
    condition = {
        "verificationStatus": _concept(f"{_TERMS}condition-ver-status", sureness),
        "category": [_concept(f"{_TERMS}condition-category", "encounter-diagnosis")],
        **({"recordedDate": record.decided} if record.decided else {}),
    }
    diagnoses = [resource("Condition", d, _system(d, record), condition) for d in record.diagnoses]
    if diagnoses:
        ranked = enumerate(zip(record.diagnoses, diagnoses, strict=True), 1)
        encounter["diagnosis"] = [_ranked(rank, *pair) for rank, pair in ranked]
    return [
        encounter,
        *diagnoses,
        *(resource("Condition", each, ICDO, condition) for each in record.morphologies),
        *(resource("Procedure", each, PCS, {"status": "completed"}) for each in record.procedures),
    ]


def _ranked(rank: int, diagnosis: Coded, condition: Resource) -> Resource:
    entry: Resource = {"condition": _reference(condition), "rank": rank}
    if diagnosis.poa:
        concept = _concept(_POA_SYSTEM, _POA_CODES[diagnosis.poa])
        entry["extension"] = [{"url": _POA, "valueCodeableConcept": concept}]
    return entry


def _system(diagnosis: Coded, record: Record) -> str | None:
    """A coder may have typed a code that only the other edition of ICD-10 has."""
    if not diagnosis.code or record.system not in (ICD10, ICD10CM):
        return record.system
    in_cm, in_who = exists(diagnosis.code, CM), exists(diagnosis.code, WHO)
    if in_cm != in_who:
        return ICD10CM if in_cm else ICD10
    return _SYSTEM_OF_KIND.get(kind_of(diagnosis.code), record.system)


def _code(coded: Coded, system: str | None) -> Resource:
    """Our titles are unofficial, so they are the concept's text and not the code's display."""
    concept = _concept(_SYSTEMS.get(system or ""), coded.code) if coded.code else {}
    return concept | {"text": coded.label or coded.code}


def _concept(system: str | None, code: str) -> Resource:
    return {"coding": [{"system": system, "code": code} if system else {"code": code}]}


def _reference(resource: Resource) -> dict[str, str]:
    return {"reference": f"urn:uuid:{resource['id']}"}
