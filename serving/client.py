"""Call the home's server, and start it when needed. It imports little, since a hook loads it before every turn."""

import json
import os
import socket
import sys
import time

from ..store.server_file import Address, find_server

_STARTS_WITHIN_SECONDS = 120


class NoAnswerError(Exception):
    """The server is gone, was late, or refused the request."""


def call(address: Address, route: str, body: bytes = b"{}", seconds: float | None = None) -> dict:
    """POST JSON and return the reply. It waits `seconds` in all, and by default the deadline of hints.

    Importing `http.client` takes longer than a warm hint, and HTTP/1.0 needs none of it: the reply ends with the connection.
    """
    end = time.monotonic() + (seconds or address.deadline_seconds)
    head = (
        f"POST /v1/{route} HTTP/1.0\r\nHost: 127.0.0.1:{address.port}\r\nAuthorization: Bearer {address.token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    parts = [b""]
    try:
        with socket.socket() as connection:
            connection.settimeout(end - time.monotonic())
            connection.connect(("127.0.0.1", address.port))
            connection.sendall(head.encode() + body)
            while len(parts) == 1 or parts[-1]:
                connection.settimeout(max(end - time.monotonic(), 0.001))
                parts.append(connection.recv(1 << 16))
        headers, _, content = b"".join(parts).partition(b"\r\n\r\n")
        reply = json.loads(content)
    except (OSError, ValueError) as error:
        raise NoAnswerError(f"The server did not answer: {error}.") from error
    if headers[9:12] != b"200":
        raise NoAnswerError(reply.get("error", "The server refused the request."))
    return reply


def start_server(home: "str | os.PathLike[str]") -> None:
    """Return at once. A second server for the same home sees the first, and ends."""
    import subprocess

    nothing = subprocess.DEVNULL
    subprocess.Popen(
        serve_command(home), stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True, cwd="/"
    )


def serve_command(home: "str | os.PathLike[str]") -> list[str]:
    return [sys.executable, "-m", "memlens.cli", "--home", os.fspath(home), "serve"]


def running_server(home: "str | os.PathLike[str]") -> Address | None:
    """Return the address of a server that answers now."""
    address = find_server(home)
    try:
        return address if address and call(address, "ping", seconds=10) else None
    except NoAnswerError:
        return None


def ensure_server(home: "str | os.PathLike[str]") -> Address:
    """Start one if need be, and wait until it answers."""
    end = time.monotonic() + _STARTS_WITHIN_SECONDS
    if not (address := running_server(home)):
        start_server(home)
    while not address and time.monotonic() < end:
        time.sleep(0.1)
        address = running_server(home)
    if not address:
        raise NoAnswerError("The server did not start. Run `memlens serve` to see why.")
    return address
