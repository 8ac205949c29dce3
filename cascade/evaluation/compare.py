"""An old model against a new one, on notes that neither has seen."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cascade.errors import CascadeError
from cascade.evaluation.answers import AnswerKey
from cascade.evaluation.assess import REPORT, Assessment
from cascade.evaluation.bootstrap import paired_difference
from cascade.evaluation.inputs import (
    ModelSource,
    as_model,
    check_k,
    check_out,
    labelled,
    name_of,
    open_notes,
    seen_by,
)
from cascade.evaluation.metrics import ALL_NOTES, Marks
from cascade.files import atomic_folder, write_json
from cascade.inference.cascade import Cascade
from cascade.labels.spelling import label_key
from cascade.models.task import Task
from cascade.note import Diagnosis, Note, ReadOptions
from cascade.records.notes import NoteSource
from cascade.reports.comparison_report import comparison_cautions, comparison_report
from cascade.reports.language import check_language, in_language
from ontology.codes import ancestors

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
COMPARISON = "comparison.json"
# What metrics.json has, and comparison.json leaves out of each model's own figures.
_DETAILS = {"per_class", "confusions", "unknown_labels", "baselines", "baseline_fit", "parts"}


@dataclass(frozen=True)
class Comparison:
    """`metrics` is what comparison.json holds."""

    metrics: dict[str, Any]

    def write(self, folder: Path, language: str | None = None) -> None:
        """Write comparison.json and report.html.

        Args:
            folder: An existing folder.
            language: That of the page, `en` or `es`. English, unless a command has set another.
        """
        with in_language(language):
            page = comparison_report(self.metrics)
        write_json(self.metrics, Path(folder, COMPARISON))
        Path(folder, REPORT).write_text(page, encoding="utf-8")


def compare(
    old: ModelSource,
    new: ModelSource,
    notes: NoteSource,
    *,
    out: str | Path | None = None,
    k: int = 2,
    lists: str | Path | None = None,
    read: ReadOptions | None = None,
    language: str = "en",
) -> Comparison:
    """Say whether `new` beats `old`, on the labelled notes that neither has seen.

    Each model anonymizes the notes and maps their labels as it did in training.

    Args:
        old: The model in use: its folder, or a loaded `Cascade`.
        new: The one to replace it.
        notes: Labelled notes, from any source that `predict` takes.
        out: A folder for comparison.json and report.html. Without it, nothing is written.
        k: How many suggestions the top-k figures allow.
        lists: The folder of word lists that the models' anonymizers were trained with.
        read: How to read `notes`.
        language: That of the report, `en` or `es`.

    Returns:
        Each model's figures, and their paired differences.

    Raises:
        CascadeError: A model or the notes can't be read, every note has been seen, a model knows
            none of the diagnoses, or `out` holds other files.
    """
    check_k(k)
    check_language(language)
    check_out(out, COMPARISON, REPORT)
    old, new = as_model(old, lists), as_model(new, lists)
    # Every diagnosis counts, if either model assigns several.
    task = min(new.manifest.task, old.manifest.task, key=lambda task: task.is_exclusive)
    read = read or ReadOptions()
    if task.name != new.manifest.task.name:
        read = dataclasses.replace(read, all_diagnoses=True)
    reader = open_notes(new, notes, read)
    # Numbered, to find each note again after either model has set some aside.
    given = [dataclasses.replace(note, id=str(row)) for row, note in enumerate(reader)]
    for_new = labelled(new, given, reader.name)
    for_old = {note.id: note for note in old.preparer.relabel(given)}
    seen = np.logical_or(seen_by(old, for_new), seen_by(new, for_new))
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
        "task": task.name,
        "k": k,
        "source": name_of(notes),
        "seen_notes": int(seen.sum()),
        **_measure(old, new, [for_old[note.id] for note in unseen], unseen, task, k),
    }
    with in_language(language):
        for caution in comparison_cautions(metrics):
            logger.warning("%s", caution)
    comparison = Comparison(metrics)
    if out is not None:
        with atomic_folder(Path(out)) as folder:
            comparison.write(folder, language)
    return comparison


def _measure(
    old: Cascade,
    new: Cascade,
    old_notes: Sequence[Note],
    new_notes: Sequence[Note],
    task: Task,
    k: int,
) -> dict[str, Any]:
    before, old_summary = _judge(old, old_notes, task, k, "old")
    after, new_summary = _judge(new, new_notes, task, k, "new")
    key, leads = after.key, after.leads(before, k)
    apart = _coarser(before.key, key) | _coarser(key, before.key)
    apart |= list(map(_labelled_apart, old_notes, new_notes))
    old_knew, old_found = _in_the_old_model(before, key)
    shared = key.known & old_knew
    on_shared = None
    if shared.any():
        own, other = after.found[shared], old_found[shared]
        on_shared = paired_difference(own, other, key.patients[key.rows[shared]])
        on_shared |= {"old": float(other.mean()), "new": float(own.mean())}
    return {
        **leads[task.headline[0] + ALL_NOTES],
        "top_k": leads["top_k_accuracy" + ALL_NOTES],
        "leads": {name: lead for name, lead in leads.items() if name.endswith(ALL_NOTES)},
        "shared_classes": on_shared,
        "notes": len(key),
        "patients": len(set(key.patients)),
        "shared_notes": len(set(key.rows[shared])),
        "relabelled_notes": int(apart.sum()),
        **_changed_diseases(key, old_found, after.found),
        "classes_gained": key.classes.missing_from(before.key.classes),
        "classes_lost": before.key.classes.missing_from(key.classes),
        "old": old_summary,
        "new": new_summary,
    }


def _judge(
    model: Cascade, notes: Sequence[Note], task: Task, k: int, age: str
) -> tuple[Marks, dict[str, Any]]:
    """One model's marks, and its own figures."""
    judged = Assessment(model, list(model.preparer.anonymize(notes)), k, task, f"the {age} model")
    judged.metrics["model"]["name"] = name_of(model.folder)
    return judged.marks, {name: v for name, v in judged.metrics.items() if name not in _DETAILS}


