"""A cancer that a note describes and does not name. cancer.toml has the criteria."""

import functools
import tomllib
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress, count
from pathlib import Path
from typing import Any

from cascade.analysis import Analysis
from cascade.analysis.tokens import tokenize
from cascade.checking.messages import Check
from cascade.reports.language import _, current_language
from ontology.codes import ICD10, is_cancer
from ontology.resources import expand

# In words. A site stands beside its sign, and a duration may come a clause later.
_BESIDE, _NEARBY = 6, 20


@dataclass(frozen=True)
class _Criterion:
    code: str
    en: str
    es: str
    sign: str
    site: str = ""
    nearby: str = ""
    also: str = ""
    unless: Sequence[str] = ()
    from_age: float = 0


def suspected_cancers(
    analysis: Analysis, selected: Iterable[str] = (), system: str = ICD10
) -> list[Check]:
    """A check for each criterion for a suspected cancer referral that the note meets.

    Args:
        analysis: the note.
        selected: the codes that it is given. If one is a cancer, nothing is being missed.
        system: their system.
    """
    if not (found := _terms_in(analysis.words)):
        return []
    met: dict[str, _Criterion] = {}
    for criterion in _criteria():
        if criterion.sign in found and _meets(criterion, found, analysis):
            met.setdefault(criterion.code, criterion)
    if met and any(is_cancer(code, system) for code in selected):
        return []
    return [_check(criterion) for criterion in met.values()]


def _check(criterion: _Criterion) -> Check:
    text = _(
        "The note describes %(sign)s, a criterion for referral on suspicion of cancer. "
        "Have a clinician read it.",
        sign=getattr(criterion, current_language()),
    )
    return Check("suspected_cancer", (criterion.code,), text)


def _meets(criterion: _Criterion, found: Mapping[str, list[int]], analysis: Analysis) -> bool:
    def affirmed(term: str) -> list[int]:
        places = found.get(term, ())
        statuses = (analysis.status_of(analysis.starts[at], analysis.ends[at]) for at in places)
        return [at for at, s in zip(places, statuses, strict=True) if s in ("present", "uncertain")]

    if not all(
        term in found for term in (criterion.site, criterion.nearby, criterion.also) if term
    ):
        return False
    signs = affirmed(criterion.sign)
    if criterion.site:
        signs = [at for at in signs if _has_site(at, found[criterion.site], analysis)]
    if signs and criterion.nearby:
        nearby = affirmed(criterion.nearby)
        signs = [at for at in signs if _between(nearby, at - _NEARBY, at + _NEARBY)]
    if not signs or (criterion.also and not affirmed(criterion.also)):
        return False
    # Most referrals give no age, and a missed cancer costs more than a needless look.
    is_old_enough = analysis.age is None or analysis.age >= criterion.from_age
    return is_old_enough and not any(map(affirmed, criterion.unless))


def _between(places: Sequence[int], first: int, last: int) -> Sequence[int]:
    return places[bisect_left(places, first) : bisect_right(places, last)]


def _has_site(sign: int, sites: Sequence[int], analysis: Analysis) -> bool:
    """A site follows its sign in one sentence, or comes just before it: "lengua con úlcera"."""

    def sentence(at: int) -> int:
        return bisect_left(analysis.sentences, (analysis.starts[at] + 1,))

    beside = _between(sites, sign - _BESIDE // 2, sign + _BESIDE)
    return any(sentence(site) == sentence(sign) for site in beside)


def _terms_in(words: list[str]) -> dict[str, list[int]]:
    """Where each term starts. The longest wording wins, so "cuello uterino" is no neck."""
    found: dict[str, list[int]] = {}
    wordings, done = _wordings(), 0
    for at in compress(count(), map(wordings.__contains__, words)):
        if at < done:
            continue
        wording, end, longest = words[at], at + 1, set()
        while (terms := wordings.get(wording)) is not None:
            if terms:
                longest, done = terms, end
            wording = f"{wording} {words[end] if end < len(words) else ''}"
            end += 1
        for term in longest:
            found.setdefault(term, []).append(at)
    return found


@functools.cache
def _wordings() -> dict[str, set[str]]:
    """Each wording's terms. The first words of a longer one are there too, maybe with none."""
    wordings: dict[str, set[str]] = {}
    for term, patterns in _data()["terms"].items():
        for wording in expand(patterns):
            words = tokenize(wording).words
            for length in range(1, len(words)):
                wordings.setdefault(" ".join(words[:length]), set())
            wordings.setdefault(" ".join(words), set()).add(term)
    return wordings


@functools.cache
def _criteria() -> list[_Criterion]:
    return [_Criterion(**each) for each in _data()["criteria"]]


@functools.cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
