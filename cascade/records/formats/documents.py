"""The text of a document in any format, whether it is a file, an attachment or a cell."""

import base64
import email
import io
import itertools
import re
import zipfile
from typing import BinaryIO, cast

from cascade.records import limits
from cascade.records.decoding import choose_encoding, decode
from cascade.records.formats import forms, markup
from cascade.records.rows import Notices, RecordError, check_decoded

PDF, WORD, CDA, RTF, HTML = "PDF", "Word", "CDA", "RTF", "HTML"
IMAGE_MAGIC = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*")
ZIP_MAGIC = b"PK\x03\x04"
OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_PROLOGUE = rb"(?:<\?[^>]*>\s*|<!--.*?-->\s*)*+"
_STARTS = {
    PDF: re.compile(rb"%PDF-"),
    RTF: re.compile(rb"\{\\rtf"),
    CDA: re.compile(_PROLOGUE + rb"<(?:!DOCTYPE\s+|\w+:)?ClinicalDocument", re.DOTALL),
    HTML: re.compile(
        _PROLOGUE + rb"<(?:!doctype html|html|body|div|p|table)[\s>]", re.DOTALL | re.I
    ),
}
_SNIFFED_BYTES = 50_000
_BASE64 = re.compile(r"\s*+(?:data:[\w/+.;= -]+,)?((?:[A-Za-z0-9+/]++[\r\n]*+)++={0,2})\s*")
_SHORTEST_BASE64 = 16
_BINARY = re.compile("[\x01-\x08\x0e-\x19\ud800-\udfff]")
_READ_AS_TEXT = "Texts in {}, which are read as their plain text"


def kind_of(data: bytes) -> str | None:
    """The format of a document that starts like this. None may be plain text, or a zip."""
    # Without NULs and marks, UTF-16 reads as the others do.
    start = data[:_SNIFFED_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return next((kind for kind, pattern in _STARTS.items() if pattern.match(start)), None)


def is_word(file: BinaryIO) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return any(name.startswith("word/") for name in archive.namelist())
    except (zipfile.BadZipFile, ValueError, OSError, NotImplementedError):
        return False


def document_text(data: bytes, notices: Notices, encoding: str | None = None) -> str:
    """The text of a PDF, Word, CDA, RTF, HTML or plain document.

    Raises:
        RecordError: It is a scan, damaged, too large or in another format.
    """
    if len(data) > limits.DOCUMENT_BYTES:
        cause = f"it is larger than the limit of {limits.DOCUMENT_BYTES:,} bytes"
        raise RecordError(cause, "Split it")
    kind = WORD if data.startswith(ZIP_MAGIC) else kind_of(data)
    if kind == PDF:
        from cascade.records.formats.pdf import pdf_text

        return pdf_text(data, notices)
    if kind == WORD:
        from cascade.records.formats.word import word_text

        return word_text(data, notices, lambda part: _embedded_text(part, notices))
    if kind == CDA:
        from cascade.records.formats.cda import Document

        return Document(data).text(lambda body: _body_text(body, notices))
    if data.startswith(IMAGE_MAGIC):
        raise RecordError("it is an image, such as a scan", "Run OCR on it first")
    if data.startswith(OLD_OFFICE_MAGIC):
        cause = "it is an old Word file, or has a password"
        raise RecordError(cause, "Save it as .docx, with no password")
    text = decode(data, encoding)
    if 20 * len(_BINARY.findall(text)) > len(text) > 20:
        raise RecordError("it is not text, nor a document that is read", "Export it as plain text")
    return text


def readable_text(text: str, notices: Notices) -> str:
    """A text without the RTF, HTML or base64 that it is written in. Plain text is given back.

    Raises:
        RecordError: It holds a document that can't be read.
    """
    if (data := encoded_document(text)) is not None:
        text = document_text(data, notices)
        notices.add(_READ_AS_TEXT.format("base64"))
    if markup.is_rtf(text):
        notices.add(_READ_AS_TEXT.format(RTF))
        if markup.has_unread_boxes(text):
            notices.add(forms.UNREAD_BOXES.format("Texts in RTF"))
        return markup.rtf_text(text)
    plain = text
    if "&" in plain and not markup.is_html(plain):
        # Some exports strip the tags and leave the entities, and some escape the tags too.
        plain = markup.without_entities(plain)
    if "<" in plain and markup.is_html(plain):
        plain = markup.html_text(plain)
    if plain == text:
        return text
    notices.add(_READ_AS_TEXT.format(HTML))
    # An export that escapes twice would still hide a name: Ram&amp;oacute;n.
    return markup.without_entities(plain, only_letters=True)


def encoded_document(text: str) -> bytes | None:
    """The bytes of a text that is a document in base64, and not just one long word."""
    match = None if text.isalpha() and text.isupper() else _BASE64.fullmatch(text)
    data = from_base64(match[1]) if match and len(match[1]) >= _SHORTEST_BASE64 else None
    if not data or kind_of(data) or data.startswith(IMAGE_MAGIC) or is_word(io.BytesIO(data)):
        return data
    decoded = decode(data)
    is_prose = len(decoded.split()) > 2 and sum(map(str.isascii, decoded)) > 0.85 * len(decoded)
    return data if (is_prose or markup.is_html(decoded)) and not _BINARY.search(decoded) else None


def from_base64(text: str) -> bytes | None:
    """Line breaks and missing padding are forgiven."""
    letters = "".join(text.split()).rstrip("=")
    try:
        return base64.b64decode(letters + "=" * (-len(letters) % 4), b"-_", validate=True)
    except ValueError:
        return None


def attachment_text(data: bytes | None, notices: Notices, charset: str | None = None) -> str:
    """As `document_text`, but one that can't be read is counted, and stops nothing."""
    try:
        if data is None:
            raise RecordError("it is a link, which is never fetched, or empty or damaged")
        # Servers say UTF-8 of whatever they were given.
        encoding = None if charset in (None, "utf-8") else choose_encoding(data, declared=charset)
        text = readable_text(document_text(data, notices, encoding), notices)
        check_decoded(text)
    except RecordError as error:
        notices.add(f"Attachments ({error.cause}), which are not read")
        return ""
    return text


def _embedded_text(data: bytes, notices: Notices) -> str:
    """A part that a program left in a Word document, for Word to convert as it opens it."""
    if data.startswith(ZIP_MAGIC):
        from cascade.records.formats.word import word_text

        return word_text(data, notices, lambda _: attachment_text(None, notices))
    if b"mime-version:" in data[:1000].lower():
        pages = (
            p for p in email.message_from_bytes(data).walk() if p.get_content_maintype() == "text"
        )
        data = b"".join(
            cast(bytes, page.get_payload(decode=True)) for page in itertools.islice(pages, 1)
        )
    return attachment_text(data, notices)


def _body_text(data: bytes, notices: Notices) -> str:
    if kind_of(data) == CDA:
        raise RecordError("it is a CDA document inside another", "Export the inner one")
    return document_text(data, notices)
