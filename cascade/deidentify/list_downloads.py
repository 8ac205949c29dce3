"""Fetching the official word lists from their publishers."""

import http.client
import logging
import tempfile
import urllib.request
from pathlib import Path

from cascade.deidentify.official_lists import read_lists
from cascade.errors import CascadeError, option

logger = logging.getLogger(__name__)

_INE = "https://www.ine.es/daco/daco42"
_MINISTRY = "https://www.sanidad.gob.es/estadEstudios/estadisticas/sisInfSanSNS"
ADDRESSES = (
    f"{_INE}/nombyapel/nombres_por_edad_media.xlsx",
    f"{_INE}/nombyapel/apellidos_frecuencia.xls",
    f"{_INE}/codmun/codmun17/17codmun.xlsx",
    f"{_MINISTRY}/ofertaRecursos/hospitales/docs/CNH_2024.xlsx",
    "https://corpus.rae.es/frec/10000_formas.TXT",
)
_TIMEOUT_SECONDS = 60


def fetch_lists(folder: Path, *, mirror: str | None = None) -> None:
    """Put all five files in `folder`, or none. Other files there are left alone."""
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise CascadeError(
            f"{option('mirror')} must be a web address, starting with https:// or http://."
        )
    if folder.exists() and not folder.is_dir():
        raise CascadeError(f"{folder} is a file. Give a folder to {option('out')}.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    beside = folder if folder.exists() else folder.parent
    with tempfile.TemporaryDirectory(dir=beside, prefix=".draft-") as scratch:
        drafts = []
        for published in ADDRESSES:
            name = published.rpartition("/")[2]
            address = f"{mirror.rstrip('/')}/{name}" if mirror else published
            drafts.append(_download(address, Path(scratch, name, name), folder))
        folder.mkdir(exist_ok=True)
        for draft in drafts:
            draft.replace(folder / draft.name)
    logger.info("Saved %d lists. Use them with %s.", len(drafts), option("lists", str(folder)))


def _download(address: str, draft: Path, folder: Path) -> Path:
    logger.info("Downloading %s", address)
    draft.parent.mkdir()
    by_hand = f"Download the lists with a browser into {folder}, or give {option('mirror')}."
    try:
        request = urllib.request.Request(address, headers={"User-Agent": "clinical-cascade"})
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            contents = response.read()
    except (ValueError, http.client.InvalidURL):
        raise CascadeError(
            f"{address} is not a valid web address. Check {option('mirror')}."
        ) from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        raise CascadeError(f"Could not download {address}: {cause}. {by_hand}") from None
    draft.write_bytes(contents)
    try:
        read_lists(draft.parent)
    except CascadeError:
        raise CascadeError(f"{address} gave something other than the list. {by_hand}") from None
    return draft
