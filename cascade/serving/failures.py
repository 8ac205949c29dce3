"""How the service refuses a request and reports a bug, without ever quoting a note."""

import logging
import traceback
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from cascade.errors import CascadeError

logger = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 3


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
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
    @app.exception_handler(RequestValidationError)
    async def on_invalid(_request: Request, error: RequestValidationError) -> JSONResponse:
        return refusal(422, invalid(error.errors()).detail)

    @app.exception_handler(CascadeError)
    async def on_mistake(_request: Request, error: CascadeError) -> JSONResponse:
        return refusal(422, str(error))
