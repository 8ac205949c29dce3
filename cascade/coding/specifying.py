"""From the code that a name gives to the final code that the words around it choose.

A code's children differ by a few words of their titles: a side, a site, a type, a stage, an acuity
or an encounter. The way down the tree takes the child whose words the note has, and otherwise the
one that adds none, which is the classification's default.
"""

import re
from collections import Counter
from functools import cache, lru_cache, partial
from typing import NamedTuple

from cascade.coding.index import terms_of
from cascade.coding.lexicon import SIDES, terms_listed
from cascade.coding.terms import DENIED, name_terms
from ontology import cie10es

# The parts of a title that say what is absent or unknown.
_UNSAID = re.compile(
    r"\bsin (?:cuerpo extraño|fractura intercondílea|entropión|complicaciones)(?= de )"
    r"|\bsin (?:especificar si|alteraci[oó]n conductual).*|\bsin (?:(?!\bcon\b|\bpero\b)[^,])*"
    r"|\([^()]*\)|\[[^][]*\]|\b\w+ o no especificad[oa]s?|\bexcepto[^,]*|\bno clasificad[^,]*"
    r"|\bno (?:especificad[oa]s? (?:si|como)|se especifica|aplicable)[^,]*|\bno especificad[oa]s?",
    re.IGNORECASE,
)
_ALTERNATIVES = re.compile(r" [yeou] | incluyendo |, (?=[^,]*(?:,[^,]*)? [yeou] )")
_SIDE = re.compile(r"\b(?:derech|izquierd|bilateral|amb[oa]s\b)\w*", re.IGNORECASE)
_DEFAULT = re.compile(
    r"unspecified|without|uncomplicated|\bnot\b|initial|^Other and", re.IGNORECASE
)
_OTHER = re.compile(r"\bother\b(?! (?:and|or) unspecified)|with unspecified comp", re.IGNORECASE)
_NO_SITE = re.compile(r"unspecified (?:joint|limb|finger|toe|bone|muscle)|limb, unspecified")
# What a step costs that the note gives no reason for. A word that it has is worth 1.
_UNMARKED_COST, _OTHER_COST, _GUESS_COST = 0.01, 0.1, 3.0

Words = frozenset[str]
_exists = cache(cie10es.exists)


class _Branch(NamedTuple):
    """A child needs all of `shared`, which siblings have too, and one choice of each group."""

    code: str
    shared: Words
    groups: tuple[tuple[Words, ...], ...]
    words: Words
    cost: float


@lru_cache(maxsize=100_000)
def specify(code: str, context: Words) -> str:
    """The final code that these terms choose, which says all that `code` does.

    With no terms it is the code's default. What is no code of ICD-10-CM comes back as it is.
    """
    if not _exists(code):
        return code
    root, path, kept = _origin(code)
    below = (_descend(code, context, path, frozenset()) or (0.0, code))[1]
    # A default's "no intratable" gives way to the note's "intratable".
    said = context | (title_terms(code) - {DENIED + term for term in context})
    if root != code and (beside := _descend(root, said, path, kept)):
        # Only a word of the note's is a reason to leave the code that the name gave.
        new = (title_terms(beside[1]) - title_terms(below)) & context
        is_reason = any(term[0] != DENIED or beside[1][:5] == below[:5] for term in new)
        if is_reason and beside[0] > len(kept) - 1:
            return beside[1]
    return below


@cache
def is_unspecified(code: str) -> bool:
    """Whether the code says no more than its category, as J18.9 and L03.90 do."""
    return code == specify(code[:3], frozenset()) and "nspecified" in cie10es.english(code)


@cache
def title_terms(code: str) -> Words:
    return frozenset(term for group in _groups(code) for choice in group for term in choice)


def _descend(code: str, said: Words, path: Words, kept: Words) -> tuple[float, str] | None:
    """The best final code below this one that has the words `kept`, and its score."""
    branches = _branches(code)
    if not branches:
        return (0.0, code) if kept <= title_terms(code) else None
    steps = [(gain, b) for b in branches if (gain := _gain(b, said, path)) is not None]
    best = None
    for gain, step in steps or [(-_GUESS_COST, min(branches, key=partial(_unlikeness, said)))]:
        # All that lies below one of the code's own ancestors says what that does.
        below = _descend(step.code, said, path, kept - step.words if step.code in path else kept)
        if below and (best is None or gain + below[0] > best[0] + 1e-6):
            best = (gain + below[0], below[1])
    return best


