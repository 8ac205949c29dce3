"""`cascade demo`."""

from pathlib import Path
from typing import Annotated

import typer

from cascade.cli.options import Assignments, Language, OutFolder, Overwrite


def command(
    out: OutFolder = Path("cascade-demo"),
    notes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the synthetic notes here.")
    ] = None,
    assignments: Assignments = None,
    overwrite: Overwrite = False,
    language: Language = "en",
) -> None:
    """Run the whole pipeline on synthetic dermatology notes, in about five minutes."""
    from cascade.demo.run import run_demo

    run_demo(out, notes, assignments or (), overwrite)
