"""`cascade enrich`"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from cascade.cli.options import Output, with_read_options
from cascade.note import ReadOptions


def _source(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel="Sources")


@with_read_options
def command(
    labels: Annotated[
        str,
        typer.Argument(
            metavar="LABELS", help="Labels in a table or a .txt list, or any source of notes."
        ),
    ],
    output: Output = None,
    table: Annotated[
        Path | None, _source("--table", "Your own relation table, which comes first.", "FILE")
    ] = None,
    nomenclature: Annotated[
        bool, _source("--nomenclature/--no-nomenclature", "Use the paper's 47 skin diseases.")
    ] = True,
    umls: Annotated[
        Path | None, _source("--umls", "A store from `cascade ontology import`.", "FILE")
    ] = None,
    doid: Annotated[
        list[Path] | None, _source("--doid", "The Disease Ontology's OWL file. Repeatable.", "FILE")
    ] = None,
    medcat: Annotated[bool, _source("--medcat", "Link with medcat, over our names.")] = False,
    medcat_pack: Annotated[
        Path | None, _source("--medcat-pack", "Link with your medcat model pack.", "PACK")
    ] = None,
    translate: Annotated[
        bool, _source("--translate", "Send unlinked labels, never notes, to Google Translate.")
    ] = False,
    *,
    read: ReadOptions,
) -> None:
    """Give each diagnosis its type, site and severity, in a table to check and train with."""
    from cascade.labels.enrichment import enrich
    from cascade.labels.relation_table import review_row
    from cascade.records.output import write_rows

    # A generator, so that a bad -o stops the command before any work.
    def rows() -> Iterator[dict[str, Any]]:
        results = enrich(
            labels,
            table=table,
            nomenclature=nomenclature,
            umls=umls,
            doid=doid or (),
            medcat=medcat_pack or medcat,
            translate=translate,
            read=read,
        )
        yield from map(review_row, results)

    inputs = (labels, table, umls, medcat_pack, *(doid or ()))
    write_rows(rows(), output, flatten=None if output else _for_screen, inputs=inputs)


def _for_screen(row: dict[str, Any]) -> dict[str, Any]:
    """Twelve columns don't fit a terminal, so each source goes under its value."""
    shown = {"label": "\n".join(filter(None, (row["label"], row["code"])))}
    for name, value in row.items():
        if source := row.get(f"{name}_source"):
            shown[name] = value if source == "none" else f"{value}\n({source})"
    candidates = row["candidates"] and f"candidates: {row['candidates']}"
    return shown | {"review": "\n".join(filter(None, (row["review"], candidates)))}
