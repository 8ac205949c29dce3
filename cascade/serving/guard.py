"""What every request passes first: the checks of host, origin and caller, and the last resort."""

import socket
import time
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cascade.reports.language import _, in_language
from cascade.serving.access import SESSION_COOKIE, Access
from cascade.serving.failures import log_bug, refusal
from cascade.serving.metrics import Metrics
from cascade.serving.pages import language_of, sign_in_page, wants_page
from cascade.serving.settings import Settings, as_address, is_loopback

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
# Signing in needs the last two.
_OPEN_PATHS = {"/health", "/login", "/static/app.css"}
_PROGRAM_PATHS = ("/v1/", "/metrics", "/openapi.json")


class Guard:
    """Plain ASGI, since Starlette's request-and-response middleware costs a task for each call."""

    def __init__(
        self, app: ASGIApp, settings: Settings, access: Access | None, metrics: Metrics
    ) -> None:
        self._app = app
        self._settings = settings
        self._access = access
        self._metrics = metrics
        own = [settings.host, socket.gethostname()] if access else []
        self._names = {name.lower() for name in (*settings.allowed_hosts, *own)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 0

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        request = HTTPConnection(scope)
        with in_language(language_of(request, self._settings.language)):
            try:
                answer = self._refusal(request) or self._app
                await answer(scope, receive, send_guarded)
            except ClientDisconnect:
                return None
            except Exception as error:
                log_bug(error)
                if not status:
                    failure = refusal(request, 500, _("The server failed. Its log says where."))
                    await failure(scope, receive, send_guarded)
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(time.perf_counter() - start)
        return None

    def _refusal(self, request: HTTPConnection) -> Response | None:
        if not self._is_own_host(request.headers.get("host", "")):
            detail = "This is not a name of the server. Add it with --allowed-host."
            return JSONResponse({"detail": detail}, 400)
        if request.scope["method"] not in ("GET", "HEAD") and _is_from_another_site(request):
            return refusal(request, 403, "Requests from other sites' pages are refused.")
        path = request.scope["path"]
        request.state.caller = None
        if self._access is None or path in _OPEN_PATHS:
            return None
        request.state.caller = caller = self._access.caller(
            request.headers.get("authorization", ""), request.cookies.get(SESSION_COOKIE, "")
        )
        if caller is None:
            if self._settings.store and wants_page(request):
                return sign_in_page(request)
            return refusal(
                request, 401, _("Sign in, or give a token."), {"WWW-Authenticate": "Bearer"}
            )
        if not (caller.is_person or path.startswith(_PROGRAM_PATHS)):
            return refusal(request, 403, "A token does not open the review app.")
        return None

    def _is_own_host(self, header: str) -> bool:
        """Another site can point its own name at this machine, but never a bare address."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        return name in self._names or is_loopback(name) or bool(self._access and as_address(name))


def _is_from_another_site(request: HTTPConnection) -> bool:
    """Browsers say where a request comes from, and no page can forge it. Programs say nothing."""
    headers = request.headers
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers["host"].lower()
