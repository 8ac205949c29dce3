"""The procedures of this stay that an inpatient record reports."""

from collections.abc import Iterator

from cascade.coding.entries import Entries, Entry
from cascade.coding.mentions import Mention, procedure_words
from cascade.coding.ranges import classes_of
from cascade.coding.report import LISTS, PLANS, Report
from ontology import pcs
from ontology.codes import PROCEDURE

_INSPECTION, _DIAGNOSTIC = "J", "X"


def read_procedures(report: Report, entries: Entries) -> Entries:
    """The procedures done. The status codes that their words also name leave `entries`."""
    done = [m for m in report.mentions if m.kind == PROCEDURE and _is_done(report, m)]
    _drop_statuses(report, entries, done)
    found: Entries = {}
    by_operation: dict[str, Mention] = {}
    for mention in sorted(done, key=lambda m: (m.section != "procedures", m.start)):
        first = by_operation.setdefault(_operation(mention), mention)
        is_repeat = (
            report.sentence(first) != report.sentence(mention) and first.code == mention.code
        )
        for code in _codes(report, first if is_repeat else mention, entries):
            found.setdefault(code, Entry(code, PROCEDURE)).mentions.append(mention)
    # Guideline B3.11: looking at a part is not coded beside an operation on it.
    operated = {code[:2] for code in found if code[2] != _INSPECTION}
    return {
        code: entry
        for code, entry in found.items()
        if not (code[0] == "0" and code[2] == _INSPECTION and code[:2] in operated)
    }


def _operation(mention: Mention) -> str:
    return mention.code


def _is_done(report: Report, mention: Mention) -> bool:
    if mention.status != "present" or not pcs.is_reported(mention.specified):
        return False
    if mention.section == "procedures":
        return not report.before(mention, "former")
    if mention.section in (*PLANS, "family") and not report.before(mention, "done"):
        return False
    if report.is_background(mention) and not report.before(mention, "done"):
        return False
    is_other_time = report.before(mention, "planned") or report.after(mention, "elsewhere")
    return not is_other_time and not report.before(mention, "former")


def _drop_statuses(report: Report, entries: Entries, done: list[Mention]) -> None:
    """An operation names an absent organ among the antecedents, but not on the day it is done."""
    for code, entry in list(entries.items()):
        if "surgical" in classes_of(code) and not any(
            _is_earlier(report, mention, done) for mention in entry.mentions
        ):
            del entries[code]


def _is_earlier(report: Report, mention: Mention, done: list[Mention]) -> bool:
    if any(each.start < mention.end and mention.start < each.end for each in done):
        return False
    if mention.status == "past" or report.is_background(mention):
        return not report.before(mention, "planned")
    return report.before(mention, "former") or not (done or report.before(mention, "planned"))


def _codes(report: Report, mention: Mention, entries: Entries) -> Iterator[str]:
    """A side or a site that the procedure's sentence lacks is that of the main diagnosis."""
    words = procedure_words(report.analysis, mention.start)
    if entries and pcs.lacks_side(mention.code, words):
        main = max(entries.values(), key=lambda entry: entry.claim)
        for each in sorted(main.mentions, key=lambda each: each.section not in LISTS):
            words += procedure_words(report.analysis, each.start)
    yield pcs.specify(mention.code, words)
    if other := pcs.other_side(mention.code, words):
        yield other
