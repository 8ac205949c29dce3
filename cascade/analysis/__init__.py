"""A note read once, by rules: its words, sentences, sections and scopes, and its patient."""

from cascade.analysis.analysis import Analysis, Status, affirmed, analyse, find_scopes
from cascade.analysis.scopes import Scope
from cascade.analysis.sections import Section, SectionKind
from cascade.analysis.tokens import Tokens

__all__ = [
    "Analysis",
    "Scope",
    "Section",
    "SectionKind",
    "Status",
    "Tokens",
    "affirmed",
    "analyse",
    "find_scopes",
]
