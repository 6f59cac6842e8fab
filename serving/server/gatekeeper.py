"""Refuse what does not come from this machine's owner: a wrong token, Host or Origin, and a request that is too large."""

import hmac
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_REQUEST_BYTES = 4_000_000


class Gatekeeper:
    def __init__(self, app: ASGIApp, port: int, token: str, on_request: Callable[[str], None]) -> None:
        self._app, self._token, self._on_request = app, token, on_request
        # A web page can point a name of its own at loopback, and it then sends that name as the Host.
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if refusal := self._refusal(scope["path"], Headers(scope=scope)):
                await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, send)
                return
            self._on_request(scope["path"])
        await self._app(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host")
        if host not in self._hosts:
            return 403, f"This server answers only at {self._hosts[0]}."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "This server answers no other site's pages."
        if "transfer-encoding" in headers:
            return 411, "A request must state its length."
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return 413, f"A request may hold {MAX_REQUEST_BYTES:,} bytes."
        if not hmac.compare_digest(headers.get("authorization", "").encode(), f"Bearer {self._token}".encode()):
            return 401, "Send the token in the home's `server.json` as `Authorization: Bearer TOKEN`."
        return None
