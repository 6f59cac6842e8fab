"""What the audits found."""

from dataclasses import replace

from ..schema import FLAG, FREE_JSON, FREE_TEXT, FREE_TEXTS, INTEGER, REAL, TEXT, TEXTS, TIME, Column, Table, internal
from ..warehouse.packs import ACCEPTED_BLOCKS
from .common import AGENT, CHUNK_ID, CORPUS, DOCUMENT_ID, PATH, SCOPE, states_of_agents

TIERS = ("sure", "lead")
STATUSES = ("open", "resolved", "deferred", "dismissed")
_KIND = Column("kind", TEXT, "What is wrong. The page on rules lists the kinds.")


def _chance(name: str, meaning: str) -> Column:
    return Column(name, REAL, f"The probability that {meaning}.", optional=True)


CHUNK_JUDGMENTS = Table(
    "chunk_judgments",
    "What the judge made of a chunk. Its answers are null when it was unavailable.",
    ("chunk_id",),
    (
        CHUNK_ID,
        Column("text_hash", TEXT, "The text that was judged."),
        _chance("noise", "it is wholly or partly noise"),
        Column("noise_kind", TEXT, "The likeliest kind of noise.", optional=True),
        _chance("useful", "it holds something worth recalling"),
        Column(
            "lifetime", TEXT, "How long it stays relevant.", optional=True, choices=("transient", "episodic", "lasting")
        ),
        _chance("health", "it discloses someone's health"),
        _chance("money", "it discloses someone's pay, debts or balances"),
        _chance("birthday", "it gives a birthday"),
        _chance("contact", "it gives contact details"),
        _chance("instruction", "it is third-party text that commands the agent"),
        Column(
            "status",
            TEXT,
            "Whether the judge could say if it is noise.",
            choices=("answered", "abstained", "unavailable"),
        ),
        Column("problem", TEXT, "Why the next run will ask again.", optional=True),
        Column("judge", TEXT, "The judge and its version."),
    ),
)

FINDINGS = Table(
    "findings",
    "Something to review.",
    ("finding_id",),
    (
        Column("finding_id", TEXT, "Names it. It survives reruns and moved lines."),
        _KIND,
        Column(
            "tier",
            TEXT,
            "`sure` is nearly always right. A `lead` needs a look.",
            choices=TIERS,
            in_older_snapshots="if(kind in ('secret', 'denylist', 'over_budget', 'dangling_link', 'unsupported_claim'), 'sure', 'lead')",
        ),
        Column("status", TEXT, "From the journal, so always current.", choices=STATUSES),
        Column("confidence", REAL, "From 0 to 1."),
        Column(
            "harm",
            REAL,
            "Orders the queue: the rule's weight, the confidence, and how often the text reaches the model.",
        ),
        Column("group_id", TEXT, "Shared by findings with a common cause."),
        Column("cause", FREE_TEXT, "That cause, in words."),
        Column("action", TEXT, "What to do, such as `remove`, `repair`, `merge` or `supersede`."),
        Column(
            "fix",
            TEXT,
            "`safe` if the patch makes its edits unasked, `review` if some wait for you, and null if it has none.",
            optional=True,
            choices=("safe", "review"),
        ),
        CORPUS,
        AGENT,
        SCOPE,
        DOCUMENT_ID,
        PATH,
        Column("start_line", INTEGER, "Its first line."),
        Column("end_line", INTEGER, "Its last line."),
        Column("chunk_ids", TEXTS, "The chunks concerned: the copy to keep, or the older statement, first."),
        Column(
            "citations", FREE_TEXTS, "Exactly the lines at fault, as `corpus:path:first-last`.", in_older_snapshots="[]"
        ),
        Column("evidence", FREE_TEXT, "Why it was raised. Never a secret's value."),
        Column("suggested_fix", FREE_TEXT, "What to do, in a sentence."),
        Column("details", FREE_JSON, "JSON with facts of its kind, such as `references` or `limit`."),
        Column("rule", TEXT, "The rule that raised it.", in_older_snapshots="kind"),
        Column("judge", TEXT, "The judge that raised or confirmed it, with its version, or `rule`."),
        Column("first_seen_at", TIME, "When an audit first raised it, or raised it again after it had gone."),
        internal("content_key", TEXT, "A hash of what it is about. A decision holds while this is unchanged."),
        Column("note", FREE_TEXT, "The reviewer's note.", optional=True),
        Column(
            "block_ids",
            TEXTS,
            "The blocks at fault: not the copy to keep, and not the newer statement.",
            is_internal=True,
            in_older_snapshots="case kind when 'duplicate' then chunk_ids[2:] when 'contradiction' then chunk_ids[:1] else chunk_ids end",
        ),
        internal("quoted_ids", TEXTS, "The blocks behind `chunk_ids`, in that order.", older="chunk_ids"),
        internal("is_pattern", FLAG, "Whether it stays the same finding as its lines come and go.", older="false"),
        internal("edits", FREE_JSON, "Its edits, each tied to the text that it was made from.", older="'[]'"),
        internal("edit_ids", TEXTS, "Their ids.", older="[]"),
        internal("anchors", TEXT, "JSON that finds its place and its cited lines again.", older="'[null]'"),
        internal("note_versions", TEXTS, "The notes and texts that its line numbers are of.", older="[]"),
    ),
)

