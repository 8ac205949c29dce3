"""Which code system a header, an HL7 field or a FHIR address names."""

import re

from cascade.records.cells import name_key

# Searched in a name without case, accents and signs. HL7's own abbreviations stand alone.
_NAMES = {
    "icd10": r"(?:cie|icd)10|^i10(?:c|es)?$|^2168401113883(?:63|690)$",
    "icd9": r"(?:cie|icd)9|^i9(?:c|cdx)?$|^2168401113883(?:642|6103|62)$",
    "icd11": r"(?:cie|icd)11$|icdrelease11|^i11$",
    "icpc2": r"ciap|icpc|^ic2$|^21684011138836139$",
    "icdo": r"(?:cie|icd)o(?:\d|$)|morfologia|morphology",
    "snomed": r"snomed|^sct(?:id|2)?$|^snm3?$|^2168401113883696$",
}
_PATTERNS = {system: re.compile(pattern) for system, pattern in _NAMES.items()}


def known_system(name: str) -> str | None:
    """One of icd10, icd9, icd11, icpc2, icdo and snomed, or None if the name says none."""
    key = name_key(name.removeprefix("urn:oid:"))
    return next((system for system, pattern in _PATTERNS.items() if pattern.search(key)), None)


def declared_system(name: str) -> str | None:
    """The system in a field that is meant to hold one: "other" if it is not a known one."""
    return (known_system(name) or "other") if name.strip() else None
