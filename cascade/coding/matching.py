"""Where an index's names stand among a note's terms."""

from collections.abc import Callable, Iterator
from itertools import chain, takewhile
from typing import Any, NamedTuple

from cascade.coding.index import NAMES, Name, NameIndex
from cascade.coding.lexicon import broader_terms, term_of, terms_listed
from cascade.coding.terms import AND, BREAK, DENIED, LINK, MEASURE, NEXT, OF, STOP, NoteTerms

# How many terms after its first a name may reach, and how many other words it may pass over.
_REACH, _MOST_PASSED = 9, 2
# What is left of a match's exactness after each liberty that it takes.
_QUALIFIER, _OTHER_WORD, _SHARED_HEAD, _BROADER, _INVERTED = 0.95, 0.8, 0.85, 0.95, 0.8
_MALIGNANT = term_of("maligno")
# How many terms away a site may stand, and the exactness of so loose a match.
_FAR, DISTANT = 25, 0.25


class Match(NamedTuple):
    """`places` are those of its terms, the head's first."""

    places: tuple[int, ...]
    names: list[Name]
    exactness: float


def find_matches(read: NoteTerms, index: NameIndex) -> list[Match]:
    """Every name that the terms spell, those within longer ones too."""
    terms, heads, broader = read.terms, index.heads, broader_terms("broader")
    matches: list[Match] = []
    for at, term in [(at, t) for at, t in enumerate(terms) if t in heads or t in broader]:
        near = terms[at - 1 if at else 0 : at + 1 + _REACH]
        for trie, is_own, followers in index.openings(term):
            worth = 1.0 if is_own else _BROADER
            if NAMES in trie:
                matches.append(Match((at,), trie[NAMES], worth))
            if not followers.isdisjoint(near):
                matches += _match_from(read, at, trie, worth, index)
        if _MALIGNANT in near and term in terms_listed("tumours"):
            matches += _as_cancer(read, at, index)
    return matches


def longest(matches: list[Match], kind_of: Callable[[str], object]) -> list[Match]:
    """In order, without those that a longer one of their kind holds, or that reach over one."""
    if len(matches) == 1:
        return matches
    kept: list[Match] = []
    at_place: dict[int, list[Match]] = {}
    for match in sorted(matches, key=lambda match: (-len(match.places), -match.exactness)):
        names = match.names
        for other in at_place.get(match.places[0], ()):
            kinds = {kind_of(name.code) for name in other.names}
            names = [
                name
                for name in names
                if not (
                    ("" in kinds or kind_of(name.code) in kinds) and _outdoes(other, match, name)
                )
            ]
        if names:
            kept.append(match if names is match.names else match._replace(names=names))
            for place in match.places:
                at_place.setdefault(place, []).append(kept[-1])
    return sorted(kept, key=lambda match: min(match.places))


def distant(read: NoteTerms, index: NameIndex, matches: list[Match]) -> Iterator[Match]:
    """A test or a lesion with no site takes its sentence's: "la TC muestra una masa renal"."""
    terms, joints, sited = read.terms, read.joints, terms_listed("sited")
    taken = {match.places[0] for match in matches if len(match.places) > 1}
    for head in [at for at, term in enumerate(terms) if term in sited and at not in taken]:
        trie = index.openings(terms[head])[0].trie if terms[head] in index.heads else {}
        after = takewhile(lambda at: joints[at] < STOP, range(head + 1, len(terms))[:_FAR])
        before = takewhile(lambda at: joints[at + 1] < STOP, range(head - 1, -1, -1)[:_FAR])
        for at in chain(after, before):
            if terms[at] in terms_listed("sites") and NAMES in trie.get(terms[at], ()):
                yield Match((head, at), trie[terms[at]][NAMES], DISTANT)
                break


def _outdoes(other: Match, match: Match, name: Name) -> bool:
    if set(match.places) <= set(other.places):
        return True
    # In "carcinoma basocelular nasal", the carcinoma is not also one of the nasal cavity.
    passed = set(range(match.places[0], max(match.places))) - set(match.places)
    return match.exactness < 0.85 and not name.crosses and not passed.isdisjoint(other.places)


def _match_from(
    read: NoteTerms, head: int, trie: dict[str, Any], worth: float, index: NameIndex
) -> Iterator[Match]:
    for places, names in spelled(trie, _window(read, head), (head,)):
        exactness, crosses = _closeness(read, places, index)
        if exactness and (allowed := [name for name in names if name.crosses >= crosses]):
            yield Match(places, allowed, worth * exactness)


