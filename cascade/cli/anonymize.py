"""`cascade anonymize`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cascade.cli.options import Lists, Notes, Output, with_read_options
from cascade.note import ReadOptions

Profile = Annotated[
    Literal["clinical", "strict", "paper"],
    typer.Option(
        help="clinical keeps the numbers that are medicine, and strict deletes every digit. "
        "paper leaks names, and needs --lists."
    ),
]
KeepMeasurements = Annotated[
    bool, typer.Option("--keep-measurements", help="Keep the digits of sizes and doses.")
]
ShowKinds = Annotated[
    bool, typer.Option("--show-kinds", help="Write the kind in each mask: Nombre, Fecha, Lugar.")
]
Allow = Annotated[
    list[str] | None,
    typer.Option(metavar="WORD", help="Never mask this word or phrase. Repeatable."),
]


@with_read_options
def command(
    notes: Notes,
    output: Output = None,
    spans: Annotated[
        bool,
        typer.Option("--spans", help="Add where each change was in the original, and its kind."),
    ] = False,
    profile: Profile = "clinical",
    lists: Lists = None,
    keep_measurements: KeepMeasurements = False,
    allow: Allow = None,
    show_kinds: ShowKinds = False,
    key_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A secret that keeps pseudonyms the same between runs."),
    ] = None,
    *,
    read: ReadOptions,
) -> None:
    """Mask names, places, dates and numbers in notes. De-identified is not anonymous."""
    from cascade.deidentify.running import anonymized_rows, build_anonymizer
    from cascade.records.notes import read_notes
    from cascade.records.output import write_rows

    reader = read_notes(notes, read)
    anonymizer = build_anonymizer(profile, lists, keep_measurements, allow or (), show_kinds)
    rows = anonymized_rows(reader, anonymizer, spans=spans, key_file=key_file)
    write_rows(rows, output, inputs=[notes, key_file, *(lists.iterdir() if lists else ())])
