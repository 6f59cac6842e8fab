"""The curated layer. The journal holds it, and these tables are copies or derivations."""

from dataclasses import replace

from ..schema import DATE, FREE_JSON, FREE_TEXT, FREE_TEXTS, INTEGER, REAL, TEXT, TEXTS, TIME, Column, Table
from .common import AGENT, CHUNK_ID, CORPUS, DOCUMENT_ID, PATH, SCOPE, states_of_agents

CATEGORIES = ("fact", "preference", "decision", "procedure", "event", "task")
_ENTITY_ID = Column("entity_id", TEXT, "Names an entity. A person's is their `person_id`.")
_ITEM = (
    AGENT,
    SCOPE,
    Column("status", TEXT, "What is in the trash is in no table.", choices=("active", "withdrawn")),
    Column("revision", INTEGER, "From 1. A person who is only a sender has 0."),
    Column("author", FREE_TEXT, "Who made the last change.", optional=True),
    Column("changed_at", TIME, "When.", optional=True),
)
_CATEGORY = Column("category", TEXT, "It sets the half-life.", choices=CATEGORIES)
_CITATIONS = Column("citations", FREE_TEXTS, "Where its evidence stands.")

CURATED_STATE = Table(
    "curated_state",
    "The last change to a card or claim that was ingested.",
    (),
    (Column("change", INTEGER, "Its receipt."),),
    is_internal=True,
)

ENTITIES = Table(
    "entities",
    "A person, organisation, project, concept or document, or one of your own types.",
    ("entity_id",),
    (
        _ENTITY_ID,
        Column("type", TEXT, "From the ontology."),
        Column("name", FREE_TEXT, "Its name."),
        Column("aliases", FREE_TEXTS, "Its other names."),
        Column("parent_id", TEXT, "The entity that it is part of.", optional=True),
        Column("properties", FREE_JSON, "JSON."),
        *_ITEM,
    ),
)

CARDS = Table(
    "cards",
    "Something that a person or an agent chose to remember.",
    ("card_id",),
    (
        Column("card_id", TEXT, "Names a card, through all its revisions."),
        Column("text", FREE_TEXT, "Its present text."),
        _CATEGORY,
        Column("importance", REAL, "From 0 to 1."),
        Column("owner", TEXT, "The `person_id` of whose it is, where it is personal.", optional=True),
        Column("strength", REAL, "Its importance, decayed since it was last used."),
        Column("uses", INTEGER, "The days on which a search or a hint served it."),
        Column("mood", REAL, "The agent's mood when it was written, from -1 to 1.", optional=True),
        _CITATIONS,
        *_ITEM,
    ),
)

CLAIMS = Table(
    "claims",
    "A statement about an entity, with evidence.",
    ("claim_id",),
    (
        Column("claim_id", TEXT, "Names a claim, through all its revisions."),
        replace(_ENTITY_ID, name="subject_id", meaning="The entity that it is about."),
        Column("text", FREE_TEXT, "Its present text."),
        Column("valid_from", DATE, "The first day on which it holds.", optional=True),
        Column("valid_until", DATE, "The last.", optional=True),
        Column("depends_on", TEXTS, "The claims that it rests on."),
        _CITATIONS,
        *_ITEM,
    ),
)

RELATIONS = Table(
    "relations",
    "A typed link from one entity to another.",
    ("relation_id",),
    (
        Column("relation_id", TEXT, "Names it."),
        replace(_ENTITY_ID, name="source_id", meaning="The entity that it leads from."),
        Column("relation", TEXT, "From the ontology."),
        replace(_ENTITY_ID, name="target_id", meaning="The entity that it leads to."),
        *_ITEM,
    ),
)

ENTITY_MENTIONS = Table(
    "entity_mentions",
    "A chunk that names an entity or links to it.",
    ("entity_id", "chunk_id"),
    (_ENTITY_ID, CHUNK_ID, AGENT, SCOPE, Column("how", TEXT, "By name, or by a wikilink.", choices=("name", "link"))),
)

BACKLINKS = Table(
    "backlinks",
    "A link in a note, with the note that it leads to.",
    (),
    (
        replace(DOCUMENT_ID, meaning="The note that holds the link."),
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("line", INTEGER, "The link's line."),
        replace(PATH, name="target_path", meaning="The note that it leads to."),
    ),
)

TAGS = Table(
    "tags",
    "A tag of a note or a record, in one spelling. `a/b` also gives `a`.",
    (),
    (
        Column("tag", FREE_TEXT, "In lower case, with dashes between words."),
        DOCUMENT_ID,
        CORPUS,
        AGENT,
        SCOPE,
        PATH,
        Column("line", INTEGER, "Where it stands."),
    ),
)

CLAIM_EVIDENCE = Table(
    "claim_evidence",
    "One quotation that a claim rests on, and what has become of its source.",
    ("claim_id", "number"),
    (
        Column("claim_id", TEXT, "The claim."),
        Column("number", INTEGER, "Its place among the claim's evidence, from 0."),
        AGENT,
        SCOPE,
        Column(
            "state",
            TEXT,
            "`reworded` text still supports the claim, and `unsupported` text does not.",
            choices=("standing", "moved", "reworded", "unsupported", "gone", "unchecked"),
        ),
        Column("citation", FREE_TEXT, "Where it stands now, or last stood."),
    ),
)

MAINTENANCE_RUNS = Table(
    "maintenance_runs",
    "The dated summary of one maintenance run. Kept in the journal, so it survives a rebuild.",
    ("ran_at",),
    (
        Column("ran_at", TIME, "When."),
        Column("summary", TEXT, "In a sentence."),
        Column("counts", TEXT, "The same as JSON."),
    ),
)

CARD_PROPOSALS = Table(
    "card_proposals",
    "A card that could be worth writing. Nothing is saved until you accept it.",
    ("proposal_id",),
    (
        Column("proposal_id", TEXT, "A hash of its words, so that a rejected one never comes back."),
        Column("origin", TEXT, "Where it came from.", choices=("chat", "merge", "memory_gap")),
        Column("text", FREE_TEXT, "The card's text."),
        _CATEGORY,
        Column("confidence", REAL, "From 0 to 1."),
        AGENT,
        SCOPE,
        Column("owner", TEXT, "The `person_id` of whoever said it about themselves.", optional=True),
        Column("chunk_ids", TEXTS, "Its evidence."),
        _CITATIONS,
    ),
)

AGENTS_LINKED = states_of_agents("agents_linked", "its chunks were last searched for entities")
