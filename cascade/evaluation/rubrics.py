"""What sweeps call a task's figures."""

from types import SimpleNamespace

from cascade.evaluation.metrics import ByNote, Marks, within
from cascade.models.task import Task

__all__ = ["ByNote", "rubric_of", "within"]


def rubric_of(task: Task) -> SimpleNamespace:
    return SimpleNamespace(
        figures=Marks.figures, by_note=Marks.by_note, counted=lambda k: k.counted
    )
