"""From a UMLS release to a store."""

import logging
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ontology.errors import OntologyError
from ontology.umls.release import SOURCES, copy_used_part
from ontology.umls.store import UmlsStore, is_store

logger = logging.getLogger(__name__)

# pymedtermino2 takes the version from after a hyphen in this name, and fails if there is none.
_CLEAN_COPY = "umls-subset"


def import_umls(release: str | Path, store: str | Path) -> None:
    """Read a UMLS release, as a zip or a folder, into the file that `Enricher(umls=...)` takes.

    Args:
        release: a zip or a folder that holds MRCONSO, MRREL and MRSTY.
        store: the file to write. An earlier store is replaced once the new one is whole.

    Returns:
        Nothing. The counts of what was read are logged.

    Raises:
        OntologyError: if the release can't be read, or `store` is some other file.
    """
    release, store = Path(release), Path(store)
    if store.exists() and not is_store(store):
        raise OntologyError(f"{store} exists, and is not a UMLS store. Give another name to write.")
    if file := next((parent for parent in store.parents if parent.is_file()), None):
        raise OntologyError(f"{store} can't be written: {file} is a file. Give another folder.")
    store.parent.mkdir(parents=True, exist_ok=True)
    # Beside the store: the work takes gigabytes, which the system's temporary folder may lack.
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=store.parent) as scratch:
        (Path(scratch) / _CLEAN_COPY).mkdir()
        logger.info("Checking %s.", release)
        copy_used_part(release, Path(scratch) / _CLEAN_COPY)
        logger.info("Loading it with pymedtermino2. A full release takes a long while.")
        draft = _distil(release, Path(scratch))
        _report(release, UmlsStore(draft).count())
        draft.replace(store)


def _distil(release: Path, scratch: Path) -> Path:
    # -X utf8: the importer opens files in the locale's encoding. Paths are relative because
    # owlready2 puts them in a URI without escaping them.
    command = [sys.executable, "-X", "utf8", "-m", "ontology.umls.distil", _CLEAN_COPY, "store"]
    search_path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
    finished = subprocess.run(
        command,
        cwd=scratch,
        env={**os.environ, "PYTHONPATH": search_path},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if finished.returncode:
        said = finished.stderr.strip().splitlines() if finished.returncode > 0 else []
        cause = said[-1] if said else "it was killed, perhaps for want of memory"
        raise OntologyError(
            f"pymedtermino2 could not load {release}: {cause}. "
            "Check the free memory and disk space, and that the release is whole."
        )
    return scratch / "store"


def _report(release: Path, counts: dict[str, int]) -> None:
    if not counts["diagnoses"]:
        raise OntologyError(
            f"{release} has no diagnosis from {', '.join(SOURCES)}. Give a release that has them."
        )
    logger.info(
        "%(diagnoses)d diagnoses: %(spanish)d with a Spanish name, %(coded)d with an ICD-10 code, "
        "%(sited)d with a site.",
        counts,
    )
    if not counts["spanish"]:
        logger.warning("The release has no Spanish names. Add SCTSPA, MDRSPA or MSHSPA to it.")