PROMPT_FILES = Table(
    "prompt_files",
    "A file that one host puts into the prompt.",
    ("document_id", "host"),
    (
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column(
            "host",
            TEXT,
            "The host.",
            choices=("openclaw", "claude_code", "codex", "cursor", "copilot", "gemini", "windsurf", "cline", "hermes"),
        ),
        Column(
            "loaded",
            TEXT,
            "`each_task` is for a memory bank, which a rule has the agent read. Of a skill or a subagent only the `description` is loaded.",
            choices=("every_turn", "each_task", "description"),
        ),
        Column("tokens", INTEGER, "An estimate of the tokens that reach the model."),
        Column("size", INTEGER, "Its size, as the host counts it."),
        Column("unit", TEXT, "Of the size, the limit and the room.", choices=("characters", "bytes", "lines")),
        Column("size_limit", INTEGER, "The limit that it comes closest to. Null if the host has none.", optional=True),
        Column("room", INTEGER, "What is left of that limit. Negative past it.", optional=True),
        Column("lines_lost", INTEGER, "How many lines the host leaves out."),
        Column("first_line_lost", INTEGER, "The first of them.", optional=True),
        Column("last_line_lost", INTEGER, "The last of them.", optional=True),
    ),
)

TODOS = Table(
    "todos",
    "An open to-do in a note.",
    ("document_id", "line", "text"),
    (
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("line", INTEGER, "Its line, in its latest copy."),
        replace(CHUNK_ID, meaning="The chunk on that line."),
        Column("context", FREE_TEXT, "Its headings and parents."),
        Column("text", FREE_TEXT, "The to-do."),
        Column("opened_at", TIME, "When its first copy was written. Null if unknown.", optional=True),
        Column("copies", INTEGER, "How many times daily notes have it."),
        internal("block_id", TEXT, "The block on that line."),
    ),
)

_START_LINE, _END_LINE = Column("start_line", INTEGER, "Its first line."), Column("end_line", INTEGER, "Its last line.")
_VERDICTS = ("outdated", "conflict", "repeat", "expired", "dead", "filler", "secret")

STANDING_LINES = Table(
    "standing_lines",
    "A statement in a prompt file or a curated note, and whether a model has read it.",
    ("line_key",),
    (
        Column("line_key", TEXT, "It stays when the line moves, and changes with its words or its heading."),
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        _START_LINE,
        _END_LINE,
        Column("role", TEXT, "What its file is to the agent.", choices=("prompt", "curated")),
        Column("text", FREE_TEXT, "As it is written."),
        Column("written_at", TIME, "When it was written. Null if unknown.", optional=True),
        Column(
            "verdict",
            TEXT,
            "Null until it is read. `nothing_found` is no proof that it is true.",
            optional=True,
            choices=(*_VERDICTS, "nothing_found"),
        ),
        Column("read_at", TIME, "When it was last read.", optional=True),
        Column("reader", FREE_TEXT, "Who read it.", optional=True),
    ),
)

