"""The app's four screens."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from cascade.errors import CascadeError
from cascade.reports.drift import drift_sentences
from cascade.serving.pages import page, render
from cascade.serving.review.context import Review, coder_of
from cascade.serving.review.queue import PAGE_NOTES, Filter, notes_in_turn, tallies
from cascade.serving.review.summary import summarize
from cascade.serving.settings import MAX_UPLOAD_MB


class Listing(Filter, frozen=True):
    # The turn of the last note of the page before.
    after: Annotated[int, Query(gt=-(2**62), lt=2**62)] | None = None


def screens(review: Review) -> APIRouter:
    router = APIRouter()

    def screen(request: Request, template: str, **context: Any) -> HTMLResponse:
        return page(
            request, template, coder=coder_of(request), counts=tallies(review.store), **context
        )

    @router.get("/")
    def coding(request: Request, wanted: Annotated[Filter, Query()]) -> HTMLResponse:
        return screen(request, "coding.html", wanted=wanted)

    @router.get("/queue")
    def queue(request: Request, wanted: Annotated[Listing, Query()]) -> HTMLResponse:
        if wanted.is_narrowed and "state" not in request.query_params:
            wanted = wanted.model_copy(update={"state": "all"})
        with review.store.connected() as db:
            notes = notes_in_turn(db, wanted, wanted.after, PAGE_NOTES + 1)
        listed = {"notes": notes[:PAGE_NOTES], "more": len(notes) > PAGE_NOTES}
        matches = tallies(review.store, wanted)
        return screen(request, "queue.html", wanted=wanted, matches=matches, **listed)

    @router.get("/add")
    def adding(request: Request) -> HTMLResponse:
        return screen(request, "adding.html", megabytes=MAX_UPLOAD_MB)

    @router.get("/summary")
    def summary(request: Request, days: Annotated[int, Query(ge=0, le=9999)] = 30) -> HTMLResponse:
        found = summarize(review.store, days)
        return screen(request, "summary.html", summary=found, days=days, model=review.advisor.id)

    @router.get("/review/drift")
    async def drift() -> HTMLResponse:
        can_tell = review.advisor.model.manifest.components.drift is not None
        try:
            found = await review.drift() if can_tell else None
        except CascadeError:
            # There are too few notes.
            found = None
        sentences = drift_sentences(found) if found else []
        return HTMLResponse(render("drifting.html", can_tell=can_tell, drift=found, said=sentences))

    return router
