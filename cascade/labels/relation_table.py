"""The relation table: what `cascade enrich` writes, a clinician edits, and `relations=` reads."""

import logging
import os
import re
from collections.abc import Iterable

from rapidfuzz import fuzz, process

from cascade.errors import CascadeError
from cascade.labels.spelling import label_key, tidy
from cascade.records.cells import header_key
from cascade.records.column_names import USUAL_NAMES
from cascade.records.grids import without_repeat_mark
from cascade.records.rows import Row, Table
from cascade.records.tables import read_table
from ontology.results import UNKNOWN, Enrichment
from ontology.rules import vocabulary

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1

_BUILT_IN = {
    "label": frozenset().union(*USUAL_NAMES["label"][:2]),
    "code": frozenset().union(*USUAL_NAMES["code"]),
    "type": frozenset({"type", "tipo"}),
    "site": frozenset({"site", "sitio", "localizacion", "location", "ubicacion", "zona"}),
    "severity": frozenset({"severity", "gravedad", "severidad"}),
}
# Columns for people to read. Any column that is neither these nor the above is a relation.
_REMARKS = re.compile(
    r"review|candidates|linkedby|formatversion|.+source|source|fuente|id|frequency|frecuencia"
    r"|notes?|notas?|remarks?|comments?|comentarios?|observaciones|column\d+|unnamed\d+"
)
_NO_VALUE = frozenset({"", UNKNOWN, "desconocida", "unknown", "?", "-", "n/a", "na", "nan", "null"})
_TYPO_SIMILARITY = 85


def relation_row(result: Enrichment) -> dict[str, str]:
    """The label, its code, its relations, and the source of each."""
    sources = {f"{relation}_source": source for relation, source in result.sources.items()}
    return {"label": result.label, "code": result.code or "", **result.relations, **sources}


def review_row(result: Enrichment) -> dict[str, str | int]:
    """A row of the file: what to check stands beside the values, and their sources after it."""
    candidates = (f"{c.name} ({c.code})" if c.code else c.name for c in result.candidates)
    return {
        "label": result.label,
        "code": result.code or "",
        **result.relations,
        "review": "; ".join(result.doubts),
        "candidates": "; ".join(candidates),
        **relation_row(result),
        "linked_by": result.linked_by or "",
        "format_version": FORMAT_VERSION,
    }


def read_relation_table(path: str | os.PathLike[str]) -> dict[str, dict[str, str]]:
    """Each label's code and relations, with "" where the table leaves one to the other sources."""
    table = read_table(path, header_hints=frozenset().union(*_BUILT_IN.values()))
    columns = _columns(table)
    label_column = columns.pop("label")
    spellings = {name: _Spelling(name) for name in columns if name != "code"}
    version_column = table.find("format_version")
    seen: dict[str, tuple[Row, dict[str, str]]] = {}
    for row in table:
        _check_version(row, row.cells.get(version_column or "", ""))
        values = {name: _value(row.cells[column]) for name, column in columns.items()}
        values |= {name: usual.of(values[name], row.place) for name, usual in spellings.items()}
        key = label_key(row.cells[label_column])
        if not key and any(values.values()):
            raise CascadeError(f"{row.place}: the label is empty. Give it, or delete the row.")
        if key and seen.setdefault(key, (row, values))[1] != values:
            raise CascadeError(
                f"{row.place}: this label has other values in {seen[key][0].place}. Keep one row."
            )
    if not seen:
        raise CascadeError(f"{table.name} has a header and no rows. Give it a row for each label.")
    return {tidy(row.cells[label_column]): values for row, values in seen.values()}


def _columns(table: Table) -> dict[str, str]:
    """The header of the label, the code and each relation."""
    columns: dict[str, str] = {}
    for header in table.columns:
        plain = without_repeat_mark(header)
        if _REMARKS.fullmatch(header_key(plain)):
            continue
        # As a relation, the notes' text would end up in the model's folder.
        if header_key(plain) in USUAL_NAMES["text"][0]:
            raise CascadeError(
                f"{table.name} holds notes, in {header!r}. Make a relation table from them "
                "with `cascade enrich`."
            )
        built_in = (name for name, keys in _BUILT_IN.items() if header_key(plain) in keys)
        name = next(built_in, tidy(plain).lower())
        if columns.setdefault(name, header) != header:
            raise CascadeError(
                f"{table.name}: {columns[name]!r} and {header!r} are both the {name}. Keep one."
            )
    if "label" not in columns or len(columns) == 1:
        raise CascadeError(
            f"{table.name} is not a relation table. {table.describe_columns()} "
            "Give it a header row with label, and any of code, type, site and severity."
        )
    if further := [name for name in columns if name not in _BUILT_IN]:
        logger.info("%s: further relations: %s.", table.name, ", ".join(further))
    return columns


def _check_version(row: Row, cell: str) -> None:
    """Rows that a person adds have none, and a spreadsheet may write 1 as 1,00."""
    if cell.strip() and not re.fullmatch(rf"0*{FORMAT_VERSION}(?:[.,]0*)?", cell.strip()):
        raise CascadeError(
            f"{row.place}: format_version is not {FORMAT_VERSION}, the one that this release "
            "reads. Upgrade clinical-cascade or, if the cell was edited, empty it."
        )


def _value(cell: str) -> str:
    return "" if label_key(cell) in _NO_VALUE else tidy(cell)


class _Spelling:
    """Keeps one spelling of each of a relation's values, since each spelling would be a class."""

    def __init__(self, relation: str) -> None:
        self._relation = relation
        self._built_in = _by_key(vocabulary(relation))
        self._usual = dict(self._built_in)

    def of(self, value: str, place: str) -> str:
        key = label_key(value).rstrip(".")
        if key and key not in self._usual:
            self._usual[key] = value
            self._warn_of_typo(value, place)
        return self._usual.get(key, "")

    def _warn_of_typo(self, value: str, place: str) -> None:
        alike = process.extractOne(
            label_key(value), list(self._built_in), scorer=fuzz.ratio, score_cutoff=_TYPO_SIMILARITY
        )
        if alike:
            logger.warning(
                "%s: the %s %r counts as a value of its own. Did you mean %r?",
                place,
                self._relation,
                value,
                self._built_in[alike[0]],
            )


def _by_key(values: Iterable[str]) -> dict[str, str]:
    return {label_key(value): value for value in values}
