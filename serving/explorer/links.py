"""The address of each view, and which words of a text lead to one."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode
from zoneinfo import ZoneInfo

from ...analysis.citations import split_citation
from ...analysis.view import View

_TITLE_CHARACTERS = 70
# The opening words come from a chunk, so that a blocked message is not quoted.
_CONVERSATION = """select title, channel, event_time, event_time_basis,
        (select arg_min(text, position) from chunks c where c.document_id = d.document_id and role = 'user') as opening
    from documents d where kind = 'conversation' and corpus || ':' || path = ?"""


def address(path: str, /, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value not in (None, "", False)}
    return f"{path}?{urlencode(given)}" if given else path


class Links:
    """Made for one page."""

    def __init__(self, view: View) -> None:
        self._view = view
        self.conversation = cache(self._conversation)

    def source(self, citation: str) -> str:
        return address("/source", at=citation) + "#cited"

    def prompt(self, file: Mapping[str, Any]) -> str:
        return address("/prompt/file", at=f"{file['corpus']}:{file['path']}", host=file["host"])

    def entity(self, entity_id: str) -> str:
        return f"/browse/entity/{quote(entity_id, safe='')}"

    def label(self, citation: str) -> str:
        """A transcript's file is named by an id, so it is called by its date."""
        place, line, _ = split_citation(citation)
        chat = self.conversation(place)
        if not (chat and chat["day"]):
            return citation.partition(":")[2]
        return f"conversation of {chat['day']}" + (f", line {line}" if line else "")

    def _conversation(self, place: str) -> dict[str, str | None] | None:
        for row in self._view.rows(_CONVERSATION, [place]):
            words = " ".join((row["title"] or row["opening"] or "A conversation").split())
            is_dated = row["event_time"] and row["event_time_basis"] != "mtime"
            when = row["event_time"].astimezone(ZoneInfo(self._view.settings.timezone)) if is_dated else None
            return {
                "title": words if len(words) <= _TITLE_CHARACTERS else f"{words[:_TITLE_CHARACTERS].rstrip()}…",
                "day": f"{when.day} {when:%B %Y}" if when else None,
                "channel": row["channel"],
            }
        return None

    def citations_in(self, text: str, corpus: str) -> dict[str, str]:
        """Return the address of each citation in the text. Only those of known files count, and `host:8080` is none."""
        if not re.search(r":\d", text):
            return {}
        query = "select corpus, path from documents where contains($1, path || ':') order by corpus = $2"
        found = {}
        for row in self._view.rows(query, [text, corpus]):
            place = f"{row['corpus']}:{row['path']}"
            pattern = rf"(?<![\w/:.-])(?:{re.escape(row['corpus'])}:)?{re.escape(row['path'])}(:\d+(?:-\d+)?)"
            found |= {match[0]: self.source(place + match[1]) for match in re.finditer(pattern, text)}
        return found

    def names_in(self, where: str, parameters: Sequence[object]) -> dict[str, str]:
        """Return the address of each person or entity that those chunks name, by each of its names."""
        entities = self._view.rows(
            f"""select entity_id, type, name, aliases from entities where entity_id in (
                select entity_id from entity_mentions semi join (from chunks where {where}) using (chunk_id))
            or type = 'person' and name in (select speaker from chunks where {where}) order by entity_id desc""",
            list(parameters),
        )
        named = {name: row for row in entities for name in (*row["aliases"], row["name"])}
        first_names = {name: name.split()[0] for name, row in named.items() if row["type"] == "person" and " " in name}
        counts = Counter(first_names.values())
        short = {first: named[name] for name, first in first_names.items() if counts[first] == 1}
        return {name: self.entity(row["entity_id"]) for name, row in (short | named).items() if len(name) > 1}
