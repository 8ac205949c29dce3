"""What a Spanish title says of type, site, side, severity, acuity and encounter."""

import functools
import re

from ontology.resources import read_toml

FACETS = ("type", "site", "side", "severity", "acuity", "encounter")
_LEFT_OVER = re.compile(r"(?:\s+(?:de|en|y|o|a nivel de)|\s*,|\s*\(\s*\))+(?=\s*(?:,|$))")


def facets_of(title: str, *, has_site: bool = True) -> dict[str, str]:
    """Each facet's value, or "". The type is what is left of the title without the others."""
    rest = title[:1].lower() + title[1:]
    found = {}
    for facet, pattern in _patterns().items():
        matches = pattern.findall(rest) if has_site or facet != "site" else []
        values = (_usual_value(facet, _trimmed(match)) for match in matches)
        found[facet] = ", ".join(dict.fromkeys(values))
        rest = pattern.sub("", rest) if matches else rest
    found["type"] = _trimmed(rest)
    return {facet: found[facet] for facet in FACETS}


def _usual_value(facet: str, value: str) -> str:
    """One form for "derecha" and "derechos" alike."""
    return (
        value
        if facet in ("site", "encounter")
        else re.sub(r"(?<=ch|rd|ud|ic|ad)[ao]s?\b", "o", value)
    )


def _trimmed(text: str) -> str:
    text = re.sub(r"\b(?:de|en) (?=con |sin |debid)", "", " ".join(text.split()).replace(" ,", ","))
    return _LEFT_OVER.sub("", text).strip(" ,")


@functools.cache
def _patterns() -> dict[str, re.Pattern[str]]:
    table = read_toml("facets.toml")
    sites = "|".join(table["sites"].split())
    patterns = table["patterns"].items()
    return {facet: re.compile(pattern.replace("<sites>", sites)) for facet, pattern in patterns}
