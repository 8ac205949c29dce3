"""The calls by which decided records leave: the record system's feed, and the app's downloads."""

import tempfile
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import JSONResponse, Response

from cascade.records.exports import Format, Record
from cascade.records.exports.cmbd import cmbd_rows
from cascade.records.exports.fhir import bundle_text
from cascade.reports.language import _
from cascade.serving.review import exporting
from cascade.serving.review.context import Review, coder_of
from cascade.serving.review.queue import tallies
from cascade.serving.review.store import now
from cascade.serving.settings import MAX_NOTES

_NAMES = {"table": "records", "cmbd": "cmbd", "fhir": "fhir"}


def record_routes(review: Review) -> APIRouter:
    router, store = APIRouter(), review.store

    @router.get("/v1/records")
    def records(
        request: Request,
        after: Annotated[str, Query(pattern=r"^[0-9]{0,18}$", description="The last cursor.")] = "",
        limit: Annotated[int, Query(ge=1, le=MAX_NOTES)] = 100,
        form: Annotated[Format, Query(alias="format")] = "table",
    ) -> Response:
        """The records that were decided, corrected or withdrawn since a cursor, with no text."""
        changes = exporting.changes_after(store, int(after or 0), limit)
        cursor, notes = str(max(changes, default=after or 0)), list(changes.values())
        if form != "table":
            notes = exporting.with_their_episodes(store, notes)
        if notes:
            caller = request.state.caller
            where = f"GET /v1/records, by {caller.name}" if caller else "GET /v1/records"
            exporting.trace_export(store, where, notes)
        found, headers = exporting.records_of(store, notes), {"X-Cursor": cursor}
        if form == "fhir":
            return Response("".join(bundle_text(found)), 200, headers, "application/fhir+json")
        rows = list(cmbd_rows(found) if form == "cmbd" else map(Record.to_dict, found))
        more = bool(exporting.changes_after(store, int(cursor), 1))
        return JSONResponse({"records": rows, "cursor": cursor, "more": more}, headers=headers)

    @router.post("/review/export/{form}.{extension}", include_in_schema=False)
    def download(
        request: Request, form: Format, extension: Literal["csv", "xlsx", "json"]
    ) -> Response:
        if not tallies(store)["done"]:
            raise HTTPException(409, _("No note has been decided yet."))
        name = f"{_NAMES[form]}-{now()[:10]}.{extension}"
        # Beside the store, as the system's folder for these may be on a disk that isn't encrypted.
        with tempfile.TemporaryDirectory(dir=store.path.parent, prefix=".draft-") as folder:
            known_as = f"{name}, downloaded by {coder_of(request)}"
            exporting.export_decisions(store.path, Path(folder, name), form, known_as=known_as)
            content = Path(folder, name).read_bytes()
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, 200, headers, "application/octet-stream")

    return router
