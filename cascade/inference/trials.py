"""The held-out notes that a model's safeguards are set on, in the mix in which notes come in."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from cascade.inference.held_out import HeldOut
from cascade.models.manifest import Manifest
from cascade.models.scores import Ranked
from cascade.note import Note

Item = TypeVar("Item")

# More notes than this would add time, and next to no precision.
_MOST_NOTES = 20_000
_NOTES_AT_A_TIME = 1024


def gather_trials(
    manifest: Manifest,
    score: Callable[[Sequence[Note]], Ranked],
    unseen: Sequence[Note],
    learned: Sequence[Note] = (),
    held_out: HeldOut | None = None,
) -> HeldOut:
    """Answers for the unseen notes, for those held out, and for a fair share of the dropped."""
    answered = held_out.notes if held_out else []
    notes = sample([*unseen, *_share_of_dropped(manifest, unseen, learned, answered)])
    parts = [held_out] if held_out else []
    judged = np.array([disease.kind == manifest.kind for disease in manifest.diseases])
    for rows in chunks(np.arange(len(notes))):
        chunk = [notes[row] for row in rows]
        ranked = score(chunk)
        parts.append(HeldOut.of(chunk, ranked.codes, ranked.log_probs, judged))
    pool = HeldOut.joined(parts or [HeldOut([], np.empty((0, 1), int), np.empty((0, 1)))])
    return pool.select(sample(range(len(pool.notes))))


def _share_of_dropped(
    manifest: Manifest, unseen: Sequence[Note], learned: Sequence[Note], answered: Sequence[Note]
) -> list[Note]:
    """No source learned the notes of dropped classes, so any of them can make up their share."""
    everyone, present = (
        is_own([*unseen, *learned], manifest),
        is_own([*unseen, *answered], manifest),
    )
    odds = (~everyone).sum() / max(1, everyone.sum())
    missing = round(odds * present.sum()) - (~present).sum()
    taken = {id(note) for note in answered}
    dropped = itertools.compress(learned, ~everyone[len(unseen) :])
    return sample([note for note in dropped if id(note) not in taken], max(0, missing))


def is_own(notes: Iterable[Note], manifest: Manifest) -> np.ndarray:
    """Which notes have a diagnosis that the model can suggest."""
    labels, task = {disease.label for disease in manifest.diseases}, manifest.task
    return np.array([any(d.label in labels for d in task.targets(note)) for note in notes], bool)


def sample(items: Sequence[Item], count: int = _MOST_NOTES) -> list[Item]:
    """At most `count` of them, shuffled in the same way every time."""
    return [items[i] for i in np.random.default_rng(0).permutation(len(items))[:count]]


def chunks(rows: np.ndarray) -> list[np.ndarray]:
    return [rows[i : i + _NOTES_AT_A_TIME] for i in range(0, len(rows), _NOTES_AT_A_TIME)]
