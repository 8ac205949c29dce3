"""A folder with a note in each text file."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cascade.errors import CascadeError
from cascade.records import limits
from cascade.records.decoding import decode
from cascade.records.rows import BadRecord, Record, Row, Table, counted

logger = logging.getLogger(__name__)

TEXT, HL7 = ".txt", ".hl7"
_SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")
_DIGITS = re.compile(r"\d+")
# No encoding takes more than four bytes for a character.
NOTE_BYTES = 4 * limits.NOTE_CHARACTERS + 8


def list_files(folder: Path) -> list[str]:
    """The .txt or the .hl7 files under a folder, relative to it, with 2 before 10."""
    files = list(_walk(folder))
    kinds = Counter(_suffix(file) for file in files)
    if kinds[TEXT] and kinds[HL7]:
        raise CascadeError(f"{folder} holds both .txt and .hl7 files. Give a folder of one kind.")
    kind = TEXT if kinds[TEXT] else HL7
    if not kinds[kind]:
        raise CascadeError(
            f"{folder} holds no .txt or .hl7 file. To read a table in it, name that file."
        )
    if others := len(files) - kinds[kind]:
        logger.warning("%s: left out %s not ending in %s.", folder, counted(others, "file"), kind)
    files = [file for file in files if _suffix(file) == kind]
    # Twice, so that 07 and 7 come in the same order on every disk.
    files.sort()
    files.sort(key=lambda file: _DIGITS.sub(lambda match: match[0].zfill(12), file))
    return files


def folder_table(folder: Path, files: list[str], encoding: str | None) -> Table:
    """The id is the file's path without .txt. `folder` is its subfolder, which may be a label."""
    rows = (_note(folder / file, file, encoding) for file in files)
    return Table(str(folder), ["id", "text", "folder"], rows, bare_texts=True)


def _note(path: Path, file: str, encoding: str | None) -> Record:
    place = str(path)
    try:
        if not path.is_file():
            return BadRecord(place, "it is a broken link, or not a file")
        with path.open("rb") as stream:
            data = stream.read(min(path.stat().st_size, NOTE_BYTES))
    except OSError as error:
        return BadRecord(place, f"it can't be read ({error.strerror})")
    text = decode(data, encoding)
    # Archives made on Windows leave names in cp1252.
    name = decode(os.fsencode(file[: -len(TEXT)]))
    return Row(place, {"id": name, "text": text, "folder": name.rpartition("/")[0]})


def _walk(folder: Path, prefix: str = "") -> Iterator[str]:
    with os.scandir(folder / prefix) as entries:
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name.lower() in _SYSTEM_FILES:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(folder, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name


def _suffix(file: str) -> str:
    return file[-len(TEXT) :].lower()
