"""Putting notes in the queue."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cascade.console import progress
from cascade.inference.cascade import Cascade
from cascade.models.masked_text import masked_key
from cascade.note import Diagnosis, Note, ReadOptions
from cascade.records.notes import NoteSource
from cascade.serving.review.advisor import Advisor, Masked, chunks
from cascade.serving.review.answers import Answer
from cascade.serving.review.desk import set_answer
from cascade.serving.review.queue import diagnosis_json
from cascade.serving.review.store import Store, now

# A note's id, patient and masked text, as the columns of `notes` hold them.
Row = dict[str, str | bytes | None]
Scoring = Callable[[Sequence[Note]], list[Answer]]


@dataclass
class Added:
    added: int = 0
    # Those that the store had already, which keep their decisions.
    present: int = 0
    # Those with no text, which are left out.
    empty: int = 0
    # The store's id of the last note that was added or present.
    last: int | None = None


@dataclass
class Intake:
    """Adds notes a chunk at a time. Each chunk is stored whole, and none twice."""

    store: Store
    advisor: Advisor
    # Runs the model, on whichever thread owns it.
    score: Scoring
    tally: Added = field(default_factory=Added)

    def add(self, notes: Sequence[Note], *, labels_in_doubt: bool = False) -> None:
        masked = self.advisor.mask([note for note in notes if note.text.strip()])
        self.tally.empty += len(notes) - len(masked)
        rows = self._rows(masked)
        with self.store.connected() as db:
            # Scoring is the slow step, so a second run of a file spares it.
            wanted = [at for at, row in enumerate(rows) if labels_in_doubt or not _find(db, row)]
        answers = dict(zip(wanted, self.score([masked[at].note for at in wanted]), strict=True))
        learned = self.advisor.seen.contains(each.note.text for each in masked)
        with self.store.writing() as db:
            record_model(db, self.advisor)
            for at, (each, row) in enumerate(zip(masked, rows, strict=True)):
                given = list(each.note.diagnoses) if labels_in_doubt else []
                self._put(db, row, answers.get(at), given)
                if learned[at]:
                    db.execute(
                        "INSERT OR IGNORE INTO learned SELECT id, ? FROM notes WHERE digest = ?",
                        [self.advisor.id, row["digest"]],
                    )

    def _rows(self, masked: list[Masked]) -> list[Row]:
        patients = self.store.pseudonyms([each.note.patient for each in masked])
        rows: list[Row] = []
        for each, patient in zip(masked, patients, strict=True):
            # Where the source has one number for both, the id must not give the patient away.
            name = patient if each.note.id == each.note.patient else each.note.id
            identity = json.dumps([name, patient, masked_key(each.text)])
            digest = hashlib.sha256(identity.encode()).digest()[:16]
            name = name or f"n-{digest.hex()[:6]}"
            rows.append({"digest": digest, "name": name, "patient": patient, "text": each.text})
        return rows

    def _put(
        self, db: sqlite3.Connection, row: Row, answer: Answer | None, given: list[Diagnosis]
    ) -> None:
        if (stored := _find(db, row)) or answer is None:
            self.tally.present += 1
            self.tally.last = stored["id"] if stored else None
            if stored and answer and given and stored["state"] != "done":
                set_answer(db, stored["id"], answer, given)
            return
        values = {**row, **answer.columns(bool(given)), "added": now()}
        values["given"] = diagnosis_json(given) if given else None
        columns, places = ", ".join(values), ", ".join(f":{name}" for name in values)
        inserted = db.execute(f"INSERT INTO notes ({columns}) VALUES ({places})", values)
        self.tally.added += 1
        self.tally.last = inserted.lastrowid


def add_notes(
    model: Cascade,
    notes: NoteSource,
    store: str | Path,
    *,
    doubtful_labels: bool = False,
    read: ReadOptions | None = None,
) -> Added:
    """Mask notes, have the model suggest their diagnoses, and queue them for review.

    Args:
        model: The model that suggests.
        notes: Any source that `predict` takes.
        store: The store's file, which is made if it is not there.
        doubtful_labels: The notes are training notes. Queue only those whose label is probably
            wrong, ahead of all others.
        read: How to read them.

    Returns:
        How many were added, were there already, or had no text.

    Raises:
        CascadeError: The notes or the store can't be read. Then nothing is added.
    """
    reader = model.preparer.read(notes, read)
    given = list(reader)
    if doubtful_labels:
        from cascade.training import label_check

        doubts = label_check.doubtful_labels(model.preparer.relabel(given), reader.name)
        given = [doubt.note for doubt in doubts]
    advisor = Advisor(model)
    intake = Intake(Store.open(store, create=True), advisor, advisor.answers)
    for chunk in progress(list(chunks(given, model.scorer.chunk_notes)), "Adding notes"):
        intake.add(chunk, labels_in_doubt=doubtful_labels)
    return intake.tally


def record_model(db: sqlite3.Connection, advisor: Advisor) -> None:
    db.execute(
        """INSERT INTO models VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET folder = excluded.folder, used = excluded.used""",
        [advisor.id, str(advisor.model.folder.resolve()), advisor.several, now()],
    )


def _find(db: sqlite3.Connection, row: Row) -> sqlite3.Row | None:
    return db.execute("SELECT id, state FROM notes WHERE digest = :digest", row).fetchone()