def _as_cancer(read: NoteTerms, head: int, index: NameIndex) -> Iterator[Match]:
    """A "tumor cerebral maligno" is a "cáncer cerebral"."""
    malignant = _window(read, head).get(_MALIGNANT, 0)
    if malignant > head and max(read.joints[head + 1 : malignant + 1]) <= OF:
        for opening in index.openings("cancer") if read.terms[malignant - 1][0] != DENIED else ():
            for match in _match_from(read, head, opening.trie, _BROADER, index):
                yield match._replace(places=(*match.places, malignant))


def _window(read: NoteTerms, head: int) -> dict[str, int]:
    """The place of each term that could belong to a name with this head."""
    terms, joints = read.terms, read.joints
    end, limit = head + 1, min(head + 1 + _REACH, len(terms))
    while end < limit and joints[end] < BREAK and terms[end] != terms[head]:
        end += 1
    window = window_of(terms, range(head + 1, end))
    if (
        joints[head] == NEXT
        and terms[head] in terms_listed("nouns")
        and terms[head - 1][0].isalpha()
    ):
        window.setdefault(terms[head - 1], head - 1)
    return window


def window_of(terms: list[str], places: range) -> dict[str, int]:
    """The first place of each of these terms, and of the broader ones that they stand for."""
    window: dict[str, int] = {}
    broader = broader_terms("broader")
    for at in places:
        if (term := terms[at]) not in window:
            window[term] = at
            for other in broader.get(term, ()):
                window.setdefault(other, at)
    return window


def spelled(
    node: dict[str, Any], window: dict[str, int], places: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], list[Name]]]:
    for term, at in window.items():
        if term in node:
            child, longer = node[term], places if at in places else (*places, at)
            if NAMES in child:
                yield longer, child[NAMES]
            if len(child) > (NAMES in child):
                yield from spelled(child, window, longer)


def _closeness(read: NoteTerms, places: tuple[int, ...], index: NameIndex) -> tuple[float, int]:
    """How exactly the terms at `places` make one phrase, and the joint that its name must have."""
    terms, joints, head, qualifiers = read.terms, read.joints, places[0], terms_listed("qualifiers")
    exactness, crosses, passed = _INVERTED if min(places) < head else 1.0, 0, 0
    last = max(places)
    if (
        last - head == len(places) - 1
        and exactness == 1
        and max(joints[head + 1 : last + 1], default=0) <= OF
    ):
        return 1.0, 0
    shared = _shared_head(read, places, index) or _shared_site(read, places)
    if shared:
        exactness *= _SHARED_HEAD
        crosses = LINK if LINK in joints[head + 1 : shared] else 0
    for at in range(shared or head + 1, last + 1):
        term = terms[at]
        if term[0].isdigit() and at not in places:
            exactness *= _QUALIFIER
            continue
        if joints[at] >= LINK and at != shared:
            crosses = max(crosses, joints[at])
        if at in places or (terms[at - 1][0] == DENIED and at - 1 in places):
            if term.isdigit() and joints[at] > OF:
                return 0.0, 0
        # A name passes over "no complicada", unless "complicada" is one of its own words.
        elif (term if at + 1 in places else term.removeprefix(DENIED)) in qualifiers:
            exactness *= _QUALIFIER
        elif crosses == AND or passed == _MOST_PASSED or _parts_names(term, index):
            return 0.0, 0
        else:
            exactness, passed = exactness * _OTHER_WORD, passed + 1
    return exactness, crosses


def _shared_head(read: NoteTerms, places: tuple[int, ...], index: NameIndex) -> int:
    """Where the last item begins in "metástasis hepáticas, pulmonares y óseas", or else 0."""
    terms, joints, head, last = read.terms, read.joints, places[0], max(places)
    item = next((at for at in range(last, head, -1) if joints[at] == AND), 0)
    if item not in places or _parts_names(terms[item], index):
        return 0
    others = [at for at in range(head + 1, item) if at not in places]
    if not others or any(joints[at] == LINK or _parts_names(terms[at], index) for at in others):
        return 0
    goes_on = last + 1 < len(terms) and joints[last + 1] == NEXT
    return 0 if goes_on and terms[last + 1] not in terms_listed("qualifiers") else item


def _shared_site(read: NoteTerms, places: tuple[int, ...]) -> int:
    """Where the site begins in "TC y RM de cráneo", or else 0."""
    terms, joints, sited, head = read.terms, read.joints, terms_listed("sited"), places[0]
    others = takewhile(lambda at: terms[at] in sited, range(head, max(places)))
    site = max(others, default=head) + 1
    return site if site > head + 1 and joints[head + 1] == AND and joints[site] <= OF else 0


def _parts_names(term: str, index: NameIndex) -> bool:
    """Whether the term begins a phrase of its own, as "edema" and "lesión" do."""
    if term[0] in (DENIED, MEASURE) or term in terms_listed("nouns"):
        return True
    return term in index.heads and NAMES in index.openings(term)[0].trie
