"""Pages of the app: their language, their rendering, and the one on which people sign in."""

import datetime
import re
from typing import Any

from babel.dates import format_date, format_skeleton
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from cascade.reports.language import LANGUAGES, current_language
from cascade.reports.page import page_environment

LANGUAGE_COOKIE = "cascade_language"
YEAR_SECONDS = 365 * 24 * 3600
_ACCEPTED = re.compile(r"(?:^|,)\s*([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?")


def language_of(request: HTTPConnection, default: str) -> str:
    """The one that the person chose, or else the first of ours that their browser asks for."""
    asked = _ACCEPTED.findall(request.headers.get("accept-language", "").lower())
    asked.sort(key=lambda pair: -float(pair[1] or 1))
    chosen = [request.query_params.get("language"), request.cookies.get(LANGUAGE_COOKIE)]
    wanted = [*chosen, *(tag for tag, weight in asked if float(weight or 1))]
    return next((language for language in wanted if language in LANGUAGES), default)


def wants_page(request: HTTPConnection) -> bool:
    """Some programs' HTTP libraries ask for HTML too."""
    return "text/html" in request.headers.get("accept", "") and "/v1/" not in request.scope["path"]


def render(template: str, **context: Any) -> str:
    page = page_environment("cascade.serving").get_template(template)
    return page.render(day=_day, moment=_moment, **context)


def page(request: HTTPConnection, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    response = HTMLResponse(render(template, request=request, **context), status)
    if request.query_params.get("language") in LANGUAGES:
        response.set_cookie(LANGUAGE_COOKIE, current_language(), YEAR_SECONDS, samesite="strict")
    return response


def sign_in_page(
    request: HTTPConnection, problem: str = "", status: int = 401, name: str = "", then: str = ""
) -> HTMLResponse:
    """`then` is where it leads. By default, that is the address that was asked for."""
    asked = f"{request.url.path}?{request.url.query}" if request.scope["method"] == "GET" else "/"
    return page(request, "sign_in.html", status, problem=problem, name=name, then=then or asked)


def _day(day: datetime.date, skeleton: str = "yMMMd") -> str:
    return format_skeleton(skeleton, day, locale=current_language())


def _moment(stamp: str) -> str:
    """A stored time, on the server's clock."""
    local = datetime.datetime.fromisoformat(stamp).astimezone()
    return f"{format_date(local, locale=current_language())}, {local:%H:%M}"
