"""Results to a file in the format of its extension, or to standard output."""

import itertools
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cascade.errors import CascadeError, option
from cascade.files import NO_ROOM, atomic_file, user_path
from cascade.records.cells import cell_text, to_json
from cascade.records.output import writers

Flatten = Callable[[dict[str, Any]], dict[str, Any]]

_ROWS_PER_SCREEN_TABLE = 100


def write_rows(
    rows: Iterable[dict[str, Any]],
    output: Path | None,
    *,
    flatten: Flatten | None = None,
    inputs: Iterable[object] = (),
    private: bool = False,
) -> None:
    """Stream rows to `output`, which appears whole or not at all, and is never one of `inputs`.

    With no `output` they go to stdout: JSON Lines when piped, a table on a terminal. `flatten`
    shapes a row for the formats that are tables. A `private` file can be read only by its owner.
    """
    flat = (flatten(row) if flatten else row for row in rows)
    if output is None or str(output) == "-":
        # The command line puts this in the place of a closed stream. A redirect has another name.
        if getattr(sys.stdout, "name", None) == os.devnull:
            raise CascadeError(f"Standard output is closed. Give {option('output')} a file.")
        if sys.stdout.isatty():
            _show(flat)
        else:
            _print_json_lines(rows)
        return
    suffix = Path(output).suffix.lower()
    with output_draft(output, writers.BY_EXTENSION, inputs, private=private) as draft:
        writers.BY_EXTENSION[suffix](rows if suffix in writers.NESTED else flat, draft)


@contextmanager
def output_draft(
    output: Path, extensions: Collection[str], inputs: Iterable[object], *, private: bool = False
) -> Iterator[Path]:
    """Yield the file to write, which becomes the user's `output` if the block succeeds."""
    output = user_path(output)
    if output.exists() and not output.is_file():
        what = "a folder" if output.is_dir() else "a device or a pipe"
        raise CascadeError(
            f"{output} is {what}. "
            f"Give {option('output')} a file's name, or leave it out for stdout."
        )
    if output.suffix.lower() not in extensions:
        raise CascadeError(
            f"Can't tell a format from the name {output}. "
            f"End it with one of {', '.join(extensions)}."
        )
    _refuse_inputs(output, inputs)
    try:
        # Resolved, so that a link is written through and not replaced.
        with atomic_file(output.resolve()) as draft:
            _create_like(draft, output, private)
            yield draft
    except OSError as error:
        if error.errno in NO_ROOM or _is_draft(error.filename):
            raise OSError(error.errno, error.strerror, str(output)) from None
        raise


def _refuse_inputs(output: Path, inputs: Iterable[object]) -> None:
    if not output.exists():
        return
    for source in inputs:
        if not isinstance(source, str | os.PathLike):
            continue
        path = user_path("/dev/stdin" if str(source) == "-" else source)
        if os.path.exists(path) and path.samefile(output):  # noqa: PTH110 (never raises)
            raise CascadeError(
                f"{output} is an input of this command. Give another name to {option('output')}."
            )


def _create_like(draft: Path, output: Path, private: bool) -> None:
    """Fail now if the folder can't be written, and keep a replaced file as private as it was."""
    draft.touch(0o600 if private else 0o666)
    if private:
        draft.chmod(0o600)
    elif output.exists():
        draft.chmod(output.stat().st_mode | 0o600)


def _is_draft(filename: object) -> bool:
    return Path(str(filename)).name.startswith(".draft-")


def _print_json_lines(rows: Iterable[dict[str, Any]]) -> None:
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    for row in rows:
        sys.stdout.write(to_json(row) + "\n")
    sys.stdout.flush()


def _show(rows: Iterable[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    console, rows = Console(), iter(rows)
    while batch := list(itertools.islice(rows, _ROWS_PER_SCREEN_TABLE)):
        names = list(dict.fromkeys(name for row in batch for name in row))
        table = Table(*(Column(Text(printable(name)), overflow="fold") for name in names))
        for row in batch:
            table.add_row(*(Text(_screen_text(row.get(name))) for name in names))
        console.print(table)


def _screen_text(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else printable(cell_text(value))


def printable(text: str) -> str:
    """Text without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
