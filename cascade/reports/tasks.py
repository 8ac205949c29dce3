"""What the pages show for each task, and in which words. No other page code asks which it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from cascade.models.task import OneDiagnosis, SeveralDiagnoses
from cascade.reports.language import _, decimal, number, percent

Figures = Mapping[str, Any]


class Column(NamedTuple):
    """A figure's key in the results, its heading, and how its values are written."""

    key: str
    title: str
    show: Callable[[float | None], str]


class Wording(ABC):
    def __init__(self, k: int) -> None:
        self.k = k
        self.top = f"Top-{k}"

    @abstractmethod
    def columns(self) -> list[Column]:
        """The figures over all the notes. Systems are compared by the first two."""

    @abstractmethod
    def sweep_columns(self) -> list[Column]:
        """The figures of a sweep's trials, the deciding one first."""

    @abstractmethod
    def class_columns(self) -> list[Column]:
        """The figures of one disease, or of a group of them."""

    @abstractmethod
    def remarks(self) -> dict[str, str]:
        """The small print under the tables."""

    @abstractmethod
    def how_often_right(self, figures: Figures, notes: int) -> str: ...

    @abstractmethod
    def how_often_right_both(self, old: Figures, new: Figures, notes: int) -> str: ...

    @abstractmethod
    def accepted(self, row: Figures) -> str:
        """What `--accept` took, from a row of `acceptance` in which it took something."""

    @abstractmethod
    def in_detail(self, metrics: Figures) -> list[str]:
        """The leading figures with their intervals, and what the model's diseases cover."""


class _OneDiagnosis(Wording):
    def columns(self) -> list[Column]:
        return [
            Column("accuracy_all_notes", _("Accuracy"), percent),
            Column("top_k_accuracy_all_notes", self.top, percent),
            Column("micro_f1_all_notes", _("Micro F1"), decimal),
            Column("macro_f1_all_notes", _("Macro F1"), decimal),
        ]

    def sweep_columns(self) -> list[Column]:
        return [
            Column("accuracy", _("Accuracy"), percent),
            Column("accuracy_all_notes", _("Over all notes"), percent),
            Column("top_k_accuracy", self.top, percent),
            Column("macro_f1", _("Macro F1"), decimal),
        ]

    def class_columns(self) -> list[Column]:
        return [
            Column("accuracy", _("Accuracy"), percent),
            Column("top_k_accuracy", self.top, percent),
            Column("precision", _("Precision"), percent),
        ]

    def remarks(self) -> dict[str, str]:
        return {
            "systems": _("Over all the notes: one whose disease the model lacks counts as wrong."),
            "calibration": _("Each note's first suggestion is counted."),
        }

    def how_often_right(self, figures: Figures, notes: int) -> str:
        values = {"notes": number(notes), "first": percent(figures["accuracy_all_notes"], 0)}
        if self.k == 1:
            return _(
                "In a test on %(notes)s notes, the first suggestion was right for %(first)s of "
                "them.",
                **values,
            )
        return _(
            "In a test on %(notes)s notes, the first suggestion was right for %(first)s of them, "
            "and one of the first %(k)s for %(top)s.",
            k=self.k,
            top=percent(figures["top_k_accuracy_all_notes"], 0),
            **values,
        )

    def how_often_right_both(self, old: Figures, new: Figures, notes: int) -> str:
        return _(
            "Of %(notes)s notes that neither has seen, the new model gets %(new)s right and the "
            "old one %(old)s",
            notes=number(notes),
            new=percent(new["accuracy_all_notes"]),
            old=percent(old["accuracy_all_notes"]),
        )

    def accepted(self, row: Figures) -> str:
        return _(
            "For %(share)s of the notes it was sure enough to be accepted without review, and it "
            "was right for %(right)s of those.",
            share=percent(row["share_of_notes"], 0),
            right=percent(row["accuracy"], 0),
        )

    def in_detail(self, metrics: Figures) -> list[str]:
        values = {
            "accuracy": percent(metrics["accuracy"]),
            "notes": number(metrics["covered_notes"]),
            "interval": span(metrics["accuracy_interval"], percent),
        }
        if not metrics["unknown_labels"]:
            return [
                _(
                    "Its first suggestion is right for %(accuracy)s of the %(notes)s notes "
                    "(95%% interval %(interval)s).",
                    **values,
                )
            ]
        return [
            _(
                "Its first suggestion is right for %(accuracy)s of the %(notes)s notes whose "
                "disease it knows (95%% interval %(interval)s).",
                **values,
            ),
            _(
                "Its diseases cover %(share)s of the %(notes)s notes. Over all of them, it is "
                "right for %(accuracy)s.",
                share=percent(metrics["covered_share"]),
                notes=number(metrics["notes"]),
                accuracy=percent(metrics["accuracy_all_notes"]),
            ),
        ]


