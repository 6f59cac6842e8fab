"""What was read."""

from dataclasses import replace

from ..schema import FLAG, FREE_JSON, FREE_TEXT, FREE_TEXTS, INTEGER, REAL, TEXT, TEXTS, TIME, Column, Table, internal
from .common import (
    AGENT,
    CHANNEL,
    CHAT_TYPE,
    CONVERSATION_ID,
    CORPUS,
    DOCUMENT_ID,
    ERROR,
    EVENT_TIME,
    EVENT_TIME_BASIS,
    KIND,
    OUTCOME,
    PATH,
    SCOPE,
    SOURCE_ID,
    SPEAKER,
)

_KEYWORDS = Column("keywords", FREE_TEXTS, "The corpus's keywords, which find its chunks in search.")

CORPORA = Table(
    "corpora",
    "A corpus named in the settings.",
    ("corpus",),
    (
        CORPUS,
        Column("root", TEXT, "The folder that its paths start from."),
        internal("device", TEXT, "The disk it was on, to tell an unmounted one from a deletion.", optional=True),
        Column("problem", TEXT, "Why it seems to have vanished. Null when all is well.", optional=True),
        replace(SCOPE, meaning="The scope that its settings give it, if any.", optional=True),
        _KEYWORDS,
    ),
)

SOURCES = Table(
    "sources",
    "A file that was seen, or a folder that was passed over whole.",
    ("source_id",),
    (
        SOURCE_ID,
        CORPUS,
        internal("configured_corpus", TEXT, "The corpus in the settings, which differs for skills."),
        AGENT,
        PATH,
        Column("format", TEXT, "The reader that took it.", optional=True),
        Column("status", TEXT, "What became of it.", choices=("read", "skipped", "failed")),
        Column("reason", TEXT, "Why it was not read, or what was odd about it.", optional=True),
        Column("detail", FREE_TEXT, "The reason in a sentence.", optional=True),
        Column("size_bytes", INTEGER, "Its size on disk.", optional=True),
        internal("fingerprint", TEXT, "Changes when the file, or how it is to be read, changes."),
    ),
)

DOCUMENTS = Table(
    "documents",
    "A note, a skill file or a conversation, with secrets redacted.",
    ("document_id",),
    (
        DOCUMENT_ID,
        SOURCE_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        KIND,
        Column("title", FREE_TEXT, "Its title or label.", optional=True),
        Column("text", FREE_TEXT, "A note's whole text. Null for a conversation or a table.", optional=True),
        Column("syntax", TEXT, "How that text is cut into chunks.", choices=("markdown", "text", "code")),
        internal("body_line", INTEGER, "The first line after the front matter."),
        Column("description", FREE_TEXT, "The description in its front matter.", optional=True),
        _KEYWORDS,
        CONVERSATION_ID,
        CHAT_TYPE,
        CHANNEL,
        Column("account", TEXT, "The agent's account on that service.", optional=True),
        Column("working_folder", FREE_TEXT, "The folder that a conversation's agent worked in.", optional=True),
        EVENT_TIME,
        EVENT_TIME_BASIS,
        internal("is_workspace_file", FLAG, "Whether it lies at the top of an OpenClaw workspace."),
        Column("left_out", TEXT, "JSON: counts of the entries that are not messages, by reason."),
        internal("fingerprint", TEXT, "Lets a reader pass over an unchanged part of a database.", optional=True),
        internal("revision", TEXT, "A hash of its content."),
    ),
)

_MESSAGE_COLUMNS = (
    Column("message_key", TEXT, "The same for every copy of one message."),
    DOCUMENT_ID,
    CORPUS,
    AGENT,
    SCOPE,
    PATH,
    Column("line", INTEGER, "Its line in the file, or its sequence number in a database or an export."),
    Column("end_line", INTEGER, "Its last line, in a text file where it can take several.", optional=True),
    Column("position", INTEGER, "Its order in the document."),
    CONVERSATION_ID,
    Column("message_id", TEXT, "The source's own id."),
    Column("role", TEXT, "Who wrote it.", choices=("user", "assistant", "system")),
    SPEAKER,
    Column("speaker_id", TEXT, "The sender's id on the channel.", optional=True),
    Column("is_owner", FLAG, "Whether the sender owns the agent. Null when unknown.", optional=True),
    Column("is_bot", FLAG, "Whether the sender is a bot other than the agent."),
    Column("thread_id", TEXT, "Its thread, in a conversation that holds several.", optional=True),
    Column("text", FREE_TEXT, "The text, unwrapped and redacted."),
    Column("sent_at", TIME, "When it was sent.", optional=True),
    Column("model", TEXT, "The model that wrote a reply.", optional=True),
    Column("stop_reason", TEXT, "Why a reply ended.", optional=True),
    Column("model_calls", INTEGER, "The calls to the model since the reply before.", optional=True),
    Column("input_tokens", INTEGER, "Their input, cached tokens included.", optional=True),
    Column("output_tokens", INTEGER, "Their output.", optional=True),
    Column("cost", REAL, "Their cost in US dollars, where the host records it.", optional=True),
    CHAT_TYPE,
    CHANNEL,
    Column("is_machine", FLAG, "Machine text, which is not indexed."),
    Column("machine_reason", TEXT, "What kind of machine text.", optional=True),
    Column("wrappers", TEXTS, "The kinds of wrapper that were taken off."),
    internal("copy_rank", INTEGER, "Of several copies of a message, the lowest rank is kept."),
    internal("is_active", FLAG, "Whether it is on the conversation's active branch."),
)

