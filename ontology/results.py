"""What is known about a label, and where each part came from."""

from collections.abc import Mapping
from dataclasses import dataclass

RELATIONS = ("type", "site", "severity")
UNKNOWN = "desconocido"
UNSPECIFIED_SITE = "sin especificar"
NO_SOURCE = "none"


@dataclass(frozen=True)
class Candidate:
    """A name that resembles the label. It is there to be checked, and lends nothing."""

    name: str
    code: str | None


@dataclass(frozen=True)
class Enrichment:
    """A label's relations. One that no source has is `desconocido`, from source `none`."""

    label: str
    code: str | None
    relations: Mapping[str, str]
    sources: Mapping[str, str]
    # How the code was found: given, table, label, name, umls, doid, medcat or translation.
    linked_by: str | None = None
    # Why a person should check this label, the gravest reason first.
    doubts: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
