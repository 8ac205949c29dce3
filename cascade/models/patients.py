"""Which notes may be one patient's: those that share a patient, an id or a text."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cascade.models.seen import text_key
from cascade.models.sources.arrays import count_table
from cascade.note import Note, is_placeholder

# The rows of such notes.
Group = list[int]


def patient_numbers(notes: Sequence[Note]) -> np.ndarray:
    """The same number for the notes of one group, in the order in which the groups first come."""
    from scipy.sparse.csgraph import connected_components

    links = []
    for values in (
        (text_key(note.text) for note in notes),
        (note.patient for note in notes),
        (None if is_placeholder(note.id) else note.id for note in notes),
    ):
        first_with: dict[str, int] = {}
        links += [first_with.setdefault(v, row) if v else row for row, v in enumerate(values)]
    rows, size = np.tile(np.arange(len(notes)), 3), (len(notes), len(notes))
    graph = count_table(rows, np.array(links, int), size)
    return connected_components(graph, directed=False)[1].astype(int)


def patient_groups(notes: Sequence[Note]) -> list[Group]:
    groups: dict[int, Group] = defaultdict(list)
    for row, number in enumerate(patient_numbers(notes).tolist()):
        groups[number].append(row)
    return list(groups.values())