def _gain(branch: _Branch, said: Words, path: Words) -> float | None:
    if branch.code in path:
        return len(branch.words & said) + 2 * _UNMARKED_COST
    if not branch.shared <= said:
        return None
    for group in branch.groups:
        if not any(map(said.issuperset, group)):
            return None
    return len(branch.words & said) - branch.cost


def _unlikeness(said: Words, branch: _Branch) -> tuple[int, bool, float]:
    """With no word for any child, a phobia is "another" and not that of spiders."""
    is_other = _OTHER.search(cie10es.english(branch.code))
    return -len(branch.words & said), not is_other, len(branch.words - said) + branch.cost


@cache
def _origin(code: str) -> tuple[str, Words, Words]:
    """Where the search starts, the way down to `code`, and the words that any answer must keep.

    It climbs no higher than an "other" code, whose title does not say what the name did.
    """
    own, path, kept = title_terms(code), {code}, set[str]()
    while parent := cie10es.parent(code):
        branch = next(b for b in _branches(parent) if b.code == code)
        if branch.cost >= _OTHER_COST:
            break
        # An "unspecified joint" or "limb" gives way to the knee or the armpit beside it.
        if branch.cost or not _NO_SITE.search(cie10es.english(code)):
            kept |= {term for term in branch.words if term[0] != DENIED or branch.cost}
        path.add(code := parent)
    return code, frozenset(path), frozenset(kept & own)


@cache
def _branches(code: str) -> tuple[_Branch, ...]:
    children = cie10es.children(code)
    counts = Counter(term for child in children for term in title_terms(child))
    given = title_terms(code)
    # A parent such as "Náuseas y vómitos" lists its children, so its words may still part them.
    if sum(title_terms(child) <= given for child in children) > 1:
        given = frozenset(term for term in given if counts[term] >= len(children) - 1 > 1)
    given |= {term for term, count in counts.items() if count == len(children)}
    branches = [_branch(child, code, given, counts) for child in children]
    if not any(b.cost < _OTHER_COST and not b.shared and not b.groups for b in branches):
        # The title of the unspecified child may have a word of its own, which no note need say.
        unspecified = [b for b in branches if not b.cost or b.code.endswith(".9")]
        for b in sorted(unspecified, key=lambda b: (b.code[-1] != "9", len(b.words)))[:1]:
            branches.append(_Branch(b.code, frozenset(), (), frozenset(), _UNMARKED_COST))
    return tuple(branches)


def _branch(code: str, parent: str, given: Words, counts: Counter[str]) -> _Branch:
    english, above = cie10es.english(code), cie10es.english(parent)
    is_default = len(_DEFAULT.findall(english)) > len(_DEFAULT.findall(above))
    is_default |= english.endswith(("unspecified", "unspecified severity"))
    is_with = " with " in english.replace(above, "") and "with unspecified" not in english
    words = title_terms(code) - given
    affirmed = frozenset(term for term in words if term[0] != DENIED)
    needed = affirmed - terms_listed("light") or (
        frozenset() if "nspecified" in english.replace(above, "") and not is_with else affirmed
    )
    # Several grades in one title are choices, and an open fracture is of "tipo I o II" by default.
    grades = {term for term in needed if term[0].isdigit()}
    needed -= grades if grades == {"1", "2"} else set()
    optional = grades if len(grades) > 1 else set()
    # Nor does "mano y dedos" need the fingers, though "pie y dedos" stands beside it.
    optional = optional.union(*(c for group in _groups(code) for c in group[1:] if len(c) == 1))
    shared = frozenset(t for t in needed - optional if counts[t] > 1)
    choices = ([own for c in group if (own := c & needed - shared)] for group in _groups(code))
    groups = tuple(tuple(group) for group in choices if group)
    is_other = len(_OTHER.findall(english)) > (is_default and bool(_OTHER.search(above)))
    is_other |= not is_default and (is_with or "Non" in english)
    cost = _OTHER_COST if is_other and not needed else 0.0 if is_default else _UNMARKED_COST
    return _Branch(code, shared, groups, words, cost)


@cache
def _groups(code: str) -> tuple[tuple[Words, ...], ...]:
    """A title's terms, in groups that "con" parts, each of choices that "y" or "o" part."""
    title = cie10es.title(code)
    groups = [_ALTERNATIVES.split(group) for group in _UNSAID.sub(" ", title).split(" con ")]
    side = (frozenset().union(*map(_terms, _SIDE.findall(title))),)
    return (*(tuple(_terms(choice) - SIDES for choice in group) for group in groups), side)


@lru_cache(maxsize=50_000)
def _terms(text: str) -> Words:
    return frozenset(name_terms(terms_of(text).terms)) - terms_listed("idle")
