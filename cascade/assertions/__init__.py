"""What a note denies, doubts or says of a relative, found by rules."""

from cascade.assertions.scopes import Scope, affirmed, find_scopes, says_nothing

__all__ = ["Scope", "affirmed", "find_scopes", "says_nothing"]