def _labelled_apart(first: Note, second: Note) -> bool:
    """A label and the note's own code are one diagnosis. A label map's or a category may not be."""
    labels = {label_key(note.label or "") for note in (first, second)}
    coded = first.code and first.code == second.code and label_key(first.code) in labels
    return len(labels) > 1 and not coded


def _coarser(key: AnswerKey, other: AnswerKey) -> np.ndarray:
    """The notes in which `key` asks for a code, and `other` for a subcode or one of its labels."""
    theirs = {(row, other.codes[c]) for row, c in zip(other.rows, other.columns, strict=True)}
    system = other.classes.system
    above = {(row, up) for row, code in theirs if code for up in ancestors(code, system)} - theirs
    ours, uses = Counter(key.classes.codes), Counter(other.classes.codes)
    above |= {(row, code) for row, code in theirs if code and uses[code] > ours[code] == 1}
    own = zip(key.rows, key.columns, strict=True)
    return key.by_note(np.array([(row, key.codes[c]) in above for row, c in own])) > 0


def _changed_diseases(
    key: AnswerKey, old_right: np.ndarray, new_right: np.ndarray
) -> dict[str, list]:
    """The diseases that were assigned to fewer or more of their notes, the largest change first."""
    gains = np.bincount(key.columns, new_right.astype(int) - old_right)
    changed = np.flatnonzero(gains)
    changes: list[dict[str, Any]] = []
    for column in changed[np.argsort(-abs(gains[changed]), kind="stable")]:
        own = key.columns == column
        changes.append(
            {
                "label": key.names[column],
                "code": key.codes[column],
                "notes": int(own.sum()),
                "old_right": int(old_right[own].sum()),
                "new_right": int(new_right[own].sum()),
                **paired_difference(new_right[own], old_right[own], key.patients[key.rows[own]]),
            }
        )
    return {
        "diseases_worse": [change for change in changes if change["difference"] < 0],
        "diseases_better": [change for change in changes if change["difference"] > 0],
    }


def _in_the_old_model(before: Marks, key: AnswerKey) -> tuple[np.ndarray, np.ndarray]:
    """Whether it knew, and whether it assigned, each true diagnosis of the new model's `key`."""
    old = before.key
    # A note keeps its diagnoses' order, so they pair off wherever neither model merged any.
    paired = np.bincount(old.rows) == np.bincount(key.rows)
    knew, found = np.zeros((2, len(key.rows)), bool)
    knew[paired[key.rows]] = old.known[paired[old.rows]]
    found[paired[key.rows]] = before.found[paired[old.rows]]
    diagnoses = [Diagnosis(d.label, d.code) for d in key.classes.diseases] + key.lacking
    for at in np.flatnonzero(~paired[key.rows]):
        row, column = key.rows[at], old.classes.find(diagnoses[key.columns[at]])
        knew[at] = column is not None
        found[at] = column in before.top.columns[row, : before.top.assigned[row]].tolist()
    return knew, found
