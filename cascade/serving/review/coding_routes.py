"""The calls that the coding screen makes. Those that show something answer with HTML."""

import asyncio
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Path, Query, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from cascade.analysis import analyse
from cascade.checking import Check, checks_of, suspected_cancers
from cascade.reports.language import _
from cascade.serving.pages import render
from cascade.serving.review.advisor import Masked, explained
from cascade.serving.review.codebook import Codebook
from cascade.serving.review.context import Review
from cascade.serving.review.desk import Action, Desk, existing
from cascade.serving.review.marks import stretches
from cascade.serving.review.queue import Filter, StoredNote, tallies
from cascade.serving.review.sheets import SheetRow, key_of, ticked
from cascade.serving.settings import MEGABYTE
from ontology.checks import check_record

NoteId = Annotated[int, Path(ge=1, lt=2**63)]
Sheet = Annotated[list[SheetRow], Field(max_length=1000)]
Typed = Annotated[str, Query(max_length=200)]

# The other rules are those of CIE-10-ES alone.
_RULES_OF_ANY_EDITION = ("sex", "age")


class Decided(BaseModel):
    version: int
    action: Action
    sheet: Sheet = []


class Draft(BaseModel):
    # None discards it.
    sheet: Sheet | None


def coding_routes(review: Review) -> APIRouter:
    router = APIRouter(prefix="/review", max_body_size=MEGABYTE)
    router.include_router(_taking_routes(review))

    @router.post("/notes/{note}/draft")
    def keep_draft(request: Request, note: NoteId, draft: Draft) -> HTMLResponse:
        stored = review.desk(request).keep_draft(note, draft.sheet)
        checks = _checks(review.advisor.codebook, stored, draft.sheet or [])
        return HTMLResponse(render("checks.html", checks=checks))

    @router.post("/notes/{note}/decision")
    def decide(request: Request, note: NoteId, decided: Decided) -> dict[str, str]:
        if decided.action == "code":
            _check_sheet(review.advisor.codebook, _stored(review, note), decided.sheet)
        stored = review.desk(request).decide(note, decided.version, decided.action, decided.sheet)
        return {"message": _acknowledgement(stored, decided)}

    @router.get("/notes/{note}/evidence")
    async def evidence(note: NoteId) -> HTMLResponse:
        stored = await asyncio.to_thread(_stored, review, note)
        masked = Masked.stored(stored.text, stored.sex, stored.age)
        found = await review.engine.in_turns(explained, review.advisor.model, masked)
        return HTMLResponse(render("marked_text.html", stretches=stretches(stored.text, found)))

    @router.get("/catalogue")
    def search(q: Typed = "", below: Typed = "") -> HTMLResponse:
        book = review.advisor.codebook
        found = book.children(below) if below else book.find(q)
        exact, is_wrong = book.exact(q), book.is_mistyped(q, found)
        return HTMLResponse(
            render("results.html", found=found, exact=exact, book=book, is_wrong=is_wrong)
        )

    return router


def _taking_routes(review: Review) -> APIRouter:
    router = APIRouter()

    @router.post("/next")
    async def take_next(request: Request, wanted: Annotated[Filter, Query()]) -> HTMLResponse:
        desk = review.desk(request)
        if wanted.state not in ("pending", "skipped"):
            wanted = wanted.model_copy(update={"state": "pending"})
        if note := await asyncio.to_thread(desk.next, wanted):
            return await _shown(review, desk, note)
        counts = await asyncio.to_thread(tallies, review.store)
        return HTMLResponse(render("nothing_left.html", counts=counts, wanted=wanted))

    @router.post("/notes/{note}/open")
    async def take(request: Request, note: NoteId) -> HTMLResponse:
        desk = review.desk(request)
        return await _shown(review, desk, await asyncio.to_thread(desk.open, note))

    @router.post("/undo")
    async def undo(request: Request, token: Annotated[str, Body(embed=True)]) -> HTMLResponse:
        desk = review.desk(request)
        note = await asyncio.to_thread(desk.undo, token)
        said = _("Your decision on note %(note)s was undone.", note=note.name)
        return await _shown(review, desk, note, said)

    @router.post("/notes/{note}/hold", status_code=204)
    def hold(request: Request, note: NoteId) -> None:
        review.desk(request).open(note)

    @router.post("/notes/{note}/leave", status_code=204)
    def leave(request: Request, note: NoteId) -> None:
        review.desk(request).leave(note)

    return router


async def _shown(review: Review, desk: Desk, note: StoredNote, said: str = "") -> HTMLResponse:
    advisor = review.advisor
    if note.state != "done" and note.answer.model != advisor.id:
        masked = Masked.stored(note.text, note.sex, note.age)
        [answer] = await review.engine.call(advisor.answers, [masked])
        note = await asyncio.to_thread(desk.revise, note, answer)
    return HTMLResponse(await asyncio.to_thread(_note_html, advisor.codebook, desk, note, said))


def _note_html(book: Codebook, desk: Desk, note: StoredNote, said: str) -> str:
    sheet, suggestions = note.sheet(desk.draft(note.id)), note.answer.suggestions
    context: dict[str, Any] = {
        "sheet": sheet,
        "is_changed": set(ticked(sheet)) != set(ticked(note.sheet())),
        "suggested": {key_of(found.diagnosis): found for found in suggestions},
        "checks": _checks(book, note, sheet),
        "stretches": stretches(note.text, suggestions),
    }
    return render(
        "note.html", note=note, book=book, counts=tallies(desk.store), said=said, **context
    )


def _checks(book: Codebook, note: StoredNote, sheet: list[SheetRow]) -> list[Check]:
    analysis = analyse(note.text, note.sex, note.age)
    codes = [entry.code for entry in ticked(sheet) if entry.code]
    broken = check_record(codes, analysis.sex, analysis.age) if codes and book.is_icd10 else []
    applying = [v for v in broken if book.is_clinical_edition or v.rule in _RULES_OF_ANY_EDITION]
    return [*suspected_cancers(analysis, codes, book.system), *checks_of(applying)]


def _stored(review: Review, note: int) -> StoredNote:
    with review.store.connected() as db:
        return existing(db, note)


def _check_sheet(book: Codebook, note: StoredNote, sheet: list[SheetRow]) -> None:
    record = ticked(sheet)
    if not record:
        raise HTTPException(422, _("Choose a code first, or reject the suggestions."))
    if [entry.kind for entry in record if entry.principal] != ["diagnosis"]:
        raise HTTPException(422, _("Choose the principal diagnosis first: go to it, and press P."))
    offered = {entry.key for entry in note.sheet()}
    if unknown := [entry for entry in record if entry.key not in offered and entry not in book]:
        name = unknown[0].code or unknown[0].label
        raise HTTPException(422, _("%(code)s is not in the catalogue. Search again.", code=name))


def _acknowledgement(note: StoredNote, decided: Decided) -> str:
    if decided.action == "code":
        first, *rest = (entry.code or entry.label for entry in ticked(decided.sheet))
        codes = f"{first} + {len(rest)}" if rest[3:] else ", ".join([first, *rest])
        return _("Note %(note)s saved as %(codes)s.", note=note.name, codes=codes)
    if decided.action == "reject":
        return _("Note %(note)s saved with no code.", note=note.name)
    if note.state == "done":
        return _("Note %(note)s keeps the decision that it had.", note=note.name)
    return _("Note %(note)s skipped.", note=note.name)
