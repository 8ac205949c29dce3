"""Which of a note's mentions are diagnoses of this stay, and which is the reason for it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from cascade.coding.entries import Entries, enter
from cascade.coding.lexicon import SIDES, table
from cascade.coding.mentions import Mention, specify_for
from cascade.coding.ranges import classes_of, mapped, weight_of, within
from cascade.coding.report import BACKGROUND, LISTS, PLANS, Report
from cascade.coding.specifying import is_unspecified, title_terms
from ontology import checks
from ontology.codes import DIAGNOSIS

_FINDINGS = ("tests", "examination")
_ON_ARRIVAL = ("reason", "history", "medication", "examination")
_TRUST = {"principal": 0, "diagnoses": 1, "tests": 3, "examination": 3}
# A looser match than this is believed only in the list of diagnoses, or for want of any other.
_EXACT = 0.7


def read_diagnoses(report: Report) -> tuple[Entries, list[Mention]]:
    """The record before the coding rules, and every mention of something that the patient has."""
    entries: Entries = {}
    current, past = [], []
    for mention in _one_for_each_place(report):
        is_relative = "relative" in classes_of(mention.specified)
        if is_relative or mention.status == "family" or mention.section == "family":
            if report.clinical and mention.status != "negated" and not _is_pregnancy(mention):
                _enter_mapped(entries, mention, "family")
        elif mention.status not in ("negated", "hypothetical"):
            (past if _is_past(report, mention) else current).append(mention)
    current = _without_cured(report, current, past)
    affirmed = [m for m in current if m.status != "uncertain" or m.section in LISTS]
    reported = [mention for mention in current if _is_reported(report, mention)]
    if not any(_can_lead(report, mention) for mention in reported):
        reported += _best_of_the_rest(report, current or past, reported)
    _enter_reported(report, entries, reported, affirmed)
    for mention in past if report.clinical else ():
        if not any(code[:5] == mention.specified[:5] for code in entries) or _recurs(mention):
            _enter_mapped(entries, mention, "past")
    return entries, affirmed


def _one_for_each_place(report: Report) -> Iterable[Mention]:
    """Where the same words name several codes, the likeliest that this patient can have."""
    sex, age = report.analysis.sex, report.analysis.age
    diagnoses = (mention for mention in report.mentions if mention.kind == DIAGNOSIS)
    for _, group in groupby(diagnoses, key=lambda mention: mention.place):
        rivals = list(group)
        yield (
            rivals[0]
            if len(rivals) == 1
            else max(
                rivals,
                key=lambda m: (
                    checks.fits(m.specified, sex, age),
                    m.exactness,
                    "rare" not in classes_of(m.specified),
                    len(m.specified) > 3 and not (m.clinical and is_unspecified(m.specified)),
                    len(m.code),
                ),
            )
        )


def _is_pregnancy(mention: Mention) -> bool:
    return mention.code.startswith(("O", "Z3"))


def _enter_mapped(entries: Entries, mention: Mention, table_name: str) -> None:
    if mention.section not in PLANS and mention.exactness >= _EXACT:
        own = mention.specified
        is_own = ("relative" if table_name == "family" else "status") in classes_of(own)
        if code := own if is_own else mapped(own, table_name):
            enter(entries, code, [mention])


def _recurs(mention: Mention) -> bool:
    return "episode" in classes_of(mention.specified)


def _is_past(report: Report, mention: Mention) -> bool:
    classes = classes_of(mention.specified)
    if "status" in classes or "lasting" in classes:
        return "tested" in classes and report.after(mention, "over")
    if mention.status == "past":
        return mention.section != "principal"
    if "cancer" in classes:
        is_told = report.is_background(mention) or mention.section == "diagnoses"
        is_over = is_told and (report.after(mention, "cured") or report.before(mention, "former"))
        return is_over and not report.after(mention, "active")
    is_brief = "episode" in classes or "notable" in classes
    if is_brief and mention.section != "principal" and report.after(mention, "dated"):
        return True
    if mention.section not in LISTS and _is_over(report, mention, classes):
        return True
    is_old = mention.section in BACKGROUND or report.before(mention, "former")
    is_old = is_old or (report.is_background(mention) and report.before(mention, "had"))
    return is_old and "episode" in classes and not report.after(mention, "ongoing")


def _is_over(report: Report, mention: Mention, classes: frozenset[str]) -> bool:
    """As in "varices operadas", "tiroidectomía por bocio en 2009" and "tras un catarro"."""
    if report.before(mention, "removed_for"):
        return report.is_background(mention) or report.after(mention, "dated")
    if "tested" in classes and report.before(mention, "preceding"):
        return True
    return mention.section in ("none", "history") and report.after(mention, "over")


def _without_cured(report: Report, current: list[Mention], past: list[Mention]) -> list[Mention]:
    """A cancer that the antecedents give as cured stays so, unless the diagnoses list it."""
    cured = {m.specified[:3] for m in past if "cancer" in classes_of(m.specified)}
    cured -= {m.specified[:3] for m in current if m.section in LISTS or report.before(m, "named")}
    return [mention for mention in current if mention.specified[:3] not in cured]


def _is_reported(report: Report, mention: Mention) -> bool:
    """Whether a record holds this mention, whatever else the note says."""
    classes = classes_of(mention.specified)
    if (
        mention.section in PLANS
        or "by_rule" in classes
        or "vague" in classes | classes_of(mention.code)
    ):
        return False
    if mention.exactness < _EXACT and any(m.exactness >= _EXACT for m in report.item(mention)):
        return False
    if mention.section in LISTS:
        return (
            "symptom" not in classes or "notable" in classes or not _is_explained(report, mention)
        )
    if mention.exactness < _EXACT:
        return False
    if mention.status == "uncertain":
        is_told = "symptom" not in classes and report.before(mention, "concluded")
    else:
        is_told = "status" in classes or _is_told_as_diagnosis(report, mention, classes)
    if not is_told or report.before(mention, "mistaken"):
        return False
    if report.before(mention, "treated_as") and (
        report.has_list or report.after(mention, "failed")
    ):
        return False
    if "tested" in classes and report.before(mention, "test"):
        return report.after(mention, "positive") or report.before(mention, "positive")
    return not ("tested" in classes and report.after(mention, "negative"))


def _is_explained(report: Report, symptom: Mention) -> bool:
    """Whether the list of diagnoses gives a symptom's cause, in its item or as a usual one."""
    causes = mapped(symptom.specified, "causes")
    return any(within(m.specified, causes) for m in report.listed) or any(
        "symptom" not in classes_of(m.code) for m in report.item(symptom)
    )


