"""Arguments and options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cascade.note import ReadOptions

Notes = Annotated[
    str,
    typer.Argument(
        metavar="NOTES", help="A table, HL7, FHIR, document, folder, hf:DATASET, or - for stdin."
    ),
]
Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="File to write, in the format of its extension."),
]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder to write.")]
Lists = Annotated[
    Path | None,
    typer.Option("--lists", metavar="DIR", help="Folder of word lists for the anonymizer."),
]
ConfigFile = Annotated[
    Path | None, typer.Argument(metavar="[CONFIG]", help="A YAML file of settings.")
]
Data = Annotated[str, typer.Option("--data", metavar="NOTES", help="The labelled notes.")]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, with a YAML value. Repeatable."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run left.")]

# Field of ReadOptions: its flag, type and help.
_READING: dict[str, tuple[str, Any, str]] = {
    "text_columns": ("--text-column", list[str] | None, "Column of the text. Repeat to join."),
    "id_column": ("--id-column", str | None, "Column of the note's id."),
    "label_column": ("--label-column", list[str] | None, "Column of the diagnosis. Repeatable."),
    "code_column": ("--code-column", list[str] | None, "Column of its code. Repeatable."),
    "code_system": ("--code-system", str | None, "icd10, icd9, icpc2, icdo, snomed or other."),
    "all_diagnoses": ("--all-diagnoses/--principal-only", bool, "Read secondary diagnoses too."),
    "patient_column": ("--patient-column", str | None, "Column of the patient's id."),
    "episode_column": ("--episode-column", str | None, "Column of the admission or visit."),
    "date_column": ("--date-column", str | None, "Column of the note's date."),
    "date_format": ("--date-format", str | None, "How dates are written, such as %d/%m/%Y."),
    "join_rows": ("--join-rows", bool, "Make one note of the rows that share an id."),
    "sheet": ("--sheet", str | None, "Sheet of a workbook, or split of a dataset."),
    "encoding": ("--encoding", str | None, "Character encoding of a text file."),
    "skip_bad": ("--skip-bad", bool, "Count bad records and go on, instead of stopping."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn a command's `read: ReadOptions` parameter into the flags that fill it."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _READING}
        given["text_columns"] = tuple(given["text_columns"] or ())
        for name in ("label_column", "code_column"):
            columns = tuple(given[name] or ())
            given[name] = columns if len(columns) > 1 else next(iter(columns), None)
        command(**arguments, read=ReadOptions(**given))

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "read"]
    parameters += [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(ReadOptions, name) if kind is bool else None,
            annotation=Annotated[kind, typer.Option(flag, help=text, rich_help_panel="Reading")],
        )
        for name, (flag, kind, text) in _READING.items()
    ]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags
