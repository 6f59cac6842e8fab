"""The address of each view."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode


def address(path: str, /, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value not in (None, "", False)}
    return f"{path}?{urlencode(given)}" if given else path


def source(citation: str) -> str:
    return address("/source", at=citation) + "#cited"


def prompt(file: Mapping[str, Any]) -> str:
    return address("/prompt/file", at=f"{file['corpus']}:{file['path']}", host=file["host"])


def entity(entity_id: str) -> str:
    return f"/browse/entity/{quote(entity_id, safe='')}"
