"""`cascade lists`."""

from pathlib import Path

import typer

from cascade.cli.options import Mirror, OutFolder

command = typer.Typer(help="Manage the anonymizer's optional word lists.", no_args_is_help=True)


@command.command()
def fetch(
    out: OutFolder = Path("lists"),
    mirror: Mirror = None,
) -> None:
    """Download the official lists of names, towns, hospitals and frequent words."""
    from cascade.deidentify.official_lists import fetch_lists

    fetch_lists(out, mirror=mirror)
