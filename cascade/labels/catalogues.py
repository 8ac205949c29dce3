"""The catalogue that the `catalogue` setting names: ours, or a hospital's own table."""

import logging
import os
from collections.abc import Collection, Iterator

from cascade.errors import CascadeError
from cascade.files import user_path
from cascade.labels import ministry
from cascade.records.cells import header_key, trimmed
from cascade.records.column_names import USUAL_NAMES
from cascade.records.rows import Row, Table, counted
from ontology.catalogue import Catalogue, build_catalogue, cie10_catalogue, cie10es_catalogue
from ontology.codes import AUTO, ICD9, ICD10, ICDO, ICPC2, is_code, settle_system, system_named
from ontology.search import CodeSearch, Hit
from ontology.titles import is_range

logger = logging.getLogger(__name__)

BUILT_IN, CIE10ES = "cie10", "cie10es"

_BUILT_IN = {BUILT_IN: cie10_catalogue, CIE10ES: cie10es_catalogue}
_SHAPED = (ICD10, ICD9, ICPC2, ICDO)
_CODE_NAMES = ("code", "código", "cod", "clave", "catalog key", "concept id")
_TITLE_NAMES = (
    *("title", "título", "description", "descripción", "long description", "descripción larga"),
    *("literal", "glosa", "name", "nombre", "term", "término", "display", "denominación"),
    *("label", "etiqueta", "diagnosis", "diagnóstico", "enfermedad", "text", "texto"),
    *("short description", "descripción corta"),
)


def load_catalogue(
    name_or_path: str | os.PathLike[str], system: str = AUTO, in_use: Collection[str] = ()
) -> Catalogue:
    """Load `cie10`, `cie10es`, or a table with a code and a title in each row.

    Args:
        name_or_path: `cie10`, `cie10es`, a table's path, or the folder of the Ministry's
            tables. In a hospital's table, a code's further rows are synonyms.
        system: the system of the notes' codes, or `auto` to take it from the table.
        in_use: the training notes' codes. They choose between WHO's ICD-10 and ICD-10-CM, and
            those that the catalogue lacks are added if they or an ancestor have a name.

    Returns:
        Each code's title and synonyms, ours among them for ICD-10 and ICD-O.

    Raises:
        CascadeError: if the table can't be read, or its codes are not of `system`.
    """
    name = os.fspath(name_or_path)
    if built_in := _BUILT_IN.get(name.lower().replace("-", "")):
        _check_system(name, ICD10, system)
        return built_in(in_use)
    path = user_path(name)
    if not name.strip() or not (path.suffix or os.path.exists(path)):  # noqa: PTH110
        raise CascadeError(
            f"There is no catalogue {name!r}. Give cie10es, cie10 or a table's path."
        )
    hints = (*_CODE_NAMES, *_TITLE_NAMES)
    tables = ministry.tables_in(path) if path.is_dir() else [ministry.open_full(path, hints)]
    if not ministry.is_official(tables[0]):
        return _own_catalogue(tables[0], system, in_use)
    catalogue = ministry.official_catalogue(tables, in_use)
    _check_system(name, catalogue.system, system)
    return catalogue


def list_catalogue(name_or_path: str | os.PathLike[str]) -> Iterator[Hit]:
    """Every code of a catalogue, with its title and whether it is final."""
    catalogue = load_catalogue(name_or_path)
    _say_whose(catalogue)
    return (
        Hit(code, names[0], catalogue.is_final(code)) for code, names in catalogue.titles.items()
    )


def search_catalogue(
    name_or_path: str | os.PathLike[str], words: str, *, top: int = 10
) -> list[Hit]:
    """The `top` codes for a code, its beginning or a few words, the usual meaning first."""
    catalogue = load_catalogue(name_or_path)
    _say_whose(catalogue)
    search = CodeSearch(catalogue.titles, procedures=catalogue.edition is not None)
    hits = search.search(words, top)
    if not hits:
        logger.warning("No code matches. Try fewer words, or the start of a code.")
    return [
        hit._replace(final=catalogue.is_final(hit.code)) if hit.code in catalogue.titles else hit
        for hit in hits
    ]


def _say_whose(catalogue: Catalogue) -> None:
    if catalogue.edition and not catalogue.flags:
        logger.info(
            "%s, under unofficial, model-labelled titles. `cascade catalogue fetch` gets the "
            "Ministry's.",
            catalogue.edition,
        )


def _own_catalogue(table: Table, system: str, in_use: Collection[str]) -> Catalogue:
    listed = list(table)
    code_column, title_column = _columns(table, listed)
    rows = _rows(table.name, listed, code_column, title_column)
    codes = [code for code, _ in rows if not is_range(code)]
    declared = system_named(code_column)
    settled = settle_system(codes, system, [declared], quiet=system != AUTO)
    # Codes that also fit the notes' system, and any under an opaque one, are taken as its own.
    if declared or (settled in _SHAPED and not any(is_code(code, settled) for code in codes)):
        _check_system(table.name, declared or settle_system(codes, quiet=True), system)
    catalogue = build_catalogue(rows, settled, in_use)
    if not catalogue.titles:
        raise CascadeError(f"{table.name} has no codes. Give it a row for each code and title.")
    return catalogue


def _check_system(name: str, own: str, wanted: str) -> None:
    if wanted != AUTO and (system_named(wanted) or wanted) != own:
        raise CascadeError(
            f"The catalogue {name} has {own} codes, but the notes' are {wanted}. "
            "Give a catalogue file of their system, or correct code_system."
        )


def _columns(table: Table, rows: list[Row]) -> tuple[str, str]:
    title = table.find(*_TITLE_NAMES)
    if title and (name := table.find("nombre", "name")) and not table.find("title", "título"):
        # Some ministries' tables have each code's name, and its category's as the description.
        title = max(title, name, key=lambda column: len({row.cells[column] for row in rows}))
    usual = frozenset().union(*USUAL_NAMES["code"])
    others = [column for column in table.columns if column != title]
    named = (column for column in others if header_key(column) in usual or system_named(column))
    code = table.find(*_CODE_NAMES) or next(named, None)
    if not (code and title):
        raise CascadeError(
            f"{table.name} is not a catalogue. {table.describe_columns()} "
            "Give it a header row with the columns code and title."
        )
    return code, title


def _rows(
    name: str, listed: list[Row], code_column: str, title_column: str
) -> list[tuple[str, str]]:
    rows, headings = [], 0
    for row in listed:
        code, title = trimmed(row.cells[code_column]), trimmed(row.cells[title_column])
        if code and not title:
            raise CascadeError(f"{row.place}: the title is empty. Give it, or delete the row.")
        if code:
            rows.append((code, title))
        headings += bool(title and not code)
    if headings:
        logger.warning("%s: left out %s with no code.", name, counted(headings, "row"))
    return rows
