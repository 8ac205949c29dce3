"""The procedures of this stay that an inpatient record reports."""

from collections.abc import Iterator

from cascade.coding.entries import Entries, Entry, enter
from cascade.coding.lexicon import term_of, terms_listed
from cascade.coding.mentions import Mention, note_terms, procedure_words
from cascade.coding.ranges import classes_of, mapped
from cascade.coding.report import BACKGROUND, LISTS, PLANS, Report
from ontology import pcs
from ontology.codes import PROCEDURE

_INSPECTION, _TRANSPLANT = "J", "Y"
_EXACT = 0.6
# How many sentences about the diagnosis are read for a side, so that a long note stays quick.
_CONSULTED = 12


def read_procedures(report: Report, entries: Entries) -> Entries:
    """The procedures done. The status codes that their words also name leave `entries`."""
    done = [m for m in report.mentions if m.kind == PROCEDURE and _is_done(report, m)]
    _drop_statuses(report, entries, done)
    _enter_statuses(report, entries, done)
    found: Entries = {}
    by_operation: dict[str, Mention] = {}
    for mention in sorted(done, key=lambda m: (m.section != "procedures", m.start)):
        first = by_operation.setdefault(mention.specified[:3], mention)
        is_same = first.code == mention.code or first.specified[:4] == mention.specified[:4]
        is_repeat = is_same and report.sentence(first) != report.sentence(mention)
        for code in _codes(report, first if is_repeat else mention, entries):
            found.setdefault(code, Entry(code, PROCEDURE)).mentions.append(mention)
    # Guideline B3.11: looking at a part is not coded beside an operation on it.
    operated = {code[:2] for code in found if code[2] != _INSPECTION}
    return {
        code: entry
        for code, entry in found.items()
        if not (code[0] == "0" and code[2] == _INSPECTION and code[:2] in operated)
    }


def _is_done(report: Report, mention: Mention) -> bool:
    if mention.status != "present" or not pcs.is_reported(mention.specified):
        return False
    if mention.exactness < _EXACT or report.after(mention, "dated"):
        return False
    if mention.section in LISTS and _is_part_of_diagnosis(report, mention):
        return False
    if mention.section == "procedures":
        return not report.before(mention, "former")
    if report.before(mention, "done"):
        return mention.section != "history" and not report.after(mention, "elsewhere")
    if note_terms(report.analysis).terms[mention.place[0]] in terms_listed("also_findings"):
        return False
    if mention.section in (*PLANS, "family") or report.is_background(mention):
        return False
    is_other_time = report.before(mention, "planned") or report.after(mention, "elsewhere")
    return not (is_other_time or any(report.before(mention, p) for p in ("former", "in_passing")))


def _is_part_of_diagnosis(report: Report, mention: Mention) -> bool:
    """A list of diagnoses names transplants, treatments, and "infección de prótesis"."""
    places = (diagnosis.place for diagnosis in report.item(mention))
    is_within = any(mention.place[0] in own[1:] or set(mention.place) < set(own) for own in places)
    return is_within or mention.code[0] not in "01" or mention.code[2] == _TRANSPLANT


def _drop_statuses(report: Report, entries: Entries, done: list[Mention]) -> None:
    """An operation names an absent organ among the antecedents, but not on the day it is done."""
    for code, entry in list(entries.items()):
        if "surgical" in classes_of(code) and not any(
            _is_earlier(report, mention, done) for mention in entry.mentions
        ):
            del entries[code]


def _enter_statuses(report: Report, entries: Entries, done: list[Mention]) -> None:
    """What an earlier operation left: an absent organ, a graft or an implant."""
    for mention in report.mentions if report.clinical else ():
        if mention.kind == PROCEDURE and mention.status in ("present", "past"):
            code = mapped(mention.specified, "operated")
            is_new = code and not any(other[:5] == code[:5] for other in entries)
            is_old = mention.status == "past" or mention.section in BACKGROUND
            if is_new and is_old and mention not in done and mention.section not in PLANS:
                enter(entries, code, [mention])


def _is_earlier(report: Report, mention: Mention, done: list[Mention]) -> bool:
    named = (each for each in report.mentions if each.kind == PROCEDURE)
    if any(each.start < mention.end and mention.start < each.end for each in done):
        return False
    if mention.status == "past" or report.is_background(mention):
        return not report.before(mention, "planned")
    if report.before(mention, "former") or report.after(mention, "dated"):
        return True
    if any(report.before(mention, phrase) for phrase in ("done", "planned", "for_treatment")):
        return False
    is_named_again = any(each.start < mention.end and mention.start < each.end for each in named)
    is_done_now = any(mapped(m.specified, "operated")[:5] == mention.specified[:5] for m in done)
    return mention.section != "procedures" and not is_done_now and not (done and is_named_again)


def _codes(report: Report, mention: Mention, entries: Entries) -> Iterator[str]:
    """A side or a site that the procedure's sentence lacks is that of the main diagnosis."""
    words = procedure_words(report.analysis, mention.start)
    if mention.code[0] == "0":
        cues = (cue for cue in report.cues.get("#keyhole", ()) if not report.is_background(cue))
        words += ["laparoscopia"] * any(cue.status == "present" for cue in cues)
    if entries and pcs.lacks_side(mention.code, words):
        main = max(entries.values(), key=lambda entry: entry.claim)
        told = sorted(main.mentions, key=lambda each: each.section not in LISTS)
        for each in (*told[:_CONSULTED], *report.cues.get("#lesion", [])[:_CONSULTED]):
            words += procedure_words(report.analysis, each.start)
        words += [side for side in ("derecho", "izquierdo") if term_of(side) in report.side]
    # PCS has no code for an unknown side, and a record holds no guess.
    if not pcs.lacks_side(mention.code, words):
        yield pcs.specify(mention.code, words)
    if other := pcs.other_side(mention.code, words):
        yield other
