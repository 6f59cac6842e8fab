"""How the agent's answers went. Every row is private, whatever the chat's own scope."""

from ..schema import DATE, FLAG, FREE_TEXT, FREE_TEXTS, INTEGER, REAL, TEXT, TEXTS, TIME, Column, Table, internal
from .common import AGENT, CHANNEL, CHAT_TYPE, CONVERSATION_ID, CORPUS, DOCUMENT_ID, PATH, SCOPE, SPEAKER

_EXCHANGE_ID = Column("exchange_id", TEXT, "Names an exchange. It survives reruns and rescoring.")
_FEEDBACK_MESSAGE_ID = Column(
    "feedback_message_id", TEXT, "The source's id of the reaction's first message.", optional=True
)
_REVISION = internal("revision", TEXT, "A hash of all that the row was made from.")
GAP_KINDS = ("unused", "stale", "cut", "unsaved", "never_recorded", "unknown")


def _flag(name: str, meaning: str) -> Column:
    return Column(name, FLAG, f"{meaning} Null when unknown.", optional=True)


EXCHANGES = Table(
    "exchanges",
    "A person's request, the agent's answer and the person's reaction.",
    ("exchange_id",),
    (
        _EXCHANGE_ID,
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("start_line", INTEGER, "The request's line."),
        Column("end_line", INTEGER, "The line of its last message."),
        Column("position", INTEGER, "The `position` of the request's first message."),
        CONVERSATION_ID,
        CHAT_TYPE,
        CHANNEL,
        SPEAKER,
        Column("speaker_id", TEXT, "The sender's id on the channel.", optional=True),
        Column("model", TEXT, "The model that answered.", optional=True),
        Column("asked_at", TIME, "When the request was sent, else the conversation's time."),
        Column("day", DATE, "That day, in the `timezone` setting."),
        Column(
            "status",
            TEXT,
            "Only `ready` ones are graded.",
            choices=("ready", "open", "unanswered", "failed", "oversized"),
        ),
        Column("settles_at", TIME, "When an open one closes if nothing more is said.", optional=True),
        Column("request_message_id", TEXT, "The source's id of the request's first message."),
        Column("answer_message_id", TEXT, "That of the answer's final message.", optional=True),
        _FEEDBACK_MESSAGE_ID,
        Column("request", FREE_TEXT, "Its first 500 characters."),
        Column("answer", FREE_TEXT, "The first 500 characters of its final message.", optional=True),
        Column("reaction", FREE_TEXT, "Its first 500 characters.", optional=True),
        Column("tools", TEXTS, "The tools that the agent called before it finished."),
        _REVISION,
    ),
)

EXCHANGED_DOCUMENTS = Table(
    "exchanged_documents",
    "The revision at which a conversation was last cut into exchanges.",
    ("document_id",),
    (DOCUMENT_ID, _REVISION),
    is_internal=True,
)

