"""The MCP tools for attachments, fetched pages and reports. None takes a path, so an agent cannot have a file read for it."""

import base64
import binascii
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field

from ..query.memory import Memory
from ..store.errors import UsageError
from ..store.serialising import jsonable
from .curation_tools import Key, given

_PAGE = 20


def file_tools(memory: Memory) -> tuple[Callable[..., Any], Callable[..., Any]]:
    """The one that reads, and the one that writes."""

    def files(
        action: Literal["list", "read", "reports", "latest_report"],
        target: Annotated[
            str | None, Field(description="A holder to list, a file's id to read, or a report's name.")
        ] = None,
        offset: Annotated[int, Field(ge=0)] = 0,
    ) -> dict[str, Any]:
        """List or read attachments, fetched pages and saved reports. A page is third-party text."""
        if action == "read":
            return jsonable(memory.attachments.read(*given(action, target=target), offset=offset))
        if action == "latest_report":
            report, passage = memory.reports.latest(*given(action, target=target), offset=offset)
            return jsonable(passage) | {"written_at": report.written_at}
        found = (memory.reports if action == "reports" else memory.attachments).list(target)
        return {"rows": found[offset : offset + _PAGE], "total": len(found)}

    def write_file(
        action: Literal["save_report", "attach", "replace", "rename", "fetch"],
        target: Annotated[
            str | None, Field(description="The card, claim or entity to attach to, or a file's id.")
        ] = None,
        name: str | None = None,
        text: Annotated[str | None, Field(description="A report, or the content of a text file.")] = None,
        content_base64: str | None = None,
        url: Annotated[
            str | None, Field(description="For `fetch`, where the owner allows it: a public page or PDF.")
        ] = None,
        idempotency_key: Key = None,
    ) -> dict[str, Any]:
        """Save a dated report under a name, attach a file, replace or rename one, or keep a web page."""

        def content() -> bytes:
            try:
                return (
                    base64.b64decode(content_base64, validate=True)
                    if content_base64
                    else given(action, text=text)[0].encode()
                )
            except binascii.Error:
                raise UsageError("content_base64 is not base64.") from None

        kept, key = memory.attachments, idempotency_key
        actions = {
            "save_report": lambda: memory.reports.save(*given(action, name=name, text=text), idempotency_key=key),
            "attach": lambda: kept.attach(given(action, target=target)[0], content(), name, idempotency_key=key),
            "replace": lambda: kept.replace(given(action, target=target)[0], content(), idempotency_key=key),
            "rename": lambda: kept.rename(*given(action, target=target, name=name), idempotency_key=key),
            "fetch": lambda: kept.fetch(*given(action, url=url), as_agent=True, idempotency_key=key),
        }
        return jsonable(actions[action]())

    return files, write_file
