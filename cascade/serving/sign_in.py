"""The routes by which people sign in and out."""

import asyncio
import logging
import re
from collections.abc import Callable
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from cascade.reports.language import _
from cascade.serving.access import SESSION_COOKIE, Access, Caller, TooManyAttemptsError
from cascade.serving.pages import YEAR_SECONDS, sign_in_page

logger = logging.getLogger(__name__)

_FORM_BYTES = 8192
_DEVICE_COOKIE = "cascade_device"
_SCREEN = re.compile(r"/(?:queue|add|summary)?(?:\?[!-~]*)?")


def sign_in_routes(access: Access, on_sign_out: Callable[[Caller], None]) -> APIRouter:
    router = APIRouter(include_in_schema=False, max_body_size=_FORM_BYTES)

    @router.get("/login")
    async def form(request: Request) -> Response:
        return sign_in_page(request)

    @router.post("/login")
    async def sign_in(request: Request) -> Response:
        fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
        name, address = fields.get("name", ""), request.client.host if request.client else ""
        then = fields["then"].rstrip("?") if _SCREEN.fullmatch(fields.get("then", "")) else "/"
        if address not in request.headers.get("x-forwarded-for", address):
            logger.warning("%s seems to be a proxy. If it is yours, name it with --proxy.", address)
        device = request.cookies.get(_DEVICE_COOKIE, "")
        try:
            cookies = await access.sign_in(name, fields.get("password", ""), address, device)
        except TooManyAttemptsError:
            return sign_in_page(request, _("Too many attempts. Wait a minute."), 429, name, then)
        if cookies is None:
            return sign_in_page(request, _("The name or the password is wrong."), 401, name, then)
        response, secure = RedirectResponse(then, 303), _came_by_https(request)
        lasting = ((SESSION_COOKIE, None), (_DEVICE_COOKIE, YEAR_SECONDS))
        for (key, age), value in zip(lasting, cookies, strict=True):
            response.set_cookie(key, value, age, httponly=True, secure=secure, samesite="strict")
        return response

    @router.post("/logout")
    async def sign_out(request: Request) -> Response:
        access.sign_out(request.cookies.get(SESSION_COOKIE, ""))
        await asyncio.to_thread(on_sign_out, request.state.caller)
        response = RedirectResponse("/", 303)
        response.delete_cookie(SESSION_COOKIE)
        return response

    return router


def _came_by_https(request: Request) -> bool:
    """Even an unknown proxy's headers are trusted: a false one only marks its cookie Secure."""
    said = (request.headers.get(name, "") for name in ("origin", "x-forwarded-proto"))
    return any(scheme.startswith("https") for scheme in (request.url.scheme, *said))
