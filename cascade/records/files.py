"""One file or stream as a table. Its format is told by its contents, since names mislead."""

import io
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from cascade.errors import CascadeError
from cascade.note import ReadOptions
from cascade.records.decoding import Sampled, choose_encoding, decode, open_text, read_lines
from cascade.records.formats import frames, workbooks
from cascade.records.formats.delimited import delimited_table, is_table
from cascade.records.formats.folders import NOTE_BYTES
from cascade.records.formats.hl7.messages import Message, parse_message, split_messages
from cascade.records.formats.hl7.table import HL7Table
from cascade.records.formats.json_files import json_items
from cascade.records.formats.mappings import mapping_table
from cascade.records.rows import BadRecord, Row, Table

logger = logging.getLogger(__name__)

STANDARD_INPUT = "standard input"
_FORMATS = "CSV, TSV, XLSX, XLS, JSON Lines, JSON, Parquet, HL7 v2 or a folder of .txt files"
_PARQUET_MAGIC = b"PAR1"
_REFUSED = {
    b"%PDF-": "a PDF file. Extract its text first",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"{\\rtf": "an RTF document. Save it as plain text",
    b"SQLite format": "a database. Export the notes from it",
}
_JSON_LINES = (".jsonl", ".ndjson")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[{\]]|\[\s*"(?:[^"\\]|\\.)*+"\s*[,\]]')
_HL7_START = re.compile(r"\x0b?\s*(?:MSH|FHS|BHS)[^\w\s][^\w\s]{2}")
_MARKUP_START = re.compile(r"<(?:\?xml|!doctype|!--|html|table|\w*:?ClinicalDocument)", re.I)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_SNIFFED_CHARACTERS = 20_000


def file_table(
    name: str,
    stream: Sampled,
    options: ReadOptions,
    hints: frozenset[str],
    *,
    file: Path | None = None,
    notes: bool = False,
) -> Table:
    """`file` is the path of a stream that can be opened again. `notes`: plain prose is one note."""
    try:
        if stream.sample.startswith((workbooks.XLSX_MAGIC, workbooks.XLS_MAGIC, _PARQUET_MAGIC)):
            with stream:
                binary = file.open("rb") if file else io.BytesIO(stream.readall())
            if stream.sample.startswith(_PARQUET_MAGIC):
                return frames.parquet_table(name, binary)
            return workbooks.workbook_table(name, binary, options.sheet, hints)
        if options.sheet is not None:
            logger.warning("%s is a text file, which has no sheets: --sheet has no effect.", name)
        return _text_table(name, stream, options, hints, file, notes)
    except BaseException:
        stream.close()
        raise


def is_hl7(path: Path, encoding: str | None) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(_HL7_START.match(decode(file.read(256), encoding).lstrip()))


def hl7_messages(
    name: str, stream: Sampled, given: str | None
) -> Iterator[tuple[str, Message] | BadRecord]:
    encoding = choose_encoding(stream.sample, given)
    decoded = given is not None or encoding.startswith("utf-16")
    lines = read_lines(open_text(stream, encoding if decoded else "latin-1"), name)
    raw = None
    for raw in split_messages(name, lines):
        message = parse_message(raw, encoding, decoded=decoded)
        yield message if isinstance(message, BadRecord) else (raw.place, message)
    if raw is None:
        yield BadRecord(name, "it holds no HL7 message", "Export it again")


def _text_table(
    name: str,
    stream: Sampled,
    options: ReadOptions,
    hints: frozenset[str],
    file: Path | None,
    notes: bool,
) -> Table:
    given = options.encoding
    encoding = choose_encoding(stream.sample, given)
    start = stream.sample.decode(encoding, "replace").lstrip("\ufeff \t\r\n")
    suffix = file.suffix.lower() if file else ""
    _refuse_other_formats(name, stream.sample, start[:_SNIFFED_CHARACTERS], encoding)
    if suffix == ".hl7" or _HL7_START.match(start):
        return HL7Table(name, hl7_messages(name, stream, given), options.all_diagnoses)
    if suffix in (*_JSON_LINES, ".json") or _JSON_START.match(start):
        by_line = suffix in _JSON_LINES
        items = json_items(name, open_text(stream, encoding), start, by_line=by_line)
        if file is None:
            return mapping_table(name, items)
        again = open_text(Sampled(file.open("rb")), encoding)
        return mapping_table(name, items, json_items(name, again, start, by_line=by_line))
    if notes and (suffix == ".txt" or name == STANDARD_INPUT) and not is_table(start, hints):
        return _one_note(name, stream, encoding, file)
    return delimited_table(name, read_lines(open_text(stream, encoding), name), hints)


def _refuse_other_formats(name: str, sample: bytes, start: str, encoding: str) -> None:
    if not start:
        raise CascadeError(f"{name} is empty. Check that the export finished.")
    for magic, what in _REFUSED.items():
        if sample.startswith(magic):
            raise CascadeError(f"{name} is {what}, and give {_FORMATS}.")
    if _MARKUP_START.match(start):
        if "ClinicalDocument" in start:
            raise CascadeError(
                f"{name} is a CDA document (HL7 v3 XML), which is not read. "
                "Export the notes as HL7 v2 messages, as a table or as .txt files."
            )
        raise CascadeError(
            f"{name} is XML or HTML, which is not read. If Excel opens it, save it as .xlsx."
        )
    if _CONTROL.search(start[:10]) and 20 * len(_CONTROL.findall(start)) > len(start):
        raise CascadeError(
            f"{name} is not text in {encoding}. Name its --encoding, or give {_FORMATS}."
        )


def _one_note(name: str, stream: Sampled, encoding: str, file: Path | None) -> Table:
    logger.info(
        "%s has no header row, so it is read as one note. For a note on each line, "
        "put the line `text` first.",
        name,
    )
    with io.BufferedReader(stream) as buffered:
        text = decode(buffered.read(NOTE_BYTES), encoding)
    cells = {"id": decode(os.fsencode(file.stem)), "text": text} if file else {"text": text}
    return Table(name, list(cells), [Row(name, cells)], bare_texts=True)
