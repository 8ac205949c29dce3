"""Reading the queue: its notes in turn, under a filter."""

import json
import re
import sqlite3
import time
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from cascade.note import Diagnosis
from cascade.serving.review.answers import Answer
from cascade.serving.review.store import Store, diagnoses_of

PAGE_NOTES = 50
# The turns that schema.sql gives each state lie between these two, which are no note's.
_TURNS = {"done": (-(2**62), 0), "pending": (0, 2**48), "skipped": (2**48, 2**62)}
_NOTES = """
    SELECT notes.*, action, decisions.coder, decided, diagnoses, claims.coder AS holder, claims.desk
    FROM {notes}
    LEFT JOIN decisions ON decisions.id = notes.decision
    LEFT JOIN claims ON claims.note = notes.id AND expires > :now
"""


class Filter(BaseModel, frozen=True):
    state: Literal["pending", "skipped", "done"] = "pending"
    reason: Literal["", "label", "outside", "doubtful", "confident"] = ""
    # Words of the first suggestion's title, or its code.
    suggested: str = Field("", max_length=200)
    # Words of the note, or its id.
    words: str = Field("", max_length=200)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.reason or self.suggested.strip() or self.words.strip())

    def query(self) -> str:
        """In FTS5's syntax, of which a person's words can use only a closing asterisk."""
        terms = [f"reason: {self.reason}"] if self.reason else []
        for columns, typed in (("suggested", self.suggested), ("name text", self.words)):
            for word in unicodedata.normalize("NFC", typed).split():
                if letters := " ".join(re.findall(r"[^\W_]+", word)):
                    terms.append(f'{{{columns}}}: "{letters}"{"*" if word.endswith("*") else ""}')
        return " AND ".join(terms)


@dataclass(frozen=True)
class Decision:
    action: str
    coder: str
    decided: str
    diagnoses: list[Diagnosis]


@dataclass(frozen=True)
class StoredNote:
    id: int
    name: str
    text: str = field(repr=False)
    added: str
    given: list[Diagnosis]
    answer: Answer
    reason: str
    state: str
    version: int
    turn: int
    decision: Decision | None
    # The coder who has it open, and at which desk.
    holder: str | None
    desk: str | None

    @classmethod
    def of(cls, row: sqlite3.Row) -> "StoredNote":
        plain = ("id", "name", "text", "added", "reason", "state", "version", "turn")
        decision = row["action"] and Decision(
            row["action"], row["coder"], row["decided"], diagnoses_of(row["diagnoses"])
        )
        return cls(
            **{name: row[name] for name in (*plain, "holder", "desk")},
            given=diagnoses_of(row["given"]),
            answer=Answer.from_json(row["answer"]),
            decision=decision,
        )

    @property
    def chosen(self) -> list[Diagnosis]:
        """What is ticked when the note is opened."""
        if self.decision and self.state == "done":
            return self.decision.diagnoses
        return self.given or self.answer.proposed

    @property
    def offered(self) -> list[Diagnosis]:
        """What can be ticked without a search, the suggestions first."""
        suggested = [suggestion.diagnosis for suggestion in self.answer.suggestions]
        others = [*self.chosen, *self.given, *filter(None, [self.answer.rival])]
        return list(dict.fromkeys([*suggested, *others]))


def find_note(db: sqlite3.Connection, note: int) -> StoredNote | None:
    query = _NOTES.format(notes="notes") + "WHERE notes.id = :note"
    row = db.execute(query, {"note": note, "now": time.time()}).fetchone()
    return row and StoredNote.of(row)


def notes_in_turn(
    db: sqlite3.Connection, wanted: Filter, after: int | None = None, limit: int = PAGE_NOTES
) -> list[StoredNote]:
    low, high = _TURNS[wanted.state]
    # Notes that left the head of the queue stay in the search index for a while. Start past them.
    [first] = db.execute(
        "SELECT min(turn) FROM notes WHERE turn > ?", [max(low, after or low)]
    ).fetchone()
    notes, turn, matching = "notes", "turn", ""
    if words := wanted.query():
        notes, turn = "search CROSS JOIN notes ON notes.turn = search.rowid", "search.rowid"
        matching = "AND search MATCH :words"
    rows = db.execute(
        f"""{_NOTES.format(notes=notes)} WHERE {turn} >= :first AND {turn} < :high {matching}
        ORDER BY {turn} LIMIT :limit""",
        {"first": first or high, "high": high, "words": words, "limit": limit, "now": time.time()},
    )
    return [StoredNote.of(row) for row in rows]


def tallies(store: Store) -> dict[str, int]:
    """How many notes each state has."""
    with store.connected() as db:
        return dict(db.execute("SELECT state, notes FROM tallies").fetchall())


def diagnosis_json(diagnoses: list[Diagnosis]) -> str:
    return json.dumps(diagnoses, ensure_ascii=False)
