"""What notes refer to within their own export: people, encounters, conditions and binaries."""

import re
from collections import defaultdict
from typing import NamedTuple

from cascade.records.cells import known_identifiers
from cascade.records.code_systems import CodeableConcept, Coding, declared_system
from cascade.records.formats.fhir import elements
from cascade.records.formats.fhir.elements import Resource, objects, string, strings

_TYPE_AND_ID = re.compile(r"(?:^|/)([A-Z][A-Za-z]+/[^/?]+)(?:/_history/[^/]+)?$")
_UNRANKED = float("inf")


class Person(NamedTuple):
    id: str
    identifiers: tuple[str, ...]
    sex: str = ""
    birth: str = ""


class Encounter(NamedTuple):
    number: str = ""
    start: str = ""
    # References to Conditions or Procedures, the principal first, each with its POA flag.
    listed: tuple[tuple[str, str], ...] = ()
    reasons: tuple[CodeableConcept, ...] = ()


def key_of(reference: str) -> str:
    """One spelling for "Patient/1", its full address and its versions."""
    match = _TYPE_AND_ID.search(reference)
    return match[1] if match else reference


def concept_of(codeable: Resource) -> CodeableConcept:
    every = objects(codeable, "coding")
    given = [one for one in every if not string(one, "system").endswith(elements.ABSENT)]
    codings = (
        Coding(string(one, "code"), declared_system(string(one, "system")), string(one, "display"))
        for one in given
    )
    coded = tuple(coding for coding in codings if coding.code)
    # A code's own title is the same for every note, and the free text beside it is not.
    if coded and all(coding.title for coding in coded):
        return CodeableConcept("", coded)
    return CodeableConcept(string({**codeable, "coding": given}, "text coding.display"), coded)


