"""A metastasis that is told with its primary tumour, so that one of their names is broken up."""

import re
from bisect import bisect_left

from cascade.coding.lexicon import term_of, terms_listed
from cascade.coding.terms import BREAK, LINK, NEXT, OF, NoteTerms

_METASTASIS, _CANCER, _NODE = map(term_of, ("metastasis", "cancer", "ganglio"))
_SPREAD = frozenset((_METASTASIS, term_of("carcinomatosis")))
_TUMOUR = re.compile(r"\w+om|cancer|tumor|neoplasi")
_MALIGNANT = re.compile(r"metastasi|carcinom|sarcom|melanom|cancer|neoplasi")
_PLACED = re.compile(r"\b(?:en|a|al)\b", re.IGNORECASE)
_ORIGIN = re.compile(r"\b(origen|primario)\s+(?:(?:del?|en)\s+(?:(?:el|la)\s+)?)?", re.IGNORECASE)
# How many terms may describe the tumour.
_REACH = 8
# How many terms back a tumour makes "el primario" its own.
_RECALL = 40


def join_sites(text: str, read: NoteTerms) -> None:
    """Repeat a term, so that each metastasis stands beside its site."""
    terms, joints = read.terms, read.joints
    for head in reversed([at for at, term in enumerate(terms[:-1]) if term == _METASTASIS]):
        if joints[head + 1] != OF or not any(map(_TUMOUR.fullmatch, terms[head + 1 : head + 3])):
            continue
        word = read.starts[head], read.ends[head]
        if site := _site_after(text, read, head):
            _insert(read, site, _METASTASIS, BREAK, word)
        elif _follows_site(read, head):
            _insert(read, head + 1, terms[head - 1], NEXT, word)


def name_primaries(text: str, read: NoteTerms) -> None:
    """Add the cancer that "metástasis de origen ovárico" and "primario en colon" leave unsaid."""
    for origin in _ORIGIN.finditer(text):
        word, site = (bisect_left(read.starts, place) for place in origin.span())
        if read.starts[site : site + 1] != [origin.end()] or not _is_organ(read.terms[site]):
            continue
        is_noun = origin[1].lower() == "primario" and read.joints[word] != NEXT
        before = read.terms[max(word - _RECALL, 0) : word]
        if _follows_spread(read, word) or (is_noun and any(map(_MALIGNANT.search, before))):
            _insert(read, site, _CANCER, BREAK, origin.span(1))
            read.joints[site + 1] = OF
            _end_phrase(read, site + 2)


def _end_phrase(read: NoteTerms, start: int) -> None:
    """In "de origen ovárico en sigma", the second site is not the cancer's."""
    for at in range(start, min(start + _REACH, len(read.joints))):
        if read.joints[at] != NEXT:
            read.joints[at] = max(read.joints[at], BREAK)
            return


def _is_organ(term: str) -> bool:
    return term in terms_listed("sites") and term != _NODE


def _follows_spread(read: NoteTerms, word: int) -> bool:
    """With no other disease between them, as there is in "metástasis y sepsis de origen renal"."""
    between = terms_listed("sites", "qualifiers", "spread")
    for at in reversed(range(max(word - _REACH, 0), word)):
        if read.joints[at + 1] >= BREAK:
            break
        if read.terms[at] not in between:
            return read.terms[at] in _SPREAD
    return False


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


def _insert(read: NoteTerms, at: int, term: str, joint: int, word: tuple[int, int]) -> None:
    """With the offsets of the word that it stands for, which also give it that word's status."""
    read.terms.insert(at, term)
    read.joints.insert(at, joint)
    read.starts.insert(at, word[0])
    read.ends.insert(at, word[1])
