"""`cascade inspect`."""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from cascade.cli.options import Notes, with_read_options
from cascade.note import ReadOptions

if TYPE_CHECKING:
    from cascade.training.inspection import Inspection

_LABELS_SHOWN = 100


@with_read_options
def command(
    notes: Notes,
    min_examples: Annotated[int, typer.Option(min=1, help="Notes that a class needs.")] = 5,
    max_classes: Annotated[
        int | None, typer.Option(min=2, help="Keep only this many of the commonest classes.")
    ] = None,
    label_from: Annotated[
        Literal["label", "code", "category"],
        typer.Option(help="Take the class from the label, the code or its category."),
    ] = "label",
    label_map: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Table of labels to replace: from, to.")
    ] = None,
    *,
    read: ReadOptions,
) -> None:
    """Show what was understood: columns, labels, lengths and duplicates. Prints no note."""
    from cascade.records.output import write_rows
    from cascade.training.inspection import inspect_notes

    found = inspect_notes(
        notes,
        read,
        min_examples=min_examples,
        max_classes=max_classes,
        label_from=label_from,
        label_map=label_map,
    )
    if sys.stdout.isatty():
        _show(found)
    else:
        write_rows([_row(found)], None)


def _row(found: "Inspection") -> dict[str, Any]:
    """Keys that say nothing of a plain table with one ICD-10 diagnosis a note are left out."""
    row = dataclasses.asdict(found)
    for key, usual in {"several_diagnoses": {}, "notices": {}, "code_system": "icd10"}.items():
        if row[key] == usual:
            del row[key]
    if not found.several_diagnoses:
        del row["covered_share"]
    return row


def _show(found: "Inspection") -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from cascade.records.output import printable

    console = Console(markup=False, emoji=False, highlight=False)
    summary = Table.grid(Column(style="bold"), Column(overflow="fold"), padding=(0, 2))
    for name, value in _summary(found).items():
        summary.add_row(name, printable(value))
    console.print(summary)
    if found.labels:
        labels = Table(
            Column("Label", overflow="fold"), Column("Notes", justify="right"), "In a closed list"
        )
        for one in found.labels[:_LABELS_SHOWN]:
            labels.add_row(
                printable(one.label), f"{one.notes:,}", "kept" if one.kept else "dropped"
            )
        if len(found.labels) > _LABELS_SHOWN:
            labels.caption = f"The {_LABELS_SHOWN} commonest. Pipe the output to get them all."
        console.print(labels)
    if found.conflicts:
        conflicts = Table(Column("Same text at", overflow="fold"), Column("Label", overflow="fold"))
        for conflict in found.conflicts:
            for place, label in zip(conflict.places, conflict.labels, strict=True):
                conflicts.add_row(printable(place), printable(label))
            conflicts.add_section()
        console.print(conflicts)


def _summary(found: "Inspection") -> dict[str, str]:
    roles = dict.fromkeys(("id", "label", "code", "patient", "date", *found.columns))
    several = ", ".join(f"{name} {count:,}" for name, count in found.several_diagnoses.items())
    return {
        "Source": found.source,
        "Text column": ", ".join(found.text_columns),
        **{f"{role.capitalize()} column": found.columns.get(role, "(none)") for role in roles},
        **({"Code system": found.code_system} if "code" in found.columns else {}),
        "Unused columns": ", ".join(found.unused_columns) or "(none)",
        "Notes": f"{found.notes:,} ({found.empty:,} empty, {found.unlabelled:,} without a label)",
        "Bad records skipped": f"{found.skipped:,}",
        "Patients": f"{found.patients:,}",
        "Words in a note": ", ".join(f"{name} {count:,}" for name, count in found.words.items()),
        "Several diagnoses": several or "(none)",
        "Repeated ids": f"{found.duplicate_ids:,}",
        "Repeated texts": f"{found.duplicate_texts:,}",
        "Texts with conflicting labels": f"{found.conflicting_texts:,}",
        "Classes": f"{len(found.labels):,}",
        "Classes that a closed list drops": f"{found.dropped_classes:,} "
        f"(notes: {found.dropped_notes:,})",
        "Notes that a closed list covers": f"{found.covered_share:.1%}",
    }
