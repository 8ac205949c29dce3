"""What a note denies, doubts or says of a relative, found by rules."""

from cascade.assertions.scopes import Scope, affirmed, find_scopes
from cascade.assertions.text import sentences

__all__ = ["Scope", "affirmed", "find_scopes", "sentences"]
