"""The calls by which notes come in: pasted, uploaded, or sent by the record system."""

import asyncio
import dataclasses
import json
from collections.abc import AsyncIterator
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from pydantic import BaseModel, Field

from cascade.errors import CascadeError
from cascade.inference.pieces import pieces
from cascade.note import Note
from cascade.records import limits
from cascade.records.notes import read_notes
from cascade.reports.language import _, number
from cascade.serving.acknowledgements import acknowledgement, asked_type
from cascade.serving.bodies import body_of, notes_of
from cascade.serving.pages import render
from cascade.serving.review.advisor import explained
from cascade.serving.review.context import Review
from cascade.serving.review.identity import Identities
from cascade.serving.review.marks import stretches
from cascade.serving.review.queue import tallies
from cascade.serving.review.store import StoreError
from cascade.serving.review.uploads import Upload, UploadForm, outcome, read_upload
from cascade.serving.schema import notes_body
from cascade.serving.settings import MAX_UPLOAD_MB, MEGABYTE, Settings

_NOTES_SHOWN = 3
_FORMS_KEPT = 100


class Pasted(BaseModel):
    text: str = Field(max_length=limits.NOTE_CHARACTERS)
    patient: str = Field("", max_length=limits.LABEL_CHARACTERS)
    episode: str = Field("", max_length=limits.LABEL_CHARACTERS)

    def note(self) -> Note:
        if not self.text.strip():
            raise HTTPException(422, _("Paste a note first."))
        [note] = read_notes([self.model_dump()])
        # With no id, the store names it.
        return dataclasses.replace(note, id="", id_is_row_number=True)


class Queued(BaseModel):
    added: int
    present: int = Field(description="Notes that the store had already.")
    empty: int = Field(description="Notes with no text, which are left out.")


def adding_routes(review: Review, settings: Settings) -> APIRouter:
    router = APIRouter()

    async def queued(request: Request, body: bytes) -> Queued:
        notes, _options = await notes_of(request, body)
        intake = review.intake()
        for piece in pieces(notes):
            await asyncio.to_thread(intake.add, piece)
        return Queued(**vars(intake.tally))

    @router.post("/v1/queue", response_model=Queued, openapi_extra=notes_body())
    async def queue(request: Request) -> Queued | Response:
        """Put notes in the review queue. An HL7 media type in Accept asks for an ACK."""
        body = await body_of(request, settings.max_mb)
        if not (media_type := asked_type(request)):
            return await queued(request, body)
        try:
            await queued(request, body)
        except StoreError:
            # The server's trouble gets a 503, so that the sender tries again.
            raise
        except (CascadeError, HTTPException) as error:
            return acknowledgement(body, media_type, getattr(error, "detail", str(error)))
        return acknowledgement(body, media_type)

    router.include_router(_upload_routes(review), include_in_schema=False)
    router.include_router(_pasting_routes(review, settings), include_in_schema=False)
    return router


def _upload_routes(review: Review) -> APIRouter:
    """The body is the file, so that it never waits unmasked in a temporary one."""
    router = APIRouter(prefix="/review")

    async def read(request: Request, reading: UploadForm) -> Upload:
        # A file's name may be a patient's, and proxies log addresses.
        name = unquote(request.headers.get("x-file-name", ""))
        body, usual = (
            await body_of(request, MAX_UPLOAD_MB),
            review.advisor.model.manifest.text_columns,
        )
        return await asyncio.to_thread(read_upload, body, name, reading, usual)

    @router.post("/inspect")
    async def inspect(request: Request, reading: Annotated[UploadForm, Query()]) -> HTMLResponse:
        upload = await read(request, reading)
        first = await asyncio.to_thread(review.advisor.mask, upload.notes[:_NOTES_SHOWN])
        named = zip(first, map(Identities(review.store).of, first), strict=True)
        return HTMLResponse(
            render("understood.html", upload=upload, reading=reading, first=[*named])
        )

    @router.post("/upload")
    async def add(request: Request, reading: Annotated[UploadForm, Query()]) -> Response:
        upload = await read(request, reading)
        if upload.problem:
            return JSONResponse(
                {"detail": _("Nothing was added.") + " " + upload.problem.text}, 422
            )
        return StreamingResponse(_progress(review, upload), media_type="application/x-ndjson")

    return router


def _pasting_routes(review: Review, settings: Settings) -> APIRouter:
    router = APIRouter(prefix="/review", max_body_size=int(settings.max_mb * MEGABYTE))

    def place(request: Request) -> tuple[str, str]:
        desk = review.desk(request)
        return desk.coder, desk.id

    @router.get("/pasting")
    async def recall(request: Request) -> dict[str, str]:
        return review.pasting.get(place(request), {})

    @router.post("/pasting", status_code=204)
    async def remember(request: Request, pasted: Pasted) -> None:
        review.pasting.pop(place(request), None)
        review.pasting[place(request)] = pasted.model_dump()
        if len(review.pasting) > _FORMS_KEPT:
            del review.pasting[next(iter(review.pasting))]

    @router.post("/preview")
    async def preview(pasted: Pasted) -> HTMLResponse:
        advisor, note = review.advisor, await asyncio.to_thread(pasted.note)
        [masked] = await asyncio.to_thread(advisor.mask, [note])
        [answer] = await review.engine.call(advisor.answers, [masked])
        found = answer.suggestions
        if answer.is_unmarked:
            found = await review.engine.in_turns(explained, advisor.model, masked)
        marked = stretches(masked.text, [each for each in found if each.proposed])
        return HTMLResponse(render("preview.html", answer=answer, stretches=marked))

    @router.post("/paste")
    async def paste(request: Request, pasted: Pasted) -> dict[str, int | None]:
        intake, form = review.intake(), place(request)
        await asyncio.to_thread(lambda: intake.add([pasted.note()]))
        review.pasting.pop(form, None)
        return {"note": intake.tally.last}

    return router


async def _progress(review: Review, upload: Upload) -> AsyncIterator[str]:
    """A line of JSON for each piece that is stored, and a last one with the outcome."""
    intake, done, count = review.intake(), 0, len(upload.notes)
    for piece in pieces(upload.notes):
        await asyncio.to_thread(intake.add, piece)
        done += len(piece)
        message = _("%(done)s of %(all)s notes…", done=number(done), all=number(count))
        yield json.dumps({"share": done / count, "message": message}) + "\n"
    pending = number((await asyncio.to_thread(tallies, review.store))["pending"])
    message = outcome(intake.tally, upload.skipped)
    yield json.dumps({"share": 1, "finished": True, "pending": pending, "message": message}) + "\n"