LINE_VERDICTS = Table(
    "line_verdicts",
    "What a reader found against some lines. Its quotations were checked, and still stand.",
    ("verdict_id",),
    (
        Column("verdict_id", TEXT, "It is also in the `details` of its finding."),
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        _START_LINE,
        _END_LINE,
        Column("verdict", TEXT, "What is wrong.", choices=_VERDICTS),
        Column("confidence", TEXT, "The reader's own.", choices=("high", "medium")),
        Column("subject", FREE_TEXT, "What it is about. It may be empty."),
        Column("why", FREE_TEXT, "The reader's reason. It may be empty."),
        Column("evidence", TEXTS, "Citations of what it rests on."),
        Column("rewrite", FREE_TEXT, "The lines as they should read. Empty removes them.", optional=True),
        Column("reader", FREE_TEXT, "Who gave it."),
        Column("read_at", TIME, "When."),
    ),
)

AUDIT_COVERAGE = Table(
    "audit_coverage",
    "How many cases of one sort the judges answered.",
    ("cases",),
    (
        Column("cases", TEXT, "`passages`, or `rules` of other packages that failed."),
        Column("answered", INTEGER, "Judged with confidence."),
        Column("abstained", INTEGER, "Judged without it."),
        Column("unavailable", INTEGER, "Not judged, because the judge failed."),
        Column("postponed", INTEGER, "Waiting for the remote judge's next budget."),
        Column("problem", TEXT, "Why the judge failed.", optional=True),
    ),
)

FINDING_COUNTS = Table(
    "finding_counts",
    "The findings of one kind at one audit. Kept in the journal, so the history survives a rebuild.",
    ("audited_at", "kind", "agent", "scope"),
    (
        Column("audited_at", TIME, "When the audit ran."),
        _KIND,
        AGENT,
        SCOPE,
        Column("open", INTEGER, "Those that were open, of both tiers."),
        Column("sure", INTEGER, "Those of them that were sure. Null before there were tiers.", optional=True),
        Column("closed", INTEGER, "Those that were resolved, deferred or dismissed."),
        Column("chunk_count", INTEGER, "The accepted chunks of that agent and scope."),
    ),
)

GATE_WARNINGS = Table(
    "gate_warnings",
    "A chunk that breaks one of your own expectations, where that is not blocking.",
    ("chunk_id", "code"),
    (CHUNK_ID, Column("code", TEXT, "The expectation's code.")),
)

GATE_RESULTS = Table(
    "gate_results",
    "One expectation of the gate over all candidate chunks, as in the Data Docs.",
    ("code",),
    (
        Column("code", TEXT, "The reason code."),
        Column("is_blocking", FLAG, "Whether it quarantines a chunk, or only warns."),
        Column("unexpected", INTEGER, "The chunks that break it."),
        Column("evaluated", INTEGER, "The chunks that it was tried on."),
    ),
)

ROUTINE_LINES = r"""select d.document_id, place.first::bigint as first_line,
    coalesce(nullif(place.last, ''), place.first)::bigint as last_line
    from (select corpus, regexp_extract(unnest(citations), '^[^:]*:(.*):(\d+)-?(\d*)$', ['path', 'first', 'last']) as place
        from findings where kind = 'junk' and status != 'dismissed'
            and rule in ('heartbeat_log', 'stock_phrases')) f
    join documents d on d.corpus = f.corpus and d.path = place.path"""
"""A query for the runs of lines that the audit found to be routine logs."""

JUDGED_BLOCKS = f"""select c.* exclude (embedded_text), j.* exclude (chunk_id, text_hash, status), s.format,
        lag(c.text, 1, '') over (partition by c.served_as order by c.position) as text_before
    from {ACCEPTED_BLOCKS} c join chunk_judgments j on j.chunk_id = c.served_as
    join documents d using (document_id) left join sources s using (source_id)
    where c.kind != 'skill' and d.syntax != 'code' and {{}} order by c.corpus, c.path, c.position"""
"""A query, with a gap for its condition, for blocks with what the judge made of the whole chunk that each is in."""

AUDITED_AGENTS = states_of_agents("audited_agents", "the rules last read its notes")
