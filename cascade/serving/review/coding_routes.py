"""The calls that the coding screen makes. Those that show something answer with HTML."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from cascade.note import Diagnosis
from cascade.reports.language import _
from cascade.serving.pages import render
from cascade.serving.review.context import Review
from cascade.serving.review.desk import Action, Desk
from cascade.serving.review.marks import stretches
from cascade.serving.review.queue import Filter, StoredNote, find_note, tallies
from cascade.serving.settings import MEGABYTE

NoteId = Annotated[int, Path(ge=1, lt=2**63)]


class Decided(BaseModel):
    version: int
    action: Action
    diagnoses: list[tuple[str, str | None]] = Field([], max_length=200)


def coding_routes(review: Review) -> APIRouter:
    router = APIRouter(prefix="/review", max_body_size=MEGABYTE)

    @router.post("/next")
    async def take_next(request: Request, wanted: Annotated[Filter, Query()]) -> HTMLResponse:
        desk = review.desk(request)
        if note := await asyncio.to_thread(desk.next, wanted):
            return await _shown(review, desk, note)
        counts = await asyncio.to_thread(tallies, review.store)
        return HTMLResponse(render("nothing_left.html", counts=counts, wanted=wanted))

    @router.post("/notes/{note}/open")
    async def take(request: Request, note: NoteId) -> HTMLResponse:
        desk = review.desk(request)
        return await _shown(review, desk, await asyncio.to_thread(desk.open, note))

    @router.post("/undo")
    async def undo(request: Request) -> HTMLResponse:
        desk = review.desk(request)
        return await _shown(review, desk, await asyncio.to_thread(desk.undo))

    @router.post("/notes/{note}/hold", status_code=204)
    def hold(request: Request, note: NoteId) -> None:
        review.desk(request).open(note)

    @router.post("/notes/{note}/leave", status_code=204)
    def leave(request: Request, note: NoteId) -> None:
        review.desk(request).leave(note)

    @router.post("/notes/{note}/decision")
    def decide(request: Request, note: NoteId, decided: Decided) -> dict[str, str]:
        diagnoses = _checked(review, note, decided)
        stored = review.desk(request).decide(note, decided.version, decided.action, diagnoses)
        return {"message": _acknowledgement(stored.name, decided.action, diagnoses)}

    @router.get("/notes/{note}/evidence")
    async def evidence(note: NoteId) -> HTMLResponse:
        text = (await asyncio.to_thread(_stored, review, note)).text
        supports = await review.engine.call(review.advisor.supports, text)
        return HTMLResponse(render("marked_text.html", stretches=stretches(text, supports)))

    @router.get("/catalogue")
    def search(q: Annotated[str, Query(max_length=200)]) -> HTMLResponse:
        return HTMLResponse(render("results.html", found=review.advisor.catalogue.find(q)))

    return router


async def _shown(review: Review, desk: Desk, note: StoredNote) -> HTMLResponse:
    advisor = review.advisor
    if note.state != "done" and note.answer.model != advisor.id:
        answer = await review.engine.call(advisor.answer_stored, note.text)
        note = await asyncio.to_thread(desk.revise, note, answer)
    counts = await asyncio.to_thread(tallies, review.store)
    return HTMLResponse(
        render("note.html", note=note, stretches=stretches(note.text), counts=counts)
    )


def _stored(review: Review, note: int) -> StoredNote:
    with review.store.connected() as db:
        if stored := find_note(db, note):
            return stored
    raise HTTPException(409, _("That note is no longer in the store."))


def _checked(review: Review, note: int, decided: Decided) -> list[Diagnosis]:
    if decided.action != "code":
        return []
    diagnoses = list(dict.fromkeys(Diagnosis(*pair) for pair in decided.diagnoses))
    if not diagnoses:
        raise HTTPException(422, _("Choose a code first, or reject the suggestions."))
    others = {diagnosis for diagnosis in diagnoses if diagnosis not in review.advisor.catalogue}
    if others and others - set(_stored(review, note).offered):
        raise HTTPException(422, _("A code is not in the catalogue. Search for it again."))
    return diagnoses


def _acknowledgement(note: str, action: Action, diagnoses: list[Diagnosis]) -> str:
    if action == "code":
        codes = ", ".join(diagnosis.code or diagnosis.label or "" for diagnosis in diagnoses)
        return _("Note %(note)s saved as %(codes)s.", note=note, codes=codes)
    if action == "reject":
        return _("Note %(note)s saved with no code.", note=note)
    return _("Note %(note)s skipped.", note=note)
