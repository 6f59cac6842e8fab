"""Citations, and reading the indexed copy that one names. No file is ever opened."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ..store.access import literals
from ..store.errors import UsageError
from ..store.warehouse.packs import ACCEPTED_BLOCKS

if TYPE_CHECKING:
    from .view import View

_LINES = re.compile(r"(?P<place>.+?)(?::(?P<start>\d{1,15})(?:-(?P<end>\d{1,15}))?)?", re.DOTALL)
# A record has its own agent and scope, so it may be visible when its document is not.
_READABLE = """(
    select document_id, corpus, path, kind, text from documents
    union all select distinct document_id, corpus, path, 'note', null from records anti join documents using (document_id))"""
_PACK_MEMBERS = "(select chunk_id, served_as from packed_blocks union all from loosened)"
"""The blocks of every pack in a view's snapshot, also of those that a decision has since taken apart."""


class Lines(NamedTuple):
    first: int
    last: int
    text: str


@dataclass(frozen=True)
class Passage:
    """One page of an indexed note, conversation or table."""

    citation: str
    corpus: str
    path: str
    start_line: int
    end_line: int
    text: str
    total_characters: int
    next_offset: int | None
    """The `offset` of the next page. None on the last."""


def cite(corpus: str, path: str, start_line: int, end_line: int) -> str:
    return f"{corpus}:{path}:{start_line}" + (f"-{end_line}" if end_line != start_line else "")


def split_citation(citation: str) -> tuple[str, int, int]:
    """Return `corpus:path`, and the first and last line. A citation with no lines has none."""
    found = _LINES.fullmatch(citation)
    first = int(found["start"] or 0) if found else 0
    return (found["place"], first, int(found["end"] or first)) if found else (citation, 0, 0)


def spoken(message: Mapping[str, Any]) -> str:
    return f"{message['speaker'] or message['role']}: {message['text']}"


def read(view: "View", citation: str, offset: int = 0, max_characters: int = 8000, context_lines: int = 0) -> Passage:
    """`citation` is a chunk id, or `[corpus:]path[:line[-line]]`."""
    if offset < 0 or max_characters < 1 or context_lines < 0:
        raise UsageError("offset and context_lines cannot be negative, and max_characters must be at least 1.")
    document, start, end = _resolve(view, citation)
    start, end = start - context_lines, end + context_lines
    lines = _lines_of(view, document, start, end)
    chosen = [line for line in lines if line.last >= start and line.first <= end]
    if not chosen:
        last = max((line.last for line in lines), default=0)
        raise UsageError(f"Nothing is indexed at those lines of {document['path']}, whose last is {last}.")
    text = "\n".join(line.text for line in chosen)
    if offset and offset >= len(text):
        raise UsageError(f"The offset {offset} is past the end: the passage has {len(text)} characters.")
    place = (document["corpus"], document["path"], min(c.first for c in chosen), max(c.last for c in chosen))
    stop = offset + max_characters
    return Passage(cite(*place), *place, text[offset:stop], len(text), stop if stop < len(text) else None)


def lines_around(view: "View", citation: str, context_lines: int) -> tuple[dict[str, Any], range, list[Lines]]:
    """Return the cited document, the cited line numbers, and what is served of those lines and their neighbours."""
    document, first, last = _resolve(view, citation)
    start, end = first - context_lines, last + context_lines
    lines = _lines_of(view, document, start, end)
    return document, range(first, last + 1), [line for line in lines if line.last >= start and line.first <= end]


def _lines_of(view: "View", document: Mapping[str, Any], start: int, end: int) -> list[Lines]:
    if document["text"] is not None:
        return _note_lines(view, document)
    if document["kind"] == "conversation":
        return _conversation_lines(view, document)
    return _record_lines(view, document, start, end)


def served_lines(view: "View", citation: str) -> tuple[dict[str, Any], dict[int, str]]:
    """Return the cited document, and by number the cited lines of a note that are not blocked."""
    document, start, end = _resolve(view, citation)
    lines = _note_lines(view, document) if document["text"] is not None else []
    if lines and start > lines[-1].last:
        raise UsageError(f"Nothing is indexed at those lines of {document['path']}, whose last is {lines[-1].last}.")
    return document, {line.first: line.text for line in lines if start <= line.first <= end}


def cited_chunks(view: "View", citation: str) -> list[dict[str, Any]]:
    """The chunks at a citation, of which there is at least one."""
    return view.chunks([citation]) or _at_lines(view, citation, "chunks")


def cited_blocks(view: "View", citation: str, table: str = ACCEPTED_BLOCKS) -> list[dict[str, Any]]:
    """The blocks on just the cited lines, or in the chunk with that id. There is at least one."""
    query = f"from {table} where chunk_id in {literals([citation, *blocks_of_pack(view, citation)])} order by position"
    return view.rows(query) or _at_lines(view, citation, table)


def cited_block_ids(view: "View", citations: Iterable[str]) -> list[str]:
    """Return the ids to override for just the cited lines, whether they are served or blocked now."""
    blocks = (block for citation in citations for block in cited_blocks(view, citation, "candidate_chunks"))
    return list(dict.fromkeys(block["chunk_id"] for block in blocks))


