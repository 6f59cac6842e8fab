"""Refuse what does not come from this machine's owner: a wrong token, Host or Origin, and a request that is too large."""

import hmac
from collections.abc import Callable

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...store.access import Access
from ..page_keys import access_of

MAX_REQUEST_BYTES = 4_000_000


class Gatekeeper:
    """It leaves in `request.state.access` whose pages these are."""

    def __init__(self, app: ASGIApp, port: int, token: str, on_request: Callable[[str], None]) -> None:
        self._app, self._token, self._on_request = app, token, on_request
        # A web page can point a name of its own at loopback, and it then sends that name as the Host.
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        # A browser keeps cookies by host and not by port, and each home has a server.
        self._cookie = f"memlens-{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._own_answer(Request(scope)) if scope["type"] == "http" else None
        await (answer or self._app)(scope, receive, send)

    def _own_answer(self, request: Request) -> Response | None:
        """Return None for a request that may pass."""
        headers, path = request.headers, request.scope["path"]
        is_api, host = path.startswith("/v1/"), headers.get("host")

        def refused(status: int, sentence: str) -> Response:
            return JSONResponse({"error": sentence}, status) if is_api else PlainTextResponse(sentence, status)

        if host not in self._hosts:
            return refused(403, f"This server answers only at {self._hosts[0]}.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return refused(403, "This server answers no other site's pages.")
        if "transfer-encoding" in headers:
            return refused(411, "A request must state its length.")
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return refused(413, f"A request may hold {MAX_REQUEST_BYTES:,} bytes.")
        if hmac.compare_digest(headers.get("authorization", "").encode(), f"Bearer {self._token}".encode()):
            access = Access()
        elif is_api:
            return refused(401, "Send the token in the home's `server.json` as `Authorization: Bearer TOKEN`.")
        elif path == "/" and access_of(self._token, key := request.query_params.get("key", "")):
            # The key leaves the address bar, from where it would be copied by mistake.
            moved = RedirectResponse("/fix", 303)
            moved.set_cookie(self._cookie, key, httponly=True, samesite="strict")
            return moved
        elif not (access := access_of(self._token, request.cookies.get(self._cookie, ""))):
            return refused(401, "Run `memlens explore`, and open the address that it prints.")
        elif request.method != "GET" and "origin" not in headers:
            return refused(403, "A change must come from the explorer's own pages.")
        request.state.access = access
        self._on_request(path)
        return None
