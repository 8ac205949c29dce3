"""Any source as a table of text cells."""

import dataclasses
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.note import ReadOptions
from cascade.records.cells import cell_text, header_key
from cascade.records.files import file_table
from cascade.records.formats import folders, frames, hub
from cascade.records.formats.mappings import Item, mapping_table
from cascade.records.rows import ReadContext, Table
from cascade.records.sources import ByteSource

# A DataFrame and a datasets.Dataset are iterables too.
TableSource = str | os.PathLike[str] | Iterable[Any]

_EXTENSION = re.compile(r"\.\w{2,7}$")
_LONGEST_PATH = 1000


def read_table(
    source: TableSource,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    header_hints: Iterable[str] = (),
) -> Table:
    """Open a table. `header_hints` are likely column names, which tell the header from titles."""
    options = ReadOptions(sheet=sheet, encoding=encoding)
    return open_source(source, ReadContext(options, frozenset(map(header_key, header_hints))))


def open_source(source: TableSource, context: ReadContext) -> Table:
    """Raises CascadeError if the source is missing, or in no format that is read."""
    if (items := python_items(source)) is not None:
        return mapping_table("the notes", _numbered(items))
    if not isinstance(source, str | os.PathLike):
        return frames.frame_table(source, context.options.sheet)
    name, encoding = os.fspath(source), context.options.encoding
    if name == "-":
        return file_table(_standard_input(encoding), context)
    path = user_path(name)
    if name.startswith(hub.PREFIX) or (os.path.isdir(path) and hub.is_saved_dataset(path)):  # noqa: PTH112
        return _hub_table(name, context)
    try:
        if name and path.is_dir():
            return folders.folder_table(path, context)
        if path.is_file():
            file = ByteSource.of_file(name, path, encoding)
        else:
            file = ByteSource.of_pipe(name, path.open("rb"), encoding)
    except (OSError, ValueError) as error:
        raise _unreadable(name, error) from None
    return file_table(file, context)


def python_items(source: Any) -> Iterator[Any] | None:
    """An iterator over a plain Python collection, or None for every other kind of source."""
    if isinstance(source, str | os.PathLike) or frames.is_frame(source):
        return None
    if isinstance(source, Mapping | bytes | io.IOBase) or not isinstance(source, Iterable):
        raise CascadeError(
            f"Can't read notes from a {type(source).__name__}. "
            "Give a path, a DataFrame, a Dataset, or a list of texts or dictionaries."
        )
    return iter(source)


def _numbered(items: Iterator[Any]) -> Iterator[Item]:
    for number, item in enumerate(items, 1):
        bare = isinstance(item, str) or cell_text(item) == ""
        yield Item(f"the notes, item {number}", {"text": item} if bare else item)


def _standard_input(encoding: str | None) -> ByteSource:
    if sys.stdin is None or sys.stdin.isatty():
        raise CascadeError("Nothing is piped to standard input. Pipe a table in, or name a file.")
    return ByteSource.of_pipe("standard input", sys.stdin.buffer, encoding)


def _unreadable(name: str, error: Exception) -> CascadeError:
    if isinstance(error, CascadeError):
        return error
    if isinstance(error, PermissionError):
        return CascadeError(f"{error.filename} can't be read. Check its permissions.")
    if " " in name and not Path(name).is_absolute() and not _EXTENSION.search(name):
        # It may be a note that was given in place of a path, and so is not quoted.
        return CascadeError(
            "No file or folder has that name. To give a note itself, pipe it to standard input "
            "or, in Python, put it in a list."
        )
    shown = name if name.isprintable() and 0 < len(name) < _LONGEST_PATH else "The file"
    return CascadeError(f"{shown} does not exist. Check the path.")


def _hub_table(name: str, context: ReadContext) -> Table:
    # The sheet is the dataset's split, and its files are plain tables.
    of_file = ReadContext(dataclasses.replace(context.options, sheet=None), context.hints)

    def read_file(place: str, file: BinaryIO) -> Table:
        return file_table(ByteSource.of_pipe(place, file, context.options.encoding), of_file)

    return hub.hub_table(name, context.options.sheet, read_file)
