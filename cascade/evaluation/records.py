"""The figures of a whole record, and the ways in which notes may be coded unlike the model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cascade.evaluation.answers import NONE
from cascade.evaluation.metrics import Marks, estimate
from cascade.note import Note
from ontology.codes import ICDO, MORPHOLOGY, PCS, PROCEDURE, ancestors, standard_code

_KINDS = {"procedures": (PROCEDURE, PCS), "morphologies": (MORPHOLOGY, ICDO)}


def record_figures(
    marks: Marks, notes: Sequence[Note], other_codes: Sequence[Sequence[int]]
) -> dict[str, Any]:
    """`other_codes` are each note's selected procedures and morphologies."""
    by_note, diseases = marks.by_note(1), marks.key.classes.diseases
    whole, found = np.logical_and(by_note["principal"], by_note["all_diagnoses"]), {}
    for name, (kind, system) in _KINDS.items():
        true = [{standard_code(code, system) for code in getattr(note, name)} for note in notes]
        # If no note has any, the source may just not record them.
        if total := sum(map(len, true)):
            given = [
                {diseases[c].code for c in own if diseases[c].kind == kind} for own in other_codes
            ]
            pairs = list(zip(true, given, strict=True))
            right, assigned = sum(len(a & b) for a, b in pairs), sum(map(len, given))
            found[name] = {
                "codes": total,
                "recall": right / total,
                "precision": right / assigned if assigned else None,
                "f1": 2 * right / (total + assigned),
            }
            whole &= [a == b for a, b in pairs]
    return found | estimate("whole_record", whole, marks.key.patients)


def other_depth(marks: Marks) -> dict[str, Any] | None:
    """The diagnoses missed where a code above or below was assigned, if they sway the figures."""
    system = marks.key.classes.system
    found = []
    for missed, wrong in marks.wrong_codes:
        for true in missed:
            above = ancestors(true, system)
            related = [code for code in wrong if code in above or true in ancestors(code, system)]
            found += [(true, code) for code in related[:1]]
    if len(found) < max(3, marks.found.sum() / 4):
        return None
    return {"diagnoses": len(found), "true": found[0][0], "assigned": found[0][1]}


def several_codes(marks: Marks, notes: Sequence[Note]) -> dict[str, Any] | None:
    """For a model of one diagnosis: the notes with more, and how often it gives any of theirs."""
    key, count = marks.key, sum(bool(note.secondary) for note in notes)
    if not (key.task.is_exclusive and count):
        return None
    right = [
        first != NONE and first in map(key.classes.find, note.diagnoses)
        for note, first in zip(notes, marks.top.columns[:, 0].tolist(), strict=True)
    ]
    return {"notes": count, "accuracy": float(np.mean(right))}
