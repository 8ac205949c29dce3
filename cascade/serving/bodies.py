"""From a request's body to notes, by the readers that files go through. No body is ever a path."""

import asyncio
import itertools
import re

from fastapi import HTTPException, Request
from pydantic import ValidationError
from pydantic_core import from_json
from starlette.datastructures import QueryParams

from cascade.errors import CascadeError
from cascade.note import Note, ReadOptions
from cascade.records.exports import without_kept_text
from cascade.records.notes import NoteReader, read_bytes, read_notes
from cascade.reports.language import _, decimal
from cascade.serving.failures import invalid
from cascade.serving.schema import GivenNotes, PredictOptions
from cascade.serving.settings import MAX_NOTES, MEGABYTE

_NAME = "the request"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_HL7_START = re.compile(rb"\s*(?:MSH|FHS|BHS)[^\w\s]{3}")
_FHIR_START = re.compile(rb'\s*\{.*?"resourceType"', re.DOTALL)
_CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)
# Smaller JSON is read in less time than it takes to hand it to a thread.
_QUICK_BYTES = 20_000


async def body_of(request: Request, megabytes: float) -> bytes:
    limit = megabytes * MEGABYTE
    chunks, size = [], 0
    if int(request.headers.get("content-length", 0)) <= limit:
        async for chunk in request.stream():
            chunks.append(chunk)
            if (size := size + len(chunk)) > limit:
                break
        else:
            return b"".join(chunks)
    stated = decimal(megabytes, 0 if megabytes == int(megabytes) else 2)
    raise HTTPException(
        413, _("It is over the limit of %(size)s MB. Send it in parts.", size=stated)
    )


async def notes_of(request: Request, body: bytes) -> tuple[list[Note], PredictOptions]:
    """The notes, and the options: those of the address, unless a JSON body sets them too."""
    arguments = body, request.headers.get("content-type", ""), request.query_params
    if len(body) < _QUICK_BYTES and body.startswith(b'{"notes"'):
        return _parse(*arguments)
    return await asyncio.to_thread(_parse, *arguments)


def _parse(
    body: bytes, content_type: str, params: QueryParams
) -> tuple[list[Note], PredictOptions]:
    start, keep = body.removeprefix(_BYTE_ORDER_MARK), tuple(params.getlist("keep"))
    query = {name: value for name, value in params.items() if name != "keep"}
    # The file readers would take any other text for a note.
    is_fhir = "fhir" in content_type.lower() and _FHIR_START.match(start)
    try:
        if not (is_fhir or _HL7_START.match(start)):
            given = _json_object(start)
            if "resourceType" not in given:
                asked = GivenNotes.model_validate(query | given)
                return _at_most(_json_notes(asked, keep)), asked
        of_address = PredictOptions.model_validate(query)
    except ValidationError as error:
        raise invalid(error.errors(), GivenNotes.model_fields) from None
    charset = _CHARSET.search(content_type)
    options = ReadOptions(encoding=charset[1] if charset else None, keep=keep)
    return _at_most(read_bytes(body, options, name=_NAME)), of_address


def _json_object(body: bytes) -> dict:
    expected = (
        'Send {"notes": [{"id": …, "text": …}]} in UTF-8, an HL7 v2 message or a FHIR resource.'
    )
    try:
        given = from_json(body, allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        raise CascadeError(f"The body is not JSON: {error}. {expected}") from None
    if not isinstance(given, dict):
        raise CascadeError(f"The body is not a JSON object. {expected}")
    return given


def _json_notes(given: GivenNotes, keep: tuple[str, ...]) -> NoteReader:
    rows = [note.model_dump(exclude_unset=True) for note in given.notes]
    return read_notes(rows, ReadOptions(text_columns=("text",), keep=keep))


def _at_most(reader: NoteReader) -> list[Note]:
    notes = list(itertools.islice(without_kept_text(reader), MAX_NOTES + 1))
    if len(notes) > MAX_NOTES:
        raise HTTPException(413, f"A request holds {MAX_NOTES:,} notes at most. Send it in parts.")
    return notes
