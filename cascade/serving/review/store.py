"""The store's one SQLite file: making it, checking it, and its transactions."""

import datetime
import json
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import resources
from pathlib import Path

from cascade.deidentify.pseudonyms import pseudonym
from cascade.errors import CascadeError, option
from cascade.files import user_path
from cascade.note import Diagnosis

FORMAT_VERSION = 1
# Each note that has a decision, beside the one that stands.
DECIDED_NOTES = "notes JOIN decisions ON decisions.id = notes.decision"
_APPLICATION_ID = int.from_bytes(b"CASC")
_OLDEST_SQLITE = (3, 37)
_WAIT_SECONDS = 60
# A commit reaches the disk before it returns. The journal is a rollback one, and not a write-ahead
# log, so that no second file outlives a transaction. Freed pages are zeroed.
_PRAGMAS = ("synchronous = EXTRA", "secure_delete = ON", "foreign_keys = ON", "temp_store = MEMORY")
_ADVICE = {
    "SQLITE_NOTADB": "is not a review store. Give a new name, or a store that this program made",
    "SQLITE_CORRUPT": "is damaged. Restore it from a backup",
    "SQLITE_FULL": "can't grow, as its disk is full. Free some space",
    "SQLITE_BUSY": "is locked by another program. Try again when it has finished",
    "SQLITE_READONLY": "can't be written. Check its permissions, and its folder's",
    "SQLITE_CANTOPEN": "can't be opened. Check that it is still there, and its permissions",
    "SQLITE_IOERR": "can't be read or written. Check its disk",
}


class StoreError(CascadeError):
    """The file's trouble, and not a request's."""


class Store:
    """Each transaction has a connection of its own, so any thread or process may use the store."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._address = f"{path.resolve().as_uri()}?mode=rw"

    @classmethod
    def open(cls, path: str | Path, *, create: bool = False) -> "Store":
        store = cls(user_path(path))
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise StoreError(
                f"The store needs SQLite 3.37 or later, and this Python has "
                f"{sqlite3.sqlite_version}. Use a newer Python."
            )
        if store.path.is_dir():
            raise StoreError(f"{store.path} is a folder. Give {option('store')} a file's name.")
        if create:
            store._create_if_new()
        elif not store.path.exists():
            raise StoreError(f"The store {store.path} does not exist. Check the path.")
        store._check_format()
        return store

    @contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """With no transaction: each statement is its own."""
        try:
            opened = sqlite3.connect(self._address, _WAIT_SECONDS, isolation_level=None, uri=True)
            with closing(opened) as db:
                db.row_factory = sqlite3.Row
                for pragma in _PRAGMAS:
                    db.execute(f"PRAGMA {pragma}")
                yield db
        except sqlite3.DatabaseError as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if kind not in _ADVICE:
                raise
            raise StoreError(f"{self.path} {_ADVICE[kind]}.") from None

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time, from its first read on. An error undoes everything."""
        with self.connected() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def pseudonyms(self, patients: list[str | None]) -> list[str | None]:
        with self.connected() as db:
            [key] = db.execute("SELECT value FROM secrets WHERE name = 'patients'").fetchone()
        return [pseudonym(patient.strip(), key) if patient else None for patient in patients]

    def _create_if_new(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        schema = resources.files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
        with self.writing() as db:
            if db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                return
            # Not `executescript`, which would commit, and let another process in halfway.
            for statement in _statements(schema):
                db.execute(statement)
            db.execute("INSERT INTO secrets VALUES ('patients', ?)", [secrets.token_bytes()])
            db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _check_format(self) -> None:
        with self.connected() as db:
            [application] = db.execute("PRAGMA application_id").fetchone()
            [version] = db.execute("PRAGMA user_version").fetchone()
        if application != _APPLICATION_ID:
            raise StoreError(f"{self.path} {_ADVICE['SQLITE_NOTADB']}.")
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path} comes from a newer release. Upgrade clinical-cascade.")


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")


def days_ago(days: float) -> str:
    moment = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days)
    return moment.isoformat(timespec="seconds")


def diagnoses_of(stored: str | None) -> list[Diagnosis]:
    return [Diagnosis(*pair) for pair in json.loads(stored or "[]")]


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
