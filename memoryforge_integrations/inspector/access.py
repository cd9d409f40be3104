"""Who may use the inspector: a page of its own origin that holds the token."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_NO_TOKEN = "Open the address that `memoryforge ui` printed. Its token changes at each start."


class Access:
    """No cookie is used, because a browser sends one to every port of this machine."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", ""), request.scope["path"]
        # Any port will do, so that an SSH tunnel can use another.
        name, _, port = host.partition(":")
        if name.lower() not in _LOOPBACK_NAMES or not (port or "80").isdigit():
            return PlainTextResponse("The inspector answers only as 127.0.0.1 or localhost.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("The inspector answers only its own page.", 403)
        if path.startswith("/static/"):
            return None
        if path == "/":
            return (
                None
                if self._is_token(request.query_params.get("token"))
                else PlainTextResponse(_NO_TOKEN, 401)
            )
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        return None if self._is_token(given) else JSONResponse({"error": _NO_TOKEN}, 401)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), self._token.encode())
