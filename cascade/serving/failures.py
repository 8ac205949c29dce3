"""How the service refuses a request and reports a bug, without ever quoting a note."""

import logging
import traceback
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException as StarletteException
from starlette.requests import HTTPConnection

from cascade.errors import CascadeError
from cascade.serving.pages import page, wants_page

logger = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 3


def refusal(
    request: HTTPConnection, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    """A page for a browser that has gone to the address, and JSON for any other caller."""
    if wants_page(request) and request.app.state.has_pages:
        is_lost = status in (404, 405) or (status == 422 and request.scope["method"] == "GET")
        return page(request, "refusal.html", status, detail="" if is_lost else detail)
    return JSONResponse({"detail": detail}, status, headers)


def invalid(problems: Iterable[Mapping[str, Any]], fields: Collection[str] = ()) -> HTTPException:
    """Pydantic's findings without its `input`, and without the name of an unknown field."""
    sentences = []
    for problem in list(problems)[:_PROBLEMS_SHOWN]:
        if problem["type"] == "extra_forbidden":
            sentences.append(f"A field is not known. Use {', '.join(fields) or 'the schema'}.")
        else:
            place = ".".join(map(str, problem["loc"])) or "The body"
            sentences.append(f"{place}: {problem['msg']}.")
    return HTTPException(422, " ".join(dict.fromkeys(sentences)))


def log_bug(error: BaseException) -> None:
    """A library's message may quote the note that it choked on, so only the frames are logged."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("Internal error: %s. Please report this.\n%s", type(error).__name__, frames)


def answer_mistakes(app: FastAPI) -> None:
    @app.exception_handler(StarletteException)
    async def on_refusal(request: Request, error: StarletteException) -> Response:
        return refusal(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def on_invalid(request: Request, error: RequestValidationError) -> Response:
        return refusal(request, 422, invalid(error.errors()).detail)

    @app.exception_handler(CascadeError)
    async def on_mistake(request: Request, error: CascadeError) -> Response:
        return refusal(request, 422, str(error))
