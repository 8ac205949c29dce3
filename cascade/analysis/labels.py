"""Whether a corpus's labels name what its notes deny, as some coding guidelines ask."""

import re
from collections.abc import Sequence

from cascade.analysis.analysis import affirmed
from ontology.text import unaccented

# The start of a word that is long enough to name something.
_STEM = re.compile(r"\b[a-z]{5}")
# Slips of the rules and of the coders stay well under this share of the notes, and this number.
_HABIT, _FEWEST = 0.03, 10
_MOST_NOTES = 2_000


def labels_follow_denials(labelled: Sequence[tuple[str, str]]) -> bool:
    """Whether many of these texts name their label only where that is no evidence."""
    sample = labelled[:: 1 + len(labelled) // _MOST_NOTES]
    denied = sum(_only_denied(_stems(label), text) for text, label in sample)
    return denied >= max(_FEWEST, _HABIT * len(sample))


def _only_denied(name: set[str], text: str) -> bool:
    return bool(name & _stems(text)) and not name & _stems(affirmed(text))


def _stems(text: str) -> set[str]:
    return set(_STEM.findall(unaccented(text)))
