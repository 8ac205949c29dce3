"""`cascade audit`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cascade.cli.anonymize import Allow, KeepMeasurements, Profile, ShowKinds
from cascade.cli.options import Language, Lists, Notes, OutFolder, Output, with_read_options
from cascade.note import ReadOptions

command = typer.Typer(
    help="Measure the anonymizer's leaks on your own notes.", no_args_is_help=True
)


@command.command()
@with_read_options
def sample(
    notes: Notes,
    out: OutFolder,
    fraction: Annotated[float, typer.Option(help="Share of each label's notes to draw.")] = 0.1,
    overlap: Annotated[float, typer.Option(help="Share of the sample that both read.")] = 0.2,
    seed: Annotated[int, typer.Option(help="Another seed draws other notes.")] = 0,
    sheet_format: Annotated[
        Literal["xlsx", "csv"], typer.Option("--format", help="Format of the sheets.")
    ] = "xlsx",
    profile: Profile = "clinical",
    lists: Lists = None,
    keep_measurements: KeepMeasurements = False,
    allow: Allow = None,
    show_kinds: ShowKinds = False,
    language: Language = "en",
    *,
    read: ReadOptions,
) -> None:
    """Anonymize a sample of the original notes, and write a sheet for each of two reviewers."""
    from cascade.deidentify.audit.sampling import write_sample
    from cascade.deidentify.running import build_anonymizer
    from cascade.records.notes import read_notes

    reader = read_notes(notes, read)
    anonymizer = build_anonymizer(profile, lists, keep_measurements, allow or (), show_kinds)
    write_sample(
        reader,
        anonymizer,
        out,
        fraction=fraction,
        overlap=overlap,
        seed=seed,
        sheet_format=sheet_format,
    )


@command.command()
def score(
    sheets: Annotated[
        list[Path], typer.Argument(metavar="SHEETS", help="The two sheets, or their folder.")
    ],
    output: Output = None,
) -> None:
    """Give leak rates with 95% intervals, and the reviewers' agreement."""
    from cascade.deidentify.audit.scoring import find_sheets, score_sheets
    from cascade.records.output import write_rows

    paths = find_sheets(sheets)
    write_rows(score_sheets(*paths), output, inputs=paths)
