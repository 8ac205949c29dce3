"""A cancer that a biopsy finds is where the sample was: "biopsia gástrica: adenocarcinoma"."""

from collections.abc import Iterator
from itertools import takewhile

from cascade.coding.index import NameIndex
from cascade.coding.lexicon import term_of, terms_listed
from cascade.coding.matching import Match, longest, spelled, window_of
from cascade.coding.terms import AND, DENIED, LINK, MEASURE, OF, STOP, NoteTerms
from ontology.codes import DIAGNOSIS, kind_of

_METASTASIS, _ADENOPATHY, _NODE = map(term_of, ("metastasis", "adenopatia", "ganglio"))
_SKIN, _NECK, _WOMB = map(term_of, ("piel", "cuello", "utero"))
# What a cancer's name gives when it tells no site.
_SITELESS = ("C79.9", "C80")
# How many terms may stand between a biopsy and its finding, and the exactness of their match.
_REACH, _EXACTNESS = 14, 0.95


def with_biopsies(read: NoteTerms, index: NameIndex, matches: list[Match]) -> list[Match]:
    """The matches, and the names that each finding with no site makes with its sample's."""
    terms, findings = read.terms, terms_listed("biopsied")
    if terms_listed("biopsies").isdisjoint(terms):
        return matches
    # Alone, "carcinoma escamoso" is presumed the skin's, but it tells no site.
    told = [m for m in matches if not _is_histology_alone(read, m)]
    sited = {m.places[0] for m in told if terms[m.places[0]] in findings and _has_site(m)}
    # A carcinoma in the lung of a patient with a cancer of the colon need not be a second one.
    has_primary = any("C00" <= name.code < "C77" for match in told for name in match.names)
    for head in [at for at, term in enumerate(terms) if term in findings and at not in sited]:
        sample = _sample_before(read, head) or _sample_after(read, head)
        if not sample or _has_two_sites(read, sample):
            continue
        may_have_spread = _may_have_spread(read, head, sample)
        if terms[head] == _METASTASIS or not (has_primary or may_have_spread):
            matches = [*matches, *_names(read, index, head, sample)]
        elif may_have_spread and _is_squamous(read, head):
            matches = [m for m in matches if m.places[0] != head or not _has_site(m)]
    return matches


def _histology(read: NoteTerms, head: int) -> range:
    listed = terms_listed("squamous", "histology")
    words = takewhile(listed.__contains__, read.terms[head + 1 : head + _REACH])
    return range(head + 1, head + 1 + len(list(words)))


def _is_squamous(read: NoteTerms, head: int) -> bool:
    return any(read.terms[at] in terms_listed("squamous") for at in _histology(read, head))


def _is_histology_alone(read: NoteTerms, match: Match) -> bool:
    head, *others = match.places
    return bool(others) and set(others) <= set(_histology(read, head))


def _names(read: NoteTerms, index: NameIndex, head: int, sample: range) -> Iterator[Match]:
    histology = _histology(read, head)
    window = window_of(read.terms, sample) | window_of(read.terms, histology)
    if _ADENOPATHY in window:
        window.setdefault(_NODE, window[_ADENOPATHY])
    for opening in index.openings(read.terms[head]):
        found = [Match(*name, _EXACTNESS) for name in spelled(opening.trie, window, (head,))]
        found = [m for m in found if _has_site(m) and any(at in sample for at in m.places)]
        for match in longest(found, lambda _: DIAGNOSIS):
            # It takes in the histology, so that it outdoes what that names alone.
            yield match._replace(places=tuple(dict.fromkeys((*match.places, *histology))))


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
        is_named = terms[at] in terms_listed("biopsies", "biopsied", "squamous", "histology")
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
    near = {terms[at] for at in (*before, *after)}
    # The skin's own carcinoma is squamous, and the womb's neck is no neck.
    own = {_SKIN} if _is_squamous(read, head) else set()
    own |= {_NECK} if _WOMB in near else set()
    return not terms_listed("secondary").isdisjoint(near - own)
