"""The routes by which people sign in and out."""

from urllib.parse import parse_qsl

from fastapi import APIRouter, Request
from fastapi.responses import RedirectResponse, Response

from cascade.reports.language import _
from cascade.serving.access import SESSION_COOKIE, Access, TooManyAttemptsError
from cascade.serving.pages import sign_in_page

_FORM_BYTES = 4096


def sign_in_routes(access: Access) -> APIRouter:
    router = APIRouter(include_in_schema=False, max_body_size=_FORM_BYTES)

    @router.get("/login")
    async def form(request: Request) -> Response:
        return sign_in_page(request)

    @router.post("/login")
    async def sign_in(request: Request) -> Response:
        fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
        name, address = fields.get("name", ""), request.client.host if request.client else ""
        try:
            cookie = await access.sign_in(name, fields.get("password", ""), address)
        except TooManyAttemptsError:
            return sign_in_page(request, _("Too many attempts. Wait a minute."), 429, name)
        if cookie is None:
            return sign_in_page(request, _("The name or the password is wrong."), name=name)
        response = RedirectResponse("/", 303)
        secure = request.url.scheme == "https"
        response.set_cookie(SESSION_COOKIE, cookie, httponly=True, secure=secure, samesite="strict")
        return response

    @router.post("/logout")
    async def sign_out(request: Request) -> Response:
        access.sign_out(request.cookies.get(SESSION_COOKIE, ""))
        response = RedirectResponse("/", 303)
        response.delete_cookie(SESSION_COOKIE)
        return response

    return router
