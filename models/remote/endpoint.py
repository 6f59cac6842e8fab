"""Calls to a remote model: its key, and a POST that is bounded in time, size and attempts."""

import io
import json
import os
import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

from ...store.decoding import UnreadableError, decode
from ...store.errors import MemlensError
from ...store.settings.declared import Endpoint
from .error_text import explanation, message_in, texts_in

_MAX_REPLY_BYTES = 64 << 20
_MAX_ERROR_BYTES = 64 << 10
# llama.cpp and Ollama say this with status 500, and the same request would fail again.
_TOO_LARGE = re.compile(r"too (?:large|long|many tokens)|exceed.{0,40}(?:context|batch)", re.IGNORECASE)


class UnavailableError(MemlensError):
    """A model could not answer. The message never quotes a request, an answer or a key."""


class RefusedError(UnavailableError):
    """The server will not take this request, and may take a simpler or a smaller one."""


class TooLargeError(RefusedError):
    """The server will take only a smaller request."""


class _TryAgainError(UnavailableError):
    def __init__(self, problem: str, wait_seconds: float | None = None) -> None:
        super().__init__(problem)
        self.wait_seconds = wait_seconds


def is_approved(corpora: Iterable[str], approved: Collection[str]) -> bool:
    return bool(approved) and ("*" in approved or set(corpora) <= set(approved))


def read_key(endpoint: Endpoint, relative_to: Path, default_env: str | None = None) -> str | None:
    """None when the settings name no key, as for a server on this machine."""
    name = endpoint.key_env or default_env
    if endpoint.key_file:
        path = relative_to / Path(endpoint.key_file).expanduser()
        key, place = _key_in_file(path, name), f"The key file {path}"
    elif name:
        key, place = os.environ.get(name, "").strip(), f"The environment variable {name}"
    else:
        return None
    if not re.fullmatch(r"[!-~]+", key):
        raise UnavailableError(f"{place} holds no usable key.")
    return key


def _key_in_file(path: Path, name: str | None) -> str:
    from dotenv import dotenv_values

    try:
        text = decode(path.read_bytes()).text.strip()
    except (OSError, UnreadableError):
        raise UnavailableError(f"The key file {path} cannot be read.") from None
    if not re.search(r"^(?:export +)?[A-Za-z_]\w* *= *[^=\s]", text, re.MULTILINE):
        return "" if name and text.startswith(f"{name}=") else text
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return values.get(name or (next(iter(values)) if len(values) == 1 else "")) or ""


def post(endpoint: Endpoint, path: str, body: dict[str, Any], key: str | None) -> Any:
    """The JSON reply. Redirects are not followed, so text goes only to the address in the settings."""
    import tenacity

    def is_wait_too_long(state: Any) -> bool:
        return state.upcoming_sleep > endpoint.timeout_seconds

    def pause(state: Any) -> float:
        asked = state.outcome.exception().wait_seconds
        return min(0.25 * 2**state.attempt_number, endpoint.timeout_seconds) if asked is None else asked

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_TryAgainError),
        wait=pause,
        stop=lambda state: state.attempt_number > endpoint.retries or is_wait_too_long(state),
        reraise=True,
    )
    return retrying(_post_once, f"{endpoint.url}{path}", body, key, endpoint.timeout_seconds)


def _post_once(url: str, body: dict[str, Any], key: str | None, seconds: float) -> Any:
    import httpx

    deadline = time.monotonic() + seconds
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        with httpx.stream("POST", url, json=body, headers=headers, timeout=seconds) as reply:
            if reply.status_code != 200:
                raise _failure(url, reply, body, key, deadline)
            content = bytearray()
            for piece in reply.iter_bytes():
                content += piece
                if time.monotonic() > deadline or len(content) > _MAX_REPLY_BYTES:
                    raise UnavailableError(f"The reply from {url} was too slow or too long.")
        return json.loads(content)
    except httpx.HTTPError as error:
        raise _TryAgainError(f"{url} could not be reached ({type(error).__name__}).") from None
    except ValueError:
        raise UnavailableError(f"{url} did not answer with JSON.") from None


def _failure(url: str, reply: Any, body: dict[str, Any], key: str | None, deadline: float) -> UnavailableError:
    import httpx

    content = bytearray()
    with suppress(httpx.HTTPError):
        for piece in reply.iter_bytes():
            content += piece
            if len(content) > _MAX_ERROR_BYTES or time.monotonic() > deadline:
                break
    status, text = reply.status_code, content.decode(errors="replace")
    problem = f"{url} answered with status {status}.{explanation(text, texts_in(body), key)}"
    if status == 413 or (status in (400, 422, 500) and _TOO_LARGE.search(message_in(text))):
        return TooLargeError(f"{problem} Raise the server's limit, or lower `chunking.max_tokens`.")
    if status in (408, 429) or status >= 500:
        return _TryAgainError(problem, _retry_after(reply.headers.get("Retry-After", "")))
    return RefusedError(problem) if status in (400, 422) else UnavailableError(problem)


def _retry_after(header: str) -> float | None:
    if re.fullmatch(r"\d+(?:\.\d+)?", header):
        return float(header)
    try:
        return max(0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None
