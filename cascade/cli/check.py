"""`cascade check`."""

from typing import Annotated, Any

import typer

from cascade.cli.options import Language, Output, with_read_options
from cascade.note import ReadOptions


@with_read_options
def command(
    records: Annotated[
        str, typer.Argument(metavar="RECORDS", help="Coded records: a table, HL7, FHIR, or -.")
    ],
    output: Output = None,
    catalogue: Annotated[
        str, typer.Option("--catalogue", metavar="NAME", help="cie10es, cie10, or a table's file.")
    ] = "cie10es",
    language: Language = "en",
    *,
    read: ReadOptions,
) -> None:
    """Check coded records against the classification's rules."""
    from cascade.checking import check
    from cascade.records.output import write_rows

    checked = check(records, catalogue=catalogue, language=language, read=read)
    rows = (record.to_dict() for record in checked)
    write_rows(rows, output, flatten=_flat, inputs=[records, catalogue])


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    rules = dict.fromkeys(each["rule"] for each in row["checks"])
    messages = (each["message"] for each in row["checks"])
    return {"id": row["id"], "rules": "; ".join(rules), "checks": "\n".join(messages)}
