"""The store's one SQLite file: making it, checking it, and its transactions."""

import datetime
import json
import logging
import os
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from importlib import resources
from pathlib import Path

from cascade.deidentify.pseudonyms import pseudonym, read_key
from cascade.errors import CascadeError, option
from cascade.files import user_path
from cascade.note import Diagnosis
from cascade.records.review_exports import KEY_QUERY

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
# Each note that has a decision, beside the one that stands.
DECIDED_NOTES = "notes JOIN decisions ON decisions.id = notes.decision"
# Tests a column against a list, which is given as JSON.
AMONG = "IN (SELECT value FROM json_each(?))"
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

    @cached_property
    def key(self) -> bytes:
        with self.connected() as db:
            return bytes(db.execute(KEY_QUERY).fetchone()[0])

    @cached_property
    def text_key(self) -> bytes:
        """For hashes of original texts. With it, the store would confirm a guess at a masked name.

        So it has a file of its own. If that is lost, notes that come again are added again.
        """
        path = self.path.with_name(f"{self.path.name}.key")
        # The store's lock keeps two processes from each making one.
        with self.writing():
            if not path.exists():
                path.touch(0o600)
                path.write_text(secrets.token_hex(), encoding="ascii")
        return read_key(path)

    def pseudonym(self, name: str) -> str:
        return pseudonym(name.strip(), self.key)

    def _create_if_new(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        with self.writing() as db:
            if not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
                _run(db, "schema.sql")
                db.execute("INSERT INTO secrets VALUES ('patients', ?)", [secrets.token_bytes()])
                db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")

    def _check_format(self) -> None:
        with self.connected() as db:
            if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise StoreError(f"{self.path} {_ADVICE['SQLITE_NOTADB']}.")
            version = _version(db)
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path} comes from a newer release. Upgrade clinical-cascade.")
        if version < FORMAT_VERSION:
            with self.writing() as db:
                # Another process may have got there first.
                if _version(db) < FORMAT_VERSION:
                    _run(db, "upgrade.sql", "schema.sql")
                    logger.info("%s is now of format %d.", self.path, FORMAT_VERSION)


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")


def days_ago(days: float) -> str:
    moment = datetime.datetime.now(datetime.UTC) - datetime.timedelta(days)
    return moment.isoformat(timespec="seconds")


def insert(db: sqlite3.Connection, table: str, values: Mapping[str, object]) -> int | None:
    """The new row's id."""
    columns, places = ", ".join(values), ", ".join(f":{name}" for name in values)
    return db.execute(f"INSERT INTO {table} ({columns}) VALUES ({places})", values).lastrowid


def diagnoses_of(stored: str | None) -> list[Diagnosis]:
    return [Diagnosis(*pair) for pair in json.loads(stored or "[]")]


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _run(db: sqlite3.Connection, *scripts: str) -> None:
    """Not `executescript`, which would commit, and let another process in halfway."""
    statement = ""
    for script in scripts:
        for line in resources.files(__package__).joinpath(script).read_text("utf-8").splitlines():
            if sqlite3.complete_statement(statement := f"{statement}{line}\n"):
                db.execute(statement)
                statement = ""
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
