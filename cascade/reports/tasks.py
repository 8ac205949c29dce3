"""Which figures the pages show, for one diagnosis a note and for several."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cascade.models.task import SeveralDiagnoses
from cascade.reports.language import _, decimal, percent

Figures = Mapping[str, Any]


class Measure(NamedTuple):
    """A figure's key in the results, its heading, and how its values are written."""

    key: str
    title: str
    show: Callable[[float | None], str]


class Measures(NamedTuple):
    # Over all the notes. Systems are compared by the first two.
    overall: list[Measure]
    # Of a sweep's trials, the deciding one first.
    sweep: list[Measure]
    # Of one disease, or of a group of them.
    disease: list[Measure]


def has_several(results: Figures) -> bool:
    """Results that name no task are from before there were two."""
    return results.get("task") == SeveralDiagnoses.name


def columns_of(results: Figures) -> Measures:
    accuracy = Measure("accuracy", _("Accuracy"), percent)
    top_k = Measure("top_k_accuracy", f"Top-{results['k']}", percent)
    precision = Measure("precision", _("Precision"), percent)
    mean_precision = Measure("map", "MAP", decimal)
    micro, macro = (
        Measure("micro_f1", _("Micro F1"), decimal),
        Measure("macro_f1", _("Macro F1"), decimal),
    )
    if has_several(results):
        recall = Measure("recall", _("Found"), percent)
        return Measures(
            [*_over_all_notes(mean_precision, micro), precision, recall, *_over_all_notes(macro)],
            [mean_precision, micro, macro],
            [accuracy._replace(title=recall.title), precision],
        )
    return Measures(
        _over_all_notes(accuracy, top_k, micro, macro),
        [accuracy, Measure("accuracy_all_notes", _("Over all notes"), percent), top_k, macro],
        [accuracy, top_k, precision],
    )


def record_columns() -> list[Measure]:
    return [
        Measure("principal_all_notes", _("Principal diagnosis right"), percent),
        Measure("all_diagnoses_all_notes", _("Every diagnosis right, and no other given"), percent),
        Measure("whole_record", _("Whole record right"), percent),
    ]


def _over_all_notes(*columns: Measure) -> list[Measure]:
    return [column._replace(key=f"{column.key}_all_notes") for column in columns]


def span(interval: list[float], show: Callable[[float], str]) -> str:
    return _("%(low)s to %(high)s", low=show(interval[0]), high=show(interval[1]))
