"""Where a system is right and wrong: by disease, by how common it is, and how near it misses."""

import functools
from collections import Counter
from typing import Any

import numpy as np

from cascade.evaluation.answers import AnswerKey
from cascade.evaluation.metrics import Marks
from ontology.codes import category, chapter

# The values of `min_examples` that the paper tries.
THRESHOLDS = (2, 10, 25, 50, 61, 75, 100)
# Each group of diseases, by the fewest training notes that they have.
TRAINING_GROUPS = {"none": 0, "1-4": 1, "5+": 5}
_CONFUSIONS = 15


def per_class(marks: Marks, k: int) -> dict[str, dict[str, Any]]:
    """Each disease that has training notes or test notes, or was assigned to some note.

    Over all the notes: giving it to one of a disease that the model lacks is a mistake too.
    """
    key, everyone = marks.key, np.ones(len(marks.key), bool)
    counts, top_k = marks.by_class(everyone), marks.by_class(everyone, among=k)
    f1, top_k_f1, rows = counts.f1, top_k.f1, {}
    used = _training_notes(key) + counts.notes + counts.given
    for column in np.flatnonzero(used[: len(key.classes)]).tolist():
        notes, given, right = (int(n[column]) for n in (counts.notes, counts.given, counts.right))
        rows[key.names[column]] = row = {
            "code": key.classes.diseases[column].code or None,
            "training_notes": key.classes.diseases[column].notes,
            "evaluated": bool(notes),
            "notes": notes,
            "given": given,
            "right": right,
            "accuracy": _share(right, notes),
            "precision": _share(right, given),
            "f1": float(f1[column]) if notes else None,
            "top_k_accuracy": _share(top_k.right[column], notes),
        }
        if key.task.is_exclusive:
            row["top_k_f1"] = float(top_k_f1[column]) if notes else None
    return rows


def confusions(marks: Marks) -> list[dict[str, Any]]:
    """From the notes with one known diagnosis missed, and one wrong suggestion in its stead."""
    key, (rows, mistaken) = marks.key, marks.mistakes
    missed = ~marks.found
    single = (key.by_note(missed) == 1) & (np.bincount(rows, minlength=len(key)) == 1)
    true, suggested = key.columns[missed & single[key.rows]], mistaken[single[rows]]
    known = true < len(key.classes)
    pairs = Counter(zip(true[known], suggested[known], strict=True))
    return [
        {"label": key.names[label], "suggested": key.names[other], "notes": notes}
        for (label, other), notes in pairs.most_common(_CONFUSIONS)
    ]


def by_threshold(marks: Marks) -> list[dict[str, Any]]:
    """The same model's accuracy on the diseases that have at least so many training notes."""
    key, counts = marks.key, marks.key.classes.training_notes
    training_notes = np.where(key.known, _training_notes(key)[key.columns], -1)
    fewest = int(counts.min())
    rows: dict[int, dict[str, Any]] = {}
    for threshold in (fewest, *(t for t in THRESHOLDS if t > fewest)):
        chosen, classes = training_notes >= threshold, int(np.sum(counts >= threshold))
        if chosen.any() and classes not in rows:
            rows[classes] = {
                "training_notes": threshold,
                "classes": classes,
                "share_of_notes": float(np.mean(key.by_note(chosen) > 0)),
                "accuracy": float(marks.found[chosen].mean()),
            }
    return list(rows.values())


def by_training_notes(marks: Marks, k: int) -> dict[str, dict[str, Any]]:
    """Over all the true diagnoses. One that the model lacks had no training notes."""
    key = marks.key
    group_of = np.digitize(_training_notes(key), list(TRAINING_GROUPS.values())) - 1
    true, mistaken = group_of[key.columns], group_of[marks.mistakes[1]]
    groups = {}
    for group, name in enumerate(TRAINING_GROUPS):
        own = true == group
        total, right = int(own.sum()), int(marks.found[own].sum())
        groups[name] = {
            "classes": len(np.unique(key.columns[own])),
            "diagnoses": total,
            "share": float(own.mean()),
            "accuracy": _share(right, total),
            "top_k_accuracy": _share(np.sum(marks.positions[own] < k), total),
            "precision": _share(right, right + np.sum(mistaken == group)),
        }
    return groups


def near_misses(marks: Marks) -> dict[str, Any]:
    """The share of wrong assignments in the category or chapter of a diagnosis that was missed."""
    classes, misses = marks.key.classes, len(marks.mistakes[0])
    found: dict[str, Any] = {"misses": misses, "same_category": None, "same_chapter": None}
    # Where the codes are categories themselves, no miss can be in the right one.
    levels = {"same_chapter": chapter} | ({"same_category": category} if classes.depth else {})
    for name, level in levels.items():
        group_of = functools.cache(functools.partial(level, system=classes.system))
        notes = [
            (set(map(group_of, missed)) - {None}, wrong) for missed, wrong in marks.wrong_codes
        ]
        if any(true for true, _ in notes):
            near = sum(group_of(code) in true for true, wrong in notes for code in wrong)
            found[name] = _share(near, misses)
    return found


def _training_notes(key: AnswerKey) -> np.ndarray:
    return np.pad(key.classes.training_notes, (0, len(key.lacking)))


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
