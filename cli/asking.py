"""Put a question to the home's server if one is up, since it has the models loaded, and otherwise answer it here."""

import json
from typing import Any

import typer

from ..serving.client import NoAnswerError, call
from ..store.home import Home
from ..store.server_file import find_server

# A server that has just started is still loading, and is done sooner than this process would be.
_WAITS_SECONDS = 60


def ask_server(context: typer.Context, route: str, question: dict[str, Any]) -> dict[str, Any] | None:
    """Return None where there is no server or it refuses. The caller then finds the answer, or the error, by itself."""
    if not (address := find_server(Home.locate(context.obj).root)):
        return None
    try:
        return call(address, route, json.dumps(question).encode(), _WAITS_SECONDS)
    except NoAnswerError:
        return None
