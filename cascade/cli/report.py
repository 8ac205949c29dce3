"""`cascade report`."""

from pathlib import Path
from typing import Annotated

import typer

from cascade.cli.options import Language


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A model, or a folder of results.")],
    language: Language = "en",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Page to write, if not the folder's own.")
    ] = None,
) -> None:
    """Write a stored report again, in English or Spanish."""
    from cascade.reports.rewriting import report

    print(report(folder, language=language, output=output))
