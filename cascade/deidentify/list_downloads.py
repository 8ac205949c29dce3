"""Fetching the official word lists from their publishers."""

import logging
from pathlib import Path

from cascade.deidentify.official_lists import read_lists
from cascade.errors import option
from cascade.records.downloads import download_all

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


def fetch_lists(folder: Path, *, mirror: str | None = None) -> None:
    """Put all five files in `folder`, or none. Other files there are left alone."""
    download_all(ADDRESSES, folder, mirror, lambda path: read_lists(path.parent))
    logger.info("Saved %d lists. Use them with %s.", len(ADDRESSES), option("lists", str(folder)))
