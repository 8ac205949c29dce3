"""What a coder does: take a note, decide on it, and undo.

A note that is open is claimed, so that nobody else gets it. A claim lapses, so each decision
also names the version that it was taken on.
"""

import sqlite3
import time
from dataclasses import dataclass
from typing import Literal

from cascade.note import Diagnosis
from cascade.reports.language import _
from cascade.serving.review.answers import Answer
from cascade.serving.review.queue import (
    Filter,
    StoredNote,
    diagnosis_json,
    find_note,
    notes_in_turn,
)
from cascade.serving.review.store import Store, now

Action = Literal["code", "reject", "skip"]

# An open page renews its claim every minute.
CLAIM_SECONDS = 300
_STATE_AFTER = {None: "pending", "skip": "skipped", "code": "done", "reject": "done"}


class ConflictError(Exception):
    """The note is not as the coder last saw it. The message is for them."""


@dataclass(frozen=True)
class Desk:
    """One coder at one browser."""

    store: Store
    coder: str
    id: str

    def next(self, wanted: Filter) -> StoredNote | None:
        """Claim the first note in turn that nobody else has open."""
        with self.store.writing() as db:
            db.execute("DELETE FROM claims WHERE desk = ? OR expires <= ?", [self.id, time.time()])
            [claimed] = db.execute("SELECT count(*) FROM claims").fetchone()
            for note in notes_in_turn(db, wanted, limit=claimed + 1):
                if note.desk is None:
                    return self._claim(db, note)
        return None

    def open(self, note: int) -> StoredNote:
        """Claim this note, or renew the claim."""
        with self.store.writing() as db:
            return self._claim(db, self._available(db, note))

    def leave(self, note: int) -> None:
        with self.store.writing() as db:
            db.execute("DELETE FROM claims WHERE desk = ? AND note = ?", [self.id, note])

    def decide(
        self, note: int, version: int, action: Action, diagnoses: list[Diagnosis]
    ) -> StoredNote:
        """Record a decision. It is on the disk when this returns."""
        with self.store.writing() as db:
            stored = self._available(db, note, version)
            if action == "skip" and stored.state == "done":
                # Passing over a coded note must not take its codes away.
                return stored
            answer = stored.answer
            decision = db.execute(
                """INSERT INTO decisions
                (note, coder, desk, decided, model, action, diagnoses, proposed, replaces)
                SELECT id, ?, ?, ?, model, ?, ?, ?, decision FROM notes WHERE id = ?""",
                [
                    *(self.coder, self.id, now(), action),
                    *(diagnosis_json(diagnoses), diagnosis_json(answer.proposed), note),
                ],
            ).lastrowid
            _set_decision(db, note, decision)
            db.execute("DELETE FROM claims WHERE note = ?", [note])
            return self._available(db, note)

    def undo(self) -> StoredNote:
        """Take back this desk's last decision that stands, and claim its note."""
        with self.store.writing() as db:
            last = db.execute(
                """SELECT decisions.id, note, replaces, notes.decision AS current FROM decisions
                JOIN notes ON notes.id = note WHERE desk = ? AND undone IS NULL
                ORDER BY decisions.id DESC LIMIT 1""",
                [self.id],
            ).fetchone()
            if last is None:
                raise ConflictError(_("There is nothing to undo."))
            note = self._available(db, last["note"])
            if last["current"] != last["id"]:
                raise _changed(note)
            db.execute("UPDATE decisions SET undone = ? WHERE id = ?", [now(), last["id"]])
            _set_decision(db, note.id, last["replaces"])
            return self._claim(db, self._available(db, note.id))

    def revise(self, note: StoredNote, answer: Answer) -> StoredNote:
        """Give an open note the answer of a newer model."""
        with self.store.writing() as db:
            self._available(db, note.id, note.version)
            set_answer(db, note.id, answer, note.given)
            return self._available(db, note.id)

    def _available(
        self, db: sqlite3.Connection, note: int, version: int | None = None
    ) -> StoredNote:
        stored = find_note(db, note)
        if stored is None:
            raise ConflictError(_("That note is no longer in the store."))
        if version not in (None, stored.version):
            raise _changed(stored)
        if stored.desk not in (None, self.id):
            raise ConflictError(
                _("%(coder)s has note %(note)s open.", coder=stored.holder, note=stored.name)
            )
        return stored

    def _claim(self, db: sqlite3.Connection, note: StoredNote) -> StoredNote:
        values = [note.id, self.id, self.coder, time.time() + CLAIM_SECONDS]
        db.execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)", values)
        return note


def set_answer(db: sqlite3.Connection, note: int, answer: Answer, given: list[Diagnosis]) -> None:
    db.execute(
        """UPDATE notes SET model = :model, answer = :answer, suggested = :suggested,
        reason = :reason, priority = :priority, given = :given, version = version + 1
        WHERE id = :note""",
        answer.columns(bool(given))
        | {"note": note, "given": diagnosis_json(given) if given else None},
    )


def _set_decision(db: sqlite3.Connection, note: int, decision: int | None) -> None:
    found = db.execute("SELECT action FROM decisions WHERE id = ?", [decision]).fetchone()
    db.execute(
        "UPDATE notes SET decision = ?, state = ?, version = version + 1 WHERE id = ?",
        [decision, _STATE_AFTER[found and found["action"]], note],
    )


def _changed(note: StoredNote) -> ConflictError:
    if note.decision is None:
        return ConflictError(_("Note %(note)s has changed. Nothing was saved.", note=note.name))
    return ConflictError(
        _(
            "%(coder)s has decided on note %(note)s in the meantime. Nothing was saved.",
            coder=note.decision.coder,
            note=note.name,
        )
    )
