"""Training labels that are probably wrong: those that the other notes argue against.

Each note is judged by a linear model that learned from none of its patient's notes.
"""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from cascade.errors import CascadeError, option
from cascade.models.patients import patient_numbers
from cascade.note import Diagnosis, Note
from cascade.training.classifier import TextClassifier

logger = logging.getLogger(__name__)

_FOLDS = 5
# With fewer notes than this, a diagnosis loses to others whether it is right or not.
FEWEST_NOTES = 5
# How far another diagnosis's margin must lie above that of the note's own.
_LEAD = 0.75


@dataclass(frozen=True)
class DoubtfulLabel:
    note: Note
    given: Diagnosis
    likelier: Diagnosis
    lead: float

    def to_dict(self) -> dict[str, Any]:
        """A row with no note text."""
        return {
            "id": self.note.id,
            "place": self.note.place,
            "label": self.given.label,
            "code": self.given.code,
            "likelier_label": self.likelier.label,
            "likelier_code": self.likelier.code,
            "lead": round(self.lead, 3),
        }


def doubtful_labels(notes: Sequence[Note], name: str = "the notes") -> list[DoubtfulLabel]:
    """The notes whose label is probably wrong, the likeliest first.

    Args:
        notes: Labelled notes, with their labels in one spelling, as `relabel` leaves them.
        name: What to call them in messages.

    Raises:
        CascadeError: Too few notes have a label.
    """
    notes = [note for note in notes if note.label and note.text.strip()]
    counts = Counter(found.label for note in notes for found in note.diagnoses if found.label)
    groups = patient_numbers(notes)
    if sum(count >= FEWEST_NOTES for count in counts.values()) < 2 or len(set(groups)) < _FOLDS:
        raise CascadeError(
            f"{name}: checking labels needs two diagnoses with {FEWEST_NOTES} notes or more, from "
            f"{_FOLDS} patients or more. Check {option('label_column')}."
        )
    column: dict[str | None, int] = {label: number for number, label in enumerate(counts)}
    usual = {found.label: found for note in notes for found in note.diagnoses}
    diagnoses = [usual[label] for label in counts]
    is_common = np.array([count >= FEWEST_NOTES for count in counts.values()])
    targets = [[column[found.label] for found in note.diagnoses if found.label] for note in notes]

    def judge(row: int, margins: np.ndarray) -> DoubtfulLabel | None:
        if not (checked := [target for target in targets[row] if is_common[target]]):
            return None
        weakest, others = min(checked, key=margins.__getitem__), margins.copy()
        others[targets[row]] = -np.inf
        lead = float(others.max() - margins[weakest])
        return DoubtfulLabel(notes[row], diagnoses[weakest], diagnoses[others.argmax()], lead)

    flagged = []
    for learn, test in GroupKFold(_FOLDS, shuffle=True, random_state=0).split(notes, None, groups):
        model = TextClassifier.fit(
            [notes[row].text for row in learn], [targets[row] for row in learn], list(counts)
        )
        for rows in np.array_split(test, 1 + len(test) // 1000):
            margins = model.margins([notes[row].text for row in rows])
            flagged += [own for own in map(judge, rows, margins) if own and own.lead >= _LEAD]
    unchecked = sum(not is_common[target].any() for target in targets)
    logger.info("%s: %d of %d notes have a doubtful label.", name, len(flagged), len(notes))
    if unchecked:
        logger.info(
            "Not checked, as their diagnosis has under %d notes: %d.", FEWEST_NOTES, unchecked
        )
    return sorted(flagged, key=lambda each: -each.lead)
