"""One file or stream as a table. Its format is told by its contents, since names mislead."""

import logging
import re

from cascade.errors import CascadeError, option
from cascade.records import limits
from cascade.records.column_names import role_of
from cascade.records.decoding import read_lines
from cascade.records.formats import documents, folders, frames, workbooks
from cascade.records.formats.delimited import delimited_table, is_table
from cascade.records.formats.fhir.table import fhir_table, is_fhir
from cascade.records.formats.hl7.table import hl7_table, is_hl7
from cascade.records.formats.json_files import is_json, json_items
from cascade.records.formats.mappings import mapping_table
from cascade.records.formats.markup import html_rows
from cascade.records.grids import HEAD_ROWS, Line, grid_table
from cascade.records.rows import ReadContext, RecordError, Table
from cascade.records.sources import ByteSource

logger = logging.getLogger(__name__)

_FORMATS = "a table (CSV, Excel, JSON, Parquet), HL7 v2, FHIR, or a folder of documents"
_PARQUET_MAGIC = b"PAR1"
_REFUSED = {
    b"\x1f\x8b": "compressed. Unpack it first",
    b"SQLite format": "a database. Export the notes from it",
    **dict.fromkeys(documents.IMAGE_MAGIC, "an image, such as a scan. Run OCR on it first"),
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx")
_PROSE_SUFFIXES = (".txt", ".html", ".htm")
_MARKUP_START = re.compile(r"<(?:\?xml|!doctype|!--|html|table)|<\w+ xmlns=", re.IGNORECASE)
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1a]")
_SNIFFED_CHARACTERS = 20_000


def file_table(source: ByteSource, context: ReadContext) -> Table:
    """Raises CascadeError if the bytes are in no format that is read."""
    for magic, what in _REFUSED.items():
        if source.sample.startswith(magic):
            raise CascadeError(f"{source.name} is {what}, and give {_FORMATS}.")
    if b"mimetypeapplication/vnd.oasis.opendocument" in source.sample[:100]:
        raise CascadeError(f"{source.name} is an OpenDocument file. Save it as .xlsx or .docx.")
    if source.sample.startswith(_PARQUET_MAGIC):
        source.make_rereadable()
        return frames.parquet_table(source.name, source.open())
    if source.sample.startswith((documents.ZIP_MAGIC, documents.OLD_OFFICE_MAGIC)):
        source.make_rereadable()
        with source.open() as file:
            is_word = documents.is_word(file)
        if is_word or source.suffix in (".doc", ".docx"):
            return _document_table(source, context)
        return workbooks.workbook_table(source, context)
    if context.options.sheet is not None:
        logger.warning("%s has no sheets: %s has no effect.", source.name, option("sheet"))
    kind = documents.kind_of(source.sample)
    if kind == documents.HTML and (table := _html_table(source, context)):
        return table
    return _document_table(source, context) if kind else _text_table(source, context)


def _html_table(source: ByteSource, context: ReadContext) -> Table | None:
    """Hospital systems export tables as HTML, often under a name that makes Excel open them."""
    is_sheet = source.suffix in _TABLE_SUFFIXES or b"office:excel" in source.sample
    if not is_sheet and b"<table" not in source.sample.lower():
        return None
    source.make_rereadable()
    with source.open() as file:
        data = file.read(limits.DOCUMENT_BYTES + 1)
    try:
        rows = html_rows(documents.document_text(data, context.notices, context.options.encoding))
    except RecordError as error:
        raise error.at(source.name).error() from None
    headers = (set(map(role_of, row)) for row in rows[:HEAD_ROWS])
    has_header = any("text" in roles and roles & {"id", "patient", "episode"} for roles in headers)
    if not rows and is_sheet:
        raise _not_read(source.name)
    if not (is_sheet or (has_header and len(rows) > 2)):
        return None
    lines = (Line(f"{source.name}, row {number}", row) for number, row in enumerate(rows, 1))
    return grid_table(source.name, lines, context.hints, exact_width=False)


def _text_table(source: ByteSource, context: ReadContext) -> Table:
    name = source.name
    _refuse_what_is_not_text(source)
    if is_hl7(source):
        source.make_rereadable()
        return hl7_table(name, lambda: [source], _for_notes(context, name, "HL7 messages"))
    if context.notes and is_fhir(source, context):
        return fhir_table(name, lambda: [source], context)
    if is_json(source):
        return mapping_table(name, json_items(source), json_items(source) if source.path else None)
    if _MARKUP_START.match(source.start):
        raise _not_read(name)
    may_be_prose = source.suffix in _PROSE_SUFFIXES or not source.path
    if (
        context.notes
        and context.text
        and may_be_prose
        and not is_table(source.start, context.hints)
    ):
        logger.info(
            "%s has no header row, so it is read as one note. For a note on each line, "
            "put the line `text` first.",
            name,
        )
        return folders.one_note_table(source, context)
    return delimited_table(name, read_lines(source.open_text(), name), context.hints)


def _not_read(name: str) -> CascadeError:
    return CascadeError(
        f"{name} is XML or HTML, and not a table, a CDA document or a page of text. If Excel opens "
        "it, save it as .xlsx. Give FHIR as JSON, and HL7 v2 with its bars."
    )


def _document_table(source: ByteSource, context: ReadContext) -> Table:
    return folders.one_note_table(source, _for_notes(context, source.name, "a document"))


def _for_notes(context: ReadContext, name: str, what: str) -> ReadContext:
    if not context.notes:
        raise CascadeError(f"{name} holds {what}. Give a table with a header row.")
    return context


def _refuse_what_is_not_text(source: ByteSource) -> None:
    name, start = source.name, source.start[:_SNIFFED_CHARACTERS]
    if not start:
        raise CascadeError(f"{name} is empty. Check that the export finished.")
    if _CONTROL.search(start[:10]) and 20 * len(_CONTROL.findall(start)) > len(start):
        raise CascadeError(
            f"{name} is not text in {source.encoding}. "
            f"Name its {option('encoding')}, or give {_FORMATS}."
        )
    # NULs make one-byte text look like UTF-16, and UTF-16 without its mark like one-byte text.
    is_garbled = source.encoding.startswith("utf-16-") and not any(map(str.isascii, start[:4]))
    if is_garbled or "\0" in start[:4]:
        raise CascadeError(
            f"{name} holds NUL characters, and its encoding can't be told. Remove them, or name "
            f"it, as in {option('encoding', 'cp1252')} or {option('encoding', 'utf-16-le')}."
        )