RESPONSE_AUDITS = Table(
    "response_audits",
    "A judged exchange.",
    ("exchange_id",),
    (
        _EXCHANGE_ID,
        DOCUMENT_ID,
        AGENT,
        SCOPE,
        CONVERSATION_ID,
        _FEEDBACK_MESSAGE_ID,
        Column("outcome", TEXT, "All the passes together.", choices=("success", "shortfall", "unknown")),
        Column(
            "basis",
            TEXT,
            "What the outcome rests on.",
            choices=("answer", "correction", "admission", "acceptance", "silence", "no_verdict", "unavailable"),
        ),
        Column("confidence", REAL, "That of the judgment it rests on.", optional=True),
        Column("detail", FREE_TEXT, "How the answer missed the form that was asked for.", optional=True),
        Column(
            "delivery",
            TEXT,
            "The answer, judged without the reaction.",
            choices=("delivered", "shortfall", "unassessable", "unknown"),
        ),
        Column("task", TEXT, "The sort of request, such as `coding` or `errands`.", optional=True),
        Column(
            "feedback",
            TEXT,
            "What the reaction says about the answer.",
            choices=("acceptance", "correction", "continuation", "unrelated", "unknown"),
        ),
        Column("feedback_confidence", REAL, "From 0 to 1.", optional=True),
        _flag("is_dissatisfied", "The person is let down by the agent."),
        _flag("is_repeated", "They had said it before."),
        _flag("is_rework", "Something must be redone through the agent's fault."),
        _flag("is_about_agent", "Their complaint, if they made one, is about the agent."),
        Column(
            "sentiment",
            TEXT,
            "The reaction's feeling, about anything.",
            optional=True,
            choices=("positive", "negative", "ambiguous", "neutral"),
        ),
        _flag("is_annoyed", "They are irritated with the agent."),
        _flag("is_frustrated", "They are worn down by its failing."),
        Column("intensity", INTEGER, "Their displeasure with the agent, from 0 to 3.", optional=True),
        _flag("is_admitted", "The agent's next message admits a mistake or corrects itself."),
        Column(
            "is_read",
            FLAG,
            "Whether a reader has judged the reaction, and not only the local judge.",
            in_older_snapshots="false",
        ),
        Column("fact", FREE_TEXT, "The fact or rule that a reader took a correction to give.", optional=True),
        Column("judge", TEXT, "The judges of its passes, and their versions."),
        Column("judge_version", TEXT, "A hash of how the judges were set up. Trends do not cross a change in it."),
        Column("problem", TEXT, "Why a pass is missing.", optional=True),
        Column("attempts", INTEGER, "Failed attempts since failures were last reset."),
        internal("exchange_revision", TEXT, "The `revision` of the exchange that was judged."),
        _REVISION,
    ),
)

MEMORY_GAPS = Table(
    "memory_gaps",
    "A correction or repeated instruction, and what memory held at that moment.",
    ("exchange_id",),
    (
        _EXCHANGE_ID,
        DOCUMENT_ID,
        AGENT,
        SCOPE,
        Column("kind", TEXT, "What part memory played.", choices=GAP_KINDS),
        Column("explanation", FREE_TEXT, "The same in a sentence."),
        Column(
            "given",
            TEXT,
            "How the first line of the evidence reached the agent, if it did. `cut` is past its prompt file's limit.",
            optional=True,
            choices=("search", "read", "prompt", "cut", "no"),
        ),
        Column("did_search", FLAG, "Whether the agent searched its memory before it answered."),
        Column("was_read", FLAG, "Whether it had read the note in that conversation.", in_older_snapshots="false"),
        Column("as_of", TIME, "The moment of the request."),
        Column(
            "as_of_basis",
            TEXT,
            "How the evidence is known to have existed then. `file_date` was not observed.",
            optional=True,
            choices=("snapshot", "message", "memory_event", "git", "file_date"),
        ),
        Column("chunk_ids", TEXTS, "The evidence."),
        Column("citations", FREE_TEXTS, "Where it stands."),
        Column("evidence", FREE_TEXT, "The sentences that bear on it.", optional=True),
        Column("suggestion", FREE_TEXT, "The note to add or fix.", optional=True),
        Column("fix", FREE_TEXT, "That line, as a reader wrote it.", optional=True),
        Column(
            "has_changed", FLAG, "Whether the evidence has been edited or deleted since.", in_older_snapshots="false"
        ),
        internal("line_hashes", TEXTS, "Fingerprints of its lines, by which Git's copy is found.", optional=True),
        internal("candidates", TEXT, "JSON: the blocks that a reader is shown.", optional=True),
        Column("fact", FREE_TEXT, "What the person stated, without the complaint.", optional=True),
        Column("judge", TEXT, "The model that weighed the evidence."),
        internal(
            "block_ids",
            TEXTS,
            "The blocks that it quotes, which stay the same when their chunks gain a line.",
            older="chunk_ids",
        ),
        _REVISION,
    ),
)
