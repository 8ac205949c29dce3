"""The calls by which notes come in: pasted, uploaded, or sent by the record system."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from pydantic import BaseModel, Field

from cascade.errors import CascadeError
from cascade.note import Note
from cascade.records import limits
from cascade.records.notes import NoteReader, read_bytes, read_notes
from cascade.reports.language import _, number
from cascade.serving.bodies import body_of, notes_of
from cascade.serving.pages import render
from cascade.serving.review.advisor import chunks
from cascade.serving.review.context import NOTES_AT_A_TIME, Review
from cascade.serving.review.marks import stretches
from cascade.serving.review.queue import tallies
from cascade.serving.review.uploads import Reading, outcome, refused
from cascade.serving.schema import notes_body
from cascade.serving.settings import MAX_UPLOAD_MB, MEGABYTE, Settings


class Pasted(BaseModel):
    text: str = Field(max_length=limits.NOTE_CHARACTERS)
    patient: str = Field("", max_length=limits.LABEL_CHARACTERS)

    def note(self) -> Note:
        if not self.text.strip():
            raise HTTPException(422, _("Paste a note first."))
        [note] = read_notes([self.model_dump()])
        # With no id, the store names it.
        return Note("", note.text, patient=note.patient)


class Queued(BaseModel):
    added: int
    present: int = Field(description="Notes that the store had already.")
    empty: int = Field(description="Notes with no text, which are left out.")


def adding_routes(review: Review, settings: Settings) -> APIRouter:
    router = APIRouter()
    pasting = APIRouter(include_in_schema=False, max_body_size=int(settings.max_mb * MEGABYTE))

    @router.post("/v1/queue", openapi_extra=notes_body())
    async def queue(request: Request) -> Queued:
        """Put notes in the review queue. It takes the bodies that /v1/predict takes."""
        notes, _asking = await notes_of(request, settings.max_mb)
        intake = review.intake()
        for chunk in chunks(notes, NOTES_AT_A_TIME):
            await asyncio.to_thread(intake.add, chunk)
        return Queued(**vars(intake.tally))

    @router.post("/review/upload", include_in_schema=False)
    async def upload(request: Request, reading: Annotated[Reading, Query()]) -> Response:
        """The body is the file, so that it never waits unmasked in a temporary one."""
        body = await body_of(request, MAX_UPLOAD_MB)
        try:
            options = reading.options(review.advisor.model.manifest.text_columns)
            reader = await asyncio.to_thread(read_bytes, body, options, name="The file")
            # Read whole first, so that a bad record near the end adds nothing.
            notes = await asyncio.to_thread(list, reader)
        except CascadeError as error:
            return JSONResponse(refused(error), 422)
        lines = _progress(review, notes, reader)
        return StreamingResponse(lines, media_type="application/x-ndjson")

    @pasting.post("/review/preview")
    async def preview(pasted: Pasted) -> HTMLResponse:
        advisor, note = review.advisor, await asyncio.to_thread(pasted.note)
        [masked] = await asyncio.to_thread(advisor.mask, [note])
        [answer] = await review.engine.call(advisor.answers, [note])
        marked = stretches(masked.text, await review.engine.call(advisor.supports, masked.text))
        return HTMLResponse(render("preview.html", answer=answer, stretches=marked))

    @pasting.post("/review/paste")
    async def paste(pasted: Pasted) -> dict[str, int | None]:
        intake = review.intake()
        await asyncio.to_thread(lambda: intake.add([pasted.note()]))
        return {"note": intake.tally.last}

    router.include_router(pasting)
    return router


async def _progress(review: Review, notes: list[Note], reader: NoteReader) -> AsyncIterator[str]:
    """A line of JSON for each chunk that is stored, and a last one with the outcome."""
    intake, done = review.intake(), 0
    for chunk in chunks(notes, NOTES_AT_A_TIME):
        await asyncio.to_thread(intake.add, chunk)
        done += len(chunk)
        message = _("%(done)s of %(all)s notes…", done=number(done), all=number(len(notes)))
        yield json.dumps({"share": done / len(notes), "message": message}) + "\n"
    pending = number((await asyncio.to_thread(tallies, review.store))["pending"])
    last = {"share": 1, "finished": True, "pending": pending} | outcome(intake.tally, reader)
    yield json.dumps(last) + "\n"
