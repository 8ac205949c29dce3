"""The coders' decisions, as notes to train on."""

import datetime
import logging
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.models.masked_text import plain_masks
from cascade.records.output import write_rows
from cascade.records.review_exports import FORMAT_COLUMN, FORMAT_VERSION, SEEN_BY_COLUMN
from cascade.serving.review.store import DECIDED_NOTES, Store, diagnoses_of, now

logger = logging.getLogger(__name__)

# Read a page at a time, so that coders can save meanwhile.
_PAGE_NOTES = 500
_CODED = f"FROM {DECIDED_NOTES} WHERE action = 'code'"


def export_decisions(store: str | Path, output: Path | None) -> int:
    """Write each coded note's masked text and current diagnoses.

    Args:
        store: The store's file.
        output: A file in any format that `train` reads, or None for standard output.

    Returns:
        The number of notes written.

    Raises:
        CascadeError: The store can't be read, or has no coded note.
    """
    opened = Store.open(store)
    with opened.connected() as db:
        if not db.execute(f"SELECT 1 {_CODED} LIMIT 1").fetchone():
            raise CascadeError(
                f"{opened.path} has no coded note yet. Code some in the app of `cascade serve`."
            )
        [several] = db.execute("SELECT several FROM models ORDER BY used DESC").fetchone()
        counting = f"SELECT count(*) FROM {DECIDED_NOTES} WHERE action = 'reject'"
        [rejected] = db.execute(counting).fetchone()
    written: list[int] = []

    def rows() -> Iterator[dict[str, Any]]:
        for note in _coded(opened):
            written.append(note["id"])
            yield _row(note, several)

    write_rows(rows(), output, inputs=[opened.path])
    is_file = output is not None and str(output) != "-"
    where = str(user_path(output).resolve()) if output and is_file else "standard output"
    with opened.writing() as db:
        export = db.execute("INSERT INTO exports VALUES (NULL, ?, ?)", [where, now()]).lastrowid
        db.executemany(
            "INSERT INTO exported SELECT id, ? FROM notes WHERE id = ?",
            ((export, note) for note in written),
        )
    if rejected:
        logger.info("Notes that were rejected with no code, and are left out: %d.", rejected)
    return len(written)


def _coded(store: Store) -> Iterator[sqlite3.Row]:
    query = f"""SELECT notes.id, name, text, patient, added, coder, decided, decisions.model,
        diagnoses, (SELECT group_concat(model, ' ') FROM learned WHERE note = notes.id) AS seen_by
        {_CODED} AND notes.id > ? ORDER BY notes.id LIMIT {_PAGE_NOTES}"""
    last = 0
    while True:
        with store.connected() as db:
            page = db.execute(query, [last]).fetchall()
        if not page:
            return
        yield from page
        last = page[-1]["id"]


def _row(note: sqlite3.Row, several: bool) -> dict[str, Any]:
    diagnoses = diagnoses_of(note["diagnoses"])
    labels, codes = map(list, zip(*diagnoses, strict=True))
    if several:
        columns: dict[str, Any] = {"labels": labels, "codes": codes}
    else:
        # Under a name that training ignores: one such note would change the next model's task.
        others = " | ".join(" ".join(filter(None, other[::-1])) for other in diagnoses[1:])
        columns = {"label": labels[0], "code": codes[0], "also_assigned": others}
    return {
        FORMAT_COLUMN: FORMAT_VERSION,
        "id": note["name"],
        "text": plain_masks(note["text"]),
        **columns,
        "patient": note["patient"],
        "date": datetime.datetime.fromisoformat(note["added"]).date().isoformat(),
        "coder": note["coder"],
        "decided": note["decided"],
        "model": note["model"],
        SEEN_BY_COLUMN: note["seen_by"] or "",
    }
