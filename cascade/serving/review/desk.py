"""What a coder does: take a note, work on it, decide, and undo.

A note that is open is claimed, so that nobody else gets it. A claim lapses, so each decision
also names the version that it was taken on.
"""

import json
import sqlite3
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cascade.note import Diagnosis
from cascade.reports.language import _
from cascade.serving.review.answers import Answer
from cascade.serving.review.queue import Filter, StoredNote, find_note, notes_in_turn
from cascade.serving.review.sheets import SheetRow, diagnoses_in, filter_words, stored_sheet, ticked
from cascade.serving.review.store import Store, insert, now

Action = Literal["code", "reject", "skip"]

# An open page renews its claim every minute.
CLAIM_SECONDS = 300
_STATE_AFTER = {None: "pending", "skip": "skipped", "code": "done", "reject": "done"}


class ConflictError(Exception):
    """The note is not as the coder last saw it. The message is for them."""


@dataclass(frozen=True)
class Desk:
    """One coder at one tab of a browser."""

    store: Store
    coder: str
    id: str
    # Signing out gives up the claims of all its desks.
    session: str = ""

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

    def draft(self, note: int) -> list[SheetRow] | None:
        with self.store.connected() as db:
            query = "SELECT sheet FROM drafts WHERE note = ? AND coder = ?"
            found = db.execute(query, [note, self.coder]).fetchone()
        return found and stored_sheet(found["sheet"])

    def keep_draft(self, note: int, sheet: Sequence[SheetRow] | None) -> StoredNote:
        """Or with None, discard it. It needs no claim, as it is this coder's alone."""
        with self.store.writing() as db:
            stored = existing(db, note)
            self._set_draft(db, note, None if sheet is None else _json(sheet))
            return stored

    def decide(
        self, note: int, version: int, action: Action, sheet: Sequence[SheetRow]
    ) -> StoredNote:
        """Record a decision. It is on the disk when this returns."""
        with self.store.writing() as db:
            stored, last = existing(db, note), self._last(db)
            if last and (last["note"], last["version"]) == (note, version):
                # It was saved, and the reply was lost. The coder may have changed it since.
                if (last["action"], last["sheet"]) == (action, _json(sheet)):
                    return stored
                if stored.decision and stored.decision.id == last["id"]:
                    version = stored.version
            self._available(db, note, version)
            values = {
                "note": note,
                "coder": self.coder,
                "desk": self.id,
                "decided": now(),
                "model": stored.answer.model,
                "several": stored.answer.several,
                "action": action,
                "diagnoses": _json(diagnoses_in(sheet) if action == "code" else []),
                "proposed": _json(stored.answer.proposed),
                "sheet": _json(sheet),
                "replaces": stored.decision and stored.decision.id,
                "version": version,
            }
            decision = insert(db, "decisions", values)
            db.execute("DELETE FROM claims WHERE note = ?", [note])
            # Passing over a decided note takes neither its codes nor the coder's draft away.
            if action != "skip" or stored.state != "done":
                _set_decision(db, note, decision)
                self._set_draft(db, note, None)
            return existing(db, note)

    def undo(self, request: str) -> StoredNote:
        """Take back this desk's last decision, and open its note with the coder's own codes.

        The same `request` again opens the same note, and undoes no more.
        """
        with self.store.writing() as db:
            query = "SELECT note FROM decisions WHERE desk = ? AND undone_by = ?"
            if repeated := db.execute(query, [self.id, request]).fetchone():
                return self._claim(db, self._available(db, repeated["note"]))
            if not (last := self._last(db)):
                raise ConflictError(_("There is nothing to undo."))
            note = existing(db, last["note"])
            current = note.decision and note.decision.id
            if current in (last["id"], last["replaces"]) and note.desk in (None, self.id):
                query = "UPDATE decisions SET undone = ?, undone_by = ? WHERE id = ?"
                db.execute(query, [now(), request, last["id"]])
                _set_decision(db, note.id, last["replaces"])
                self._set_draft(db, note.id, last["sheet"])
                return self._claim(db, existing(db, note.id))
            # Taken off this desk's history, so that the next undo reaches the decision before it.
            db.execute("UPDATE decisions SET desk = '' WHERE id = ?", [last["id"]])
        raise ConflictError(
            _(
                "Note %(note)s can't be undone, as %(coder)s has taken it up since. "
                "Undo again for the decision before it.",
                note=note.name,
                coder=note.holder or (note.decision and note.decision.coder),
            )
        )

    def revise(self, note: StoredNote, answer: Answer) -> StoredNote:
        """Give an open note the answer of a newer model."""
        with self.store.writing() as db:
            self._available(db, note.id, note.version)
            set_answer(db, note.id, answer, note.given)
            return existing(db, note.id)

    def _last(self, db: sqlite3.Connection) -> sqlite3.Row | None:
        return db.execute(
            """SELECT * FROM decisions WHERE desk = ? AND coder = ? AND undone IS NULL
            ORDER BY id DESC LIMIT 1""",
            [self.id, self.coder],
        ).fetchone()

    def _available(
        self, db: sqlite3.Connection, note: int, version: int | None = None
    ) -> StoredNote:
        stored = existing(db, note)
        if version not in (None, stored.version):
            raise _changed(stored)
        if stored.desk in (None, self.id):
            return stored
        if stored.holder == self.coder:
            raise ConflictError(_("You have note %(note)s open in another tab.", note=stored.name))
        raise ConflictError(
            _("%(coder)s has note %(note)s open.", coder=stored.holder, note=stored.name)
        )

    def _claim(self, db: sqlite3.Connection, note: StoredNote) -> StoredNote:
        values = [note.id, self.id, self.coder, time.time() + CLAIM_SECONDS, self.session]
        db.execute("REPLACE INTO claims VALUES (?, ?, ?, ?, ?)", values)
        return note

    def _set_draft(self, db: sqlite3.Connection, note: int, sheet: str | None) -> None:
        db.execute("DELETE FROM drafts WHERE note = ? AND coder = ?", [note, self.coder])
        if sheet:
            insert(db, "drafts", {"note": note, "coder": self.coder, "sheet": sheet})


def existing(db: sqlite3.Connection, note: int) -> StoredNote:
    if stored := find_note(db, note):
        return stored
    raise ConflictError(_("That note is no longer in the store."))


def set_answer(
    db: sqlite3.Connection, note: int, answer: Answer, given: Sequence[Diagnosis]
) -> None:
    db.execute(
        """UPDATE notes SET model = :model, answer = :answer, suggested = :suggested,
        reason = :reason, priority = :priority, given = :given, version = version + 1
        WHERE id = :note""",
        answer.columns(given) | {"note": note},
    )


def _set_decision(db: sqlite3.Connection, note: int, decision: int | None) -> None:
    query = "SELECT action, sheet FROM decisions WHERE id = ?"
    action, sheet = db.execute(query, [decision]).fetchone() or (None, None)
    assigned = filter_words(ticked(stored_sheet(sheet))) if action == "code" else ""
    db.execute(
        """UPDATE notes SET decision = ?, state = ?, assigned = ?, version = version + 1
        WHERE id = ?""",
        [decision, _STATE_AFTER[action], assigned, note],
    )


def _json(rows: Sequence[tuple]) -> str:
    return json.dumps(rows, ensure_ascii=False)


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
