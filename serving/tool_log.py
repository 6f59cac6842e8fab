"""Log each MCP call that writes. The log holds ids and never text, so a purge need not touch it."""

import functools
import re
from collections.abc import Callable
from typing import Any

from ..query.reader import Reader
from ..store.journal.database import Journal, insert, timestamp

_ID = re.compile(r"[a-z]?[0-9a-f]{7,32}")


def logged(reader: Reader, tool: Callable[..., Any]) -> Callable[..., Any]:
    """The entry comes first, so a call that cannot be logged is not made, and one that is killed stays `started`."""
    journal, access = Journal(reader.home), reader.access

    @functools.wraps(tool)
    def call(**options: Any) -> Any:
        named = str(options.get("target") or options.get("person"))
        entry = {
            "at": timestamp(),
            "agent": access.agent,
            "audience": access.audience,
            "tool": tool.__name__,
            "action": options["action"],
        }
        reader.home.create()
        with journal.writing() as connection:
            insert(connection, "tool_log", entry | {"outcome": "started"})
            row = connection.execute("select last_insert_rowid()").fetchone()[0]
        outcome, target = "refused", named if _ID.fullmatch(named) else None
        try:
            reply = tool(**options)
            outcome, target = "done", reply.get("receipt", {}).get("item_id", target)
            return reply
        finally:
            with journal.writing() as connection:
                connection.execute(
                    "update tool_log set outcome = ?, target = ? where rowid = ?", (outcome, target, row)
                )

    return call
