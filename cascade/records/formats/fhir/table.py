"""FHIR resources as a table: a row for each resource that holds a note.

A resource may refer to one that comes later, or in another file, so the source is read twice.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

from cascade.errors import CascadeError
from cascade.records.cells import header_key, known_identifiers
from cascade.records.code_systems import CodeableConcept, choose_codes, procedure_codes
from cascade.records.column_names import USUAL_NAMES
from cascade.records.decoding import codec_named
from cascade.records.formats import documents
from cascade.records.formats.fhir.elements import (
    NOTES,
    PEOPLE,
    PURPOSES,
    WITHDRAWN,
    NoteElements,
    Resource,
    nested,
    objects,
    string,
    strings,
)
from cascade.records.formats.fhir.index import Index, Person, concept_of, key_of
from cascade.records.formats.json_files import is_json, json_items
from cascade.records.rows import BadRecord, Notices, ReadContext, Record, Row, Table
from cascade.records.sources import ByteSource, Sources

_RESOURCE_OR_ENTRY = {"resourceType", "resource", "fullUrl", "request", "response"}
_NOT_FHIR_STRINGS = frozenset().union(*USUAL_NAMES["text"]) - {"description"}
_COLUMNS = (
    "id",
    "text",
    "label",
    "code",
    "poa",
    "morphologies",
    "procedures",
    "patient",
    "sex",
    "birth",
    "date",
    "episode",
    "admission",
)
# With sorted keys, a long attachment comes before the resource's type.
_SIGNS = re.compile(r'"(?:resourceType|attachment|presentedForm|fullUrl)"\s*:')
_CHARSET = re.compile(r'charset="?([\w-]{1,40})', re.IGNORECASE)
# One document may be attached in several formats, of which the plainest is read.
_MEDIA_TYPES = ("text/plain", "html", "rtf", "xml", "word", "pdf", "")

_WITHDRAWN = "Resources entered in error, cancelled or superseded, which are left out"
_NO_TEXT = "Resources without text, which are kept as empty notes"
_NO_PATIENT = "Notes whose Patient is not in the source, so that its names are not known"


class _Found(NamedTuple):
    place: str
    resource: Resource
    # Its fullUrl in a Bundle.
    address: str

    @property
    def key(self) -> str:
        own_id = string(self.resource, "id")
        return f"{self.resource['resourceType']}/{own_id}" if own_id else key_of(self.address)


def is_fhir(source: ByteSource, context: ReadContext) -> bool:
    """Whether it is FHIR, and not a flat export, or one that the user reads by its own keys."""
    if not is_json(source) or not _SIGNS.search(source.start):
        return False
    source.make_rereadable()
    with closing(json_items(source, streamed="entry")) as items:
        first = next((item.value for item in items if not isinstance(item, BadRecord)), None)
    if not isinstance(first, dict):
        return False
    text_keys = _NOT_FHIR_STRINGS.union(map(header_key, context.options.text_columns))
    if any(isinstance(value, str) and header_key(key) in text_keys for key, value in first.items()):
        return False
    return bool(string(first, "resourceType resource.resourceType fullUrl context.method"))


def fhir_table(name: str, sources: Sources, context: ReadContext) -> Table:
    """Raises CascadeError if no resource is of a type that holds a note."""
    index = Index()
    has_notes, fault = False, None
    for found in _resources(sources):
        if isinstance(found, BadRecord):
            fault = fault or found
        else:
            index.add(found.resource, found.key, found.address)
            has_notes |= found.resource["resourceType"] in NOTES
    if fault and not has_notes:
        raise fault.error()
    if not has_notes:
        raise CascadeError(
            f"{name} holds FHIR resources, but no {', '.join(NOTES)}. For a bulk export, give "
            "its folder."
        )
    return Table(name, list(_COLUMNS), _rows(sources, index, context), bare_texts=True)


def _resources(sources: Sources) -> Iterator[_Found | BadRecord]:
    for source in sources():
        for item in json_items(source, streamed="entry"):
            if isinstance(item, BadRecord):
                yield item
            elif isinstance(item.value, dict) and item.value.keys() & _RESOURCE_OR_ENTRY:
                yield from _unbundled(item.place, item.value)
            else:
                yield BadRecord(item.place, "it is not a FHIR resource, as it has no resourceType")


def _unbundled(place: str, value: Resource) -> Iterator[_Found]:
    """The resources in a resource, an entry or a Bundle, however deep its Bundles go."""
    pending = [value]
    while pending:
        entry = pending.pop()
        resource: Any = entry if "resourceType" in entry else entry.get("resource")
        if string(resource, "resourceType") == "Bundle":
            pending += reversed(objects(resource, "entry"))
        elif isinstance(resource, dict) and isinstance(resource.get("resourceType"), str):
            yield _Found(place, resource, string(entry, "fullUrl"))


def _rows(sources: Sources, index: Index, context: ReadContext) -> Iterator[Record]:
    for found in _resources(sources):
        if isinstance(found, BadRecord):
            yield found
        elif found.resource["resourceType"] in NOTES:
            context.notices.place = found.place
            is_replaced = not index.replaced.isdisjoint((found.key, key_of(found.address)))
            is_replaced |= index.has_later_version(found.resource, found.key)
            if is_replaced or set(strings(found.resource, "status docStatus")) & set(WITHDRAWN):
                context.notices.add(_WITHDRAWN)
            else:
                yield _Note(found.resource, index, context).row(found)


def _last_part(reference: str) -> str:
    """The end of Patient/7, urn:uuid:7 or Patient?identifier=system|7."""
    return "" if reference.startswith("#") else re.split("[/:|=]", key_of(reference))[-1]


class _Note:
    def __init__(self, resource: Resource, index: Index, context: ReadContext) -> None:
        self._resource = resource
        self._paths: NoteElements = NOTES[resource["resourceType"]]
        self._context = context
        self._index = index
        self._encounter = string(resource, f"{self._paths.encounter}.reference")
        self._contained = Index()
        for inner in objects(resource, "contained"):
            if isinstance(inner.get("resourceType"), str):
                self._contained.add(inner, f"#{string(inner, 'id')}")

    def row(self, found: _Found) -> Row:
        resource, notices = self._resource, self._context.notices
        text = self._text() if self._context.text else ""
        if self._context.text and not text.strip():
            notices.add(_NO_TEXT)
        coded = choose_codes(self._own_diagnoses() or self._other_diagnoses(), self._context)
        patient = self._patient()
        own_id = string(resource, "id masterIdentifier.value identifier.value") or found.address
        date = string(resource, self._paths.dates)
        encounter = self._holder(self._encounter).encounter(self._encounter)
        number = string(resource, f"{self._paths.encounter}.identifier.value")
        procedures = self._holder(self._encounter).procedures_at(self._encounter)
        values = (
            *(own_id, text, coded.label, coded.code, coded.poa, coded.morphologies),
            *(procedure_codes(procedures, self._context), patient.id, patient.sex, patient.birth),
            *(date, encounter.number or number or _last_part(self._encounter), encounter.start),
        )
        identifiers = known_identifiers([*patient.identifiers, *self._clinicians()])
        return Row(found.place, dict(zip(_COLUMNS, values, strict=True)), identifiers, coded.system)

    def _holder(self, reference: str) -> Index:
        return self._contained if reference.startswith("#") else self._index

    def _text(self) -> str:
        texts = self._attached() + self._sections() + self._answers()
        written = " ".join(" ".join(texts).split())
        for own in strings(self._resource, self._paths.texts):
            # A report's conclusion is usually in its attachment too.
            if " ".join(own.split()) not in written:
                texts.append(documents.readable_text(own, self._context.notices))
        # A narrative that a server generated spells out the codes, which are the answer.
        is_generated = string(self._resource, "text.status") != "additional"
        if not texts and not (is_generated and (self._own_diagnoses() or not self._paths.texts)):
            return string(self._resource, "text.div")
        return "\n".join(texts)

    def _sections(self) -> list[str]:
        """A Composition's titles and narratives."""
        texts: list[str] = []
        for section in nested(self._resource, "section"):
            narrative = documents.readable_text(string(section, "text.div"), Notices())
            if narrative or "section" in section:
                texts += filter(None, (string(section, "title"), narrative))
        return texts

    def _answers(self) -> list[str]:
        """What was typed into the forms that support a request."""
        references = strings(self._resource, "supportingInfo.reference")
        forms = (self._holder(one).attached(one) for one in references)
        current = (form for form in forms if string(form, "status") not in WITHDRAWN)
        items = (item for form in current for item in nested(form, "item answer.item"))
        return [answer for item in items for answer in strings(item, "answer.valueString")]

    def _attached(self) -> list[str]:
        """The texts of the attachments in the plainest format that gives any."""
        by_format: dict[int, list[Resource]] = {}
        for attachment in objects(self._resource, self._paths.attachments):
            if "data" not in attachment:
                link = string(attachment, "url")
                attachment = self._holder(link).attached(link) or attachment
            media_type = string(attachment, "contentType").lower()
            rank = next(rank for rank, name in enumerate(_MEDIA_TYPES) if name in media_type)
            by_format.setdefault(rank, []).append(attachment)
        for rank in sorted(by_format):
            texts = dict.fromkeys(map(self._attachment_text, by_format[rank]))
            if found := [text for text in texts if text.strip()]:
                return found
        return []

    def _attachment_text(self, attachment: Resource) -> str:
        encoded = string(attachment, "data")
        data = documents.from_base64(encoded) if encoded else None
        named = _CHARSET.search(string(attachment, "contentType"))
        charset = codec_named(named[1] if named else self._context.options.encoding or "")
        return documents.attachment_text(data, self._context.notices, charset)

    def _conditions(self, listed: Iterable[tuple[str, str]]) -> list[CodeableConcept]:
        found = ((self._holder(one).condition(one), poa) for one, poa in listed)
        return [one._replace(poa=poa or one.poa) for one, poa in found if one]

    def _own_diagnoses(self) -> list[CodeableConcept]:
        reasons = self._objects(self._paths.reasons)
        reasons = [one for one in reasons if not PURPOSES.search(string(one, "coding.system"))]
        listed = [(string(one, "reference"), "") for one in self._objects(self._paths.conditions)]
        return [*map(concept_of, reasons), *self._conditions(listed)]

    def _other_diagnoses(self) -> list[CodeableConcept]:
        """The encounter's, or else the Conditions that a request or a document points to."""
        holder = self._holder(self._encounter)
        encounter = holder.encounter(self._encounter)
        found = [*self._conditions(encounter.listed), *holder.conditions_at(self._encounter)]
        pointed = strings(self._resource, "supportingInfo.reference section.entry.reference")
        return found or self._conditions((one, "") for one in pointed) or list(encounter.reasons)

    def _patient(self) -> Person:
        subject = next(iter(self._objects("subject")), {})
        reference = string(subject, "reference")
        named = _last_part(reference)
        number = named if "?identifier=" in reference else string(subject, "identifier.value")
        known = self._holder(reference).person(reference) or self._index.patient_numbered(number)
        if reference and not known and self._context.text:
            self._context.notices.add(_NO_PATIENT)
        patient_id = (known and known.id) or named or string(subject, "identifier.value")
        given = strings(subject, "display identifier.value")
        known = known or Person("", ())
        return known._replace(id=patient_id, identifiers=(*known.identifiers, *given))

    def _clinicians(self) -> Iterator[str]:
        yield from strings(self._resource, "note.authorString")
        for clinician in self._objects(self._paths.clinicians):
            reference = string(clinician, "reference")
            if known := self._holder(reference).person(reference):
                yield from known.identifiers
            # An organization's name, such as Dermatología, identifies no person.
            if known or key_of(reference).startswith(PEOPLE):
                yield from strings(clinician, "display")

    def _objects(self, paths: str) -> list[Resource]:
        return objects(self._resource, paths)
