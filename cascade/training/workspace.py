"""The folder in which a run keeps its progress, so that a killed run can go on."""

import json
import logging
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cascade.errors import CascadeError, option
from cascade.files import atomic_file
from cascade.processes import on_first_process, process_index, require_shared

logger = logging.getLogger(__name__)

# A run that another version began is not resumed.
FORMAT_VERSION = 2
_LOCK = "lock"
_IDENTITY = "run.json"


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def claim(self, identity: Mapping[str, Any]) -> None:
        """Record what this run is, or check that the run to be resumed was the same."""
        on_first_process(lambda: self._claim({**identity, "the release": FORMAT_VERSION}))

    def has_progress(self) -> bool:
        return any(path.is_file() for path in self.folder.glob("*/**/[!.]*"))

    def _unfinished_run(self) -> dict[str, Any] | None:
        path = self.folder / _IDENTITY
        return json.loads(path.read_bytes()) if path.is_file() and self.has_progress() else None

    def _claim(self, identity: dict[str, Any]) -> None:
        text = json.dumps(identity, indent=1)
        before = self._unfinished_run()
        if before is None:
            with atomic_file(self.folder / _IDENTITY) as draft:
                draft.write_text(text, encoding="utf-8")
            return
        changed = [key for key, now in json.loads(text).items() if before.get(key) != now]
        if changed:
            changed = [option(key.lstrip("-")) if key.startswith("-") else key for key in changed]
            raise CascadeError(
                f"{self.folder} holds an unfinished run, but these have changed since: "
                f"{', '.join(changed)}. Restore them to resume, or delete it to start over."
            )
        logger.info("Resuming the run in %s.", self.folder)


@contextmanager
def open_workspace(out: Path) -> Iterator[Workspace]:
    """Lock OUT.partial for this run. It is removed at the end, unless it is needed to resume."""
    out = out.resolve()
    if os.path.ismount(out):
        raise CascadeError(f"{out} is a mount point. Give a folder inside it as {option('out')}.")
    workspace = Workspace(out.with_name(f"{out.name}.partial"))
    lock = FileLock(workspace.folder / _LOCK, timeout=0)
    on_first_process(lambda: _acquire(lock, workspace.folder, out))
    finished = False
    try:
        require_shared(workspace.folder)
        yield workspace
        finished = True
    finally:
        if process_index() == 0:
            if finished or not workspace.has_progress():
                shutil.rmtree(workspace.folder, ignore_errors=True)
            else:
                logger.info(
                    "Progress is kept in %s: run the same command to resume.", workspace.folder
                )
            lock.release()


def _acquire(lock: FileLock, folder: Path, out: Path) -> None:
    names = {entry.name for entry in folder.glob("*")}
    if names and not names & {_LOCK, _IDENTITY}:
        raise CascadeError(
            f"{folder} is in the way of this run's progress. Move it, or change {option('out')}."
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        lock.acquire()
    except Timeout:
        raise CascadeError(
            f"Another run is writing {out}. Wait for it, or change {option('out')}."
        ) from None
