"""A folder of word lists: the official files as published, and a hospital's own."""

import fnmatch
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from anonymize import WordLists
from cascade.console import silenced
from cascade.errors import CascadeError, option
from cascade.records.decoding import decode
from cascade.records.downloads import download_all
from cascade.records.tables import read_table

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
# Each field of WordLists, and the names of the files that fill it, in lower case.
_FILE_NAMES = {
    "given_names": ("nombres*.xls", "nombres*.xlsx", "nombres*.csv"),
    "surnames": ("apellidos*.xls", "apellidos*.xlsx", "apellidos*.csv"),
    "places": ("*codmun*.xls", "*codmun*.xlsx", "*codmun*.csv"),
    "hospitals": ("cnh*.xls", "cnh*.xlsx", "cnh*.csv"),
    "frequent_words": ("*_formas*.txt",),
    "allow": ("allow*.txt",),
    "deny": ("deny*.txt",),
}
_CREA_LINE = re.compile(r"\s*\d+\.?\s+(\S+)\s+[\d,.]+")
_UNREADABLE = re.compile("[\\x00\\ud800-\\udfff]")
_ARTICLE_LAST = re.compile(r"(.+), (\w{1,3}'?)")


def fetch_lists(folder: Path, *, mirror: str | None = None) -> None:
    """Put all five files in `folder`, or none. Other files there are left alone."""
    download_all(ADDRESSES, folder, mirror, lambda path: read_lists(path.parent))
    logger.info("Saved %d lists. Use them with %s.", len(ADDRESSES), option("lists", str(folder)))


def list_files(folder: Path) -> list[tuple[str, Path]]:
    """Each list's role and path, in a fixed order."""
    if not folder.is_dir():
        raise CascadeError(
            f"{folder} is not a folder. Give {option('lists')} a folder of word lists."
        )
    files = [
        (role, path)
        for role, names in _FILE_NAMES.items()
        for path in _visible_files(folder)
        if any(fnmatch.fnmatchcase(path.name.lower(), name) for name in names)
    ]
    if not files:
        raise CascadeError(
            f"{folder} holds no word list. Put allow.txt or deny.txt there, "
            f"or run `cascade lists fetch --out {folder}`."
        )
    return files


def read_lists(folder: Path) -> WordLists:
    files = list_files(folder)
    if others := sorted(set(_visible_files(folder)) - {path for _, path in files}):
        names = ", ".join(path.name for path in others)
        logger.warning("%s: not read, as no list is named so: %s.", folder, names)
    entries: dict[str, frozenset[str]] = {}
    for role, path in files:
        # These files' title rows and spare sheets are expected, and no news to the user.
        with silenced("cascade.records"):
            found = frozenset(filter(None, _READERS[role](path)))
        if not found and role not in ("allow", "deny"):
            raise CascadeError(f"{path} holds no entries. Download it again.")
        entries[role] = entries.get(role, frozenset()) | found
    return WordLists(**entries)


def _visible_files(folder: Path) -> list[Path]:
    # Excel keeps a "~$" file beside each open workbook.
    return sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith((".", "~$")))


def _column(path: Path, name: str, sheet: str | None = None) -> list[str]:
    table = read_table(path, sheet=sheet, header_hints=[name])
    column = table.find(name)
    if column is None:
        raise CascadeError(f"{table.name} has no column {name}. Give the file as it is published.")
    return [row.cells[column].strip() for row in table]


def _two_sheets(path: Path, name: str) -> list[str]:
    """INE puts men and women, or common and rare surnames, on two sheets."""
    sheets = [None] if path.suffix.lower() == ".csv" else ["1", "2"]
    return [entry for sheet in sheets for entry in _column(path, name, sheet)]


def _municipalities(path: Path) -> Iterator[str]:
    """Both names of "Agurain/Salvatierra", and "Coruña, A" with and without its article."""
    for entry in _column(path, "Nombre"):
        for name in entry.split("/"):
            inverted = _ARTICLE_LAST.fullmatch(name)
            yield from (inverted[1], f"{inverted[2]} {inverted[1]}") if inverted else (name,)


def _lines(path: Path) -> list[str]:
    text = decode(path.read_bytes())
    if _UNREADABLE.search(text):
        raise CascadeError(f"{path} is not plain text. Save it as UTF-8, one entry a line.")
    return text.splitlines()


def _frequent_words(path: Path) -> Iterator[str]:
    return (line[1] for line in map(_CREA_LINE.match, _lines(path)) if line)


def _own_entries(path: Path) -> Iterator[str]:
    return (line.strip() for line in _lines(path) if not line.lstrip().startswith("#"))


_READERS: dict[str, Callable[[Path], Iterable[str]]] = {
    "given_names": lambda path: _two_sheets(path, "Nombre"),
    "surnames": lambda path: _two_sheets(path, "Apellido"),
    "places": _municipalities,
    "hospitals": lambda path: _column(path, "Nombre Centro"),
    "frequent_words": _frequent_words,
    "allow": _own_entries,
    "deny": _own_entries,
}
