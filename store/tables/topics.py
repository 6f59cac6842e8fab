"""What the memory is about."""

from ..schema import BYTES, DATE, FLAG, FREE_TEXT, FREE_TEXTS, INTEGER, REAL, TEXT, TEXTS, TIME, Column, Table, internal
from .common import AGENT, CHUNK_ID, SCOPE

_TOPIC_ID = Column("topic_id", INTEGER, "Names a topic or theme. It survives refits and rebuilds.")

TOPICS = Table(
    "topics",
    "A group of chunks about one subject, or a broad theme that contains several.",
    ("topic_id",),
    (
        _TOPIC_ID,
        Column("parent_id", INTEGER, "The theme that contains it.", optional=True),
        Column("level", TEXT, "Chunks belong to topics, and topics to themes.", choices=("theme", "topic")),
        Column("label", FREE_TEXT, "Your name for it, else one made from its text."),
        Column("keywords", FREE_TEXTS, "The words that set it apart, best first."),
        Column("size", INTEGER, "Its chunks, outliers included."),
        Column("distinct_texts", INTEGER, "The same, with repeats counted once."),
        Column("outliers", INTEGER, "Those of its chunks that only lie nearest to it."),
        Column("representative_ids", TEXTS, "Its most typical chunks."),
        Column("borderline_ids", TEXTS, "Its least typical chunks that are not outliers."),
    ),
)

CHUNK_TOPICS = Table(
    "chunk_topics",
    "A chunk's place among the topics and on the map.",
    ("chunk_id",),
    (
        CHUNK_ID,
        _TOPIC_ID,
        Column("is_outlier", FLAG, "It fits no topic, and `topic_id` is the nearest."),
        Column("membership", REAL, "Its cosine to the topic's centre, from 0 to 1."),
        Column("outlier_score", REAL, "The share of the topic's members that lie nearer the centre."),
        Column("x", REAL, "Its place on the map."),
        Column("y", REAL, "Its place on the map."),
        internal("is_routine", FLAG, "Whether it is a routine log.", older="false"),
    ),
)

TOPIC_TRENDS = Table(
    "topic_trends",
    "A topic's dated chunks in one week.",
    ("topic_id", "week", "agent", "scope"),
    (_TOPIC_ID, Column("week", DATE, "Its Monday."), AGENT, SCOPE, Column("chunks", INTEGER, "How many.")),
)

TOPIC_FIT = Table(
    "topic_fit",
    "The one row that says how fresh the topics are.",
    (),
    (
        Column("fitted_at", TIME, "When they were last fitted.", optional=True),
        Column("fitted_texts", INTEGER, "The distinct texts then."),
        Column("added_texts", INTEGER, "Texts that have joined existing topics since."),
        Column("removed_texts", INTEGER, "Texts that have gone since."),
        Column("staleness", REAL, "Added and removed, as a share of fitted.", optional=True),
        Column("note", FREE_TEXT, "Why there are no topics.", optional=True),
        Column("problem", TEXT, "Why the last fit failed.", optional=True),
    ),
)

TOPIC_EVENTS = Table(
    "topic_events",
    "A topic that began or ended at a refit.",
    (),
    (
        Column("fitted_at", TIME, "The refit."),
        Column("event", TEXT, "What happened.", choices=("new", "split", "merged", "ended")),
        _TOPIC_ID,
        Column("other_topic_id", INTEGER, "The topic that it split from, or merged into.", optional=True),
    ),
)

TOPIC_MODEL = Table(
    "topic_model",
    "What is needed to place new chunks without a refit.",
    (),
    (
        Column("model", BYTES, "The arrays."),
        Column("ids", TEXT, "JSON: each of the model's topics as its id and its theme's."),
        Column("text_hashes", TEXTS, "The texts at the time."),
        Column("recipe", TEXT, "A hash of the settings."),
        Column("fitted_at", TIME, "When."),
    ),
    is_internal=True,
)
