"""Which notes may be one patient's: those that share a patient, an id or a text."""

from collections.abc import Sequence

import numpy as np

from cascade.models.seen import text_key
from cascade.note import Note, is_placeholder

# The rows of such notes.
Group = list[int]


def patient_groups(notes: Sequence[Note]) -> list[Group]:
    from scipy.cluster.hierarchy import DisjointSet

    linked = DisjointSet(range(len(notes)))
    first_with: dict[tuple[str, str], int] = {}
    for row, note in enumerate(notes):
        links = {"text": text_key(note.text), "patient": note.patient}
        links["id"] = None if is_placeholder(note.id) else note.id
        for kind, value in links.items():
            if value and (first := first_with.setdefault((kind, value), row)) != row:
                linked.merge(row, first)
    return list(map(sorted, linked.subsets()))


def patient_numbers(notes: Sequence[Note]) -> np.ndarray:
    """The same number for the notes of one group."""
    numbers = np.zeros(len(notes), int)
    for number, group in enumerate(sorted(patient_groups(notes))):
        numbers[group] = number
    return numbers
