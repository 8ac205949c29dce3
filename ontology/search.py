"""Find a code by what a coder types: the code itself, its beginning, or a few words."""

import bisect
import functools
import heapq
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ontology import pcs
from ontology.resources import read_toml
from ontology.text import fold, search_terms

MOST_WORDS = 30
_NOT_CODE = re.compile(r"[^a-z0-9]")
_SHORTEST_CODE = 3
# Labels and a hospital's short numbers make no tree: "Acné rosácea" is not below "Acné".
_NESTS = re.compile(r".\d.|qa0")
_SHORTEST_MISSPELT = 5
_SHORTLIST = 60
# What a typed word is worth where it only begins a word, is misspelt, or picks a finer code.
_PREFIX, _MISSPELT, _FINER = 0.7, 0.8, 0.9
_LEAST_COVERED = 0.5
# What breaks a tie: a synonym is what people say, above all a final code's first.
_SYNONYM, _FINAL, _FIRST = 0.05, 0.03, 0.02


class Hit(NamedTuple):
    code: str
    title: str
    final: bool


class _Word(NamedTuple):
    """A typed word: how rare it is, and its worth against each term that it may stand for."""

    weight: float
    terms: dict[str, float]


class CodeSearch:
    """A search over `titles`, which gives each code its title and then its synonyms.

    Of two codes that match alike, the earlier in `titles` comes first. With `procedures`, titles
    that hold none get the common ones, and any possible ICD-10-PCS code is found as typed.
    """

    def __init__(self, titles: Mapping[str, Sequence[str]], *, procedures: bool = False) -> None:
        self._has_procedures = procedures and not any(map(_is_procedure, titles))
        self._titles = {**titles, **_procedure_titles()} if self._has_procedures else titles
        titles = self._titles
        self._by_key = {_key(code): code for code in titles}
        self._keys = sorted(self._by_key)

    def search(self, words: str, count: int = 20) -> list[Hit]:
        """The best `count` codes for a code or some words, the usual meaning first."""
        key = _key(words)
        typed = self._below(key) if any(map(str.isdigit, key)) else []
        if not typed and self._has_procedures and _is_procedure(code := key.upper()):
            return [Hit(code, pcs.title(code) or f"Procedimiento {code}", True)]
        found = (
            typed or self._by_words(words, count) or (self._above(key) if _NESTS.match(key) else [])
        )
        return [self._hit(code) for code in found[:count]]

    def _hit(self, code: str) -> Hit:
        return Hit(code, self._titles[code][0], self._is_final(code))

    def _is_final(self, code: str) -> bool:
        key = _key(code)
        after = bisect.bisect_right(self._keys, key)
        following = "".join(self._keys[after : after + 1])
        return not (_NESTS.match(key) and following.startswith(key))

    def _below(self, key: str) -> list[str]:
        """The codes that begin so, in order."""
        return [self._by_key[each] for each in _starting(self._keys, key)]

    def _above(self, key: str) -> list[str]:
        """The code that a finer one falls under, as K40.90 does under K40."""
        starts = (key[:size] for size in range(min(len(key), 8), _SHORTEST_CODE - 1, -1))
        return [self._by_key[start] for start in starts if start in self._by_key][:1]

    def _by_words(self, words: str, count: int) -> list[str]:
        typed = [self._word(term) for term in search_terms(words)[:MOST_WORDS]]
        total = sum(word.weight for word in typed)
        covered: dict[int, float] = defaultdict(float)
        for word in typed:
            worths = sorted(word.terms.items(), key=lambda item: item[1])
            best = {name: worth for term, worth in worths for name in self._postings[term]}
            for name, worth in best.items():
                covered[name] += worth * word.weight / total
        shortlist = heapq.nlargest(
            max(count, _SHORTLIST),
            covered,
            key=lambda name: (self._score(name, covered[name], total), -name),
        )
        scores: dict[str, float] = {}
        for name in shortlist:
            code, gain = self._finer(name, typed, words)
            share = covered[name] + _FINER * gain / total
            if share >= _LEAST_COVERED or covered[name] * total >= _FINER * self._lengths[name]:
                score = self._score(name, covered[name], total) + 2 * (share - covered[name])
                for each in (self._usual(code), code):
                    scores[each] = max(score, scores.get(each, 0))
        return sorted(scores, key=lambda code: -scores[code])

    def _score(self, name: int, covered: float, total: float) -> float:
        """How much of the query the name holds counts double, against how little else it says."""
        return 2 * covered + min(1.0, covered * total / self._lengths[name]) + self._names[name][2]

    def _word(self, typed: str) -> _Word:
        begun = _starting(self._vocabulary, typed) if not typed.isdigit() else []
        terms = dict.fromkeys(begun if len(typed) > 1 else [], _PREFIX)
        if typed in self._postings:
            return _Word(self._weight(typed), terms | {typed: 1.0})
        if not terms and len(typed) >= _SHORTEST_MISSPELT:
            near = process.extract(typed, self._vocabulary, scorer=OSA.distance, score_cutoff=1)
            terms = {term: _MISSPELT for term, *_ in near}
        return _Word(min(map(self._weight, terms), default=self._weight(typed)), terms)

    def _weight(self, term: str) -> float:
        return math.log(2 + len(self._names) / (1 + len(self._postings.get(term, ()))))

    def _finer(self, name: int, typed: list[_Word], words: str) -> tuple[str, float]:
        """The code near a name's own whose title has the other typed words, and their weight."""
        code, terms, _ = self._names[name]
        key, said = _key(code), set(_terms(self._titles[code][0]))
        left = [word for word in typed if word.terms.keys().isdisjoint(terms)]
        if _is_procedure(code):
            chosen = pcs.specify(code, fold(words).split())
            is_finer = chosen != code and chosen in self._titles
            return (chosen, sum(word.weight for word in left)) if is_finer else (code, 0.0)
        # "Basocelular" is a name of C44 as a whole, and tells which of its codes is meant.
        unsaid = [word for word in typed if word.terms.keys().isdisjoint(said)]
        wanted = left or ([] if self._is_final(code) else unsaid)
        if not wanted or not _NESTS.match(key):
            return code, 0.0
        # "Fractura de cadera" is also a name of the siblings of its unspecified code.
        while left and len(key) > _SHORTEST_CODE and self._is_default(key):
            key = key[:-1]

        def fit(other: str) -> tuple[float, bool, int]:
            own = _terms(self._titles[other][0])
            gain = sum(word.weight for word in wanted if not word.terms.keys().isdisjoint(own))
            return gain, other == code, -len(set(own) - said)

        best = max(self._below(key), key=fit)
        return best, fit(best)[0] if left else 0.0

    def _is_default(self, key: str) -> bool:
        """Whether a code says nothing that the code above it doesn't, as J18.9 and J18."""
        if key not in self._by_key or len(key) == 7:
            return True
        title = self._titles[self._by_key[key]][0]
        return _pattern("unspecified").search(fold(title)) is not None

    def _usual(self, code: str) -> str:
        """The final code that is meant when nothing more is said, or else the code itself."""
        if self._is_final(code):
            return code
        said = set(_terms(self._titles[code][0]))

        titles = {c: fold(self._titles[c][0]) for c in self._below(_key(code)) if self._is_final(c)}
        plain = [
            c for c in titles if said.issuperset(_terms(_pattern("defaults").sub("", titles[c])))
        ]
        return max(plain, key=lambda c: titles[c].count("no especificad"), default=code)

    @functools.cached_property
    def _names(self) -> list[tuple[str, tuple[str, ...], float]]:
        return list(self._list_names())

    def _list_names(self) -> Iterator[tuple[str, tuple[str, ...], float]]:
        """Each name's code, terms and bonus."""
        above = "\0"
        for code, (title, *synonyms) in self._titles.items():
            # Half of CIE-10-ES only adds a seventh character, and `_finer` reaches those.
            if len(code) != 8 or not title.startswith(above):
                above = title + ", "
                yield code, search_terms(title), 0.0
            bonus = _SYNONYM + _FINAL * bool(synonyms and self._is_final(code))
            for place, name in enumerate(synonyms):
                yield code, search_terms(name), bonus + _FIRST / (1 + place)

    @functools.cached_property
    def _postings(self) -> dict[str, list[int]]:
        postings = defaultdict(list)
        for number, (_, terms, _) in enumerate(self._names):
            for term in terms:
                postings[term].append(number)
        return dict(postings)

    @functools.cached_property
    def _vocabulary(self) -> list[str]:
        return sorted(self._postings)

    @functools.cached_property
    def _lengths(self) -> list[float]:
        weights = {term: self._weight(term) for term in self._postings}
        return [sum(map(weights.__getitem__, terms)) for _, terms, _ in self._names]


_terms = functools.lru_cache(maxsize=1 << 14)(search_terms)


def _is_procedure(code: str) -> bool:
    return len(code) == pcs.LENGTH and "." not in code and pcs.is_possible(code)


def _procedure_titles() -> dict[str, tuple[str, ...]]:
    names = pcs.procedure_names()
    codes = sorted({*names, *pcs.possible_codes()})
    return {code: (pcs.title(code) or code, *names.get(code, ())) for code in codes}


def _key(code: str) -> str:
    return _NOT_CODE.sub("", code.lower())


def _starting(ordered: list[str], start: str) -> list[str]:
    following = (ordered[at] for at in range(bisect.bisect_left(ordered, start), len(ordered)))
    return list(itertools.takewhile(lambda each: each.startswith(start), following))


@functools.cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(read_toml("words.toml")["search"][name], re.VERBOSE)
