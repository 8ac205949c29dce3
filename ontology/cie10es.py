"""The diagnoses of CIE-10-ES, Spain's edition of ICD-10-CM: its tree, titles and notes.

Codes are in their standard spelling: dotted, in capitals, with any seventh character.
"""

import functools

from ontology import tabular
from ontology.composing import spanish
from ontology.facets import facets_of
from ontology.rules import relations_of_code

EDITION = "ICD-10-CM " + tabular.data_file("code-list*").stem.split("-", 2)[-1].replace("-", " ")


@functools.cache
def codes() -> tuple[str, ...]:
    """Every code, final or not, in tabular order."""
    return tuple(code for name in tabular.categories() for code in tabular.category(name))


def exists(code: str) -> bool:
    return code in tabular.category(code[:3])


def is_final(code: str) -> bool:
    """Whether the code exists and has none below it, so that a record may hold it."""
    return exists(code) and not _node(code).children


def parent(code: str) -> str | None:
    """The code just above, or None for a category and for what is no code."""
    return _node(code).parent


def children(code: str) -> tuple[str, ...]:
    return _node(code).children


def blocks(code: str) -> tuple[str, ...]:
    """The ranges that hold a code, its chapter last. `english` and `notes` take them too."""
    return tabular.groups_of(code[:3])


def english(code: str) -> str:
    """The official English title, or "" for what is no code."""
    node = _node(code)
    return f"{english(node.parent or '')}, {node.english}" if node.is_extension else node.english


def title(code: str) -> str:
    """Our Spanish title, which is unofficial, or else the English one."""
    node = _node(code)
    if node.is_extension:
        above, added = _spanish(english(node.parent or "")), _spanish(node.english)
        text = above and added and f"{above}, {added}"
    else:
        text = _spanish(node.english)
    return text[0].upper() + text[1:] if text else english(code)


_spanish = functools.cache(spanish)


def notes(code: str, kind: str) -> tuple[str, ...]:
    """The tabular list's notes at this very code, block or chapter, in English.

    Args:
        code: a code, or one of `blocks`. The notes of those above it apply too.
        kind: "inclusion", "includes", "excludes1", "excludes2", "code_first", "use_additional",
            "code_also" or "notes".
    """
    return _node(code).notes(kind)


def facets(code: str) -> dict[str, str]:
    """The code's type, site, side, severity, acuity and encounter, each in Spanish or "".

    They come from its title. Where that names no site, its place in the classification does.
    """
    # The "cuerpo" or the "pared" of an external cause is no part of the patient.
    found = facets_of(title(code), has_site=not "V" <= code < "Z")
    if exists(code) and not found["site"]:
        found["site"] = relations_of_code(code).get("site", "")
    return found


def _node(code: str) -> tabular.Node:
    nodes = tabular.groups() if "-" in code else tabular.category(code[:3])
    return nodes.get(code) or tabular.Node("")
