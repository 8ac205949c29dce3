"""The distinct labels of a labels table, a plain list or a notes file, each with its usual code."""

import itertools
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cascade.errors import CascadeError, option
from cascade.files import user_path
from cascade.labels.spelling import relabel, system_of
from cascade.note import Note, ReadOptions
from cascade.records.cells import header_key
from cascade.records.column_names import ALL_NAMES, ranked_role, role_of
from cascade.records.decoding import decode
from cascade.records.notes import NoteReader, NoteSource, read_notes
from cascade.records.rows import BadRecord, ReadContext, Row, Skipped, Table, counted
from cascade.records.tables import open_source, python_items
from ontology.codes import AUTO, category, is_code

logger = logging.getLogger(__name__)

# ICD-10's longest titles fit; a longer cell is likelier a note, which must not be passed on.
_LONGEST_LABEL = 300
# JSON, XML, HL7 and binary files, which may be saved as .txt too.
_OTHER_FORMAT = re.compile(r"\A\s*[{\[<]|\b(?:MSH|FHS|BHS)\||\x00")
_KEYED_FORMATS = (".json", ".jsonl", ".ndjson", ".parquet")


class Labels(NamedTuple):
    # Each label's usual code, in order of first appearance.
    codes: dict[str, str | None]
    system: str


def read_labels(source: NoteSource, options: ReadOptions) -> Labels:
    """The labels of any source that training reads, with spellings merged as training does."""
    reader = read_notes(_open(source, options), options, text=False)
    if not reader.columns.keys() & {"label", "code"}:
        shown = reader.unused_columns
        columns = f"Its columns are: {', '.join(shown)}." if shown else "It may lack a header."
        raise CascadeError(
            f"{reader.name} has no column with a usual name for the label, such as label or "
            f"diagnóstico. {columns} Name it with {option('label_column')}, or give a .txt file "
            "with one label a line."
        )
    if "label" not in reader.columns:
        logger.info("%s: the codes are the labels.", reader.name)
    if not {"type", "site", "severity"}.isdisjoint(map(header_key, reader.unused_columns)):
        logger.warning(
            "%s: only its labels and codes are read. Give it as %s to keep its values.",
            *(reader.name, option("table")),
        )
    notes = list(_short_enough(reader, options.skip_bad))
    system = system_of(notes, options.code_system or AUTO)
    notes = relabel(notes, code_system=options.code_system or AUTO)
    if unlabelled := sum(not note.label for note in notes):
        logger.info("%s: left out %s with no label.", reader.name, counted(unlabelled, "row"))
    if unlabelled == len(notes):
        raise CascadeError(
            f"{reader.name} has no labels. Check the file and {option('label_column')}."
        )
    return Labels(_usual_codes(notes, system), system)


def _open(source: NoteSource, options: ReadOptions) -> NoteSource | Table:
    """Lists of labels become tables, since the reader would take them for notes."""
    if (items := python_items(source)) is not None:
        return ({"label": item} if isinstance(item, str) else item for item in items)
    if options.label_column or options.code_column or not isinstance(source, str | os.PathLike):
        return source
    path = user_path(source)
    if listed := _text_list(path, options.encoding):
        return listed
    table = open_source(source, ReadContext(options, frozenset(ALL_NAMES), notes=True, text=False))
    keyed = table.roles or path.suffix.lower() in _KEYED_FORMATS
    if len(table.columns) == 1 and not keyed and not _is_header(table.columns[0]):
        return _without_header(table)
    return table


def _is_header(cell: str) -> bool:
    return bool(role_of(cell) or ranked_role(cell))


def _text_list(path: Path, encoding: str | None) -> Table | None:
    """A .txt file with no header has one label a line, commas and all."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return None
    text = decode(path.read_bytes(), encoding)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or _OTHER_FORMAT.search(text):
        return None
    if any(map(_is_header, re.split(r"[,;\t|]", lines[0][1]))):
        return None
    rows = [Row(f"{path}, line {number}", {"label": line}) for number, line in lines]
    return Table(str(path), ["label"], rows)


def _without_header(table: Table) -> Table:
    [first] = table.columns
    logger.info("%s has no usual header, so its first row is a label too.", table.name)
    rows = (Row(row.place, {"label": row.cells[first]}) for row in table)
    head = Row(f"{table.name}, first row", {"label": first})
    return Table(table.name, ["label"], itertools.chain([head], rows))


def _short_enough(reader: NoteReader, skip_bad: bool) -> Iterator[Note]:
    skipped = Skipped(reader.name, skip_bad)
    for note in reader:
        if any(len(cell or "") > _LONGEST_LABEL for pair in note.diagnoses for cell in pair):
            cause = f"the label or code has over {_LONGEST_LABEL} characters, and may be a note"
            skipped.add(BadRecord(note.place, cause, "Check the file and its columns"))
        else:
            yield note
    skipped.report()


def _usual_codes(notes: Iterable[Note], system: str) -> dict[str, str | None]:
    codes: dict[str, Counter[str]] = defaultdict(Counter)
    for label, code in (diagnosis for note in notes for diagnosis in note.diagnoses):
        if label:
            codes[label].update([code] if code else [])
    for label, counts in codes.items():
        if len({category(code, system) for code in counts if is_code(code, system)}) > 1:
            logger.warning("%r has codes of several categories; the commonest is used.", label)
    return {label: c.most_common(1)[0][0] if c else None for label, c in codes.items()}
