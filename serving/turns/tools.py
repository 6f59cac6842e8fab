"""OpenClaw's tools. They are the MCP server's, and those that the memory slot must have."""

from functools import lru_cache
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from ...query import Memory
from ...query.memory import reader_of
from ...store.errors import UsageError
from ..connections import Connection
from ..mcp_server import MAX_REPLY_CHARACTERS, add_tool, build_server

_PREFIX = "memlens_"
SLOT_TOOLS = ("memory_search", "memory_get")
# The plugin asks for hints itself, and the model could name any conversation or sender.
_NOT_FOR_THE_MODEL = ("hints",)
ABOUT_ME = {
    "name": "memlens_about_me",
    "description": "For 'what do you know about me?': the sender's own preferences, with dates and how to change them.",
    "parameters": {"type": "object", "properties": {}},
}


@lru_cache(maxsize=32)
def _server(memory: Memory, allow_writes: bool, allow_destructive: bool) -> MCPServer:
    def memory_search(
        query: str,
        maxResults: Annotated[int, Field(ge=1, le=20)] = 6,
        minScore: Annotated[float, Field(ge=0, le=1)] = 0,
    ) -> dict[str, Any]:
        """Search the notes and past conversations, before answering about earlier work, people, dates or preferences."""
        hits = memory.search(query, maxResults, min_score=minScore, max_characters=MAX_REPLY_CHARACTERS // 2)
        results = [
            {
                "path": f"{hit.corpus}:{hit.path}",
                "startLine": hit.start_line,
                "endLine": hit.end_line,
                "score": round(hit.score, 2),
                "date": None if hit.event_time_basis == "mtime" else hit.event_time.date(),
                "snippet": hit.text,
                "citation": hit.citation,
            }
            for hit in hits
        ]
        return {"results": results, "notices": hits.notices}

    def memory_get(
        path: Annotated[str, Field(description="As `memory_search` gave it, or a note's path such as MEMORY.md.")],
        start: Annotated[int, Field(ge=1, validation_alias="from")] = 1,
        lines: Annotated[int, Field(ge=1)] = 200,
    ) -> dict[str, Any]:
        """Read lines of a note or a conversation."""
        # The agent knows a note by its path in the workspace, which may lie deeper in the corpus.
        query = """select corpus || ':' || path from documents
            where path = $1 or ends_with(path, '/' || $1) order by length(path), corpus limit 1"""
        found = reader_of(memory).read(lambda view: view.frame(query, [path.removeprefix("./")]).rows())
        place = found[0][0] if found else path
        passage = memory.get(f"{place}:{start}-{start + lines - 1}", max_characters=MAX_REPLY_CHARACTERS)
        return {"path": path, "from": passage.start_line, "text": passage.text, "truncated": bool(passage.next_offset)}

    server = build_server(memory, allow_writes, allow_destructive)
    add_tool(server, memory_search)
    add_tool(server, memory_get)
    return server


async def offered(memory: Memory, connection: Connection) -> list[dict[str, Any]]:
    """Return each tool as OpenClaw describes one."""
    listed = await _server(memory, connection.allow_writes, connection.allow_destructive).list_tools()
    return [ABOUT_ME] + [
        {
            "name": tool.name if tool.name in SLOT_TOOLS else _PREFIX + tool.name,
            "description": tool.description,
            "parameters": tool.input_schema,
        }
        for tool in listed
        if tool.name not in _NOT_FOR_THE_MODEL
        and tool.name not in (("search", "get") if connection.has_memory_slot else SLOT_TOOLS)
    ]


async def call(memory: Memory, connection: Connection | None, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The agent and the audience are those of `memory`, and no argument can widen them."""
    if not connection or name not in {tool["name"] for tool in await offered(memory, connection)}:
        raise UsageError(f"The tool {name} is not allowed here.")
    server = _server(memory, connection.allow_writes, connection.allow_destructive)
    try:
        result: Any = await server.call_tool(name.removeprefix(_PREFIX), arguments)
    except ToolError as error:
        raise UsageError(str(error)[:1000]) from None
    return result.structured_content
