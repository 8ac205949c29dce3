"""Each diagnosis's claim to be the reason for the stay. data/guidelines.toml has the weights."""

from collections.abc import Sequence
from functools import cache

from cascade.coding.lexicon import table
from cascade.coding.mentions import Mention
from cascade.coding.ranges import classes_of, weight_of
from cascade.coding.report import LISTS, PLANS, Report
from cascade.coding.selecting import is_late
from ontology import checks


@cache
def weight(name: str) -> float:
    return table("guidelines")["claims"].get(name, 0.0)


def claim_of(report: Report, mentions: Sequence[Mention]) -> float:
    """The claim of one code's mentions, the most trusted first."""
    first = mentions[0]
    claim = weight_of(first.code if "vague" in classes_of(first.code) else first.specified)
    explains = report.explains(first)
    # What is usually a comorbidity is none when it is operated on.
    claim = max(claim, weight("admits")) if explains > 1 and claim > weight("vague") else claim
    claim += weight("explains") * explains
    claim += weight("repeated") * min(len({mention.start for mention in mentions}) - 1, 3)
    return claim + max(_standing(report, mention) for mention in mentions)


def last_resort(report: Report, rest: list[Mention], reported: list[Mention]) -> list[Mention]:
    """With no diagnosis made of this illness, the best suspicion, finding or symptom."""
    if any(_can_lead(report, mention) for mention in reported):
        return []
    taken = set(reported)
    others = [m for m in rest if m not in taken and checks.can_be_principal(m.specified)]
    others = [m for m in others if not (taken and m.section in PLANS)]
    return others if len(others) < 2 else [max(others, key=lambda m: claim_of(report, [m]))]


def _can_lead(report: Report, mention: Mention) -> bool:
    """Whether this could be why the patient came, which an antecedent is not."""
    classes = classes_of(mention.specified)
    if "status" not in classes and (mention.section in LISTS or report.explains(mention)):
        return True
    if "status" in classes or (report.is_background(mention) and "episode" not in classes):
        return False
    return classes.isdisjoint(("comorbidity", "symptom")) and not is_late(report, mention)


def _standing(report: Report, mention: Mention) -> float:
    standing = weight(f"in_{mention.section}") + weight("exactness") * (mention.exactness - 1)
    standing -= weight("later") * mention.start / len(report.analysis.text)
    if mention.section in LISTS:
        return standing
    standing += weight("background") * report.is_background(mention)
    standing += sum(
        weight(name) for name in ("admitted", "concluded") if report.before(mention, name)
    )
    return standing + weight("uncertain") * (mention.status == "uncertain")
