"""Erasing notes from the store's file, and saying where else they went."""

import json
import logging
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cascade.deidentify.pseudonyms import shareable_id
from cascade.errors import CascadeError, option
from cascade.files import user_path
from cascade.inference.preparing import Preparer
from cascade.models.folder import SEEN_NOTES, required_file
from cascade.models.manifest import MANIFEST, Manifest
from cascade.models.masked_text import masked_key, plain_masks
from cascade.models.seen import SeenNotes
from cascade.note import Note
from cascade.serving.review.store import AMONG, Store, days_ago

logger = logging.getLogger(__name__)

_NAMED = 10


@dataclass(frozen=True)
class Erased:
    notes: int
    # The id and folder of each model that learned from them, and from how many.
    models: list[dict[str, Any]]
    # Models that the store was used with, whose folders are gone or hold another model by now.
    unchecked_models: list[dict[str, Any]]
    # The path and time of each export that holds them, and how many.
    exports: list[dict[str, Any]]


def forget(
    store: str | Path,
    *,
    patients: Sequence[str] = (),
    notes: Sequence[str] = (),
    older_than: int | None = None,
    models: Sequence[Path] = (),
    dry_run: bool = False,
) -> Erased:
    """Erase notes and their decisions, so that no trace of them stays in the file.

    Args:
        store: The store's file.
        patients: Erase these patients' notes. Give their ids as the source of the notes did.
        notes: Erase the notes with these ids. `ID@NUMBER` picks one of several that share an id.
        older_than: Erase the notes that were added over this many days ago.
        models: Model folders, or folders of them, to check besides those that the store knows.
        dry_run: Erase nothing, and only report.

    Returns:
        How many notes there were, and the models and exports that they reached.

    Raises:
        CascadeError: No note is named, an id may be several patients', or the store or one of
            `models` can't be read.
    """
    if not (patients or notes or older_than is not None):
        raise CascadeError(
            f"Say what to erase: a patient, {option('note')} or {option('older_than')}."
        )
    opened = Store.open(store)
    given = [folder for path in models for folder in _model_folders(user_path(path))]
    patients, notes = [*map(opened.pseudonym, patients)], [note.strip() for note in notes]
    request = opened.pseudonym(json.dumps([sorted(patients), sorted(notes), older_than]))
    # One transaction would keep coders waiting while the models are checked.
    with opened.connected() as db:
        found = db.execute(
            f"SELECT id, text FROM notes WHERE patient {AMONG} OR id {AMONG} OR added <= ?",
            [
                json.dumps(patients),
                json.dumps([number for note in notes for number in _named(opened, db, note)]),
                "" if older_than is None else days_ago(older_than),
            ],
        ).fetchall()
        erased = _trace(db, {row["id"]: plain_masks(row["text"]) for row in found}, given)
        # An interrupted run may have deleted notes, and nothing but its report is left of them.
        for [report] in db.execute("SELECT report FROM erasures WHERE request = ?", [request]):
            earlier = json.loads(report)
            erased = Erased(**{key: earlier[key] + own for key, own in asdict(erased).items()})
    if not dry_run:
        _erase(opened, [row["id"] for row in found], request, erased)
    return erased


def _named(store: Store, db: sqlite3.Connection, name: str) -> list[int]:
    found = db.execute(
        """SELECT id, name, patient, date(added) AS day FROM notes
        WHERE ? IN (name, name || '@' || id) OR name = ?""",
        [name, shareable_id(Note(name, "", id_is_file_name=True), store.key)],
    ).fetchall()
    if len({row["patient"] or row["id"] for row in found}) > 1:
        shown = ", ".join(
            f"{row['name']}@{row['id']} (added {row['day']})" for row in found[:_NAMED]
        )
        raise CascadeError(
            f"{len(found)} notes have the id {name}, and they may be different patients'. Nothing "
            f"was erased. Give the patient, or as {option('note')} one such as {shown}. The app "
            f"shows the first at /?note={found[0]['id']}."
        )
    return [row["id"] for row in found]


def _erase(store: Store, notes: list[int], request: str, report: Erased) -> None:
    with store.writing() as db:
        db.execute("REPLACE INTO erasures VALUES (?, ?)", [request, json.dumps(asdict(report))])
        db.execute(f"DELETE FROM notes WHERE id {AMONG}", [json.dumps(notes)])
        # The index keeps a deleted note's words until it is built again.
        db.execute("INSERT INTO search (search) VALUES ('rebuild')")
    with store.connected() as db:
        # Pages that are in use may hold old copies of a row in their spare room.
        db.execute("VACUUM")
        db.execute("DELETE FROM erasures WHERE request = ?", [request])


def _trace(db: sqlite3.Connection, texts: dict[int, str], given: list[Path]) -> Erased:
    ids = [json.dumps(list(texts))]
    folders = {row["id"]: row["folder"] for row in db.execute("SELECT id, folder FROM models")}
    learned: dict[str, set[int]] = {model: set() for model in folders}
    for note, model in db.execute(f"SELECT note, model FROM learned WHERE note {AMONG}", ids):
        learned[model].add(note)
    checked = set()
    known = [Path(folder) for folder in folders.values() if Path(folder, MANIFEST).is_file()]
    for folder in dict.fromkeys([*given, *known]) if texts else ():
        try:
            model, notes = _learned_by(folder, texts)
        except CascadeError as error:
            if folder in given:
                raise
            logger.warning("%s", error)
            continue
        checked.add(model)
        folders[model] = str(folder)
        learned.setdefault(model, set()).update(notes)
    exports = db.execute(
        f"""SELECT path, written, count(*) AS notes FROM exports JOIN exported ON export = id
        WHERE note {AMONG} GROUP BY id""",
        ids,
    )
    return Erased(
        len(texts),
        [{"id": m, "folder": folders[m], "notes": len(own)} for m, own in learned.items() if own],
        [{"id": m, "folder": folders[m]} for m in folders if texts and m not in checked],
        [dict(row) for row in exports],
    )


def _learned_by(folder: Path, texts: dict[int, str]) -> tuple[str, set[int]]:
    """A model's id, and which of these masked notes it knows. Its weights are not loaded."""
    manifest = Manifest.load(folder)
    seen = SeenNotes.load(required_file(folder, SEEN_NOTES))
    as_read = Preparer(manifest, None).anonymize(Note("", text) for text in texts.values())
    by_text = seen.contains(texts.values())
    by_words = seen.contains(masked_key(note.text) for note in as_read)
    known = zip(texts, by_text, by_words, strict=True)
    return manifest.id, {note for note, *ways in known if any(ways)}


def _model_folders(path: Path) -> Iterator[Path]:
    manifests = sorted(path.resolve().rglob(MANIFEST))
    folders = [found.parent for found in manifests if found.with_name(SEEN_NOTES).is_file()]
    if not folders:
        raise CascadeError(f"{path} holds no model. Give a model's folder, or a folder of them.")
    yield from folders
