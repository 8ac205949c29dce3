"""Putting notes in the queue."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cascade.console import progress
from cascade.inference.cascade import Cascade
from cascade.inference.pieces import pieces
from cascade.note import Diagnosis, Note, ReadOptions
from cascade.records.exports import without_kept_text
from cascade.records.notes import NoteSource
from cascade.serving.review.advisor import Advisor, Masked
from cascade.serving.review.answers import Answer
from cascade.serving.review.desk import set_answer
from cascade.serving.review.identity import Identities, Identity
from cascade.serving.review.store import Store, insert, now

Scoring = Callable[[Sequence[Masked]], list[Answer]]


@dataclass
class Added:
    added: int = 0
    # Those that the store had already, which keep their decisions.
    present: int = 0
    # Those with no text, which are left out.
    empty: int = 0
    # Those that erasing a patient won't find.
    without_patient: int = 0
    # Those whose file's name may say whose they are, and so is not their id.
    renamed: int = 0
    # The store's id of the last note that was added or present.
    last: int | None = None


class Intake:
    """Adds one source's notes, a piece at a time. Each piece is stored whole, and none twice."""

    def __init__(self, store: Store, advisor: Advisor, score: Scoring) -> None:
        """`score` runs the model, on whichever thread owns it."""
        self.tally = Added()
        self._store, self._advisor, self._score = store, advisor, score
        self._identities = Identities(store)

    def add(self, notes: Sequence[Note], *, doubtful_labels: bool = False) -> None:
        masked = self._advisor.mask([note for note in notes if note.text.strip()])
        self.tally.empty += len(notes) - len(masked)
        self.tally.without_patient += sum(not each.note.patient for each in masked)
        identities = list(map(self._identities.of, masked))
        with self._store.connected() as db:
            # Scoring is the slow step, so a second run of a file spares it.
            new = [at for at, own in enumerate(identities) if doubtful_labels or not _find(db, own)]
        answers = dict(zip(new, self._score([masked[at] for at in new]), strict=True))
        learned = self._advisor.seen.contains(each.note.text for each in masked)
        with self._store.writing() as db:
            record_model(db, self._advisor)
            for at, (each, identity) in enumerate(zip(masked, identities, strict=True)):
                given = each.note.diagnoses if doubtful_labels else ()
                if stored := _find(db, identity):
                    self._update(db, stored, each.note, identity, answers.get(at), given)
                elif at in answers:
                    self._insert(db, each, identity, answers[at], given)
                if learned[at]:
                    db.execute(
                        "INSERT OR IGNORE INTO learned SELECT id, ? FROM notes WHERE digest = ?",
                        [self._advisor.id, identity.digest],
                    )

    def _insert(
        self,
        db: sqlite3.Connection,
        masked: Masked,
        identity: Identity,
        answer: Answer,
        given: Sequence[Diagnosis],
    ) -> None:
        note = masked.note
        values = identity._asdict() | answer.columns(given)
        values |= {"text": masked.text, "added": now(), "sex": note.sex, "age": note.age}
        values["kept"] = json.dumps(dict(note.kept))
        del values["first_digest"]
        self.tally.last = insert(db, "notes", values)
        self.tally.added += 1
        self.tally.renamed += note.id_is_file_name and identity.name != note.id

    def _update(
        self,
        db: sqlite3.Connection,
        stored: sqlite3.Row,
        note: Note,
        identity: Identity,
        answer: Answer | None,
        given: Sequence[Diagnosis],
    ) -> None:
        """A note that comes again may bring an episode and kept columns that it lacked."""
        self.tally.present += 1
        self.tally.last = stored["id"]
        kept = json.dumps(json.loads(stored["kept"]) | dict(note.kept))
        values = (identity.digest, identity.episode or stored["episode"], kept)
        if values != (stored["digest"], stored["episode"], stored["kept"]):
            query = "UPDATE notes SET (digest, episode, kept) = (?, ?, ?) WHERE id = ?"
            db.execute(query, [*values, stored["id"]])
        if answer and given and stored["state"] != "done":
            set_answer(db, stored["id"], answer, given)


def add_notes(
    model: Cascade,
    notes: NoteSource,
    store: str | Path,
    *,
    doubtful_labels: bool = False,
    read: ReadOptions | None = None,
) -> Added:
    """Mask notes, have the model suggest their codes, and queue them for review.

    Args:
        model: The model that suggests.
        notes: Any source that `predict` takes.
        store: The store's file, which is made if it is not there.
        doubtful_labels: The notes are training notes. Queue only those whose label is probably
            wrong, ahead of all others.
        read: How to read them. The columns in `keep` are stored as they are.

    Returns:
        How many were added, were there already, had no text, or had no patient.

    Raises:
        CascadeError: The notes or the store can't be read. Then nothing is added.
    """
    reader = model.preparer.read(notes, read)
    given = list(without_kept_text(reader))
    if doubtful_labels:
        from cascade.training import label_check

        flagged = label_check.doubtful_labels(model.preparer.relabel(given), reader.name)
        given = [each.note for each in flagged]
    advisor = Advisor(model)
    intake = Intake(Store.open(store, create=True), advisor, advisor.answers)
    for piece in progress(list(pieces(given, model.scorer.chunk_notes)), "Adding notes"):
        intake.add(piece, doubtful_labels=doubtful_labels)
    return intake.tally


def record_model(db: sqlite3.Connection, advisor: Advisor) -> None:
    folder = str(advisor.model.folder.resolve())
    db.execute(
        """INSERT INTO models VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
        SET folder = excluded.folder, used = excluded.used, system = excluded.system""",
        [advisor.id, folder, advisor.several, now(), advisor.system],
    )


def _find(db: sqlite3.Connection, identity: Identity) -> sqlite3.Row | None:
    return db.execute(
        """SELECT id, state, digest, episode, kept FROM notes
        WHERE digest IN (?1, ?2) ORDER BY digest != ?1""",
        [identity.digest, identity.first_digest],
    ).fetchone()
