"""What a Markdown note says besides its prose: its other names, its properties and its links."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ...sources.documents.links import Link, body_links, front_matter_links
from ...sources.parsing.markdown import DATE_KEYS, front_matter

Row = Mapping[str, Any]
_BOOKKEEPING = {*DATE_KEYS, "title", "name", "id", "uid", "type", "status"}
_BOOKKEEPING |= {"layout", "slug", "permalink", "publish", "draft", "cssclasses"}


@lru_cache(maxsize=1)
def _declared(text: str) -> list[Link]:
    matter = front_matter(text)
    return list(front_matter_links(matter.fields, text[: matter.end].split("\n")))


def aliases(text: str) -> tuple[str, ...]:
    return tuple(link.target for link in _declared(text) if link.kind == "alias")


def has_facts(text: str) -> bool:
    """Whether its front matter says something that is worth finding, such as `employer: Acme`."""
    return any(link.kind not in ("tag", "alias") and link.property not in _BOOKKEEPING for link in _declared(text))


def link_rows(document: Row, chunks: Sequence[Row]) -> list[dict[str, Any]]:
    text, body_line = document["text"], document["body_line"]
    links = [*(_declared(text) if body_line > 1 else ()), *body_links(text.split("\n"), body_line)]
    if not links:
        return []
    at_line = {line: chunk for chunk in chunks[::-1] for line in range(chunk["start_line"], chunk["end_line"] + 1)}
    shared = {name: document[name] for name in ("document_id", "corpus", "agent", "scope", "path")}
    return [
        shared | link._asdict() | {"chunk_id": chunk.get("chunk_id")}
        for link in links
        if (chunk := at_line.get(link.line, {})).get("block") != "code" and not chunk.get("machine_reason")
    ]
