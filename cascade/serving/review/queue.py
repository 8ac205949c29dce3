"""UploadForm the queue: its notes in turn, under a filter."""

import re
import sqlite3
import time
import unicodedata
from dataclasses import dataclass, field
from typing import Literal

from pydantic import BaseModel, Field

from cascade.note import Diagnosis
from cascade.serving.review.answers import Answer
from cascade.serving.review.sheets import SheetRow, sheet_of, stored_sheet, ticked
from cascade.serving.review.store import Store, diagnoses_of

PAGE_NOTES = 50
# The turns that schema.sql gives each state lie between these two, which are no note's.
_TURNS = {"done": (-(2**62), 0), "pending": (0, 2**48), "skipped": (2**48, 2**62)}
_ALL_TURNS = (-(2**62), 2**62)
_NOTES = """
    SELECT notes.*, action, decisions.coder, decided, sheet, claims.coder AS holder, claims.desk
    FROM {notes}
    LEFT JOIN decisions ON decisions.id = notes.decision
    LEFT JOIN claims ON claims.note = notes.id AND expires > :now
"""
_UNDOTTED_CODE = re.compile(r"\b([a-z]\d[\dab])(?=[\dx]\w{0,3}\b)", re.IGNORECASE)


class Filter(BaseModel, frozen=True):
    state: Literal["pending", "skipped", "done", "all"] = "pending"
    reason: Literal["", "label", "outside", "doubtful", "confident"] = ""
    # A suggested or assigned code, its beginning, or words of its title.
    suggested: str = Field("", max_length=200)
    # Words of the note, its id or its episode.
    words: str = Field("", max_length=200)

    @property
    def is_narrowed(self) -> bool:
        return bool(self.reason or self.suggested.strip() or self.words.strip())

    def query(self) -> str:
        """In FTS5's syntax, of which a person's words can use only a closing asterisk."""
        terms = [f"reason: {self.reason}"] if self.reason else []
        for word in _words(self.words):
            terms.append(f"{{name episode text}}: {_phrase(word, word.endswith('*'))}")
        for word in _words(self.suggested):
            # A code finds those below it, with or without its dot.
            is_start = word.endswith("*") or any(map(str.isdigit, word))
            spellings = (
                _phrase(each, is_start) for each in (word, _UNDOTTED_CODE.sub(r"\1.", word))
            )
            terms.append(f"{{suggested assigned}}: ({' OR '.join(spellings)})")
        return " AND ".join(terms)


def _words(typed: str) -> list[str]:
    words = unicodedata.normalize("NFC", typed).split()
    return [word for word in words if any(map(str.isalnum, word))]


def _phrase(word: str, is_start: bool) -> str:
    letters = " ".join(re.findall(r"[^\W_]+", word))
    return f'"{letters}"{"*" if is_start else ""}'


@dataclass(frozen=True)
class Decision:
    id: int
    action: str
    coder: str
    decided: str
    sheet: list[SheetRow]

    @property
    def record(self) -> list[SheetRow]:
        return ticked(self.sheet) if self.action == "code" else []


@dataclass(frozen=True)
class StoredNote:
    id: int
    name: str
    text: str = field(repr=False)
    episode: str | None = field(repr=False)
    sex: Literal["F", "M"] | None = field(repr=False)
    age: float | None = field(repr=False)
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
        plain = ("id", "name", "text", "episode", "sex", "age", "added", "reason", "state")
        decision = row["action"] and Decision(
            row["decision"], row["action"], row["coder"], row["decided"], stored_sheet(row["sheet"])
        )
        return cls(
            **{name: row[name] for name in (*plain, "version", "turn", "holder", "desk")},
            given=diagnoses_of(row["given"]),
            answer=Answer.from_json(row["answer"]),
            decision=decision,
        )

    def sheet(self, draft: list[SheetRow] | None = None) -> list[SheetRow]:
        """The rows to show: a draft or what stands, and then whatever else can be ticked."""
        if draft is not None:
            standing = draft
        elif self.decision and self.state == "done":
            standing = self.decision.record
        else:
            skipped_with = self.decision and self.decision.sheet
            standing = skipped_with or sheet_of(self.given) or self.answer.sheet
        rows = {entry.key: entry for entry in standing}
        further = sheet_of([*self.given, *filter(None, [self.answer.rival])])
        for entry in (*self.answer.sheet, *further):
            rows.setdefault(entry.key, entry._replace(ticked=False, principal=False))
        return list(rows.values())


def find_note(db: sqlite3.Connection, note: int) -> StoredNote | None:
    query = _NOTES.format(notes="notes") + "WHERE notes.id = :note"
    row = db.execute(query, {"note": note, "now": time.time()}).fetchone()
    return row and StoredNote.of(row)


def notes_in_turn(
    db: sqlite3.Connection, wanted: Filter, after: int | None = None, limit: int = PAGE_NOTES
) -> list[StoredNote]:
    low, high = _TURNS.get(wanted.state, _ALL_TURNS)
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


def tallies(store: Store, wanted: Filter | None = None) -> dict[str, int]:
    """How many notes each state has, or how many of them match a filter."""
    counting = "SELECT count(*) FROM search WHERE search MATCH ? AND rowid > ? AND rowid < ?"
    with store.connected() as db:
        if words := wanted and wanted.query():
            return {s: db.execute(counting, [words, *t]).fetchone()[0] for s, t in _TURNS.items()}
        return dict(db.execute("SELECT state, notes FROM tallies").fetchall())