def _is_told_as_diagnosis(report: Report, mention: Mention, classes: frozenset[str]) -> bool:
    """Outside the list of diagnoses, much that a note names is only a complaint or a finding."""
    is_complaint = report.has_list and mention.section in ("reason", "illness")
    if "symptom" in classes or "encounter" in classes:
        return "notable" in classes and not is_complaint and mention.section not in _FINDINGS
    if "telling" in classes or ("injury" in classes and report.tells_of_accident):
        return True
    if mention.section in _FINDINGS:
        is_sought = report.explains(mention) > 1 or report.before(mention, "concluded")
        return is_sought and "finding" not in classes and not report.has_list
    if report.is_background(mention) or _is_late(report, mention):
        return True
    if "finding" in classes:
        return mention.section == "course" and report.after(mention, "managed")
    return not (is_complaint and "episode" in classes)


def _can_lead(report: Report, mention: Mention) -> bool:
    """Whether this could be why the patient came, which an antecedent is not."""
    classes = classes_of(mention.specified)
    if "status" not in classes and (mention.section in LISTS or report.explains(mention)):
        return True
    if "status" in classes or (report.is_background(mention) and "episode" not in classes):
        return False
    return classes.isdisjoint(("comorbidity", "symptom")) and not _is_late(report, mention)


def _best_of_the_rest(report: Report, rest: list[Mention], taken: list[Mention]) -> list[Mention]:
    """With no diagnosis made, the principal is a suspicion, a finding or a symptom."""
    others = [m for m in rest if m not in taken and checks.can_be_principal(m.specified)]
    if len(others) == 1 and not taken:
        return others
    others = [m for m in others if not (taken and m.section in PLANS)]
    return [max(others, key=lambda mention: _claim(report, [mention]))] if others else []


