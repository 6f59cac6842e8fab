"""What the agent did with its memory, and what it was asked to keep."""

from ..schema import FLAG, FREE_TEXT, INTEGER, TEXT, TEXTS, TIME, Column, Table, internal
from .common import AGENT, CHUNK_ID, CONVERSATION_ID, CORPUS, DOCUMENT_ID, ERROR, OUTCOME, SCOPE, SPEAKER

_IN_A_TRANSCRIPT = (
    DOCUMENT_ID,
    CORPUS,
    AGENT,
    SCOPE,
    CONVERSATION_ID,
    Column("position", INTEGER, "Its order among the conversation's messages and calls."),
    Column("citation", FREE_TEXT, "Its line in the transcript."),
)

MEMORY_EVENTS = Table(
    "memory_events",
    "A read, search, write or edit of a memory or prompt file.",
    ("event_id",),
    (
        Column("event_id", TEXT, "Names it."),
        *_IN_A_TRANSCRIPT,
        Column("happened_at", TIME, "When the tool was called, else the conversation's time."),
        Column(
            "action",
            TEXT,
            "A `write` replaces a whole file, and an `edit` changes or adds lines.",
            choices=("read", "search", "write", "edit"),
        ),
        Column("via", TEXT, "How it was done.", choices=("file_tool", "memory_tool", "patch", "shell")),
        Column("tool", TEXT, "The tool's name."),
        Column("path", FREE_TEXT, "The file or folder, as the agent's machine names it.", optional=True),
        Column("note_id", TEXT, "That file's row of `documents`, if it is among the corpora.", optional=True),
        OUTCOME,
        ERROR,
        Column("hit_count", INTEGER, "What a search found.", optional=True),
        Column("message_id", TEXT, "The message that led to it: a person's, or a machine's prompt.", optional=True),
        Column("lines_written", TEXTS, "A fingerprint of each line that it added."),
        Column("lines_removed", TEXTS, "The same for those that it took away, where the transcript shows them."),
        Column("copied_from", FREE_TEXT, "The outside text that some of its lines were taken from.", optional=True),
        internal("lines_returned", TEXTS, "The fingerprints of the lines that a search returned.", optional=True),
        internal("is_new_file", FLAG, "Whether the host says that there was no such file before."),
        internal("lines_copied", TEXTS, "The fingerprints of those lines."),
    ),
)

STANDING_INSTRUCTIONS = Table(
    "standing_instructions",
    "A time that a person set a lasting rule, or asked for something to be remembered. It is private, whatever the chat's scope.",
    ("instruction_id",),
    (
        Column("instruction_id", TEXT, "Names it."),
        *_IN_A_TRANSCRIPT,
        Column("message_id", TEXT, "The source's id of the message."),
        CHUNK_ID,
        SPEAKER,
        Column("said_at", TIME, "When it was sent, else the conversation's time."),
        Column("text", FREE_TEXT, "The sentences that give it, or the whole rule as a reader worded it."),
        Column(
            "kind",
            TEXT,
            "`write_down` names a file to put it in, and a `fact` is one that they had to give again.",
            choices=("remember", "write_down", "rule", "preference", "fact"),
        ),
        Column(
            "statement", FREE_TEXT, "It as a line for a note. Null if it cannot be understood alone.", optional=True
        ),
        Column("reader", TEXT, "The reader that found it. Null if its wording did.", optional=True),
        Column("is_save_claimed", FLAG, "Whether the agent said that it had saved or would remember it."),
        Column(
            "status",
            TEXT,
            "`unknown` where the transcript has no tool calls, or the memory files are not among the corpora.",
            choices=("saved", "unsaved", "unknown"),
        ),
        Column("saved_citation", FREE_TEXT, "Where it stands in the notes.", optional=True),
        Column("saved_at", TIME, "When it was written there, if that is known.", optional=True),
        Column("group_id", TEXT, "Shared by repeats of one rule."),
    ),
)