MESSAGES = Table("messages", "A message on an active branch, unwrapped.", ("message_key",), _MESSAGE_COLUMNS)

SET_ASIDE_MESSAGES = Table(
    "set_aside_messages",
    "A second copy of a message, or the stub of one that was rewound or retried.",
    ("document_id", "position"),
    _MESSAGE_COLUMNS,
    is_internal=True,
)

TOOL_CALLS = Table(
    "tool_calls",
    "A tool that the agent called. Results and the bodies of files are not kept.",
    ("call_key",),
    (
        Column("call_key", TEXT, "The same for every copy of one call."),
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        CONVERSATION_ID,
        Column("position", INTEGER, "Its order among the document's messages and calls."),
        Column("name", FREE_TEXT, "The tool."),
        Column("called_at", TIME, "When it was called.", optional=True),
        Column("line", INTEGER, "Its line in the transcript.", optional=True),
        replace(OUTCOME, in_older_snapshots="'unknown'"),
        ERROR,
        Column("signature", FREE_TEXT, "The error with its ids and numbers masked.", optional=True),
        Column(
            "path", FREE_TEXT, "The file or folder that it acted on, as the agent's machine names it.", optional=True
        ),
        internal(
            "attempt", FREE_TEXT, "For a failed call and the next few: the command, or the arguments' names.", True
        ),
        internal("details", FREE_JSON, "JSON: what it did to memory.", optional=True),
        internal("copy_rank", INTEGER, "Of several copies of a call, the lowest rank is kept."),
        internal("is_active", FLAG, "Whether it is on the conversation's active branch."),
    ),
)

SET_ASIDE_TOOL_CALLS = Table(
    "set_aside_tool_calls",
    "A second copy of a tool call, or one that was rewound.",
    ("document_id", "position"),
    TOOL_CALLS.columns,
    is_internal=True,
)

RECORDS = Table(
    "records",
    "A row of a table, or an entry of a memory store.",
    ("record_key",),
    (
        Column("record_key", TEXT, "The same for every copy of one record."),
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("line", INTEGER, "Its first line in a text file, or else its row."),
        Column("end_line", INTEGER, "Its last line."),
        Column("position", INTEGER, "Its order in the document."),
        Column("record_id", TEXT, "The source's own id.", optional=True),
        Column("title", FREE_TEXT, "Its title, or the user that it is about.", optional=True),
        SPEAKER,
        Column("text", FREE_TEXT, "The text, redacted."),
        Column("written_at", TIME, "Its own date.", optional=True),
        Column("tags", FREE_TEXTS, "Its tags or categories."),
        Column("importance", REAL, "From 0 to 1, where the source gives it.", optional=True),
        Column("status", TEXT, "As the source gives it, in lower case.", optional=True),
        Column("version", INTEGER, "Its version, in a store that keeps several.", optional=True),
        Column("superseded_by", FREE_TEXT, "The `record_id` of the version that replaced it.", optional=True),
        internal("copy_rank", INTEGER, "Of several copies of a record, the lowest rank is kept."),
        internal("is_active", FLAG, "False for one that was deleted."),
    ),
)

SET_ASIDE_RECORDS = Table(
    "set_aside_records",
    "A second copy of a record, or the stub of a deleted one.",
    ("document_id", "position"),
    RECORDS.columns,
    is_internal=True,
)

PROFILES = Table(
    "profiles",
    "An entry of a directory, such as Slack's `users.json`.",
    ("document_id", "speaker_id"),
    (
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        CHANNEL,
        Column("account", TEXT, "The agent's account on that service.", optional=True),
        Column("speaker_id", TEXT, "The sender's id on the channel."),
        Column("name", FREE_TEXT, "Their full name.", optional=True),
        Column("handles", FREE_TEXTS, "Their other names."),
        Column("is_bot", FLAG, "Whether it is a bot."),
        Column("is_deactivated", FLAG, "Whether the account is closed."),
    ),
)

REDACTIONS = Table(
    "redactions",
    "A secret that was taken out before anything was stored. Its value is kept nowhere.",
    (),
    (
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("line", INTEGER, "Where it stands in the source."),
        Column("secret_kind", TEXT, "Such as `github_token`."),
        Column("is_sure", FLAG, "False for what may be an id, or a well-known default.", in_older_snapshots="true"),
        internal(
            "tag", TEXT, "A few bits of a hash, by which copies are known. Null for a short secret.", optional=True
        ),
    ),
)

LINE_DATES = Table(
    "line_dates",
    "A run of a note's lines that one Git commit wrote. Notes with a date in their name have none.",
    ("document_id", "start_line"),
    (
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("start_line", INTEGER, "Its first line."),
        Column("end_line", INTEGER, "Its last line."),
        Column("commit_id", TEXT, "The commit. Null for lines that are not committed yet.", optional=True),
        Column("committed_at", TIME, "The commit's author date.", optional=True),
        Column("is_imported", FLAG, "Whether the commit took in existing files, so that the lines may be older."),
    ),
)

BLAMED_DOCUMENTS = Table(
    "blamed_documents",
    "A note whose lines Git has dated.",
    ("document_id",),
    (DOCUMENT_ID, Column("state", TEXT, "A hash of the note, and of its committed version.")),
    is_internal=True,
)

REPOSITORIES = Table(
    "repositories",
    "A Git repository that holds notes.",
    (),
    (Column("head", TEXT, "The commit that it was at."),),
    is_internal=True,
)