class Index:
    """Holds little of each resource but those that hold the text of a note that refers to them."""

    def __init__(self) -> None:
        self.replaced: set[str] = set()
        self._aliases: dict[str, str] = {}
        self._addresses: dict[str, str] = {}
        self._people: dict[str, Person] = {}
        self._patients_by_number: dict[str, Person | None] = {}
        # The latest version of each note that has had several.
        self._versions: dict[str, int] = {}
        self._conditions: dict[str, CodeableConcept] = {}
        self._encounters: dict[str, Encounter] = {}
        self._conditions_of: dict[str, list[CodeableConcept]] = defaultdict(list)
        self._problems_of: dict[str, list[CodeableConcept]] = defaultdict(list)
        self._procedures_of: dict[str, list[CodeableConcept]] = defaultdict(list)
        self._attached: dict[str, Resource] = {}
        # Thousands of Conditions share a few concepts.
        self._concepts: dict[CodeableConcept, CodeableConcept] = {}

    def add(self, resource: Resource, key: str, address: str = "") -> None:
        """`address` is the resource's other name in a Bundle, such as urn:uuid:..."""
        kind = resource["resourceType"]
        if kind in elements.PEOPLE:
            self._add_person(resource, key)
        elif kind == "Condition":
            self._add_condition(resource, key)
        elif kind == "Encounter":
            self._encounters[key] = _encounter(resource)
        elif kind == "Procedure":
            if string(resource, "status") not in elements.NOT_DONE:
                encounter = key_of(string(resource, "encounter.reference"))
                self._procedures_of[encounter] += map(concept_of, objects(resource, "code"))
        elif kind in ("Binary", "QuestionnaireResponse"):
            self._attached[key] = resource
        else:
            self._add_replacements(resource)
            if kind in elements.NOTES and string(resource, "id") and _version(resource) > 1:
                self._versions[key] = max(_version(resource), self._versions.get(key, 0))
            return
        if address and key_of(address) != key:
            self._aliases[key_of(address)] = key
            if kind == "Encounter":
                self._addresses[key] = key_of(address)

    def person(self, reference: str) -> Person | None:
        return self._people.get(self._key(reference))

    def patient_numbered(self, number: str) -> Person | None:
        """The one Patient who has this identifier."""
        return self._patients_by_number.get(number)

    def has_later_version(self, resource: Resource, key: str) -> bool:
        return 0 < _version(resource) < self._versions.get(key, 0)

    def attached(self, reference: str) -> Resource | None:
        """A Binary or a QuestionnaireResponse."""
        return self._attached.get(self._key(reference))

    def condition(self, reference: str) -> CodeableConcept | None:
        return self._conditions.get(self._key(reference))

    def encounter(self, reference: str) -> Encounter:
        return self._encounters.get(self._key(reference), Encounter())

    def conditions_at(self, encounter: str) -> list[CodeableConcept]:
        return self._naming(encounter, self._conditions_of, self._problems_of)

    def procedures_at(self, encounter: str) -> list[CodeableConcept]:
        return self._naming(encounter, self._procedures_of)

    def _naming(
        self, reference: str, *kinds: dict[str, list[CodeableConcept]]
    ) -> list[CodeableConcept]:
        key = self._key(reference)
        names = dict.fromkeys((key, key_of(reference), self._addresses.get(key, key)))
        return [one for kind in kinds for name in names if name for one in kind.get(name, ())]

    def _key(self, reference: str) -> str:
        key = key_of(reference)
        return self._aliases.get(key, key)

    def _add_person(self, resource: Resource, key: str) -> None:
        found = known_identifiers(strings(resource, elements.IDENTIFYING))
        own_id = "" if key.startswith("#") else string(resource, "id")
        person = self._people[key] = Person(
            own_id or string(resource, "identifier.value"),
            found,
            string(resource, "gender"),
            string(resource, "birthDate"),
        )
        if resource["resourceType"] == "Patient":
            for number in filter(None, strings(resource, "identifier.value")):
                is_shared = self._patients_by_number.get(number, person) != person
                self._patients_by_number[number] = None if is_shared else person

    def _add_condition(self, resource: Resource, key: str) -> None:
        if set(strings(resource, "verificationStatus.coding.code")) & set(elements.UNTRUE):
            return
        for concept in map(concept_of, objects(resource, "code")):
            concept = concept._replace(poa=_on_admission(resource))
            concept = self._conditions[key] = self._concepts.setdefault(concept, concept)
            if encounter := string(resource, "encounter.reference"):
                # A standing problem was only noted at the encounter, and follows its diagnoses.
                is_standing = strings(resource, "category.coding.code") == ["problem-list-item"]
                kind = self._problems_of if is_standing else self._conditions_of
                kind[key_of(encounter)].append(concept)

    def _add_replacements(self, resource: Resource) -> None:
        if string(resource, "status") != "entered-in-error":
            for relation in objects(resource, "relatesTo"):
                if string(relation, "code") == "replaces":
                    self.replaced.update(
                        map(key_of, strings(relation, "target.reference targetReference.reference"))
                    )


def _version(resource: Resource) -> int:
    """0 if it has none, or if its server doesn't count them."""
    version = string(resource, "meta.versionId")
    return int(version) if version.isdecimal() and len(version) < 20 else 0


def _encounter(resource: Resource) -> Encounter:
    ranked = sorted(objects(resource, "diagnosis"), key=_rank)
    listed = [(string(one, "condition.reference"), _on_admission(one)) for one in ranked]
    reasons = [(one, "") for one in strings(resource, "reasonReference.reference")]
    return Encounter(
        string(resource, "identifier.value id"),
        string(resource, "period.start"),
        tuple(listed or reasons),
        tuple(map(concept_of, objects(resource, "reasonCode"))),
    )


def _on_admission(element: Resource) -> str:
    for extension in objects(element, "extension"):
        if elements.ON_ADMISSION.search(string(extension, "url")):
            return string(extension, "valueCodeableConcept.coding.code valueCoding.code valueCode")
    return ""


def _rank(diagnosis: Resource) -> tuple[int, float]:
    """A rank counts within its role, so the first comorbidity is not the principal diagnosis."""
    roles = (elements.DIAGNOSIS_ROLES.get(use) for use in strings(diagnosis, "use.coding.code"))
    role = min(filter(None, roles), default=elements.DIAGNOSIS_ROLES[""])
    rank = string(diagnosis, "rank").removesuffix(".0")
    return role, float(rank) if rank.isdecimal() else _UNRANKED
