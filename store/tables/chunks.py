"""Passages, before and after the gate, and their place in the index."""

from dataclasses import replace

from ..schema import FREE_TEXT, INTEGER, REAL, TEXT, TEXTS, Column, Table, internal
from .common import (
    AGENT,
    CHANNEL,
    CHAT_TYPE,
    CHUNK_ID,
    CONVERSATION_ID,
    CORPUS,
    DOCUMENT_ID,
    EVENT_TIME,
    EVENT_TIME_BASIS,
    KIND,
    PATH,
    SCOPE,
    SPEAKER,
)

_TEXT_HASH = Column("text_hash", TEXT, "A hash of `embedded_text`, which keys its vector.")
_MODEL = Column("model", TEXT, "The embedding model.")

_CHUNK_COLUMNS = (
    CHUNK_ID,
    DOCUMENT_ID,
    CORPUS,
    AGENT,
    SCOPE,
    KIND,
    PATH,
    Column("start_line", INTEGER, "Its first line in the source, from 1."),
    Column("end_line", INTEGER, "Its last line."),
    Column("position", INTEGER, "Its order in the document."),
    Column(
        "block",
        TEXT,
        "Its shape: `paragraph`, `item`, `code`, `table`, `message`, `record` and so on. `pack` is several short blocks.",
    ),
    Column("context", FREE_TEXT, "Its heading path, symbol, speaker or record title."),
    Column("text", FREE_TEXT, "The passage."),
    Column("embedded_text", FREE_TEXT, "What the model and the full-text index see: keywords, context and text."),
    _TEXT_HASH,
    Column("token_count", INTEGER, "The length of `embedded_text` in the model's tokens."),
    CONVERSATION_ID,
    Column("message_ids", TEXTS, "The source's ids of the messages it holds."),
    Column("message_position", INTEGER, "The `position` of its message or record.", optional=True),
    internal("turn", INTEGER, "The `position` of the person's message that began its turn.", optional=True),
    internal("piece_count", INTEGER, "How many chunks its message or block was cut into."),
    internal("leading_space", TEXT, "The white space between it and the piece before."),
    Column("role", TEXT, "That message's `role`.", optional=True),
    SPEAKER,
    CHAT_TYPE,
    CHANNEL,
    EVENT_TIME,
    EVENT_TIME_BASIS,
    Column("importance", REAL, "From 0 to 1, where the source gives it.", optional=True),
    Column("status", TEXT, "Such as `superseded`, where the source gives it.", optional=True),
    Column("machine_reason", TEXT, "Set inside a span that a machine wrote.", optional=True),
    internal("row_hash", TEXT, "Changes when any other column does."),
)

CANDIDATE_CHUNKS = Table("candidate_chunks", "A block on its way to the gate.", ("chunk_id",), _CHUNK_COLUMNS)

CHUNKED_DOCUMENTS = Table(
    "chunked_documents",
    "The revision at which a document was last chunked.",
    ("document_id",),
    (DOCUMENT_ID, Column("revision", TEXT, "A hash of the document and of the messages or records it keeps.")),
    is_internal=True,
)

LINKS = Table(
    "links",
    "A tag, alias, property, link or embed in a Markdown note.",
    (),
    (
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("line", INTEGER, "Its line, or that of its key in the front matter."),
        replace(
            CHUNK_ID, meaning="The row of `candidate_chunks` on that line. Null in a heading, for one.", optional=True
        ),
        Column("kind", TEXT, "What it is.", choices=("tag", "alias", "property", "link", "embed")),
        Column(
            "target", FREE_TEXT, "The tag, alias or value, or the linked note as written. Empty for the note itself."
        ),
        Column("anchor", FREE_TEXT, "The heading, or `^block`, that a link names.", optional=True),
        Column("label", FREE_TEXT, "The text that a link shows.", optional=True),
        Column("property", TEXT, "Its key in the front matter. Null in the body.", optional=True),
    ),
)

CHUNKS = Table("chunks", "A passage that the gate accepted.", ("chunk_id",), _CHUNK_COLUMNS)

PACKED_BLOCKS = Table(
    "packed_blocks",
    "An accepted block that shares a chunk with its neighbours.",
    ("chunk_id",),
    (*_CHUNK_COLUMNS, Column("served_as", TEXT, "The row of `chunks` that holds it.")),
    is_internal=True,
)

PACKED_NOTES = Table(
    "packed_notes",
    "The revision at which a note was last packed.",
    ("document_id",),
    (DOCUMENT_ID, Column("revision", TEXT, "A hash of the note, its blocks and the overrides on them.")),
    is_internal=True,
)

QUARANTINE = Table(
    "quarantine",
    "A passage that the gate blocked.",
    ("chunk_id",),
    (*_CHUNK_COLUMNS, Column("reasons", TEXTS, "The code of every rule that it broke.")),
)

EMBEDDINGS = Table(
    "embeddings", "A distinct text whose vector is stored in LanceDB.", ("text_hash",), (_TEXT_HASH, _MODEL)
)

SEARCH_INDEX = Table(
    "search_index",
    "The one version of the LanceDB index that matches these tables.",
    ("table_name",),
    (
        Column("table_name", TEXT, "The LanceDB table."),
        Column("version", INTEGER, "Its version."),
        _MODEL,
        internal("encoder", TEXT, "JSON: exactly which weights and prefixes made the vectors."),
        Column("chunk_count", INTEGER, "Chunks in it."),
        Column("without_vector", INTEGER, "Those that a first run has yet to embed.", in_older_snapshots="0"),
    ),
)
