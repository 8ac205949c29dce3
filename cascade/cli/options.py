"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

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
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, with a YAML value. Repeatable."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what an earlier run left.")]
Keep = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN", help="Pass a column through, unmasked. Repeatable."),
]
Mirror = Annotated[
    str | None, typer.Option(metavar="URL", help="Download from here, and not from the publisher.")
]
Device = Annotated[str | None, typer.Option(help="Such as cpu or cuda:1.")]
Precision = Annotated[
    Literal["auto", "fp32", "bf16", "fp16"], typer.Option(help="The encoder's number format.")
]
BatchTokens = Annotated[
    int | None, typer.Option(help="Tokens in one pass. Lower it to save memory.")
]


def _use_language(context: typer.Context, language: str) -> str:
    """Whatever the command writes is in that language."""
    from cascade.reports.language import current_language, in_language

    context.find_root().with_resource(in_language(language))
    return current_language()


Language = Annotated[
    str,
    typer.Option(metavar="en|es", callback=_use_language, help="Language of pages and verdicts."),
]
Command = Callable[..., None]


class Flag(NamedTuple):
    """One of a group of flags that say how to read a source."""

    name: str
    kind: Any
    help: str
    metavar: str | None = None
    is_on: bool = False


Text = str | None
Many = list[str] | None
# By the field of ReadOptions that each fills.
_READING = {
    "text_columns": Flag("--text-column", Many, "Column of the text. Repeat to join."),
    "id_column": Flag("--id-column", Text, "Column of the note's id."),
    "label_column": Flag("--label-column", Many, "Column of the diagnosis. Repeatable."),
    "code_column": Flag("--code-column", Many, "Column of its code. Repeatable."),
    "code_system": Flag("--code-system", Text, "icd10, icd9, icpc2, icdo, snomed or other."),
    "all_diagnoses": Flag(
        "--all-diagnoses/--principal-only", bool, "Read secondary diagnoses too.", is_on=True
    ),
    "patient_column": Flag("--patient-column", Text, "Column of the patient's id."),
    "episode_column": Flag("--episode-column", Text, "Column of the admission or visit."),
    "date_column": Flag("--date-column", Text, "Column of the note's date."),
    "date_format": Flag("--date-format", Text, "How dates are written, such as %d/%m/%Y."),
    "join_rows": Flag("--join-rows", bool, "Make one note of the rows that share an id."),
    "sheet": Flag("--sheet", Text, "Sheet of a workbook, or split of a dataset."),
    "encoding": Flag("--encoding", Text, "Character encoding of a text file."),
    "skip_bad": Flag("--skip-bad", bool, "Count bad records and go on, instead of stopping."),
}


def with_flags(
    flags: Mapping[str, Flag], build: Callable[[dict[str, Any]], Any], command: Command
) -> Command:
    """Put `flags` in the place of a command's `read` parameter, which `build` makes of them."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        read = build({name: arguments.pop(name) for name in flags})
        command(**arguments, read=read)

    parameters = [p for p in signature(command).parameters.values() if p.name != "read"]
    for name, (flag, kind, text, metavar, is_on) in flags.items():
        option = typer.Option(flag, help=text, metavar=metavar, rich_help_panel="Reading")
        default, annotation = is_on if kind is bool else None, Annotated[kind, option]
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    return run


def _read_options(given: dict[str, Any]) -> ReadOptions:
    given["text_columns"] = tuple(given["text_columns"] or ())
    for name in ("label_column", "code_column"):
        columns = tuple(given[name] or ())
        given[name] = columns if len(columns) > 1 else next(iter(columns), None)
    return ReadOptions(**given)


with_read_options = functools.partial(with_flags, _READING, _read_options)
