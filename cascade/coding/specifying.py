"""From the code that a name gives to the final code that the words around it choose.

A code's children differ by a few words of their titles: a side, a site, a type, a stage, an acuity
or an encounter. The way down the tree takes the child whose words the note has, and otherwise the
one that adds none, which is the classification's default.
"""

import re
from collections import Counter
from functools import cache, lru_cache
from typing import NamedTuple

from cascade.coding.index import terms_of
from cascade.coding.lexicon import terms_listed
from cascade.coding.terms import AND, DENIED
from ontology import cie10es

# The parts of a title that say what is absent or unknown.
_UNSAID = re.compile(
    r"\bsin (?:especificar si|alteraci[oó]n conductual)[^;]*"
    r"|\bsin (?:(?!\bcon\b|\bpero\b)[^,])*|\([^()]*\)|\[[^][]*\]|\b\w+ o no especificad[oa]s?"
    r"|\bno (?:especificad[oa]s? (?:si|como)|se especifica|aplicable|habiendo|ha\b)[^,]*"
    r"|\bno especificad[oa]s?|\bno clasificad[oa]s?[^,]*|\bexcepto[^,]*",
    re.IGNORECASE,
)
_DEFAULT = re.compile(r"unspecified|without|uncomplicated|\bnot\b|initial", re.IGNORECASE)
_OTHER = re.compile(r"\bother\b(?! and unspecified)", re.IGNORECASE)
# What a step costs that the note gives no reason for. A word that it has is worth 1.
_OTHER_COST, _UNMARKED_COST, _GUESS_COST = 0.1, 0.01, 3.0


class _Branch(NamedTuple):
    """A child needs all of `shared`, which siblings have too, and one of its own `choices`."""

    code: str
    shared: frozenset[str]
    choices: tuple[frozenset[str], ...]
    words: frozenset[str]
    cost: float


@lru_cache(maxsize=100_000)
def specify(code: str, context: frozenset[str]) -> str:
    """The final code that these terms choose. It says all that `code` does."""
    if not cie10es.exists(code):
        return code
    root, path, kept = _origin(code)
    said = context | title_terms(code)
    best = _descend(root, said, path, kept)
    return (best or _descend(code, said, path, frozenset()) or (0.0, code))[1]


@cache
def title_terms(code: str) -> frozenset[str]:
    return frozenset(term for part in _parts(code) for term in part)


def _descend(
    code: str, said: frozenset[str], path: frozenset[str], kept: frozenset[str]
) -> tuple[float, str] | None:
    """The best final code below this one, and its score."""
    branches = _branches(code)
    if not branches:
        return (0.0, code) if kept <= title_terms(code) else None
    steps = [(gain, b) for b in branches if (gain := _gain(b, said, path)) is not None]
    if not steps:
        steps = [(-_GUESS_COST - len(b.words - said) / 10 - b.cost, b) for b in branches]
        steps = [max(steps, key=lambda step: step[0])]
    best = None
    for gain, branch in steps:
        below = _descend(branch.code, said, path, kept)
        if below and (best is None or gain + below[0] > best[0] + 1e-6):
            best = (gain + below[0], below[1])
    return best


def _gain(branch: _Branch, said: frozenset[str], path: frozenset[str]) -> float | None:
    if branch.code in path:
        return len(branch.words & said) + 2 * _UNMARKED_COST
    if branch.shared <= said and (not branch.choices or any(c <= said for c in branch.choices)):
        return len(branch.words & said) - branch.cost
    return None


@cache
def _origin(code: str) -> tuple[str, frozenset[str], frozenset[str]]:
    """Where the search starts, the way down to `code`, and the words that any answer must keep.

    It climbs no higher than an "other" code, whose title does not say what the name did.
    """
    path, kept = {code}, set[str]()
    while parent := cie10es.parent(code):
        branch = next(b for b in _branches(parent) if b.code == code)
        if branch.cost >= _OTHER_COST:
            break
        kept |= branch.words
        path.add(code := parent)
    return code, frozenset(path), frozenset(kept & title_terms(max(path, key=len)))


@cache
def _branches(code: str) -> tuple[_Branch, ...]:
    children = cie10es.children(code)
    counts = Counter(term for child in children for term in title_terms(child))
    common = {term for term, count in counts.items() if count == len(children) > 1}
    inherited = title_terms(code)
    # A parent such as "Náuseas y vómitos" lists its children, so its words may still part them.
    if sum(title_terms(child) <= inherited for child in children) > 1:
        inherited = frozenset(t for t in inherited if counts[t] == len(children))
    return tuple(_branch(child, code, inherited | common, counts) for child in children)


def _branch(code: str, parent: str, given: frozenset[str], counts: Counter[str]) -> _Branch:
    words = title_terms(code) - given
    needed = frozenset(term for term in words if term[0] != DENIED)
    shared = frozenset(term for term in needed if counts[term] > 1)
    choices = tuple(own for part in _parts(code) if (own := (part & needed) - shared))
    english, above = cie10es.english(code), cie10es.english(parent)
    is_default = len(_DEFAULT.findall(english)) > len(_DEFAULT.findall(above))
    is_other = _OTHER.search(english) and not (_OTHER.search(above) and is_default)
    is_other = is_other or (english.count(" with ") > above.count(" with ") and not is_default)
    if " with unspecified comp" in english:
        is_other = True
    cost = _OTHER_COST if is_other and not needed else 0.0 if is_default else _UNMARKED_COST
    return _Branch(code, shared, choices, words, cost)


@cache
def _parts(code: str) -> tuple[frozenset[str], ...]:
    """A title's terms, parted where it has a comma, "y" or "o"."""
    read = terms_of(_UNSAID.sub(",", cie10es.title(code)))
    parts: list[set[str]] = []
    for at, term in enumerate(read.terms):
        if read.joints[at] >= AND:
            parts.append(set())
        is_denied = at > 0 and read.terms[at - 1][0] == DENIED
        if not is_denied and term not in terms_listed("idle"):
            parts[-1].add(term)
    return tuple(map(frozenset, parts))
