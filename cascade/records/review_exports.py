"""The training file that `cascade review export` writes, which is read beside a hospital's own."""

import hashlib
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.note import ReadOptions
from cascade.records.tables import read_table

# Its first column, which holds its format's version.
FORMAT_COLUMN = "review_format"
FORMAT_VERSION = 2
# The ids of the models that knew a note's original text, which an export doesn't hold.
SEEN_BY_COLUMN = "seen_by"
# Where the key of its patients' pseudonyms is kept, as `store_address` gives it.
STORE_COLUMN = "store"
KEY_QUERY = "SELECT value FROM secrets WHERE name = 'patients'"


def options_for(source: object, options: ReadOptions) -> ReadOptions:
    """The options as given, or for an export only those that don't describe another file."""
    general = ReadOptions(
        keep=options.keep, skip_bad=options.skip_bad, all_diagnoses=options.all_diagnoses
    )
    return general if options != general and is_review_export(source) else options


def is_review_export(source: object) -> bool:
    path = os.path.expanduser(source) if isinstance(source, str | os.PathLike) else ""  # noqa: PTH111
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    try:
        return FORMAT_COLUMN in read_table(Path(path)).columns
    except CascadeError:
        # The reader will say why, with the options that were given.
        return False


def store_address(store: Path, key: bytes) -> str:
    """The store's path, and a mark that tells it from another store put in its place."""
    return f"{store.resolve()}#{_mark(key)}"


def patient_key(export: str | os.PathLike[str]) -> bytes | None:
    """The key of an export's pseudonyms, from its store: where that was, or beside the export.

    The export itself has no key, so that it can't tell anyone whether a patient is in it.
    """
    addresses = (row.cells.get(STORE_COLUMN, "") for row in read_table(export))
    path, _, mark = next(addresses, "").rpartition("#")
    for store in (Path(path), user_path(export).parent / Path(path).name):
        address = f"{store.resolve().as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
            for [key] in db.execute(KEY_QUERY):
                if _mark(key) == mark:
                    return bytes(key)
    return None


def _mark(key: bytes) -> str:
    return hashlib.sha256(b"store" + key).hexdigest()[:8]