def _enter_reported(
    report: Report, entries: Entries, reported: list[Mention], affirmed: list[Mention]
) -> None:
    """One code for the mentions of one disease, with all that any of them says of it."""
    families: dict[str, list[Mention]] = defaultdict(list)
    for mention in sorted(affirmed, key=_trust):
        if mention.section not in PLANS:
            families[_family(report, mention)].append(mention)
    listed = (m for m in reported if m.section in LISTS and "status" not in classes_of(m.specified))
    head = min(listed, key=lambda m: (m.section != "principal", m.start), default=None)
    by_code: dict[str, list[Mention]] = defaultdict(list)
    first_of: dict[str, str] = {}
    for mention in sorted(reported, key=_trust):
        family = _family(report, mention)
        code = _pooled(report, mention, families[family]) if report.clinical else mention.code
        is_one = "several" not in classes_of(code) or "injury" in classes_of(code)
        if is_one and not _is_another(mention, by_code, first_of, family):
            code = first_of.setdefault(family, code)
        by_code[code].append(mention)
    for code, own in by_code.items():
        family = families[_family(report, own[0])]
        same = [m for m in family if m not in own and (code[0] != "Z" or m.specified == code)]
        told = [m for m in own + same if m.specified[:5] == code[:5]] or own
        if "comorbidity" not in classes_of(code):
            told = [m for m in told if "comorbidity" not in classes_of(m.specified)] or told
        is_late = _is_late(report, min(told, key=lambda m: (m.section in LISTS, m.start)))
        is_late = is_late or any(report.after(mention, "acquired") for mention in told)
        claim = _claim(report, own + same)
        if head in own:
            is_late &= "complication" not in classes_of(code)
            claim += _weights()["heads_list" if report.opens_list(head) else "first_known"]
        claim -= is_late * _weights()["late"]
        enter(entries, code, own + same, claim, "N" if is_late else "S")


def _is_another(
    mention: Mention, by_code: dict[str, list[Mention]], first_of: dict[str, str], family: str
) -> bool:
    """Whether the list of diagnoses names a second disease of one category."""
    first = by_code.get(first_of.get(family, ""))
    if not first or mention.section not in LISTS or is_unspecified(mention.specified):
        return False
    return first[0].place[0] != mention.place[0] or first[0].code[:5] != mention.code[:5]


def _trust(mention: Mention) -> tuple[int, int, int]:
    trust = _TRUST.get(mention.section, 2)
    return trust, mention.start if trust < 2 else -len(title_terms(mention.specified)), -mention.end


def _family(report: Report, mention: Mention) -> str:
    """The codes that are likely to be one disease, told more or less exactly."""
    if not report.clinical:
        return mention.code
    return mention.specified[: 5 if "several" in classes_of(mention.specified) else 3]


def _pooled(report: Report, mention: Mention, family: Sequence[Mention]) -> str:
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


def _is_late(report: Report, mention: Mention) -> bool:
    """Whether it is told as arising during the stay."""
    if mention.section in _ON_ARRIVAL or "lasting" in classes_of(mention.specified):
        return False
    if "cancer" in classes_of(mention.specified) or report.is_background(mention):
        return False
    if "complication" in classes_of(mention.specified) and report.operations:
        return True
    if mention.section == "course" and report.before(mention, "arises"):
        return True
    return report.before(mention, "late") or report.after(mention, "acquired")


def _weights() -> dict[str, float]:
    return table("guidelines")["claims"]  # type: ignore[no-any-return]


def _claim(report: Report, mentions: Sequence[Mention]) -> float:
    """The claim of one code's mentions to be the principal diagnosis."""
    weights = _weights()
    claim = weight_of(
        mentions[0].code if "vague" in classes_of(mentions[0].code) else mentions[0].specified
    )
    claim += weights["repeated"] * min(len({mention.start for mention in mentions}) - 1, 3)
    claim += weights["explains"] * report.explains(mentions[0])
    return claim + max(_standing(report, mention) for mention in mentions)


def _standing(report: Report, mention: Mention) -> float:
    weights = _weights()
    standing = weights["sections"].get(mention.section, 0)  # type: ignore[attr-defined]
    standing += weights["exactness"] * (mention.exactness - 1)
    standing -= weights["later"] * mention.start / len(report.analysis.text)
    if mention.section in LISTS:
        return standing
    if report.is_background(mention):
        standing += weights["background"]
    for name in ("admitted", "concluded"):
        standing += weights[name] * report.before(mention, name)
    return standing + weights["uncertain"] * (mention.status == "uncertain")  # type: ignore[no-any-return]
