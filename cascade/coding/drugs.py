"""What a note says of each drug: taken for long, not taken, overdosed, harmful or not borne."""

from bisect import bisect_left

from cascade.coding.entries import Entries, enter
from cascade.coding.lexicon import phrase
from cascade.coding.mentions import Mention
from cascade.coding.ranges import classes_of
from cascade.coding.report import DRUG, LISTS, Report

_NONE = "-"
_ACCIDENT, _SELF_HARM, _ADVERSE_EFFECT, _UNDERDOSING = "1A", "2A", "5A", "6A"
# A poisoning is coded before its effects.
_POISONING_CLAIM = 200.0


def enter_drugs(report: Report, entries: Entries, affirmed: list[Mention]) -> None:
    for cue, mentions in report.cues.items():
        if cue[0] == DRUG:
            long_term, stem, allergy = cue[1:].split()
            for drug in mentions:
                if report.before(drug, "allergy"):
                    enter(entries, allergy, [drug])
                elif _is_poisoning(report, drug):
                    intent = _SELF_HARM if "#self_harm" in report.cues else _ACCIDENT
                    enter(entries, stem + intent, [drug], _POISONING_CLAIM)
                else:
                    _enter_use(report, entries, affirmed, drug, long_term, stem)


def _is_poisoning(report: Report, drug: Mention) -> bool:
    """A drug's toxicity when taken as prescribed is an adverse effect."""
    is_meant = "#self_harm" in report.cues and report.before(drug, "intake")
    is_now = drug.status != "past" and drug.section not in ("history", "medication")
    return is_now and (is_meant or report.before(drug, "overdose"))


def _enter_use(
    report: Report,
    entries: Entries,
    affirmed: list[Mention],
    drug: Mention,
    long_term: str,
    stem: str,
) -> None:
    if report.before(drug, "abandoned") and drug.section != "history":
        enter(entries, stem + _UNDERDOSING, [drug])
    elif effect := _effect_of(report, drug, affirmed):
        own = next((entry for entry in entries.values() if effect in entry.mentions), None)
        is_late = own.poa == "N" if own else report.before(effect, "late")
        own = own or enter(entries, effect.specified, [effect], 0.0, "N" if is_late else "S")
        enter(entries, stem + _ADVERSE_EFFECT, [drug, effect], poa=own.poa or "S")
    if long_term != _NONE and _is_habitual(report, drug):
        enter(entries, long_term, [drug])


def _effect_of(report: Report, drug: Mention, affirmed: list[Mention]) -> Mention | None:
    """The diagnosis in "hiponatremia grave secundaria a la tiazida"."""
    at = bisect_left(affirmed, drug.place[0], key=lambda mention: mention.place[0])
    earlier = [m for m in affirmed[max(at - 3, 0) : at] if "by_rule" not in classes_of(m.code)]
    if not earlier or report.sentence(effect := earlier[-1]) != report.sentence(drug):
        return None
    between = report.words(effect.start, drug.start)
    is_cause = phrase("caused").search(between) and drug.start - effect.end < 60
    return effect if is_cause and "status" not in classes_of(effect.specified) else None


def _is_habitual(report: Report, drug: Mention) -> bool:
    if report.before(drug, "stopped") or report.after(drug, "ended"):
        return False
    if drug.status == "past" and not report.before(drug, "habitual"):
        return report.analysis.text[drug.start - 1] == "("
    if (
        report.is_background(drug)
        or report.before(drug, "comorbid")
        or report.before(drug, "habitual")
    ):
        return True
    return drug.section in LISTS and report.before(drug, "treated")
