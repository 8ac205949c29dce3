"""`cascade screen`: screening from a table of measurements."""

import logging
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cascade.cli.language import Language
from cascade.cli.options import OutFolder, Output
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
_DECIMAL_MARKS: dict[str, Any] = {"point": ".", "comma": ","}
_SUMMARY = ("auc", "accuracy", "sensitivity", "specificity")


def _reading(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading")


Many = list[str] | None
Group = Annotated[str | None, _reading("--group", "COLUMN", "Column of the patient's id.")]
Columns = Annotated[Many, _reading("--column", "ROLE=NAME", "Your header for a study's column.")]
Codings = Annotated[Many, _reading("--coding", "ROLE=NO,YES", "Your values in a yes/no column.")]
Missing = Annotated[Many, _reading("--missing", "[COLUMN=]VALUE", "A value that means missing.")]
NotMissing = Annotated[
    Many, _reading("--not-missing", "[COLUMN=]VALUE", "A value such as 999 that is real.")
]
Drop = Annotated[bool, _reading("--drop-incomplete", None, "Leave out rows with missing values.")]
Decimal = Annotated[
    Literal["point", "comma"] | None, _reading("--decimal", None, "The decimal mark, if in doubt.")
]
Sheet = Annotated[str | None, _reading("--sheet", "NAME", "Sheet of a workbook.")]
Encoding = Annotated[str | None, _reading("--encoding", "NAME", "Encoding of a text file.")]


def _study_command(study: str) -> Callable[..., None]:
    def run(
        context: typer.Context,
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
        target: Annotated[str | None, _reading("--target", "COLUMN", "The outcome.")] = None,
        positive: Annotated[
            str | None, _reading("--positive", "VALUE", "The outcome that means disease.")
        ] = None,
        group: Group = None,
        features: Annotated[
            Many, _reading("--features", "A,B", "Columns to learn from, or of the topography.")
        ] = None,
        exclude: Annotated[Many, _reading("--exclude", "A,B", "Columns not to learn from.")] = None,
        columns: Columns = None,
        codings: Codings = None,
        missing: Missing = None,
        not_missing: NotMissing = None,
        drop_incomplete: Drop = False,
        decimal: Decimal = None,
        sheet: Sheet = None,
        encoding: Encoding = None,
    ) -> None:
        from cascade.records.output import write_rows
        from cascade.screening import screen

        results = screen(
            study,
            table,
            out=out,
            protocol=protocol,
            options=_table_options(context.params),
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

    return run


for _name, _help in STUDIES.items():
    command.command(_name, help=_help)(_study_command(_name))


@command.command()
def apply(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that a study wrote.")],
    table: Annotated[str, typer.Argument(metavar="TABLE", help="New cases, one a row.")],
    output: Output = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Which model to use.")] = None,
    keep: Annotated[Many, typer.Option(metavar="COLUMN", help="Copy this to the output.")] = None,
    group: Group = None,
    columns: Columns = None,
    codings: Codings = None,
    missing: Missing = None,
    not_missing: NotMissing = None,
    drop_incomplete: Drop = False,
    decimal: Decimal = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Screen new patients with a saved model."""
    from cascade.records.output import write_rows
    from cascade.screening import ScreeningModel
    from cascade.screening.results import NOTICE

    options = _table_options(context.params)
    rows = ScreeningModel.load(folder).apply(table, model=model, keep=keep or (), options=options)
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


def _table_options(flags: dict[str, Any]) -> Any:
    """The reading flags, each of which is named as its field."""
    from cascade.screening import TableOptions

    given = {
        field.name: flags[field.name] for field in fields(TableOptions) if flags.get(field.name)
    }
    coded = {}
    for role, values in _pairs(flags["codings"], "--coding", "ROLE=NO,YES").items():
        no, comma, yes = values.partition(",")
        if not comma or "," in yes:
            raise CascadeError(f"--coding takes two values, such as --coding {role}=0,1.")
        coded[role] = (no.strip(), yes.strip())
    given |= {"columns": _pairs(flags["columns"], "--column", "ROLE=NAME"), "codings": coded}
    given["decimal"] = _DECIMAL_MARKS.get(flags["decimal"])
    return TableOptions(**given)


def _pairs(given: Many, flag: str, shape: str) -> dict[str, str]:
    pairs = {}
    for pair in given or ():
        role, _, value = map(str.strip, pair.partition("="))
        if not role or not value:
            raise CascadeError(f"{flag} takes {shape}, not {pair!r}.")
        pairs[role] = value
    return pairs
