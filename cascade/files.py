"""Outputs that appear whole or not at all."""

import ctypes
import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cascade.errors import CascadeError, option

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_AT_FDCWD = -100
_RENAME_EXCHANGE = 2
# File managers leave these in any folder that someone has looked at.
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def user_path(path: str | os.PathLike[str]) -> Path:
    """With `~` expanded, as no shell has done it for a path given in Python."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises at a name like ~$a.xlsx)


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a draft's path beside `path`, which the draft replaces if the block succeeds."""
    if path.is_dir():
        raise CascadeError(f"{path} is a folder. Give the name of a file to write.")
    draft = _draft_beside(path)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield an empty draft folder, which replaces `path` if the block succeeds.

    Call `check_replaceable` before the work starts: this replaces whatever is there.
    """
    path = user_path(path).resolve()
    draft = _draft_beside(path)
    draft.mkdir()
    try:
        yield draft
        if path.exists():
            _swap(draft, path)
        else:
            draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_json(results: object, path: Path) -> None:
    text = json.dumps(results, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def check_replaceable(path: Path, own_names: set[str]) -> None:
    """Refuse a folder that holds anything but `own_names`, the entries that we write there."""
    path = user_path(path)
    if path.exists() and not path.is_dir():
        raise CascadeError(f"{path} is a file. Give a folder as {option('out')}.")
    if path.resolve() == Path.cwd():
        raise CascadeError(
            f"{path} is the current folder. Give a folder of its own as {option('out')}."
        )
    foreign = sorted({entry.name for entry in path.glob("*")} - own_names - _LITTER)
    if foreign:
        raise CascadeError(
            f"{path} holds files that this command did not write, such as {foreign[0]}. "
            f"Give a new or empty folder as {option('out')}."
        )


def _draft_beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".draft-{secrets.token_hex(4)}{path.suffix}")


def _swap(draft: Path, path: Path) -> None:
    """Exchange two folders: in one step on Linux, in three where the system can't."""
    exchange = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
    if exchange and not exchange(_AT_FDCWD, bytes(draft), _AT_FDCWD, bytes(path), _RENAME_EXCHANGE):
        return
    aside = path.rename(_draft_beside(path))
    try:
        draft.rename(path)
    except BaseException:
        aside.rename(path)
        raise
    aside.rename(draft)
