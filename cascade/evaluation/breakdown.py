"""Where a system is right and wrong: by disease, by how common it is, and how near it misses."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from cascade.evaluation.answers import NONE, AnswerKey
from cascade.evaluation.metrics import Marks
from cascade.evaluation.rubrics import rubric_of
from ontology.codes import category, chapter

# The values of `min_examples` that the paper tries.
THRESHOLDS = (2, 10, 25, 50, 61, 75, 100)
# Each group of diseases, by the fewest training notes that they have.
TRAINING_GROUPS = {"none": 0, "1-4": 1, "5+": 5}
_CONFUSIONS = 15


def per_class(marks: Marks, k: int) -> dict[str, dict[str, Any]]:
    """Each disease that has training notes or test notes. Without the latter it has no figures."""
    key, rubric = marks.key, rubric_of(marks.key.task)
    counted = rubric.counted(key)
    counts, top_k = marks.by_class(counted), marks.by_class(counted, within=k)
    figures = {
        "accuracy": _shares(counts.right, counts.notes),
        "precision": _shares(counts.right, counts.given),
        "f1": counts.f1.tolist(),
        "top_k_accuracy": _shares(top_k.right, counts.notes),
        "top_k_f1": top_k.f1.tolist(),
    }
    return {
        key.names[column]: {
            "code": disease.code or None,
            "training_notes": disease.notes,
            "evaluated": bool(notes),
            "notes": int(notes),
            **{name: figures[name][column] if notes else None for name in rubric.class_figures},
        }
        for column, (disease, notes) in enumerate(
            zip(key.classes.diseases, counts.notes, strict=False)
        )
        if disease.notes or notes
    }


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


class CodeTree:
    """The category and the chapter of each column, as numbers, or NONE where it has none."""

    def __init__(self, key: AnswerKey) -> None:
        self._key = key

    @cached_property
    def _levels(self) -> dict[str, np.ndarray]:
        levels = {"same_chapter": self._numbers(chapter)}
        # Where the codes are categories themselves, no miss can be in the right one.
        if self._key.classes.depth:
            levels["same_category"] = self._numbers(category)
        return levels

    def near_misses(self, marks: Marks) -> dict[str, Any]:
        """The share of wrong assignments that lie beside a diagnosis that the note was denied."""
        key, (rows, mistaken) = self._key, marks.mistakes
        shares = dict.fromkeys(("same_category", "same_chapter"))
        for name, group_of in self._levels.items():
            missed = ~marks.found & (group_of[key.columns] != NONE)
            if missed.any():
                width = len(group_of) + 1
                true = key.rows[missed] * width + group_of[key.columns[missed]]
                near = np.isin(rows * width + group_of[mistaken], true)
                shares[name] = _share(near.sum(), len(rows))
        return {"misses": len(rows), **shares}

    def _numbers(self, group: Callable[[str | None, str], str | None]) -> np.ndarray:
        numbers: dict[str | None, int] = {None: NONE}
        groups = (group(code, self._key.classes.system) for code in self._key.codes)
        return np.array([numbers.setdefault(each, len(numbers) - 1) for each in groups])


def _training_notes(key: AnswerKey) -> np.ndarray:
    return np.pad(key.classes.training_notes, (0, len(key.lacking)))


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


def _shares(parts: np.ndarray, wholes: np.ndarray) -> list[float | None]:
    return [
        _share(part, whole) for part, whole in zip(parts.tolist(), wholes.tolist(), strict=True)
    ]
