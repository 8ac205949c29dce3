"""`cascade lists`."""

from pathlib import Path
from typing import Annotated

import typer

command = typer.Typer(help="Manage the anonymizer's optional word lists.", no_args_is_help=True)


@command.command()
def fetch(
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder to write.")] = Path(
        "lists"
    ),
    mirror: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="Take the files from here, and not from their publishers."
        ),
    ] = None,
) -> None:
    """Download the official lists of names, towns, hospitals and frequent words."""
    from cascade.deidentify.list_downloads import fetch_lists

    fetch_lists(out, mirror=mirror)
