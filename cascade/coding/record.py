"""A note's record, by the official inpatient guidelines."""

from collections.abc import Sequence

from cascade.analysis import Analysis
from cascade.coding.diagnoses import read_diagnoses
from cascade.coding.drugs import enter_drugs
from cascade.coding.entries import Entries, Entry, enter
from cascade.coding.matching import DISTANT
from cascade.coding.measures import enter_measures
from cascade.coding.mentions import Mention
from cascade.coding.procedures import read_procedures
from cascade.coding.ranges import classes_of
from cascade.coding.report import PLANS, Report
from cascade.coding.rules import apply_rules
from cascade.coding.specifying import is_unspecified, specify
from ontology import checks, cie10es
from ontology.codes import DIAGNOSIS, MORPHOLOGY, PROCEDURE


def code_record(analysis: Analysis, mentions: Sequence[Mention]) -> list[Entry]:
    """The codes that a coder would give: the principal diagnosis, the others, then the rest.

    With ICD-10-CM the classification's rules apply, and may give codes that no mention names.
    In any other system the record only chooses among the mentions.
    """
    mentions = [mention for mention in mentions if mention.exactness > DISTANT]
    if not mentions:
        return []
    report = Report(analysis, mentions, any(mention.clinical for mention in mentions))
    entries, affirmed = read_diagnoses(report)
    entries |= read_procedures(report, entries)
    if report.clinical:
        enter_drugs(report, entries, affirmed)
        apply_rules(report, entries, affirmed)
        enter_measures(report, entries)
    sex, age = analysis.sex, analysis.age
    entries = {code: entry for code, entry in entries.items() if checks.fits(code, sex, age)}
    procedures = [entry for entry in entries.values() if entry.kind == PROCEDURE]
    diagnoses = {code: entry for code, entry in entries.items() if entry.kind == DIAGNOSIS}
    if report.clinical:
        _mend(diagnoses)
    return [*_in_order(diagnoses, report.clinical), *procedures, *_morphologies(report)]


def _mend(diagnoses: Entries) -> None:
    """Leave no rule of the classification broken."""
    while broken := [v for v in checks.check_record(list(diagnoses)) if v.rule != "principal"]:
        # One added code may meet several needs, so those are checked again after each.
        for violation in [v for v in broken if not v.needs] or broken[:1]:
            if all(code in diagnoses for code in violation.codes):
                _mend_one(diagnoses, *violation)


def _mend_one(diagnoses: Entries, rule: str, codes: tuple[str, ...], needs: str) -> None:
    said = diagnoses[codes[0]].mentions[0].context
    needed = specify(needs.split(", ")[-1], said) if needs else ""
    is_safe = not any(checks.excludes(needed, code) for code in diagnoses) if needed else False
    if is_safe and "companion" in classes_of(needed) and cie10es.is_final(needed):
        enter(diagnoses, needed, diagnoses[codes[0]].mentions)
        return
    loser, *winner = sorted((diagnoses[code] for code in codes), key=_worth)
    del diagnoses[loser.code]
    if rule == "excludes1" and "status" not in classes_of(winner[0].code):
        winner[0].claim = max(winner[0].claim, loser.claim)


def _worth(entry: Entry) -> tuple[bool, bool, float]:
    """Of two codes that exclude each other, the one that says more stays."""
    says_less = not classes_of(entry.code).isdisjoint(("symptom", "status", "vague"))
    return not says_less, not is_unspecified(entry.code), entry.claim


def _in_order(diagnoses: Entries, clinical: bool) -> list[Entry]:
    """A note with nothing that may be a principal diagnosis has only secondary ones."""
    ordered = sorted(diagnoses.values(), key=lambda entry: -entry.claim)
    principal = next((e for e in ordered if not clinical or checks.can_be_principal(e.code)), None)
    for entry in ordered:
        entry.principal = entry is principal
        entry.poa = "E" if clinical and checks.is_poa_exempt(entry.code) else entry.poa
    return sorted(ordered, key=lambda entry: not entry.principal)


def _morphologies(report: Report) -> list[Entry]:
    """Those of present tumours. "Carcinoma" or "tumor" adds nothing to an exact morphology."""
    found: Entries = {}
    for mention in report.mentions:
        is_own = mention.status == "present" and mention.section not in (*PLANS, "family")
        if mention.kind == MORPHOLOGY and is_own:
            found.setdefault(mention.code, Entry(mention.code, MORPHOLOGY)).mentions.append(mention)
    exact = [entry for code, entry in found.items() if code[:4] not in ("8000", "8010")]
    return exact or list(found.values())
