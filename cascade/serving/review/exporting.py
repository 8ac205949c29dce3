"""The coders' decisions on their way out: as records, or as notes to train on."""

import datetime
import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.models.masked_text import plain_masks
from cascade.records import review_exports
from cascade.records.exports import Coded, Format, Record, write_records
from cascade.records.output import write_rows
from cascade.serving.review.sheets import Kind, SheetRow, stored_sheet, ticked
from cascade.serving.review.store import AMONG, DECIDED_NOTES, Store, insert, now
from ontology.codes import settle_system

logger = logging.getLogger(__name__)

# Read a page at a time, so that coders can save meanwhile.
_PAGE_NOTES = 500
_STATUS = {"code": "coded", "reject": "rejected"}


def export_decisions(
    store: str | Path,
    output: Path | None,
    form: Format | Literal["training"] = "training",
    *,
    known_as: str = "",
) -> int:
    """Write the decisions that stand, to a file that only its owner can open.

    Args:
        store: The store's file.
        output: A file, or None for standard output.
        form: "training" gives the coded notes with their masked text. The others give the decided
            records, rejected ones too, with no text.
        known_as: What `forget` is to call this export, if not by its path.

    Returns:
        The number of notes written.

    Raises:
        CascadeError: The store can't be read, or has no such note.
    """
    opened = Store.open(store)
    with opened.connected() as db:
        decided = db.execute(
            f"SELECT notes.id, action, several FROM {DECIDED_NOTES} WHERE state = 'done' ORDER BY 1"
        ).fetchall()
    chosen = [row for row in decided if form != "training" or row["action"] == "code"]
    if not (notes := [row["id"] for row in chosen]):
        raise CascadeError(
            f"{opened.path} has no coded note yet. Code some in the app of `cascade serve`."
        )
    if form == "training":
        as_lists = any(row["several"] for row in chosen)
        rows = (_training_row(opened, n, as_lists) for n in _read(opened, notes) if _record_of(n))
        write_rows(rows, output, inputs=[opened.path], private=True)
    else:
        write_records(records_of(opened, notes), output, form, inputs=[opened.path])
    is_file = output is not None and str(output) != "-"
    where = str(user_path(output).resolve()) if output and is_file else "standard output"
    trace_export(opened, known_as or where, notes)
    if rejected := len(decided) - len(chosen):
        logger.info("Notes that were rejected with no code, and are left out: %d.", rejected)
    return len(notes)


def changes_after(store: Store, cursor: int, limit: int) -> dict[int, int]:
    """The next notes whose record has changed, by the cursor that stands just past each."""
    with store.connected() as db:
        [latest] = db.execute(
            "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'changes'"
        ).fetchone()
        if cursor > latest:
            raise CascadeError("This store never gave that cursor. Start again, with no `after`.")
        query = "SELECT id, note FROM changes WHERE id > ? ORDER BY id LIMIT ?"
        return dict(db.execute(query, [cursor, limit]).fetchall())


def with_their_episodes(store: Store, notes: list[int]) -> list[int]:
    """These notes and the other decided ones of their episodes, in the order that they came in."""
    with store.connected() as db:
        others = db.execute(
            f"""SELECT id FROM notes WHERE state = 'done'
            AND episode IN (SELECT episode FROM notes WHERE id {AMONG})""",
            [json.dumps(notes)],
        )
        return sorted({*notes, *(row["id"] for row in others)})


def records_of(store: Store, notes: list[int]) -> Iterator[Record]:
    for note in _read(store, notes):
        is_decided = note["state"] == "done"
        diagnoses = _coded(note, "diagnosis")
        yield Record(
            id=note["name"],
            status=_STATUS[note["action"]] if is_decided else "withdrawn",  # type: ignore[arg-type]
            episode=note["episode"],
            kept=json.loads(note["kept"]),
            diagnoses=diagnoses,
            procedures=_coded(note, "procedure"),
            morphologies=_coded(note, "morphology"),
            system=note["system"] or settle_system([each.code for each in diagnoses], quiet=True),
            model=note["model"],
            coder=note["coder"] if is_decided else None,
            decided=note["decided"] if is_decided else None,
            key=store.pseudonym(f"\0note {note['id']}").replace("P", "R"),
            patient=note["patient"],
        )


def trace_export(store: Store, where: str, notes: Iterable[int]) -> None:
    """So that `forget` can name it. Exports to one place count as one, of the latest date."""
    with store.writing() as db:
        query = "UPDATE exports SET written = ? WHERE path = ? RETURNING id"
        earlier = db.execute(query, [now(), where]).fetchall()
        own = (
            earlier[-1][0] if earlier else insert(db, "exports", {"path": where, "written": now()})
        )
        query = f"INSERT OR IGNORE INTO exported SELECT id, ? FROM notes WHERE id {AMONG}"
        db.execute(query, [own, json.dumps(list(notes))])


def _read(store: Store, notes: list[int]) -> Iterator[sqlite3.Row]:
    query = """SELECT notes.id, name, text, patient, episode, kept, sex, age, added, state, coder,
        decided, action, sheet, decisions.several, models.id AS model, system,
        (SELECT group_concat(model, ' ') FROM learned WHERE note = notes.id) AS seen_by
        FROM json_each(?) AS wanted CROSS JOIN notes ON notes.id = wanted.value
        LEFT JOIN decisions ON decisions.id = notes.decision
        JOIN models ON models.id = coalesce(decisions.model, notes.model) ORDER BY wanted.key"""
    for start in range(0, len(notes), _PAGE_NOTES):
        with store.connected() as db:
            page = db.execute(query, [json.dumps(notes[start : start + _PAGE_NOTES])]).fetchall()
        yield from page


def _record_of(note: sqlite3.Row, *kinds: Kind) -> list[SheetRow]:
    return ticked(stored_sheet(note["sheet"]), *kinds) if note["action"] == "code" else []


def _coded(note: sqlite3.Row, kind: Kind) -> list[Coded]:
    return [Coded(entry.label, entry.code, entry.poa) for entry in _record_of(note, kind)]


def _training_row(store: Store, note: sqlite3.Row, as_lists: bool) -> dict[str, Any]:
    """A table has one set of columns, so if any decision needs lists, all of them have lists."""
    diagnoses = _record_of(note, "diagnosis")
    # With a model of one diagnosis, further ones go under a name that training ignores: one such
    # note would change the next model's task.
    learned, others = (diagnoses, []) if note["several"] else (diagnoses[:1], diagnoses[1:])
    labels, codes, poa = zip(*((e.label, e.code, e.poa) for e in learned), strict=True)
    lists = {"labels": labels, "codes": codes, "poa": poa if any(poa) else None}
    return {
        review_exports.FORMAT_COLUMN: review_exports.FORMAT_VERSION,
        "id": note["name"],
        "text": plain_masks(note["text"]),
        **(lists if as_lists else {"label": labels[0], "code": codes[0]}),
        "also_assigned": " | ".join(entry.key.strip() for entry in others),
        "procedures": [entry.code for entry in _record_of(note, "procedure")] or None,
        "morphologies": [entry.code for entry in _record_of(note, "morphology")] or None,
        "patient": note["patient"],
        "sex": note["sex"],
        "age": note["age"],
        "date": datetime.datetime.fromisoformat(note["added"]).date().isoformat(),
        "coder": note["coder"],
        "decided": note["decided"],
        "model": note["model"],
        review_exports.SEEN_BY_COLUMN: note["seen_by"] or "",
        review_exports.STORE_COLUMN: review_exports.store_address(store.path, store.key),
    }
