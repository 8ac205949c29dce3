"""From a Spanish diagnosis to its type, site and severity."""

import importlib
from typing import TYPE_CHECKING, Any

from ontology.errors import OntologyError

if TYPE_CHECKING:
    from ontology.enricher import Enricher
    from ontology.results import Candidate, Enrichment
    from ontology.umls.importer import import_umls

__all__ = ["Candidate", "Enricher", "Enrichment", "OntologyError", "import_umls"]

# Imported on first use, since a prediction needs only `ontology.codes`.
_MODULES = {
    "Candidate": "results",
    "Enricher": "enricher",
    "Enrichment": "results",
    "import_umls": "umls.importer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ontology' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ontology.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
