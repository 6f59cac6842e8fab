"""How standing notes changed. These hold hashes, sizes and counts, and no note's text."""

from ..schema import DATE, FLAG, INTEGER, TEXT, TIME, Column, Table, internal
from .common import AGENT, CORPUS, DOCUMENT_ID, PATH, SCOPE

_FILE = (DOCUMENT_ID, CORPUS, AGENT, SCOPE, PATH)

LINE_HISTORY = Table(
    "line_history",
    "A version of a line in a prompt file or curated note, from its writing to its change or removal.",
    ("version_id",),
    (
        Column("version_id", TEXT, "`memlens history --text` reads it from Git."),
        *_FILE,
        Column("text_hash", TEXT, "Of its redacted words. A new bullet, number or tick leaves it the same."),
        Column(
            "basis",
            TEXT,
            "`run` for a file that Git does not hold: its times are those of runs.",
            choices=("git", "run"),
        ),
        Column("first_seen", TIME, "When it first stood there."),
        Column("added_in", TEXT, "The commit.", optional=True),
        Column("last_seen", TIME, "Null while it stands.", optional=True),
        Column("removed_in", TEXT, "The commit.", optional=True),
        Column("line", INTEGER, "Where it stands now.", optional=True),
    ),
)

FILE_HISTORY = Table(
    "file_history",
    "The size of a prompt file or curated note, after a commit or a run that found it changed.",
    ("document_id", "number"),
    (
        *_FILE,
        Column("number", INTEGER, "Counts the file's versions from 1."),
        Column("changed_at", TIME, "When."),
        Column("commit_id", TEXT, "Null for a run.", optional=True),
        Column("characters", INTEGER, "Its size."),
        Column("lines", INTEGER, "Its length."),
        Column("is_prompt", FLAG, "Whether a host loads it on every turn today."),
    ),
)

HISTORY_MARKS = Table(
    "history_marks",
    "The commit up to which a file's history has been read.",
    ("document_id",),
    (
        DOCUMENT_ID,
        internal("head", TEXT, "The commit. Null for a file that Git does not hold.", optional=True),
        internal("state", TEXT, "A hash of the file and that commit. While it stays, so do the file's rows."),
    ),
    is_internal=True,
)

FINDING_DAYS = Table(
    "finding_days",
    "What the rules find in an agent's notes as Git had them at the end of a day that was backfilled.",
    ("day", "agent"),
    (
        Column("day", DATE, "The day."),
        AGENT,
        Column("sure", INTEGER, "Sure findings."),
        Column("leads", INTEGER, "Leads."),
        Column("by_kind", TEXT, "JSON: the sure findings of each kind."),
        Column("prompt_tokens", INTEGER, "An estimate, for the host that loaded most."),
        Column("prompt_lines", INTEGER, "The statements in its prompt files."),
        Column("prompt_lines_read", INTEGER, "Those that a reader had last read by then."),
    ),
)
