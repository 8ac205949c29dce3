"""Where FHIR R4 keeps things, and how they are taken from a resource that may be ill-formed."""

import re
from typing import Any, NamedTuple

Resource = dict[str, Any]


class NoteElements(NamedTuple):
    """Paths in a resource that holds a note. Of several dates, the first with a value is used."""

    attachments: str
    texts: str
    dates: str
    reasons: str
    # References to Conditions.
    conditions: str
    encounter: str
    clinicians: str


NOTES = {
    "DocumentReference": NoteElements(
        attachments="content.attachment",
        texts="",
        dates="date content.attachment.creation context.period.start",
        reasons="",
        conditions="context.related",
        encounter="context.encounter",
        clinicians="author authenticator",
    ),
    "DiagnosticReport": NoteElements(
        attachments="presentedForm",
        texts="conclusion",
        dates="effectiveDateTime effectivePeriod.start issued",
        reasons="conclusionCode",
        conditions="",
        encounter="encounter",
        clinicians="performer resultsInterpreter",
    ),
    "ServiceRequest": NoteElements(
        attachments="",
        texts="note.text",
        dates="authoredOn occurrenceDateTime occurrencePeriod.start note.time",
        reasons="reasonCode",
        conditions="reasonReference",
        encounter="encounter",
        clinicians="requester performer note.authorReference",
    ),
    "Composition": NoteElements(
        attachments="",
        texts="",
        dates="date",
        reasons="",
        conditions="",
        encounter="encounter",
        clinicians="author attester.party",
    ),
}
# A revoked ServiceRequest is not here: the order has ended, and its note is still true.
WITHDRAWN = ("entered-in-error", "superseded", "cancelled")
NOT_DONE = ("entered-in-error", "not-done", "preparation")
# Encounter.diagnosis.use: discharge and billing diagnoses first, then those with no role.
DIAGNOSIS_ROLES = {
    "DD": 1,
    "billing": 1,
    "": 2,
    "post-op": 3,
    "CC": 4,
    "pre-op": 4,
    "AD": 5,
    "CM": 6,
}
ON_ADMISSION = re.compile(r"on-?admission|poa$", re.IGNORECASE)
# Chile's TEI guide puts a referral's purpose, such as a confirmation, in its reasonCode.
PURPOSES = re.compile(r"DerivadoPara", re.IGNORECASE)
UNTRUE = ("entered-in-error", "refuted")
# The systems whose codes only say why there is none.
ABSENT = ("data-absent-reason", "NullFlavor")
PEOPLE = ("Patient", "Practitioner", "RelatedPerson")
# Spain's and Chile's profiles put each surname in an extension.
IDENTIFYING = " ".join(
    [
        "identifier.value telecom.value contact.telecom.value",
        *(
            f"{name}.{part}"
            for name in ("name", "contact.name")
            for part in ("text", "family", "given", "_family.extension.valueString")
        ),
    ]
)


def _values(node: Any, paths: str) -> list[Any]:
    """Everything at paths such as "note.text reasonCode", through any lists on the way."""
    found = []
    for path in paths.split():
        level = [node]
        for key in path.split("."):
            inner = [one[key] for one in level if isinstance(one, dict) and key in one]
            level = [item for one in inner for item in (one if isinstance(one, list) else [one])]
        found += level
    return found


def objects(node: Any, paths: str) -> list[Resource]:
    return [value for value in _values(node, paths) if isinstance(value, dict)]


def nested(node: Any, paths: str) -> list[Resource]:
    """The objects at these paths, each followed by its own, as a document's sections are."""
    return [one for outer in objects(node, paths) for one in (outer, *nested(outer, paths))]


def strings(node: Any, paths: str) -> list[str]:
    """Some senders write an id or a code as a number."""
    return [str(value) for value in _values(node, paths) if type(value) in (str, int, float)]


def string(node: Any, paths: str) -> str:
    return next(filter(None, map(str.strip, strings(node, paths))), "")
