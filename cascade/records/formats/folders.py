"""A folder of documents, HL7 files or FHIR files, and a single document."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from cascade.errors import CascadeError
from cascade.records import limits
from cascade.records.cells import known_identifiers
from cascade.records.decoding import decode
from cascade.records.formats import documents, frames
from cascade.records.formats.fhir.table import fhir_table, is_fhir
from cascade.records.formats.hl7.table import hl7_table, is_hl7
from cascade.records.rows import BadRecord, ReadContext, Record, RecordError, Row, Table, counted
from cascade.records.sources import ByteSource

logger = logging.getLogger(__name__)

_TEXT, _HL7 = ".txt", ".hl7"
_CDA = (".xml", ".cda", ".ccda")
# Of two files with one name, the earlier format is read: it is the other one's text.
_DOCUMENTS = (_TEXT, *_CDA, ".docx", ".rtf", ".html", ".htm", ".pdf")
_FHIR = (".ndjson", ".json", ".jsonl")
_SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")
_DIGITS = re.compile(r"\d+")


def folder_table(folder: Path, context: ReadContext) -> Table:
    """The folder's HL7 files, or else its Parquet parts, its FHIR files or its documents.

    Raises:
        CascadeError: It holds none of these, or both .txt and .hl7 files.
    """
    # Twice, so that 2 comes before 10, and 07 and 7 in the same order on every disk.
    every = sorted(_walk(folder))
    every.sort(key=lambda file: _DIGITS.sub(lambda match: match[0].zfill(12), file))

    def source(file: str) -> ByteSource:
        return ByteSource.of_file(str(folder / file), folder / file, context.options.encoding)

    texts, messages = ([file for file in every if _suffix(file) == end] for end in (_TEXT, _HL7))
    if texts and messages:
        raise CascadeError(f"{folder} holds both .txt and .hl7 files. Give a folder of one kind.")
    if texts and (folder / texts[0]).is_file() and is_hl7(source(texts[0])):
        messages = texts
    if not (texts or messages) and (parts := [f for f in every if _suffix(f) == ".parquet"]):
        # Spark leaves its own files, such as _SUCCESS, beside the parts.
        data = [file for file in every if not file.rpartition("/")[2].startswith("_")]
        _report_others(folder, data, parts, "not ending in .parquet")
        return frames.parquet_folder_table(folder, parts)
    if not context.notes and not (texts and not messages):
        raise CascadeError(f"{folder} is a folder. To read a table in it, name that file.")
    if messages:
        _report_others(folder, every, messages, f"not ending in {_suffix(messages[0])}")
        return hl7_table(str(folder), lambda: map(source, messages), context)
    resources = [] if texts else [file for file in every if _suffix(file) in _FHIR]
    if resources := [file for file in resources if is_fhir(source(file), context)]:
        _report_others(folder, every, resources, "with no FHIR resources")
        return fhir_table(str(folder), lambda: map(source, resources), context)
    return _documents_table(folder, every, context)


def one_note_table(source: ByteSource, context: ReadContext) -> Table:
    """A document, whose id is its file's name. Raises CascadeError if it can't be read."""
    with source.open() as stream:
        data = stream.read(limits.DOCUMENT_BYTES + 1)
    cells = {"id": _name(source.path.stem)} if source.path else {}
    row = _row(source.name, data, cells, context)
    if isinstance(row, BadRecord):
        raise row.error()
    return Table(source.name, list(row.cells), [row], bare_texts=True, of_files=True)


def _documents_table(folder: Path, every: list[str], context: ReadContext) -> Table:
    """The id is the file's path without its suffix. `folder` is its subfolder, often a label."""
    by_stem: dict[str, str] = {}
    for file in (file for file in every if _is_document(folder, file)):
        stem = file.rpartition(".")[0]
        by_stem[stem] = min(
            by_stem.get(stem, file), file, key=lambda f: _DOCUMENTS.index(_suffix(f))
        )
    files = list(by_stem.values())
    if not files:
        raise CascadeError(
            f"{folder} holds no .txt or .hl7 file, and no FHIR, CDA, Word, RTF, HTML or PDF. "
            "To read a table in it, name that file."
        )
    suffixes = sorted(set(map(_suffix, files)))
    _report_others(folder, every, files, f"not ending in {' or '.join(suffixes)}, or a second copy")
    header = ["patient", "date"] if set(suffixes) & set(_CDA) else []
    rows = (_file_row(folder, file, dict.fromkeys(header, ""), context) for file in files)
    return Table(
        str(folder), ["id", "text", "folder", *header], rows, bare_texts=True, of_files=True
    )


def _is_document(folder: Path, file: str) -> bool:
    if _suffix(file) != ".xml":
        return _suffix(file) in _DOCUMENTS
    return documents.kind_of(ByteSource.of_file(file, folder / file, None).sample) == documents.CDA


def _file_row(folder: Path, file: str, cells: dict[str, str], context: ReadContext) -> Record:
    path = folder / file
    try:
        if not path.is_file():
            return BadRecord(str(path), "it is a broken link, or not a file")
        with path.open("rb") as stream:
            data = stream.read(min(path.stat().st_size, limits.DOCUMENT_BYTES + 1))
    except OSError as error:
        return BadRecord(str(path), f"it can't be read ({error.strerror})")
    name = _name(file.rpartition(".")[0])
    return _row(str(path), data, {"id": name, "folder": name.rpartition("/")[0], **cells}, context)


def _row(place: str, data: bytes, cells: dict[str, str], context: ReadContext) -> Record:
    context.notices.place = place
    identifiers: tuple[str, ...] = ()
    try:
        encoding = context.options.encoding
        text = documents.document_text(data, context.notices, encoding) if context.text else ""
        if documents.kind_of(data) == documents.CDA:
            from cascade.records.formats.cda import Document

            header = Document(data)
            cells = {**cells, "patient": header.patient, "date": header.date}
            identifiers = known_identifiers(header.identifiers())
    except RecordError as error:
        return error.at(place)
    return Row(place, {**cells, "text": text}, identifiers)


def _name(file: str) -> str:
    """Archives made on Windows leave names in cp1252."""
    return file if file.isascii() else decode(os.fsencode(file))


def _report_others(folder: Path, every: list[str], read: list[str], why: str) -> None:
    if others := len(every) - len(read):
        logger.warning("%s: left out %s %s.", folder, counted(others, "file"), why)


def _walk(folder: Path, prefix: str = "") -> Iterator[str]:
    with os.scandir(folder / prefix) as entries:
        for entry in entries:
            if entry.name.startswith((".", "~$")) or entry.name.lower() in _SYSTEM_FILES:
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from _walk(folder, f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name


def _suffix(file: str) -> str:
    return "." + file.rpartition(".")[2].lower()
