"""Which of a note's mentions a record holds: those of this stay that are more than a finding."""

from collections.abc import Iterable, Iterator

from cascade.coding.lexicon import terms_listed
from cascade.coding.mentions import AMBIGUOUS, Mention, note_terms
from cascade.coding.ranges import classes_of, mapped, within
from cascade.coding.report import BACKGROUND, LISTS, PLANS, Report

# A looser match than this is believed only in the list of diagnoses, or for want of any other.
EXACT = 0.7

_FINDINGS = ("tests", "examination")
_ON_ARRIVAL = ("reason", "history", "medication", "examination")


def is_past(report: Report, mention: Mention) -> bool:
    classes = classes_of(mention.specified)
    if "status" in classes or "lasting" in classes:
        return "tested" in classes and report.after(mention, "over")
    if mention.status == "past":
        return mention.section != "principal"
    if "cancer" in classes:
        is_told = report.is_background(mention) or mention.section == "diagnoses"
        is_over = is_told and (report.after(mention, "cured") or report.before(mention, "former"))
        is_over = is_over or (mention.section == "none" and report.before(mention, "had"))
        return is_over and not report.after(mention, "active")
    is_brief = "episode" in classes or "notable" in classes
    if is_brief and mention.section != "principal" and report.after(mention, "dated"):
        return True
    if mention.section not in LISTS and _is_over(report, mention, classes):
        return True
    is_old = mention.section in BACKGROUND or report.before(mention, "former")
    if not is_old and report.is_background(mention):
        is_listed = any(code[:3] == mention.specified[:3] for code in report.listed_codes)
        is_old = (report.has_list and not is_listed) or report.before(mention, "had")
    return is_old and "episode" in classes and not report.after(mention, "ongoing")


def _is_over(report: Report, mention: Mention, classes: frozenset[str]) -> bool:
    """As in "varices operadas", "tiroidectomía por bocio en 2009" and "tras un catarro"."""
    if report.before(mention, "removed_for"):
        return report.is_background(mention) or report.after(mention, "dated")
    if "tested" in classes and report.before(mention, "preceding"):
        return True
    return mention.section in ("none", "history") and report.after(mention, "over")


def is_ruled_out(report: Report, mention: Mention) -> bool:
    """Whether it is a suspicion that the note goes on to deny."""
    return mention.status == "uncertain" and mention.start < report.denied.get(mention.specified, 0)


def without_echoes(report: Report, mentions: Iterable[Mention]) -> Iterator[Mention]:
    """After "hernia inguinal", "la hernia" is that one, and no second hernia of no known site."""
    terms, sites = note_terms(report.analysis).terms, terms_listed("sites")
    fuller: dict[str, Mention] = {}
    for mention in mentions:
        if len(mention.place) > 1:
            if mention.status == "present":
                fuller |= dict.fromkeys((terms[at] for at in mention.place), mention)
        elif (
            (told := fuller.get(terms[mention.place[0]]))
            and told.specified[:3] != mention.specified[:3]
            and mention.context & sites <= told.context
            and report.before(mention, "already_told")
        ):
            continue
        yield mention


def without_cured(report: Report, current: list[Mention], past: list[Mention]) -> list[Mention]:
    """A cancer that the antecedents give as cured stays so, unless the diagnoses list it."""
    cured = {m.specified[:3] for m in past if "cancer" in classes_of(m.specified)}
    cured -= {m.specified[:3] for m in current if m.section in LISTS or report.before(m, "named")}
    return [mention for mention in current if mention.specified[:3] not in cured]


def is_reported(report: Report, mention: Mention) -> bool:
    """Whether a record holds this mention, whatever else the note says."""
    classes = classes_of(mention.specified)
    is_vague = "vague" in classes or "vague" in classes_of(mention.code)
    if is_vague or mention.section in PLANS or "by_rule" in classes:
        return False
    if mention.section in LISTS:
        return _is_listed(report, mention, classes)
    if mention.status == "uncertain":
        is_told = "symptom" not in classes and report.before(mention, "concluded")
    else:
        is_told = "status" in classes or _is_told_as_diagnosis(report, mention, classes)
    return is_told and mention.exactness >= EXACT and not _is_set_aside(report, mention, classes)


def _is_listed(report: Report, mention: Mention, classes: frozenset[str]) -> bool:
    """The list of diagnoses is believed, but for a symptom whose cause it gives."""
    if mention.exactness < EXACT and any(m.exactness >= EXACT for m in report.item(mention)):
        return False
    if mention.exactness <= AMBIGUOUS and report.before(mention, "placed"):
        return False
    if "symptom" not in classes or "notable" in classes:
        return True
    causes = mapped(mention.specified, "causes")
    is_explained = any(within(code, causes) for code in report.listed_codes)
    return not is_explained and all("symptom" in classes_of(m.code) for m in report.item(mention))


def _is_set_aside(report: Report, mention: Mention, classes: frozenset[str]) -> bool:
    """Whether it is a first impression that proved wrong, or only the name of a test."""
    if report.before(mention, "mistaken"):
        return True
    if report.before(mention, "treated_as"):
        return report.has_list or report.after(mention, "failed")
    if "tested" in classes and report.before(mention, "test"):
        return not (report.after(mention, "positive") or report.before(mention, "positive"))
    return "tested" in classes and report.after(mention, "negative")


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
    if report.is_background(mention) or is_late(report, mention):
        return True
    if "finding" in classes:
        return mention.section == "course" and report.after(mention, "managed")
    return not (is_complaint and "episode" in classes)


def is_late(report: Report, mention: Mention) -> bool:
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
