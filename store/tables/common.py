"""Columns that mean the same in every table that has them."""

from ..schema import FREE_TEXT, TEXT, TIME, Column, Table

CORPUS = Column("corpus", TEXT, "The corpus it came from.")
AGENT = Column("agent", TEXT, "The agent whose memory it is.")
SCOPE = Column("scope", TEXT, "Who may see it.", choices=("private", "shared", "public"))
PATH = Column("path", FREE_TEXT, "The file, from the corpus's folder. `#id` names a conversation inside a database.")
SOURCE_ID = Column("source_id", TEXT, "The row of `sources`.")
DOCUMENT_ID = Column("document_id", TEXT, "The row of `documents`.")
CHUNK_ID = Column("chunk_id", TEXT, "Names a chunk. It survives edits outside its list or section.")
KIND = Column("kind", TEXT, "What sort of document it is.", choices=("note", "conversation", "skill"))
CONVERSATION_ID = Column("conversation_id", TEXT, "The source's id of the conversation.", optional=True)
CHAT_TYPE = Column("chat_type", TEXT, "Null when unknown.", optional=True, choices=("direct", "group", "channel"))
CHANNEL = Column("channel", TEXT, "The service, such as `telegram`.", optional=True)
SPEAKER = Column("speaker", FREE_TEXT, "The sender's name.", optional=True)
EVENT_TIME = Column("event_time", TIME, "When it was said or written.")
EVENT_TIME_BASIS = Column(
    "event_time_basis",
    TEXT,
    "Where that time came from. `mtime` is the last resort.",
    choices=(
        "message",
        "conversation",
        "comment",
        "heading",
        "file_name",
        "front_matter",
        "record",
        "metadata",
        "review",
        "git",
        "last_updated",
        "mtime",
    ),
)
OUTCOME = Column(
    "outcome",
    TEXT,
    "`denied` is by a person or a policy. `unknown` has no result on record, or never ran.",
    choices=("ok", "failed", "denied", "unknown"),
)
ERROR = Column("error", FREE_TEXT, "One redacted line on why it failed.", optional=True)


def states_of_agents(name: str, work: str) -> Table:
    columns = (Column("agent", TEXT, "Whose rows."), Column("state", TEXT, "A hash of all that the work rested on."))
    return Table(name, f"An agent, as it was when {work}.", ("agent",), columns, is_internal=True)
