"""A call to an OpenAI-compatible chat endpoint."""

from typing import Any

from ...store.settings.declared import RemoteJudge
from .endpoint import RefusedError, TooLargeError, post

_WITH_FIXED_TEMPERATURE: set[tuple[str | None, str | None]] = set()


def chat(settings: RemoteJudge, body: dict[str, Any], key: str | None) -> Any:
    """Ask at temperature 0. A reasoning model refuses that, and is from then on asked without it."""
    if settings.reasoning_effort:
        body = body | {"reasoning_effort": settings.reasoning_effort}
    model = (settings.url, settings.model)
    if model in _WITH_FIXED_TEMPERATURE:
        return post(settings, "/chat/completions", body, key)
    try:
        return post(settings, "/chat/completions", body | {"temperature": 0}, key)
    except TooLargeError:
        raise
    except RefusedError:
        reply = post(settings, "/chat/completions", body, key)
        _WITH_FIXED_TEMPERATURE.add(model)
        return reply
