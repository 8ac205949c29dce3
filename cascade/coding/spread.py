"""A metastasis that is told with its primary tumour between it and its site."""

import re

from cascade.coding.lexicon import term_of, terms_listed
from cascade.coding.terms import BREAK, OF, NoteTerms

_METASTASIS = term_of("metastasis")
_TUMOUR = re.compile(r"\w+om|cancer|tumor|neoplasi")
_PLACED = re.compile(r"\b(?:en|a|al)\b", re.IGNORECASE)
# How many terms may describe the tumour.
_REACH = 8


def part_sites(text: str, read: NoteTerms) -> None:
    """Read "metástasis de melanoma en pulmón" as "metástasis de melanoma: metástasis en pulmón"."""
    terms, starts, ends, joints = read
    for head in reversed([at for at, term in enumerate(terms[:-2]) if term == _METASTASIS]):
        if site := _site_after_tumour(text, read, head):
            terms.insert(site, _METASTASIS)
            starts.insert(site, starts[head])
            ends.insert(site, ends[head])
            joints.insert(site, BREAK)


def _site_after_tumour(text: str, read: NoteTerms, head: int) -> int:
    terms, starts, ends, joints = read
    if joints[head + 1] != OF or not any(map(_TUMOUR.fullmatch, terms[head + 1 : head + 3])):
        return 0
    for at in range(head + 2, min(head + 2 + _REACH, len(terms))):
        if joints[at] >= BREAK or terms[at] == _METASTASIS:
            break
        is_site = not terms_listed("sites").isdisjoint(terms[at : at + 2])
        if is_site and joints[at] == OF and _PLACED.search(text, ends[at - 1], starts[at]):
            return at
    return 0
