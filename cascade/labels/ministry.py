"""The Ministry of Health's reference tables of CIE-10-ES, with their official titles and flags."""

import logging
import re
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from cascade.errors import CascadeError
from cascade.records.cells import trimmed
from cascade.records.downloads import download_all
from cascade.records.rows import Row, Table
from cascade.records.tables import read_table
from ontology.catalogue import NOT_FINAL, Catalogue, with_synonyms
from ontology.codes import ICD10, PCS, is_code, standard_code
from ontology.editions import CM
from ontology.titles import listed_titles

logger = logging.getLogger(__name__)

_PUBLISHED = "https://www.sanidad.gob.es/estadEstudios/estadisticas/normalizacion/CIE10/2026"
ADDRESSES = tuple(
    f"{_PUBLISHED}/{kind}_Tabla_Referencia_CIE10ES_2026.xlsx"
    for kind in ("Diagnosticos", "Procedimientos")
)
_CODE, _TITLE, _FINAL = "Código", "Descripción", "Nodo_Final"
_FLAGS = {
    "Manifestación": "manifestation",
    "Perinatal": "perinatal",
    "Pediátrico": "paediatric",
    "Obstétrico": "obstetric",
    "Adulto": "adult",
    "Mujer": "female",
    "Hombre": "male",
    "Poa_Exento": "poa_exempt",
    "Dp_no principal": "not_principal",
    "Vcdp": "vcdp",
}
_FULL_SHEET = re.compile(r'name="(\s*ES\s?\d{4}[^"]*Completa[^"]*)"', re.IGNORECASE)
_YEAR = re.compile(r"ES[ _]?(20\d\d)")
_HEADING = re.compile(r"Cap\.?\d+|\w{3}[-–]\w{3}", re.IGNORECASE)


def fetch_tables(folder: Path, *, mirror: str | None = None) -> None:
    """Download the tables of diagnoses and procedures into `folder`, both or neither."""
    download_all(ADDRESSES, folder, mirror, lambda path: official_catalogue([open_full(path)]))
    logger.info("Saved the Ministry of Health's tables. Use them with catalogue=%s.", folder)


def open_full(path: Path, hints: Collection[str] = (_CODE, _TITLE)) -> Table:
    """A table. Of the Ministry's workbook it is the sheet with every code, and not the changes."""
    sheet = None
    with suppress(OSError, KeyError, zipfile.BadZipFile), zipfile.ZipFile(path) as book:
        found = _FULL_SHEET.search(book.read("xl/workbook.xml").decode(errors="replace"))
        sheet = found[1] if found else None
    return read_table(path, sheet=sheet, header_hints=hints)


def is_official(table: Table) -> bool:
    has_flags = table.find(_FINAL) or (table.find("Hombre") and table.find("Mujer"))
    return bool(has_flags and table.find(_CODE) and table.find(_TITLE))


def tables_in(folder: Path) -> list[Table]:
    """The newest table of each kind in a folder, under the names that they are published by."""
    kinds = (sorted(folder.glob(f"{kind}*_Tabla_Referencia*.xlsx")) for kind in "DP")
    if not (tables := [open_full(paths[-1]) for paths in kinds if paths]):
        raise CascadeError(
            f"{folder} is a folder without the Ministry's tables. Give a table's file, or get "
            "them with `cascade catalogue fetch`."
        )
    return tables


def official_catalogue(tables: Sequence[Table], in_use: Collection[str] = ()) -> Catalogue:
    """One catalogue of the table of diagnoses, that of procedures, or both."""
    titles: dict[str, tuple[str, ...]] = {}
    flags: dict[str, frozenset[str]] = {}
    systems = []
    for table in tables:
        system, listed, marked = _read(table)
        used = {standard_code(code, system) for code in in_use if is_code(code, system)}
        titles |= with_synonyms(listed, system, CM, used)
        flags |= marked
        systems.append(system)
    year = _YEAR.search(f"{tables[0].sheet} {Path(tables[0].name).name}")
    edition = f"CIE-10-ES {year[1]}" if year else "CIE-10-ES"
    return Catalogue(ICD10 if ICD10 in systems else PCS, titles, edition, flags)


def _read(table: Table) -> tuple[str, dict[str, list[str]], dict[str, frozenset[str]]]:
    if not is_official(table):
        raise CascadeError(f"{table.name} is not the Ministry's table. Download it again.")
    final = table.find(_FINAL)
    system = ICD10 if final else PCS
    code_column, title_column = table.find(_CODE) or "", table.find(_TITLE) or ""
    columns = {column: flag for name, flag in _FLAGS.items() if (column := table.find(name))}
    rows, flags = [], {}
    for row in table:
        written = "".join(trimmed(row.cells[code_column]).split())
        if not written or _HEADING.fullmatch(written):
            continue
        if not (is_code(written, system) and trimmed(row.cells[title_column])):
            raise CascadeError(
                f"{row.place}: this is not a CIE-10-ES code with its title. Correct the row, "
                "or download the table again."
            )
        code = standard_code(written, system)
        rows.append((code, row.cells[title_column]))
        marks = {flag for column, flag in columns.items() if _is_set(row, column)}
        flags[code] = frozenset(marks if not final or _is_set(row, final) else {*marks, NOT_FINAL})
    if not rows:
        raise CascadeError(f"{table.name} has no codes. Download the table again.")
    return system, listed_titles(rows, system), flags


def _is_set(row: Row, column: str) -> bool:
    return trimmed(row.cells[column]) not in ("", "0")
