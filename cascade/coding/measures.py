"""The codes that a number gives: body mass index, stroke scale and weeks of pregnancy."""

import re

from cascade.coding.entries import Entries, enter
from cascade.coding.lexicon import term_of
from cascade.coding.mentions import Mention
from cascade.coding.ranges import within
from cascade.coding.report import Report
from cascade.coding.specifying import specify

_BMI = re.compile(r"\b(?:IMC|BMI|masa corporal)\b[^\d.\n]{0,20}(\d\d)\b", re.IGNORECASE)
_NIHSS = re.compile(r"\bNIHSS\b[^\d.\n]{0,20}(\d\d?)\b", re.IGNORECASE)
_WEEKS = re.compile(
    r"\b(\d\d?)(?: ?\+ ?\d|[.,]\d| \d/7)? ?(?:semanas?|sem|sg|sdg|s)\b(?! de evoluci)"
    r"|\bsemana (\d\d?)\b|\b(\d\d) ?\+ ?[0-6]\b",
    re.IGNORECASE,
)
_ADULT = 20
# How many characters after "prematuro" its weeks may stand.
_NEAR = 40


def enter_measures(report: Report, entries: Entries) -> None:
    """Each is coded only beside the diagnosis that it measures."""
    text, age = report.analysis.text, report.analysis.age
    is_adult = age is None or age >= _ADULT
    if is_adult and _has(entries, "E40-E46 E66 F50 R63.6 R64") and (found := _BMI.search(text)):
        enter(entries, _bmi_code(int(found[1])), [_mention(report, found)])
    if _has(entries, "I63") and (found := _NIHSS.search(text)) and int(found[1]) <= 42:
        enter(entries, f"R29.7{int(found[1]):02}", [_mention(report, found)])
    for code in [code for code in entries if within(code, "P07.2 P07.3")]:
        _give_gestation(report, entries, code)
    if _has(entries, "O09-O9A") and (found := _weeks(report)):
        weeks = _weeks_in(found)
        if not _has(entries, "O85-O92") or _has(entries, "Z37"):
            code = "Z3A.01" if weeks < 8 else "Z3A.49" if weeks > 42 else f"Z3A.{weeks:02}"
            enter(entries, code, [_mention(report, found)])
        _give_trimester(entries, "1" if weeks < 14 else "2" if weeks < 28 else "3")


def _has(entries: Entries, ranges: str) -> bool:
    return any(within(code, ranges) for code in entries)


def _bmi_code(bmi: int) -> str:
    if bmi < 40:
        return "Z68.1" if bmi < 20 else f"Z68.{bmi}"
    return f"Z68.4{1 + sum(bmi >= limit for limit in (45, 50, 60, 70))}"


def _weeks(report: Report) -> re.Match[str] | None:
    """The latest age of the pregnancy, which is that at admission."""
    analysis = report.analysis
    found = [
        each
        for each in _WEEKS.finditer(analysis.text)
        if analysis.section_at(each.start()) not in ("treatment", "advice")
        and analysis.status_of(*each.span()) != "past"
        and 4 <= _weeks_in(each) <= 44
    ]
    return max(found, key=_weeks_in, default=None)


def _weeks_in(found: re.Match[str]) -> int:
    return int(found[found.lastindex or 1])


def _give_gestation(report: Report, entries: Entries, code: str) -> None:
    """A name can't tell a preterm baby's weeks, as it reads any number as a measure."""
    # Only those beside the name, since a later age may be the corrected one.
    text = report.analysis.text
    near = (_WEEKS.search(text, each.start, each.end + _NEAR) for each in entries[code].mentions)
    weeks = next((_weeks_in(found) for found in near if found), 0)
    if 20 <= weeks <= 36:
        entry = entries.pop(code)
        entry.code = f"P07.3{weeks - 27}" if weeks >= 28 else f"P07.2{max(weeks - 21, 1)}"
        entries[entry.code] = entry


def _give_trimester(entries: Entries, trimester: str) -> None:
    said = frozenset((trimester, term_of("trimestre"), term_of("embarazo")))
    for code in [code for code in entries if code[0] == "O"]:
        entry = entries.pop(code)
        # Elsewhere in the code a number is a degree, or says which twin.
        dated = specify(code, said)
        entry.code = dated if dated[:3] not in ("O70",) and dated[7:] == code[7:] else code
        entries[entry.code] = entry


def _mention(report: Report, found: re.Match[str]) -> Mention:
    section = report.analysis.section_at(found.start())
    return Mention(found.start(), found.end(), -1, "", "", "present", section, 1.0)
