"""`Guard`: keeps other web sites, and bodies past the limits, away from the server."""

import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from durak_experiments.table.web.lobby import MAX_UPLOAD

MAX_REQUEST = 10_000  # bytes, for all but an upload

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Answers only to `localhost`, to the `host` that the user gave, and to the address reached.

    A site that points its own name at this machine sends that name as Host, and a script of
    another site sends its own Origin.
    """

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._names = app, {"localhost", host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope)
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host, scope["server"][0]):
            return 403, "this server does not answer to that name; use the address that it printed"
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return 403, "only this server's own page may call it"
        if "transfer-encoding" in headers:
            return 411, "a request must state its length"
        limit = MAX_UPLOAD if scope["path"] == "/api/reviews" else MAX_REQUEST
        if int(headers.get("content-length", 0)) > limit:
            return 413, f"that is more than the limit of {limit:,} bytes"
        return None

    def _is_ours(self, host: str, reached: str) -> bool:
        parts = _HOST.fullmatch(host)
        name = parts and (parts[1] or parts[2])
        try:
            # A forwarded port, as from ssh or a container, is reached at a loopback address.
            return name in (*self._names, reached) or ipaddress.ip_address(name or "").is_loopback
        except ValueError:
            return False
