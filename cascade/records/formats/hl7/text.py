"""The text of an HL7 v2 message, from its observations, comments and attachments."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from cascade.records.formats import documents
from cascade.records.formats.hl7 import fields as hl7_fields
from cascade.records.formats.hl7.fields import Field
from cascade.records.formats.hl7.messages import Message, Segment
from cascade.records.formats.markup import join_pieces
from cascade.records.rows import Notices

_NOT_TEXT = "Observations that are numbers or codes, which are left out of the text"
_WITHDRAWN = "Observations marked as deleted or wrong, which are left out"
_STRAY_BAR = "Texts followed by units (OBX-6), which an unescaped | may have cut"
_COPY = "Attachments that repeat their message's text, which are left out"
_BASE64_PIECE = re.compile(r"[A-Za-z0-9+/=]+")
_DOCUMENT_END = re.compile(rb"(?:ClinicalDocument>|</html>)\s*$", re.IGNORECASE)
_WORD = re.compile(r"\w+")


class _Piece(NamedTuple):
    # How an attachment is encoded: base64, hex or link. Empty for text.
    encoding: str
    content: str
    # What its observation says that it is.
    title: str = ""


def message_text(message: Message, fields: tuple[Field, ...], notices: Notices) -> str:
    """All of these fields, in message order, with a line for each segment and repetition."""
    pieces: list[_Piece] = []
    for segment in message.segments:
        for field in (field for field in fields if field.segment == segment[0]):
            if field == hl7_fields.OBSERVATION:
                pieces += _observation(message, segment, notices)
            else:
                values = message.repetitions(segment, field.number)
                pieces += [_Piece("", message.part(one, field.component)) for one in values]
    pieces = list(_whole_attachments(pieces))
    written = " ".join(piece.content for piece in pieces if not piece.encoding)
    lines: list[str] = []
    for is_attached, run in itertools.groupby(pieces, lambda piece: bool(piece.encoding)):
        if is_attached:
            lines += filter(None, (_attachment(piece, written, notices) for piece in run))
        else:
            lines.append(join_pieces([piece.content for piece in run]))
    return "\n".join(lines).strip("\n")


def _observation(message: Message, segment: Segment, notices: Notices) -> list[_Piece]:
    kind = message.value(segment, 2).upper()
    values = message.repetitions(segment, 5)
    if message.value(segment, 11) in hl7_fields.WITHDRAWN:
        notices.add(_WITHDRAWN)
    elif kind == "RP":
        return [_Piece("link", "")]
    elif kind == "ED" or message.part(values[0], 4).lower() == "base64":
        return [_encapsulated(message, value, message.value(segment, 3)) for value in values]
    elif kind not in hl7_fields.TEXT_TYPES:
        notices.add(_NOT_TEXT)
    else:
        if kind != "ST" and message.value(segment, 6):
            notices.add(_STRAY_BAR)
        return [_Piece("", message.part(value, None)) for value in values]
    return []


def _encapsulated(message: Message, value: str, name: str) -> _Piece:
    """An ED value is source^type^subtype^encoding^data. Some senders give only the data."""
    encoding = message.part(value, 4).lower()
    components = value.split(message.component, 4)
    data = message.part("".join(components[4:]) if len(components) > 3 else value, None)
    return _Piece(
        encoding if encoding in ("base64", "hex") else "", data, f"{name} {message.part(value, 3)}"
    )


def _whole_attachments(pieces: list[_Piece]) -> Iterator[_Piece]:
    """Find base64 that is sent as text, and mend a document that is cut into several values."""
    held: list[_Piece] = []
    for piece in pieces:
        if held and _continues(held, piece):
            held.append(piece)
            continue
        if held:
            yield _Piece("base64", "".join(one.content for one in held))
        held = [piece] if _starts_document(piece) else []
        if not held:
            yield piece
    if held:
        yield _Piece("base64", "".join(one.content for one in held))


def _starts_document(piece: _Piece) -> bool:
    """Whether it is base64 that may go on in the next value, as an ED of plain text doesn't."""
    if piece.content.startswith(hl7_fields.DOCUMENT_STARTS):
        return piece.encoding == "base64" or bool(_BASE64_PIECE.fullmatch(piece.content))
    if piece.encoding == "base64":
        return bool(documents.kind_of(documents.from_base64(piece.content[:64]) or b""))
    return not piece.encoding and documents.encoded_document(piece.content) is not None


def _continues(held: list[_Piece], piece: _Piece) -> bool:
    """Pieces are of one kind and one length, but for the last, which may be shorter."""
    first, last = held[0].content, held[-1].content
    return (
        (piece.encoding, piece.title) == (held[0].encoding, held[0].title)
        and len(first) == len(last) >= len(piece.content)
        and not last.endswith("=")
        and bool(_BASE64_PIECE.fullmatch(piece.content))
        and not piece.content.startswith((*hl7_fields.DOCUMENT_STARTS, first[:8]))
        and not _is_whole(held)
    )


def _is_whole(held: list[_Piece]) -> bool:
    """Whether the last piece ends a document, as it may with no padding to show it."""
    end = documents.from_base64(held[-1].content)
    return bool(end and _DOCUMENT_END.search(end[-40:]))


def _attachment(piece: _Piece, written: str, notices: Notices) -> str:
    data = documents.from_base64(piece.content) if piece.encoding == "base64" else None
    if piece.encoding == "hex" and re.fullmatch(r"(?:[0-9A-Fa-f]{2})*+", piece.content):
        data = bytes.fromhex(piece.content)
    text = documents.attachment_text(data or None, notices)
    # Many systems send a report twice: as text, and as it is printed.
    words = set(_WORD.findall(text.lower()))
    if 2 * len(words.intersection(_WORD.findall(written.lower()))) > len(words):
        notices.add(_COPY)
        return ""
    return text
