"""`cascade screen`: screening from a table of measurements."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cascade.cli.options import (
    Command,
    Flag,
    Keep,
    Language,
    Many,
    OutFolder,
    Output,
    Text,
    with_flags,
)
from cascade.errors import CascadeError

log = logging.getLogger(__name__)

command = typer.Typer(
    help="Screen for a disease from a table of measurements. For research only.",
    no_args_is_help=True,
)

STUDIES = {
    "adnexal": "Is an ovarian mass malignant? Four risk indices against learned models.",
    "breast": "The Wisconsin diagnostic set, which is used when no table is given.",
    "keratoconus": "Keratoconus from refraction, keratometry and pachymetry.",
    "custom": "Your own table: give --target and --positive.",
}
_DECIMAL_MARKS = {"point": ".", "comma": ","}
_SUMMARY = ("auc", "accuracy", "sensitivity", "specificity")
# By the field of TableOptions that each fills. Only a study takes the first group.
_LEARNING = {
    "target": Flag("--target", Text, "The outcome.", "COLUMN"),
    "positive": Flag("--positive", Text, "The outcome that means disease.", "VALUE"),
    "features": Flag("--features", Many, "Columns to learn from, or of the topography.", "A,B"),
    "exclude": Flag("--exclude", Many, "Columns not to learn from.", "A,B"),
}
_READING = {
    "group": Flag("--group", Text, "Column of the patient's id.", "COLUMN"),
    "columns": Flag("--column", Many, "Your header for a study's column.", "ROLE=NAME"),
    "codings": Flag("--coding", Many, "Your values in a yes/no column.", "ROLE=NO,YES"),
    "missing": Flag("--missing", Many, "A value that means missing.", "[COLUMN=]VALUE"),
    "not_missing": Flag("--not-missing", Many, "A value such as 999 is real.", "[COLUMN=]VALUE"),
    "drop_incomplete": Flag("--drop-incomplete", bool, "Leave out rows with missing values."),
    "decimal": Flag("--decimal", Literal["point", "comma"] | None, "The decimal mark."),
    "sheet": Flag("--sheet", Text, "Sheet of a workbook.", "NAME"),
    "encoding": Flag("--encoding", Text, "Encoding of a text file.", "NAME"),
}


def _table_options(given: dict[str, Any]) -> Any:
    from cascade.screening import TableOptions

    coded = {}
    for role, values in _pairs(given["codings"], _READING["codings"]):
        no, comma, yes = values.partition(",")
        if not comma or "," in yes:
            raise CascadeError(f"--coding takes two values, such as --coding {role}=0,1.")
        coded[role] = (no.strip(), yes.strip())
    columns = dict(_pairs(given["columns"], _READING["columns"]))
    given |= {"columns": columns, "codings": coded, "decimal": _DECIMAL_MARKS.get(given["decimal"])}
    return TableOptions(**{name: value for name, value in given.items() if value})


def _pairs(given: Many, flag: Flag) -> Iterator[tuple[str, str]]:
    for pair in given or ():
        role, _, value = map(str.strip, pair.partition("="))
        if not role or not value:
            raise CascadeError(f"{flag.name} takes {flag.metavar}, not {pair!r}.")
        yield role, value


def _study_command(study: str) -> Command:
    def run(
        read: Any,
        out: OutFolder,
        table: Annotated[
            str | None, typer.Argument(metavar="[TABLE]", help="One row a case.")
        ] = None,
        protocol: Annotated[
            Literal["nested", "published"],
            typer.Option(help="nested is the honest estimate; published repeats the study."),
        ] = "nested",
        model: Annotated[
            Many, typer.Option(metavar="NAME", help="Run only this. Repeatable.")
        ] = None,
        prevalence: Annotated[
            float | None, typer.Option(help="Share with the disease, for the predictive values.")
        ] = None,
        full_grid: Annotated[
            bool,
            typer.Option(
                "--full-grid",
                help="With --protocol published, search all 2,394 settings.",
                hidden=study != "keratoconus",
            ),
        ] = False,
        seed: Annotated[int | None, typer.Option(help="Seed of the folds and the models.")] = None,
        language: Language = "en",
    ) -> None:
        from cascade.records.output import write_rows
        from cascade.screening import screen

        results = screen(
            study,
            table,
            out=out,
            protocol=protocol,
            options=read,
            models=[name.strip() for names in model or () for name in names.split(",")],
            prevalence=prevalence,
            full_grid=full_grid,
            seed=seed,
            language=language,
        ).results
        summary = (
            {"model": name} | {measure: round(figures[measure], 4) for measure in _SUMMARY}
            for name, figures in results["models"].items()
        )
        write_rows(summary, None)
        log.info("Open %s. %s", out / "report.html", results["notice"])

    return with_flags(_LEARNING | _READING, _table_options, run)


for _name, _help in STUDIES.items():
    command.command(_name, help=_help)(_study_command(_name))


@command.command()
@partial(with_flags, _READING, _table_options)
def apply(
    read: Any,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that a study wrote.")],
    table: Annotated[str, typer.Argument(metavar="TABLE", help="New cases, one a row.")],
    output: Output = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Which model to use.")] = None,
    keep: Keep = None,
) -> None:
    """Screen new patients with a saved model."""
    from cascade.records.output import write_rows
    from cascade.screening import ScreeningModel
    from cascade.screening.results import NOTICE

    rows = ScreeningModel.load(folder).apply(table, model=model, keep=keep or (), options=read)
    write_rows(rows, output, inputs=(Path(table), folder / "model.json", folder / "results.json"))
    log.info("%s", NOTICE)


@command.command()
def template(
    study: Annotated[str, typer.Argument(help="adnexal, breast or keratoconus.")],
    output: Output = None,
) -> None:
    """List the columns that a study expects, and the values that they take."""
    from cascade.records.output import write_rows
    from cascade.screening import studies

    write_rows(studies.template(study), output)
