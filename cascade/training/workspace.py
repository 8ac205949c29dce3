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

from cascade.config import FIRST_DEFAULTS, Config
from cascade.errors import CascadeError, option
from cascade.files import atomic_file
from cascade.models.tree import Disease
from cascade.processes import on_first_process, process_index, require_shared

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
DISEASES = "the classes or their relations"
_LOCK = "lock"
_IDENTITY = "run.json"


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def claim(self, identity: Mapping[str, Any]) -> None:
        """Record what this run is, or check that the run to be resumed was the same."""
        on_first_process(lambda: self._claim({"format_version": FORMAT_VERSION, **identity}))

    def as_begun(self, config: Config) -> Config:
        """A run goes on with the defaults that it began with, as its stages expect."""
        before = on_first_process(self._unfinished_run)
        if before is None:
            return config
        unset = FIRST_DEFAULTS.keys() - config.model_fields_set
        if config.split == "column":
            unset -= {"split"}
        kept = {key: before.get(key, FIRST_DEFAULTS[key]) for key in unset}
        kept = {key: old for key, old in kept.items() if old == FIRST_DEFAULTS[key]}
        if "passages" not in before and config.passages == "auto":
            kept["passages"] = False
        return config.replace(**kept)

    def diseases_as_begun(self, diseases: list[Disease]) -> list[Disease]:
        """A run keeps the relations that it began with, though a later release gives others."""
        before = on_first_process(self._unfinished_run) or {}
        begun = [Disease(**disease) for disease in before.get(DISEASES, ())]
        same = [(d.label, d.notes) for d in begun] == [(d.label, d.notes) for d in diseases]
        return begun if same and "the catalogue" not in before else diseases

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
        before = {**FIRST_DEFAULTS, "passages": False, "unlabelled_epochs": 0, **before}
        # Any other key that only a later release knows says nothing about the earlier run.
        changed = [key for key, now in json.loads(text).items() if before.get(key, now) != now]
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