def blocks_of_pack(view: "View", chunk_id: str) -> list[str]:
    """Return no ids if it is not a pack."""
    query = f"select chunk_id from {_PACK_MEMBERS} where served_as = ?"
    return view.frame(query, [chunk_id])["chunk_id"].to_list()


def _at_lines(view: "View", citation: str, table: str) -> list[dict[str, Any]]:
    document, start, end = _resolve(view, citation)
    query = f"from {table} where document_id = ? and end_line >= ? and start_line <= ? order by position"
    if found := view.rows(query, [document["document_id"], start, end]):
        return found
    raise UsageError(f"No such chunk stands at {citation!r}.")


def _resolve(view: "View", citation: str) -> tuple[dict[str, Any], int, int]:
    match = _LINES.fullmatch(citation.strip())
    if not match:
        raise UsageError("The citation is empty. Give a hit's `citation` or `chunk_id`.")
    for chunk in view.chunks([match[0]]):
        (document,) = view.rows(f"from {_READABLE} where document_id = ?", [chunk["document_id"]])
        return document, chunk["start_line"], chunk["end_line"]
    found = view.rows(f"from {_READABLE} where corpus || ':' || path = ?", [match["place"]])
    found = found or view.rows(f"from {_READABLE} where path = ? order by corpus limit 5", [match["place"]])
    found = found or _ending_in(view, match["place"], int(match["start"] or 0))
    # The same words whether it does not exist or may not be seen.
    if not found:
        query = f"from {_READABLE} where starts_with(path, $1) or starts_with(corpus || ':' || path, $1) order by path limit 1"
        for part in view.rows(query, [match["place"] + "#"]):
            raise UsageError(f"That file is indexed in parts. Name one, such as {part['corpus']}:{part['path']}.")
        raise UsageError(f"Nothing indexed matches {citation!r}. Give a hit's `citation` or `chunk_id`.")
    if len(found) > 1:
        lines = citation.strip().removeprefix(match["place"])
        choices = " or ".join(f"{row['corpus']}:{row['path']}{lines}" for row in found)
        raise UsageError(f"Several files have that path. Write it as {choices}.")
    start, end = int(match["start"] or 0), int(match["end"] or match["start"] or 10**15)
    if end < start:
        raise UsageError(f"The lines in {citation!r} end before they start.")
    return found[0], start, end


def _ending_in(view: "View", name: str, line: int) -> list[dict[str, Any]]:
    """Return the files whose paths end in this one. Where some are too short to have that line, the others."""
    found = view.rows(
        f"from {_READABLE} where ends_with(path, ?) order by length(path), path, corpus limit 50", [f"/{name}"]
    )
    long_enough = [row for row in found if not row["text"] or row["text"].removesuffix("\n").count("\n") + 1 >= line]
    return (long_enough or found)[:5]


def _note_lines(view: "View", document: Mapping[str, Any]) -> list[Lines]:
    """What the gate blocked is not served here either."""
    lines = document["text"].removesuffix("\n").split("\n")
    for chunk in _blocked(view, document):
        first, last = chunk["start_line"] - 1, chunk["end_line"]
        marker = _marker(chunk) + "\n" * chunk["text"].count("\n")
        lines[first:last] = "\n".join(lines[first:last]).replace(chunk["text"], marker, 1).split("\n")
    return [Lines(number, number, line) for number, line in enumerate(lines, 1)]


def _conversation_lines(view: "View", document: Mapping[str, Any]) -> list[Lines]:
    query = "from messages where document_id = ? and not is_machine order by position"
    messages = {message["position"]: message for message in view.rows(query, [document["document_id"]])}
    for chunk in _blocked(view, document):
        message = messages[chunk["message_position"]]
        message["text"] = message["text"].replace(chunk["text"], _marker(chunk), 1)
    return [
        Lines(message["line"], message["end_line"] or message["line"], spoken(message)) for message in messages.values()
    ]


def _record_lines(view: "View", document: Mapping[str, Any], start: int, end: int) -> list[Lines]:
    """Those in the range, and the last of all. A table may be too large to load."""
    query = """select position, line, end_line, title, speaker, text from records where document_id = $1
        and (end_line >= $2 and line <= $3 or line = (select max(line) from records where document_id = $1))
        order by position"""
    records = {record["position"]: record for record in view.rows(query, [document["document_id"], start, end])}
    for chunk in _blocked(view, document):
        if record := records.get(chunk["message_position"]):
            record["text"] = record["text"].replace(chunk["text"], _marker(chunk), 1)
    return [
        Lines(row["line"], row["end_line"], ": ".join(filter(None, (row["title"] or row["speaker"], row["text"]))))
        for row in records.values()
    ]


def _blocked(view: "View", document: Mapping[str, Any]) -> list[dict[str, Any]]:
    return view.rows("from quarantine where document_id = ? and reasons != ['empty']", [document["document_id"]])


def _marker(chunk: Mapping[str, Any]) -> str:
    return f"[blocked: {', '.join(chunk['reasons'])}]"
