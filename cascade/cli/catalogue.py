"""`cascade catalogue`."""

from typing import Annotated

import typer

from cascade.cli.options import Mirror, OutFolder, Output

command = typer.Typer(help="List, search or download a catalogue of codes.", no_args_is_help=True)

Name = Annotated[
    str, typer.Argument(metavar="NAME", help="cie10es, cie10, or a table's file or folder.")
]


@command.command("list")
def list_codes(name: Name, output: Output = None) -> None:
    """Give every code with its title, and whether it is final."""
    from cascade.labels.catalogues import list_catalogue
    from cascade.records.output import write_rows

    write_rows((hit._asdict() for hit in list_catalogue(name)), output, inputs=[name])


@command.command()
def search(
    name: Name,
    words: Annotated[list[str], typer.Argument(metavar="WORDS", help="A code, or a few words.")],
    output: Output = None,
    top: Annotated[int, typer.Option("--top", min=1, help="How many codes to give.")] = 10,
) -> None:
    """Find codes by words or by their beginning, the usual meaning first."""
    from cascade.labels.catalogues import search_catalogue
    from cascade.records.output import write_rows

    hits = search_catalogue(name, " ".join(words), top=top)
    write_rows((hit._asdict() for hit in hits), output, inputs=[name])


@command.command()
def fetch(
    out: OutFolder,
    mirror: Mirror = None,
) -> None:
    """Download the Ministry of Health's tables of CIE-10-ES, with their official titles."""
    from cascade.labels.ministry import fetch_tables

    fetch_tables(out, mirror=mirror)
