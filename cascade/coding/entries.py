"""A record's codes while it is being put together."""

from dataclasses import dataclass, field

from cascade.coding.mentions import Mention
from ontology.codes import DIAGNOSIS

# The claim of a code that only accompanies others.
NO_CLAIM = -50.0
# The rules read each of a code's mentions many times, and more than these add nothing.
_MOST_MENTIONS = 100


@dataclass(slots=True, eq=False)
class Entry:
    """A code of the record.

    Attributes:
        code: A final code of ICD-10-CM or PCS or, in any other system, one of the index's.
        kind: "diagnosis", "procedure" or "morphology".
        mentions: The words behind it, best first.
        principal: Whether it is the principal diagnosis.
        poa: For a diagnosis, S if it was present on admission, N if not, and E if it is exempt.
        claim: How strong its claim is to be the principal diagnosis.
    """

    code: str
    kind: str = DIAGNOSIS
    mentions: list[Mention] = field(default_factory=list)
    principal: bool = False
    poa: str | None = None
    claim: float = NO_CLAIM


Entries = dict[str, Entry]


def enter(
    entries: Entries, code: str, mentions: list[Mention], claim: float = NO_CLAIM, poa: str = "S"
) -> Entry:
    """Add a diagnosis, or these mentions to it."""
    entry = entries.setdefault(code, Entry(code, DIAGNOSIS, [], False, poa, claim))
    entry.mentions = list(dict.fromkeys(entry.mentions + mentions))[:_MOST_MENTIONS]
    entry.claim = max(entry.claim, claim)
    entry.poa = "S" if poa == "S" else entry.poa
    return entry
