"""Fetching official tables from their publishers."""

import http.client
import logging
import tempfile
import urllib.request
from collections.abc import Callable, Sequence
from pathlib import Path

from cascade.errors import CascadeError, option

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60


def download_all(
    addresses: Sequence[str], folder: Path, mirror: str | None, read: Callable[[Path], object]
) -> None:
    """Put all the files in `folder`, or none. Other files there are left alone.

    Args:
        addresses: where each is published.
        folder: where to put them, under their own names.
        mirror: another address that has them all, side by side.
        read: opens a file that lies alone in its folder, and raises CascadeError if it is wrong.
    """
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise CascadeError(
            f"{option('mirror')} must be a web address, starting with https:// or http://."
        )
    if folder.exists() and not folder.is_dir():
        raise CascadeError(f"{folder} is a file. Give a folder to {option('out')}.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    beside = folder if folder.exists() else folder.parent
    by_hand = f"Download the files with a browser into {folder}, or give {option('mirror')}."
    with tempfile.TemporaryDirectory(dir=beside, prefix=".draft-") as scratch:
        drafts = []
        for published in addresses:
            name = published.rpartition("/")[2]
            address = f"{mirror.rstrip('/')}/{name}" if mirror else published
            drafts.append(Path(scratch, name, name))
            drafts[-1].parent.mkdir()
            drafts[-1].write_bytes(_download(address, by_hand))
            try:
                read(drafts[-1])
            except CascadeError:
                raise CascadeError(
                    f"{address} gave something other than the list. {by_hand}"
                ) from None
        folder.mkdir(exist_ok=True)
        for draft in drafts:
            draft.replace(folder / draft.name)


def _download(address: str, by_hand: str) -> bytes:
    logger.info("Downloading %s", address)
    try:
        request = urllib.request.Request(address, headers={"User-Agent": "clinical-cascade"})
        with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
            return bytes(response.read())
    except (ValueError, http.client.InvalidURL):
        raise CascadeError(
            f"{address} is not a valid web address. Check {option('mirror')}."
        ) from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        raise CascadeError(f"Could not download {address}: {cause}. {by_hand}") from None
