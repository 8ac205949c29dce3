"""Coded records on their way back to the record system: a table, the RAE-CMBD, or FHIR."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from cascade.errors import CascadeError, option
from cascade.note import Note
from cascade.records.cells import header_key
from cascade.records.exports.cmbd import cmbd_rows
from cascade.records.exports.fhir import bundle_text
from cascade.records.exports.record import Coded, Record, system_of
from cascade.records.notes import NoteReader
from cascade.records.output import output_draft, write_rows

__all__ = ["Coded", "Format", "Record", "system_of", "without_kept_text", "write_records"]

Format = Literal["table", "cmbd", "fhir"]
_LONGEST_KEPT = 200


def write_records(
    records: Iterable[Record], output: Path | None, form: Format, *, inputs: Iterable[object] = ()
) -> None:
    """Write to a file that only its owner can open, or with None to standard output.

    The two tables take the format of the file's extension. FHIR is JSON.
    """
    if form != "fhir":
        rows = cmbd_rows(records) if form == "cmbd" else map(Record.to_dict, records)
        write_rows(rows, output, flatten=_flattened, inputs=inputs, private=True)
    elif output is None or str(output) == "-":
        sys.stdout.buffer.writelines(piece.encode() for piece in bundle_text(records))
        sys.stdout.flush()
    else:
        with (
            output_draft(output, [".json"], inputs, private=True) as draft,
            draft.open("w", encoding="utf-8", newline="\n") as file,
        ):
            file.writelines(bundle_text(records))


def without_kept_text(reader: NoteReader) -> Iterator[Note]:
    """The notes, or a refusal if a kept column holds text: it would go out unmasked."""
    of_text = set(map(header_key, reader.text_columns))
    for note in reader:
        for name, cell in note.kept.items():
            if (
                header_key(name) in of_text
                or len(cell) > _LONGEST_KEPT
                or (cell and cell == note.text)
            ):
                raise CascadeError(
                    f"{note.place}: {option('keep', name)} holds a note's text, or over "
                    f"{_LONGEST_KEPT} characters, and kept columns are not masked. Leave it out."
                )
        yield note


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    """In a spreadsheet, a list is its items between bars."""
    return {name: _joined(cell) if isinstance(cell, list) else cell for name, cell in row.items()}


def _joined(items: list[str | None]) -> str:
    return " | ".join(item or "-" for item in items) if any(items) else ""
