"""A cancer that a biopsy finds is where the sample was: "biopsia gástrica: adenocarcinoma"."""

from collections.abc import Iterator
from itertools import takewhile

from cascade.coding.index import NameIndex
from cascade.coding.lexicon import term_of, terms_listed
from cascade.coding.matching import Match, spelled, window_of
from cascade.coding.terms import AND, DENIED, LINK, MEASURE, OF, STOP, NoteTerms
from ontology.codes import DIAGNOSIS, kind_of

_METASTASIS, _ADENOPATHY, _NODE = map(term_of, ("metastasis", "adenopatia", "ganglio"))
# What a cancer's name gives when it tells no site.
_SITELESS = ("C79.9", "C80")
# How many terms may stand between a biopsy and its finding, and the exactness of their match.
_REACH, _EXACTNESS = 14, 0.95


def biopsied(read: NoteTerms, index: NameIndex, matches: list[Match]) -> Iterator[Match]:
    """The names that each finding with no site of its own makes with its sample's."""
    terms, findings = read.terms, terms_listed("biopsied")
    if terms_listed("biopsies").isdisjoint(terms):
        return
    sited = {m.places[0] for m in matches if terms[m.places[0]] in findings and _has_site(m)}
    # A carcinoma in the lung of a patient with a cancer of the colon need not be a second one.
    has_primary = any("C00" <= name.code < "C77" for match in matches for name in match.names)
    for head in [at for at, term in enumerate(terms) if term in findings and at not in sited]:
        sample = _sample_before(read, head) or _sample_after(read, head)
        if not sample or _has_two_sites(read, sample):
            continue
        if terms[head] == _METASTASIS or not (has_primary or _may_have_spread(read, head, sample)):
            yield from filter(_has_site, _names(read, index, head, sample))


def _names(read: NoteTerms, index: NameIndex, head: int, sample: range) -> Iterator[Match]:
    window = window_of(read.terms, sample)
    if _ADENOPATHY in window:
        window.setdefault(_NODE, window[_ADENOPATHY])
    for opening in index.openings(read.terms[head]):
        for places, names in spelled(opening.trie, window, (head,)):
            yield Match(places, names, _EXACTNESS)


def _has_site(match: Match) -> bool:
    codes = (name.code for name in match.names if not name.code or kind_of(name.code) == DIAGNOSIS)
    return not all(code.startswith(_SITELESS) for code in codes)


def _is_of_sample(term: str) -> bool:
    return term in terms_listed("sites", "qualifiers", "sample") or term == MEASURE


def _sample_before(read: NoteTerms, head: int) -> range:
    """From the biopsy to its finding, if nothing but the sample and its report is between them."""
    for at in reversed(range(max(head - _REACH, 0), head)):
        if read.joints[at + 1] == STOP:
            break
        if read.terms[at] in terms_listed("biopsies"):
            return range(at + 1, head)
        if not _is_of_sample(read.terms[at]):
            break
    return range(0)


def _sample_after(read: NoteTerms, head: int) -> range:
    """As in "adenocarcinoma en biopsia de próstata"."""
    terms, biopsies = read.terms, terms_listed("biopsies")

    def goes_on(at: int) -> bool:
        is_named = terms[at] in terms_listed("biopsies", "biopsied")
        return read.joints[at] <= OF and (is_named or _is_of_sample(terms[at]))

    phrase = list(takewhile(goes_on, range(head + 1, len(terms))[:_REACH]))
    return next((range(at + 1, phrase[-1] + 1) for at in phrase if terms[at] in biopsies), range(0))


def _has_two_sites(read: NoteTerms, sample: range) -> bool:
    """Of "mama y ganglio axilar", either could hold the finding."""
    sites = [at for at in sample if read.terms[at] in terms_listed("sites", "secondary")]
    return bool(sites) and AND in read.joints[sites[0] + 1 : sites[-1] + 1]


def _may_have_spread(read: NoteTerms, head: int, sample: range) -> bool:
    """Whether a carcinoma is said to come from elsewhere, or is where metastases are common."""
    terms, joints = read.terms, read.joints

    def describes(at: int) -> bool:
        is_its_spread = terms[at] == _METASTASIS and joints[at] >= LINK
        return joints[at] < STOP and terms[at][0] != DENIED and not is_its_spread

    after = takewhile(describes, range(head + 1, len(terms))[:_REACH])
    before = range(max(min(head - 1, sample.start), 0), head)
    return any(terms[at] in terms_listed("secondary") for at in (*before, *after))
