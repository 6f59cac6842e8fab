"""Who the agent talks to and about."""

from ..schema import FLAG, FREE_TEXT, FREE_TEXTS, INTEGER, REAL, TEXT, TEXTS, TIME, Column, Table, internal
from .common import AGENT, CHANNEL, CHUNK_ID, CORPUS, EVENT_TIME, EVENT_TIME_BASIS, PATH, SCOPE, states_of_agents

QUESTIONS = ("role", "background", "relationship")
_PERSON_ID = Column("person_id", TEXT, "Names a person. It survives reruns, rebuilds and changes of name.")
_QUESTION = Column("question", TEXT, "Which of the primer's questions.", choices=QUESTIONS)
_ALIASES = Column("aliases", FREE_TEXTS, "Their other names and handles.")
_IS_BOT = Column("is_bot", FLAG, "Whether a directory or the source says that it is a bot.")
_IS_DEACTIVATED = Column("is_deactivated", FLAG, "Whether a directory says that the account is closed.")
_IS_OWNER = Column("is_owner", FLAG, "Whether the source says that they own the agent.")
_MESSAGES = Column("messages", INTEGER, "The messages that they sent.")
_LAST_SEEN_AT = Column("last_seen_at", TIME, "When they last sent one.", optional=True)

PEOPLE = Table(
    "people",
    "A person: one or more senders, somebody whom the notes describe, or somebody who was added by name.",
    ("person_id",),
    (
        _PERSON_ID,
        Column(
            "name",
            FREE_TEXT,
            "The name that you gave, else the notes' or a directory's, else their usual one as a sender.",
        ),
        _ALIASES,
        Column("agents", TEXTS, "The agents that know them, the one with most messages first."),
        Column("channels", TEXTS, "The services that they wrote on."),
        _MESSAGES,
        _LAST_SEEN_AT,
        _IS_OWNER,
        _IS_BOT,
        _IS_DEACTIVATED,
        Column("status", TEXT, "From the journal, so always current.", choices=("active", "paused", "deleted")),
    ),
)

IDENTITIES = Table(
    "identities",
    "A sender or a person in the notes, as one agent saw them in one corpus and scope.",
    ("identity_id", "agent", "corpus", "scope"),
    (
        Column("identity_id", TEXT, "A hash of channel, account and sender id. It is their `person_id` until a merge."),
        AGENT,
        CORPUS,
        SCOPE,
        CHANNEL,
        Column("account", TEXT, "The agent's account on that service.", optional=True),
        Column("speaker_id", TEXT, "The sender's id on the channel.", optional=True),
        Column(
            "name",
            FREE_TEXT,
            "A note's or a directory's name for them, else their usual one as a sender.",
            optional=True,
        ),
        _ALIASES,
        _MESSAGES,
        _LAST_SEEN_AT,
        _IS_OWNER,
        _IS_BOT,
        _IS_DEACTIVATED,
        Column("is_from_notes", FLAG, "Whether it is a person whom the notes describe, and no sender.", optional=True),
        internal("sender_ids", FREE_TEXTS, "The handles and numbers that the notes give for them.", optional=True),
    ),
)

PERSON_RECORDS = Table(
    "person_records",
    "A field, table row or list entry in which a note describes a person, or a statement that a reader found.",
    (),
    (
        Column("identity_id", TEXT, "Whom it describes."),
        AGENT,
        SCOPE,
        CORPUS,
        Column("block_id", TEXT, "The block that holds it."),
        _QUESTION,
        Column("excerpt", FREE_TEXT, "Word for word."),
        Column("statement", FREE_TEXT, "The same, with their name."),
        Column("score", REAL, "Higher for a field or a list than for prose."),
        Column("has_ended", FLAG, "Whether it is a job or a home that is over.", in_older_snapshots="false"),
        Column("is_own", FLAG, "Whether they said it themselves.", in_older_snapshots="false"),
        Column("reader", TEXT, "The reader that found it.", optional=True),
    ),
    is_internal=True,
)

READ_PASSAGES = Table(
    "read_passages",
    "A block that a reader has read for people.",
    ("block_id",),
    (Column("block_id", TEXT, "The block."),),
    is_internal=True,
)

_EXCERPT_COLUMNS = (
    _PERSON_ID,
    _QUESTION,
    AGENT,
    SCOPE,
    CHUNK_ID,
    Column("excerpt", FREE_TEXT, "Word for word from the chunk."),
    Column("score", REAL, "The chance that it is about them, outright, lasting, and answers the question."),
    Column("rank", INTEGER, "From 1, the best."),
    Column("citation", FREE_TEXT, "Where it stands."),
    CORPUS,
    PATH,
    Column("message_id", TEXT, "The source's id of its message.", optional=True),
    Column("speaker", FREE_TEXT, "Who said it. Null for a note.", optional=True),
    Column("basis", TEXT, "`observed` if they said it themselves.", choices=("observed", "reported")),
    EVENT_TIME,
    EVENT_TIME_BASIS,
    Column(
        "statement",
        FREE_TEXT,
        "What it says about them, in the third person. Null if that cannot be done.",
        optional=True,
    ),
    Column("superseded_by", FREE_TEXT, "The citation of a later excerpt that conflicts with it.", optional=True),
    Column(
        "has_ended", FLAG, "Whether it is a job or a home that is over.", in_older_snapshots="superseded_by is not null"
    ),
    Column("doubt", TEXT, "Its weakest point, if it is doubtful.", optional=True),
    Column("judge", TEXT, "The judge and its version."),
    internal(
        "block_id",
        TEXT,
        "The block that it quotes, which stays the same when its chunk gains a line.",
        older="chunk_id",
    ),
)
_EXCERPT_KEY = ("person_id", "agent", "question", "rank")

PERSON_EVIDENCE = Table(
    "person_evidence", "One of the best three excerpts for a question about a person.", _EXCERPT_KEY, _EXCERPT_COLUMNS
)
PERSON_DOUBTS = Table(
    "person_doubts",
    "An excerpt that may answer a question about a person, but is doubtful.",
    _EXCERPT_KEY,
    _EXCERPT_COLUMNS,
)

PERSON_COVERAGE = Table(
    "person_coverage",
    "How well one question about a person is answered.",
    ("person_id", "agent", "question"),
    (
        _PERSON_ID,
        _QUESTION,
        AGENT,
        Column(
            "coverage",
            TEXT,
            "`uncertain` is only doubtful excerpts, or a conflict.",
            choices=("evidence_found", "uncertain", "unknown"),
        ),
        Column("has_conflict", FLAG, "Whether two excerpts disagree."),
        Column("problem", TEXT, "Why the judge could not grade every candidate.", optional=True),
        internal("revision", TEXT, "A hash of their names and of all text that could be about them."),
    ),
)

AGENTS_SEARCHED = states_of_agents("agents_searched", "its people were last looked for")
AGENTS_PRIMED = states_of_agents("agents_primed", "its people were last primed")
