"""A broken rule, as the user reads it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cascade.reports.language import N_, _
from ontology.checks import Violation

_MESSAGES = {
    "no_diagnosis": N_("The record has no diagnosis."),
    "no_code": N_("%(code)s is not a code. Correct it, or take it out."),
    "unknown_code": N_("%(code)s is not in the catalogue. Check its characters and its edition."),
    "not_final": N_("%(code)s is not a final code. Choose one of those below it."),
    "sex": N_("%(code)s does not fit the patient's sex. Check both."),
    "age": N_("%(code)s does not fit the patient's age. Check both."),
    "principal": N_(
        "%(code)s can't be the principal diagnosis. Put first the condition that caused the stay."
    ),
    "excludes1": N_(
        "%(code)s and %(other)s exclude each other (Excludes1). "
        "Keep both only if the two conditions are unrelated."
    ),
    "missing_code": N_("%(code)s needs another code beside it: %(needs)s."),
}


@dataclass(frozen=True)
class Check:
    """A rule of the classification that a record breaks, or a warning about its note."""

    rule: str
    codes: tuple[str, ...]
    message: str

    def to_dict(self) -> dict[str, Any]:
        return {"rule": self.rule, "codes": list(self.codes), "message": self.message}


def message(violation: Violation) -> str:
    """What is wrong and how to mend it, in the current language."""
    code, other, *_rest = (*violation.codes, "", "")
    return _(_MESSAGES[violation.rule], code=code, other=other, needs=violation.needs)


def checks_of(violations: Iterable[Violation]) -> list[Check]:
    return [Check(each.rule, each.codes, message(each)) for each in violations]
