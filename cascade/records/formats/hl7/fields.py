"""Where HL7 v2 keeps things, and how a field is named."""

import re
from typing import NamedTuple

_SPEC = re.compile(r"([A-Z][A-Z0-9]{2})[-._ ]?([1-9]\d{0,2})(?:[-.]([1-9]\d?))?", re.IGNORECASE)


class Field(NamedTuple):
    """A field such as OBX-5, or one of its components, such as DG1-3.2."""

    segment: str
    number: int
    component: int | None = None

    def __str__(self) -> str:
        return f"{self.segment}-{self.number}" + (f".{self.component}" if self.component else "")


def parse_fields(names: str) -> tuple[Field, ...]:
    """The fields in "OBX-5" or "OBX-5+NTE-3"; none if that is not how they are named."""
    matches = [_SPEC.fullmatch(name.strip()) for name in names.split("+")]
    fields = [Field(m[1].upper(), int(m[2]), int(m[3]) if m[3] else None) for m in matches if m]
    return tuple(fields) if len(fields) == len(matches) else ()


# The text is all of its fields, in message order. Any other role takes the first that has a value.
DEFAULTS = {
    "text": parse_fields("OBX-5+NTE-3"),
    "id": parse_fields("MSH-10"),
    "label": parse_fields("DG1-3.2+DG1-4"),
    "code": parse_fields("DG1-3.1"),
    "patient": parse_fields("PID-3"),
    "date": parse_fields("TXA-4+OBR-7+MSH-7"),
    "episode": parse_fields("PV1-19"),
    "sex": parse_fields("PID-8"),
    "birth": parse_fields("PID-7"),
    "admission": parse_fields("PV1-44+TXA-4+OBR-7+MSH-7"),
    "poa": parse_fields("DG1-26"),
    "procedures": parse_fields("PR1-3"),
    "morphologies": parse_fields("DG1-3.4"),
}

OBSERVATION = Field("OBX", 5)
TEXT_TYPES = ("TX", "FT", "ST", "")
# OBX-11: deleted, or posted on the wrong patient.
WITHDRAWN = ("D", "W")
# How PDF, RTF, Word and XML documents begin in base64.
DOCUMENT_STARTS = ("JVBERi0", "e1xydG", "UEsDB", "PD94bWw")
# DG1-6: final before working, and admitting last. Any other type ranks with working.
DIAGNOSIS_TYPES = {"F": 0, "W": 1, "A": 2}

# The components that identify someone, in each data type.
_NUMBER = (1,)
_NAME = (1, 2, 3)
_NUMBER_AND_NAME = (1, 2, 3, 4)
_PHONE = (1, 4, 7, 12)
IDENTIFYING: dict[str, dict[int, tuple[int, ...]]] = {
    "PID": {
        **dict.fromkeys((2, 3, 4, 18, 19, 20, 21), _NUMBER),
        **dict.fromkeys((5, 6, 9), _NAME),
        **dict.fromkeys((13, 14, 40), _PHONE),
    },
    "NK1": {
        **dict.fromkeys((12, 33, 37), _NUMBER),
        **dict.fromkeys((2, 26, 30), _NAME),
        **dict.fromkeys((5, 6, 31, 40, 41), _PHONE),
    },
    "PV1": {
        **dict.fromkeys((5, 19, 50), _NUMBER),
        **dict.fromkeys((7, 8, 9, 17, 52), _NUMBER_AND_NAME),
    },
    "TXA": dict.fromkeys((5, 9, 10, 11, 22), _NUMBER_AND_NAME),
    "OBR": {
        **dict.fromkeys((10, 16, 28), _NUMBER_AND_NAME),
        # These hold a person's number and name as the parts of their first component.
        **dict.fromkeys((32, 33, 34, 35), _NUMBER_AND_NAME),
    },
    "ORC": dict.fromkeys((10, 11, 12, 19), _NUMBER_AND_NAME),
    "PD1": {4: _NUMBER_AND_NAME},
    "PR1": dict.fromkeys((8, 11, 12), _NUMBER_AND_NAME),
    "DG1": {16: _NUMBER_AND_NAME},
    "ROL": {4: _NUMBER_AND_NAME},
    "PRT": {5: _NUMBER_AND_NAME},
    "EVN": {5: _NUMBER_AND_NAME},
    "NTE": {5: _NUMBER_AND_NAME},
    "GT1": {3: _NAME},
    "IN1": {16: _NAME, 36: _NUMBER},
    "OBX": {16: _NUMBER_AND_NAME},
}

# MSH-18. Windows systems declare 8859/1 and write its superset, cp1252.
CHARACTER_SETS = {
    "8859/1": "cp1252",
    "ISO-8859-1": "cp1252",
    **{f"8859/{part}": f"iso8859-{part}" for part in (2, 3, 4, 5, 6, 7, 8, 9, 15)},
    "ISO IR100": "cp1252",
    "ISO_IR 100": "cp1252",
    "ISO_IR 192": "utf-8",
    "UNICODE UTF-8": "utf-8",
    "UNICODE": "utf-8",
}
# These say nothing about accents: senders leave the default in place, whatever they write.
UNDECLARED = ("", "ASCII", "US-ASCII", "ISO IR6", "UNICODE UTF-16")
