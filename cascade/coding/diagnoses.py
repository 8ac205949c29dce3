"""From mentions to diagnoses: one code for each disease, with all that the note says of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cascade.coding.entries import Entries, enter
from cascade.coding.lexicon import SIDES, phrase
from cascade.coding.mentions import Mention, specify_for
from cascade.coding.principal import claim_of, last_resort, weight
from cascade.coding.ranges import classes_of, mapped
from cascade.coding.report import LISTS, PLANS, Report
from cascade.coding.selecting import (
    EXACT,
    is_late,
    is_past,
    is_reported,
    is_ruled_out,
    without_cured,
    without_echoes,
)
from cascade.coding.specifying import is_unspecified, title_terms
from ontology import checks
from ontology.codes import DIAGNOSIS

_TRUST = {"principal": 0, "diagnoses": 1, "tests": 3, "examination": 3}
# How many of a disease's mentions lend their words to the others, so that a long note stays quick.
_POOLED = 12
# Metastasis to no known site.
_SPREAD = "C79.9"


def read_diagnoses(report: Report) -> tuple[Entries, list[Mention]]:
    """The record before the coding rules, and every mention of something that the patient has."""
    entries: Entries = {}
    current: list[Mention] = []
    past: list[Mention] = []
    for mention in without_echoes(report, _one_for_each_place(report)):
        is_relatives = "relative" in classes_of(mention.specified)
        if is_relatives or "family" in (mention.status, mention.section):
            if mention.status != "negated" and not report.before(mention, "unrelated"):
                _enter_history(entries, mention, "family", "relative")
        elif not (mention.status in ("negated", "hypothetical") or is_ruled_out(report, mention)):
            (past if is_past(report, mention) else current).append(mention)
    current = without_cured(report, current, past)
    affirmed = [m for m in current if m.status != "uncertain" or m.section in LISTS]
    reported = [mention for mention in current if is_reported(report, mention)]
    reported += last_resort(report, current or past, reported)
    _enter_reported(report, entries, reported, affirmed)
    for mention in past:
        is_still_had = any(code[:5] == mention.specified[:5] for code in entries)
        if not is_still_had or "episode" in classes_of(mention.specified):
            _enter_history(entries, mention, "past", "status")
    return entries, affirmed


def _one_for_each_place(report: Report) -> Iterator[Mention]:
    """Where the same words name several codes, the likeliest that this patient can have."""

    def merit(mention: Mention) -> tuple[float, ...]:
        code = mention.specified
        fits = checks.fits(code, report.analysis.sex, report.analysis.age)
        says_more = len(code) > 3 and not (mention.clinical and is_unspecified(code))
        has_side = mention.clinical and bool(title_terms(code) & SIDES)
        is_usual = "rare" not in classes_of(code)
        return fits, mention.exactness, is_usual, has_side, says_more, len(mention.code)

    by_place = defaultdict(list)
    for mention in report.mentions:
        if mention.kind == DIAGNOSIS:
            by_place[mention.place, mention.context & SIDES].append(mention)
    best = (max(own, key=merit) if len(own) > 1 else own[0] for own in by_place.values())
    return (_without_primary_site(report, mention) for mention in best)


def _without_primary_site(report: Report, mention: Mention) -> Mention:
    is_secondary = mention.clinical and "secondary" in classes_of(mention.specified)
    if is_secondary and phrase("from_primary").search(report.words(mention.start, mention.end)):
        return replace(mention, code=_SPREAD, specified=_SPREAD, context=frozenset())
    return mention


def _enter_history(entries: Entries, mention: Mention, table: str, own_class: str) -> None:
    """The code that this table gives its disease, unless the name is of such a code already."""
    if mention.clinical and mention.section not in PLANS and mention.exactness >= EXACT:
        own = mention.specified
        if code := own if own_class in classes_of(own) else mapped(own, table):
            enter(entries, code, [mention])


def _enter_reported(
    report: Report, entries: Entries, reported: list[Mention], affirmed: list[Mention]
) -> None:
    families: dict[str, list[Mention]] = defaultdict(list)
    for mention in sorted(affirmed, key=_trust):
        if mention.section not in PLANS and len(family := families[_family(mention)]) < _POOLED:
            family.append(mention)
    listed = (m for m in reported if m.section in LISTS and "status" not in classes_of(m.specified))
    head = min(listed, key=_trust, default=None)
    for code, own in _by_code(report, reported, families).items():
        same = (m for m in families[_family(own[0])] if code[0] != "Z" or m.specified == code)
        mentions = list(dict.fromkeys([*own, *same]))
        claim, arose = claim_of(report, mentions), _arose_in_stay(report, code, mentions)
        if head in own:
            arose &= "complication" not in classes_of(code)
            claim += weight("heads_list" if report.opens_list(own[0]) else "first_known")
        enter(entries, code, mentions, claim - arose * weight("late"), "N" if arose else "S")


def _by_code(
    report: Report, reported: list[Mention], families: dict[str, list[Mention]]
) -> dict[str, list[Mention]]:
    """A family takes the code of its most trusted mention, unless it may hold several."""
    by_code: dict[str, list[Mention]] = defaultdict(list)
    firsts: dict[str, tuple[str, Mention]] = {}
    for mention in sorted(reported, key=_trust):
        family = _family(mention)
        code = _pooled(report, mention, families[family]) if mention.clinical else mention.code
        first_code, first = firsts.setdefault(family, (code, mention))
        is_one = "several" not in classes_of(code) or "injury" in classes_of(code)
        by_code[first_code if is_one and not _is_another(mention, first) else code].append(mention)
    return by_code


def _is_another(mention: Mention, first: Mention) -> bool:
    """Whether it is the other side, or the list of diagnoses has two diseases of one category."""
    if mention.place == first.place:
        return True
    if not mention.clinical or mention.section not in LISTS or is_unspecified(mention.specified):
        return False
    return first.place[0] != mention.place[0] or first.code[:5] != mention.code[:5]


def _arose_in_stay(report: Report, code: str, mentions: list[Mention]) -> bool:
    """Its first telling decides. That of a chronic disease does not date its complication."""
    told = [m for m in mentions if m.specified[:5] == code[:5]] or mentions
    if "comorbidity" not in classes_of(code):
        told = [m for m in told if "comorbidity" not in classes_of(m.specified)] or told
    first = min(told, key=lambda mention: (mention.section in LISTS, mention.start))
    return is_late(report, first) or any(report.after(mention, "acquired") for mention in told)


def _trust(mention: Mention) -> tuple[int, int, int]:
    trust = _TRUST.get(mention.section, 2)
    detail = len(title_terms(mention.specified)) if mention.clinical and trust >= 2 else 0
    return trust, mention.start if trust < 2 else -detail, -mention.end


def _family(mention: Mention) -> str:
    """The codes that are likely to be one disease, told more or less exactly."""
    if not mention.clinical:
        return mention.code
    return mention.specified[: 5 if "several" in classes_of(mention.specified) else 3]


def _pooled(report: Report, mention: Mention, family: Sequence[Mention]) -> str:
    """The code that all the family's words choose, and then those of the note's lesion."""
    if "status" in classes_of(mention.specified):
        return mention.specified
    code, context = mention.specified, mention.context
    if is_unspecified(code):
        code = next((m.specified for m in family if not is_unspecified(m.specified)), code)
    for other in family:
        # "TVP" after "trombosis de la vena poplítea" is the same one.
        if other.specified[:5] == code[:5] and title_terms(other.specified) > title_terms(code):
            code = other.specified
    for other in family:
        if other is not mention:
            said = other.context | title_terms(other.specified)
            context |= said - SIDES if context & SIDES else said
    code = specify_for(report.analysis, code, context)
    for said in report.lesions if "sited" in classes_of(code) else ():
        code = specify_for(report.analysis, code, said - SIDES if context & SIDES else said)
    if "sided" in classes_of(code) and not report.is_background(mention):
        code = specify_for(report.analysis, code, context if context & SIDES else report.side)
    return code
