"""A metastasis that is told with its primary tumour, which parts it from its site."""

import re

from cascade.coding.lexicon import term_of, terms_listed
from cascade.coding.terms import BREAK, LINK, NEXT, OF, NoteTerms

_METASTASIS = term_of("metastasis")
_TUMOUR = re.compile(r"\w+om|cancer|tumor|neoplasi")
_PLACED = re.compile(r"\b(?:en|a|al)\b", re.IGNORECASE)
# How many terms may describe the tumour.
_REACH = 8


def join_sites(text: str, read: NoteTerms) -> None:
    """Repeat a term, so that each metastasis stands beside its site."""
    terms, joints = read.terms, read.joints
    for head in reversed([at for at, term in enumerate(terms[:-1]) if term == _METASTASIS]):
        if joints[head + 1] != OF or not any(map(_TUMOUR.fullmatch, terms[head + 1 : head + 3])):
            continue
        if site := _site_after(text, read, head):
            _insert(read, site, _METASTASIS, BREAK, head)
        elif _follows_site(read, head):
            _insert(read, head + 1, terms[head - 1], NEXT, head)


def _site_after(text: str, read: NoteTerms, head: int) -> int:
    """The lung's place in "metástasis de melanoma en pulmón", or else 0."""
    terms, starts, ends, joints = read
    for at in range(head + 2, min(head + 2 + _REACH, len(terms))):
        if joints[at] >= BREAK or terms[at] == _METASTASIS:
            break
        is_site = not terms_listed("sites").isdisjoint(terms[at : at + 2])
        if is_site and joints[at] == OF and _PLACED.search(text, ends[at - 1], starts[at]):
            return at
    return 0


def _follows_site(read: NoteTerms, head: int) -> bool:
    """As in "hígado con metástasis de...", where the site is no other tumour's."""
    before = slice(max(head - 2, 0), head)
    return (
        read.joints[head] == LINK
        and max(read.joints[before], default=0) >= BREAK
        and read.terms[head - 1] in terms_listed("sites")
        and not any(map(_TUMOUR.fullmatch, read.terms[before]))
    )


def _insert(read: NoteTerms, at: int, term: str, joint: int, head: int) -> None:
    """With the offsets of the word "metástasis", which also give it that word's status."""
    read.terms.insert(at, term)
    read.joints.insert(at, joint)
    read.starts.insert(at, read.starts[head])
    read.ends.insert(at, read.ends[head])
