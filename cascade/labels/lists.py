"""The distinct labels of a labels table, a plain list or a notes file, each with its usual code."""

import itertools
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from cascade.errors import CascadeError
from cascade.labels.spelling import relabel
from cascade.note import Note, ReadOptions
from cascade.records.cells import name_key
from cascade.records.column_names import ALL_NAMES, USUAL_NAMES, role_of
from cascade.records.decoding import decode
from cascade.records.roles import refuse_note_column
from cascade.records.rows import BadRecord, Row, Skipped, Table, counted
from cascade.records.tables import TableSource, open_table, python_items
from ontology.codes import category, parse_code

logger = logging.getLogger(__name__)

# ICD-10's longest titles fit; a longer cell is likelier a note, which must not be passed on.
_LONGEST_LABEL = 300
# JSON, HL7 and binary files, which may be saved as .txt too.
_OTHER_FORMAT = re.compile(r"\A\s*[{\[]|\b(?:MSH|FHS|BHS)\||\x00")
_KEYED_FORMATS = (".json", ".jsonl", ".ndjson", ".parquet")


def read_labels(source: TableSource, options: ReadOptions) -> dict[str, str | None]:
    """Label -> code, in order of first appearance, with spellings merged as training does."""
    table = _open(source, options)
    code_column = _column(table, "code", options.code_column)
    label_column = _column(table, "label", options.label_column) or code_column
    if label_column is None:
        raise CascadeError(
            f"{table.name} has no column with a usual name for the label, such as label or "
            f"diagnóstico. {table.describe_columns()} Name it with --label-column, or give a "
            ".txt file with one label a line."
        )
    if label_column == code_column:
        logger.info("%s: the codes are the labels. --label-column names another.", table.name)
    if table.find("type", "site", "severity"):
        logger.warning("%s: only its labels and codes are read. --table keeps values.", table.name)
    notes = relabel(_bare_notes(table, label_column, code_column, options.skip_bad))
    if unlabelled := sum(not note.label for note in notes):
        logger.info("%s: left out %s with no label.", table.name, counted(unlabelled, "row"))
    if unlabelled == len(notes):
        raise CascadeError(f"{table.name} has no labels. Check the file and --label-column.")
    return _usual_codes(notes)


def _open(source: TableSource, options: ReadOptions) -> Table:
    if (items := python_items(source)) is not None:
        rows = ({"label": item} if isinstance(item, str) else item for item in items)
        return open_table(rows, options, ())
    named = [name for name in (options.label_column, options.code_column) if name]
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if path and not named and (listed := _text_list(path, options.encoding)):
        return listed
    table = open_table(source, options, (*ALL_NAMES, *named))
    lone = len(table.columns) == 1 and not named and not role_of(table.columns[0])
    if lone and path and path.suffix.lower() not in _KEYED_FORMATS:
        return _without_header(table)
    return table


def _text_list(path: Path, encoding: str | None) -> Table | None:
    """A .txt file with no header has one label a line, commas and all."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return None
    text = decode(path.read_bytes(), encoding)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or _OTHER_FORMAT.search(text):
        return None
    if any(map(role_of, re.split(r"[,;\t|]", lines[0][1]))):
        return None
    rows = [Row(f"{path}, line {number}", {"label": line}) for number, line in lines]
    return Table(str(path), ["label"], rows)


def _without_header(table: Table) -> Table:
    [first] = table.columns
    logger.info("%s has no usual header, so its first row is a label too.", table.name)
    rows = (Row(row.place, {"label": row.cells[first]}) for row in table)
    head = Row(f"{table.name}, first row", {"label": first})
    return Table(table.name, ["label"], itertools.chain([head], rows))


def _column(table: Table, role: str, named: str | None) -> str | None:
    if named:
        if found := table.find(named):
            refuse_note_column(table, found, role)
            return found
        raise CascadeError(
            f"{table.name} has no column {named!r}. {table.describe_columns()} "
            f"Name one of them with --{role}-column."
        )
    for names in USUAL_NAMES[role]:
        usual = [column for column in table.columns if name_key(column) in names]
        if len(usual) > 1:
            raise CascadeError(
                f"{table.name}: {usual[0]!r} and {usual[1]!r} could each be the {role} column. "
                f"Choose one with --{role}-column."
            )
        if usual:
            return usual[0]
    return None


def _bare_notes(
    table: Table, label_column: str, code_column: str | None, skip_bad: bool
) -> Iterator[Note]:
    skipped = Skipped(table.name, skip_bad)
    for record in table.records():
        if isinstance(record, BadRecord):
            skipped.add(record)
            continue
        label, code = (record.cells.get(c or "", "").strip() for c in (label_column, code_column))
        if max(len(label), len(code)) > _LONGEST_LABEL:
            cause = f"the label or code has over {_LONGEST_LABEL} characters, and may be a note"
            skipped.add(BadRecord(record.place, cause, "Check the file and its columns"))
        else:
            yield Note(id="", text="", label=label or None, code=code or None)
    skipped.report()


def _usual_codes(notes: Iterable[Note]) -> dict[str, str | None]:
    codes: dict[str, Counter[str]] = defaultdict(Counter)
    for note in notes:
        if note.label:
            codes[note.label].update([note.code] if note.code else [])
    for label, counts in codes.items():
        if len({category(parse_code(code)) for code in counts} - {None}) > 1:
            logger.warning("%r has codes of several categories; the commonest is used.", label)
    return {label: c.most_common(1)[0][0] if c else None for label, c in codes.items()}
