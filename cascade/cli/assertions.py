"""`cascade assertions`."""

from collections.abc import Iterator
from typing import Any

from cascade.cli.options import Notes, Output, with_read_options
from cascade.note import ReadOptions


@with_read_options
def command(notes: Notes, output: Output = None, *, read: ReadOptions) -> None:
    """Mark what each note denies, doubts, warns of, or says of a relative or of the past."""
    from cascade.analysis import find_scopes
    from cascade.records.notes import read_notes
    from cascade.records.output import write_rows

    reader = read_notes(notes, read)

    def rows() -> Iterator[dict[str, Any]]:
        for note in reader:
            yield {"id": note.id, "spans": [scope.to_dict() for scope in find_scopes(note.text)]}

    write_rows(rows(), output, inputs=[notes])
