"""A cancer that a note describes and does not name. cancer.toml has the criteria."""

import functools
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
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
    found = _terms_in(analysis.words)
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

    signs = affirmed(criterion.sign)
    if criterion.site:
        sites = found.get(criterion.site, ())
        signs = [at for at in signs if any(_is_beside(at, site, analysis) for site in sites)]
    if signs and criterion.nearby:
        nearby = affirmed(criterion.nearby)
        signs = [at for at in signs if any(abs(at - other) <= _NEARBY for other in nearby)]
    if not signs or (criterion.also and not affirmed(criterion.also)):
        return False
    # Most referrals give no age, and a missed cancer costs more than a needless look.
    is_old_enough = analysis.age is None or analysis.age >= criterion.from_age
    return is_old_enough and not any(map(affirmed, criterion.unless))


def _is_beside(sign: int, site: int, analysis: Analysis) -> bool:
    """A site follows its sign, or comes just before it, as in "lengua con úlcera"."""
    if not -_BESIDE // 2 <= site - sign <= _BESIDE:
        return False
    first, last = sorted((analysis.starts[sign], analysis.starts[site]))
    return any(start <= first and last < end for start, end in analysis.sentences)


def _terms_in(words: list[str]) -> dict[str, list[int]]:
    """Where each term starts. The longest wording wins, so "cuello uterino" is no neck."""
    found = defaultdict(list)
    wordings, done = _wordings(), 0
    for at, word in enumerate(words):
        if word in wordings and at >= done:
            matches = [(own, t) for own, t in wordings[word] if words[at : at + len(own)] == own]
            longest = max((len(own) for own, _term in matches), default=0)
            for term in {term for own, term in matches if len(own) == longest}:
                found[term].append(at)
            done = at + longest
    return found


@functools.cache
def _wordings() -> dict[str, list[tuple[list[str], str]]]:
    """Each wording with its term, under its first word."""
    wordings = defaultdict(list)
    for term, patterns in _data()["terms"].items():
        for wording in expand(patterns):
            words = tokenize(wording).words
            wordings[words[0]].append((words, term))
    return dict(wordings)


@functools.cache
def _criteria() -> list[_Criterion]:
    return [_Criterion(**each) for each in _data()["criteria"]]


@functools.cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
