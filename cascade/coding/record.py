"""A note's record, by the official inpatient guidelines."""

from collections.abc import Sequence
from dataclasses import dataclass

from cascade.analysis import Analysis
from cascade.coding.mentions import Mention
from ontology.codes import DIAGNOSIS


@dataclass(slots=True)
class Entry:
    """A code of the record. `poa` is S, N, D or E for a diagnosis, and otherwise None."""

    code: str
    kind: str
    mentions: list[Mention]
    principal: bool = False
    poa: str | None = None


def code_record(analysis: Analysis, mentions: Sequence[Mention]) -> list[Entry]:
    """The codes that a coder would give, the principal diagnosis first."""
    entries: dict[str, Entry] = {}
    order = {"principal": 0, "diagnoses": 1}
    for mention in sorted(mentions, key=lambda m: (order.get(m.section, 2), m.code[0] in "RZ")):
        if mention.status == "present" and mention.section not in ("advice", "treatment", "family"):
            entry = Entry(mention.specified, mention.kind, [])
            entries.setdefault(entry.code, entry).mentions.append(mention)
    record = sorted(entries.values(), key=lambda entry: entry.kind != DIAGNOSIS)
    for place, entry in enumerate(record):
        if entry.kind == DIAGNOSIS:
            entry.principal, entry.poa = place == 0, "S"
    return record
