"""An old model against a new one, on notes that neither has seen."""

import dataclasses
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cascade.errors import CascadeError
from cascade.evaluation.answers import AnswerKey, texts_of
from cascade.evaluation.assess import REPORT, figures, write_json
from cascade.evaluation.bootstrap import paired_difference
from cascade.evaluation.inputs import ModelSource, as_model, check_k, check_out, labelled
from cascade.files import atomic_folder
from cascade.inference.cascade import Cascade
from cascade.labels.spelling import label_key
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteSource
from cascade.reports.comparison_report import comparison_report
from cascade.reports.model_report import describe_model

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
COMPARISON = "comparison.json"


@dataclass(frozen=True)
class Comparison:
    """`metrics` is what comparison.json holds."""

    metrics: dict[str, Any]

    def write(self, folder: Path) -> None:
        """Write comparison.json and report.html into an existing folder."""
        write_json(self.metrics, Path(folder, COMPARISON))
        Path(folder, REPORT).write_text(comparison_report(self.metrics), encoding="utf-8")


@dataclass(frozen=True)
class _Side:
    """One model's answers."""

    key: AnswerKey
    ranking: np.ndarray

    def hits(self, k: int = 1) -> np.ndarray:
        return self.key.hits(self.ranking, k)


def compare(
    old: ModelSource,
    new: ModelSource,
    notes: NoteSource,
    *,
    out: str | Path | None = None,
    k: int = 2,
    lists: str | Path | None = None,
    read: ReadOptions | None = None,
) -> Comparison:
    """Say whether `new` beats `old` on labelled notes and, with `out`, write the report there.

    Each model anonymizes the notes and maps their labels as it did in training.
    """
    check_k(k)
    check_out(out, COMPARISON, REPORT)
    old, new = as_model(old, lists), as_model(new, lists)
    reader = new.preparer.read(notes, read or ReadOptions())
    # Numbered, to find each note again after either model has set some aside.
    given = [dataclasses.replace(note, id=str(row)) for row, note in enumerate(reader)]
    for_new = labelled(new, given, reader.name)
    for_old = {note.id: note for note in old.preparer.relabel(given)}
    seen = np.array(old.has_seen(for_new)) | np.array(new.has_seen(for_new))
    unseen = [note for note, was_seen in zip(for_new, seen, strict=True) if not was_seen]
    if not unseen:
        raise CascadeError(
            f"{reader.name}: one model or the other was built with every labelled note here. "
            "Compare them on notes that neither has seen."
        )
    if seen.any():
        logger.warning("Left out %d notes that one of the models has seen.", seen.sum())
    metrics = {
        "format_version": FORMAT_VERSION,
        "k": k,
        "seen_notes": int(seen.sum()),
        **_measure(old, new, [for_old[note.id] for note in unseen], unseen, k),
    }
    comparison = Comparison(metrics)
    if out is not None:
        with atomic_folder(Path(out)) as folder:
            comparison.write(folder)
    return comparison


def _measure(
    old: Cascade, new: Cascade, old_notes: Sequence[Note], new_notes: Sequence[Note], k: int
) -> dict[str, Any]:
    before, after = _answer(old, old_notes, k, "old"), _answer(new, new_notes, k, "new")
    patients = after.key.patients
    shared = before.key.covered & after.key.covered
    relabelled = sum(
        label_key(first.label or "") != label_key(second.label or "")
        for first, second in zip(old_notes, new_notes, strict=True)
    )
    if relabelled:
        logger.warning("The two models' label settings label %d notes differently.", relabelled)
    return {
        **paired_difference(after.hits(), before.hits(), patients),
        "top_k": paired_difference(after.hits(k), before.hits(k), patients),
        "shared_classes": (
            paired_difference(after.hits()[shared], before.hits()[shared], patients[shared])
            if shared.any()
            else None
        ),
        "notes": len(patients),
        "patients": len(set(patients)),
        "shared_notes": int(shared.sum()),
        "relabelled_notes": relabelled,
        **_changed_diseases(before, after, new_notes),
        "classes_gained": _only_in(new, old),
        "classes_lost": _only_in(old, new),
        "old": _summary(old, before, k),
        "new": _summary(new, after, k),
    }


def _answer(model: Cascade, notes: Sequence[Note], k: int, age: str) -> _Side:
    anonymized = list(model.preparer.anonymize(notes))
    key = AnswerKey.of(anonymized, model.labels)
    key.require_answerable(f"the {age} model")
    return _Side(key, key.rank(model.scorer.score(texts_of(anonymized)).log_probs, k))


def _summary(model: Cascade, side: _Side, k: int) -> dict[str, Any]:
    return {
        **figures(side.key, side.ranking, k),
        "covered_share": float(side.key.covered.mean()),
        "model": describe_model(model),
    }


def _changed_diseases(before: _Side, after: _Side, notes: Sequence[Note]) -> dict[str, list]:
    """The diseases with fewer or more notes right, the largest change first."""
    rows_of: dict[str, list[int]] = {}
    for row, note in enumerate(notes):
        rows_of.setdefault(note.label or "", []).append(row)
    old_right, new_right = before.hits(), after.hits()
    changes: list[dict[str, Any]] = [
        {
            "label": label,
            "notes": len(rows),
            "old_right": int(old_right[rows].sum()),
            "new_right": int(new_right[rows].sum()),
            **paired_difference(new_right[rows], old_right[rows], after.key.patients[rows]),
        }
        for label, rows in rows_of.items()
        if old_right[rows].sum() != new_right[rows].sum()
    ]
    changes.sort(key=lambda change: -abs(change["new_right"] - change["old_right"]))
    return {
        "diseases_worse": [change for change in changes if change["difference"] < 0],
        "diseases_better": [change for change in changes if change["difference"] > 0],
    }


def _only_in(model: Cascade, other: Cascade) -> list[str]:
    known = {label_key(label) for label in other.labels}
    return [label for label in model.labels if label_key(label) not in known]
