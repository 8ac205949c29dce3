"""How many planted wrong labels `cascade review labels` finds.

python scripts/benchmarks/wrong_labels.py NOTES...

One note in twenty gets the diagnosis of another, drawn at random. Real mistakes are between
diagnoses that resemble each other more, and so are harder to find.
"""

import dataclasses
import random
import sys

from cascade.labels.spelling import relabel
from cascade.records.notes import read_notes
from cascade.training.label_check import doubtful_labels


def measure(source: str) -> str:
    notes, draw = relabel(read_notes(source)), random.Random(1)
    planted = set()
    for row in draw.sample(range(len(notes)), len(notes) // 20):
        other = draw.choice([note for note in notes if note.label != notes[row].label])
        notes[row] = dataclasses.replace(notes[row], label=other.label, code=other.code)
        planted.add(notes[row].place)
    listed = {each.note.place for each in doubtful_labels(notes)}
    return (
        f"{source}: it lists {len(listed)} of {len(notes)} notes, with {len(listed & planted)} of "
        f"the {len(planted)} planted. Chance would find {len(listed) / 20:.0f}."
    )


if __name__ == "__main__":
    print("\n".join(map(measure, sys.argv[1:])))
