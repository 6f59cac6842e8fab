"""Files that come with an assistant's transcripts and must not be taken for notes or records."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ..conversations import skip
from ..records import Document, Reader, Source
from .shapes import is_array, is_json, opening_rows

_ACCOUNT_FILES = (
    *("user.json", "users.json", "user_settings.json", "export_manifest.json"),
    *("message_feedback.json", "model_comparisons.json", "shared_conversations.json"),
)
_TRANSCRIPT_ROW = re.compile(
    r'"parentUuid":[^{}]{0,500}"sessionId":|"type": ?"session_meta"'
    r'|"type": ?"message",[^{}]{0,200}"parentId":[^{}]{0,200}"message": ?\{'
)
_CLAUDE_ACCOUNT_DATA = re.compile(
    r'"(?:is_starter_project|conversations_memory|verified_phone_number)"\s*:|"prompt_template"(?s:.*)"docs"\s*:'
)
_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HISTORY_FIELDS = ({"display", "project", "timestamp"}, {"session_id", "ts", "text"})


def _reason(source: Source) -> tuple[str, str] | None:
    name = source.name.lower()
    if name in (*_ACCOUNT_FILES, "chat.html") and any(
        map(source.nearby, ("conversations.json", "conversations-000.json"))
    ):
        if name == "chat.html":
            return "copy", "The same conversations as the export's JSON."
        return "bookkeeping", "The export's own record keeping."
    if source.suffix == ".json" and name.startswith("manifest") and re.search(r'"export_url"|claude\.ai/', source.head):
        return "export_manifest", "It only lists an export's ZIPs. Those that you have downloaded beside it are read."
    if source.suffix == ".json" and _CLAUDE_ACCOUNT_DATA.search(source.head) and '"chat_messages"' not in source.head:
        return "not_memory", "Claude.ai's projects, account details or summary of memory, which are not read."
    if name == "history.jsonl" and any(map(source.nearby, ("config.toml", "auth.json", "settings.json"))):
        rows = opening_rows(source, 1)
        if any(fields <= row.keys() for row in rows for fields in _HISTORY_FIELDS):
            return "copy", "A list of the prompts that the transcripts hold."
    if is_json(source) and is_array(source) and _TRANSCRIPT_ROW.search(source.head):
        return "not_json_lines", "A transcript that was saved again as an array. Name the original `.jsonl` file."
    folder = PurePosixPath(source.path).parent
    # The folder can outlive its transcript, and is then known by the session id above it.
    if folder.name == "tool-results" and (
        _SESSION_ID.fullmatch(folder.parent.name) or source.nearby(f"../../{folder.parent.name}.jsonl")
    ):
        return "tool_result", "The output of a tool that Claude Code called."
    return None


def read(source: Source) -> Iterator[Document]:
    reason = _reason(source)
    return skip(source, *reason) if reason else iter(())


READER = Reader("assistant_files", lambda source: _reason(source) is not None, read)