class _SeveralDiagnoses(Wording):
    def columns(self) -> list[Column]:
        return [
            Column("map_all_notes", "MAP", decimal),
            Column("micro_f1_all_notes", _("Micro F1"), decimal),
            Column("precision", _("Precision"), percent),
            Column("recall", _("Found"), percent),
            Column("macro_f1_all_notes", _("Macro F1"), decimal),
        ]

    def sweep_columns(self) -> list[Column]:
        return [
            Column("map", "MAP", decimal),
            Column("micro_f1", _("Micro F1"), decimal),
            Column("macro_f1", _("Macro F1"), decimal),
        ]

    def class_columns(self) -> list[Column]:
        return [
            Column("accuracy", _("Found"), percent),
            Column("precision", _("Precision"), percent),
        ]

    def remarks(self) -> dict[str, str]:
        return {
            "systems": _(
                "Over all the notes and diagnoses: one that the model lacks counts as missed. MAP "
                "is 1 when each note's true diagnoses lead its suggestions. Each rival assigns "
                "from the threshold that suits it best on these very notes, which flatters its F1."
            ),
            "calibration": _("Every suggestion with a probability of 10%% or more is counted."),
        }

    def how_often_right(self, figures: Figures, notes: int) -> str:
        if not figures["recall"]:
            return _(
                "In a test on %(notes)s notes, it assigned none of their diagnoses.",
                notes=number(notes),
            )
        return _(
            "In a test on %(notes)s notes, it found %(recall)s of their diagnoses, and "
            "%(precision)s of those that it assigned were right.",
            notes=number(notes),
            recall=percent(figures["recall"], 0),
            precision=percent(figures["precision"], 0),
        )

    def how_often_right_both(self, old: Figures, new: Figures, notes: int) -> str:
        return _(
            "In %(notes)s notes that neither has seen, the new model finds %(new)s of the "
            "diagnoses and is right in %(new_right)s of what it assigns, and the old one %(old)s "
            "and %(old_right)s",
            notes=number(notes),
            new=percent(new["recall"], 0),
            new_right=percent(new["precision"], 0),
            old=percent(old["recall"], 0),
            old_right=percent(old["precision"], 0),
        )

    def accepted(self, row: Figures) -> str:
        return _(
            "It was sure enough of %(share)s of the diagnoses for them to be accepted without "
            "review, and %(right)s of what it accepted was right.",
            share=percent(row["recall"], 0),
            right=percent(row["accuracy"], 0),
        )

    def in_detail(self, metrics: Figures) -> list[str]:
        sentences = [
            _(
                "Its MAP is %(map)s (95%% interval %(map_interval)s), and its micro F1 %(f1)s "
                "(%(f1_interval)s).",
                map=decimal(metrics["map"]),
                map_interval=span(metrics["map_interval"], decimal),
                f1=decimal(metrics["micro_f1"]),
                f1_interval=span(metrics["micro_f1_interval"], decimal),
            )
        ]
        if lacking := sum(metrics["unknown_labels"].values()):
            sentences.append(
                _(
                    "Its diseases cover %(share)s of the %(diagnoses)s diagnoses.",
                    share=percent(1 - lacking / metrics["diagnoses"]),
                    diagnoses=number(metrics["diagnoses"]),
                )
            )
        return sentences


_WORDINGS: dict[str, Callable[[int], Wording]] = {
    OneDiagnosis.name: _OneDiagnosis,
    SeveralDiagnoses.name: _SeveralDiagnoses,
}


def wording_of(results: Figures) -> Wording:
    """Results that name no task are from before there were two."""
    return _WORDINGS[results.get("task", OneDiagnosis.name)](results["k"])


def span(interval: list[float], show: Callable[[float], str]) -> str:
    return _("%(low)s to %(high)s", low=show(interval[0]), high=show(interval[1]))
