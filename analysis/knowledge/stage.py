"""The stage that copies the curated layer and derives mentions, backlinks and tags."""

from ...store.access import Access
from ...store.journal.database import Journal, timestamp
from ...store.journal.items import last_change
from ...store.stages import Build, Metrics, Stage
from ...store.tables.knowledge import AGENTS_LINKED, BACKLINKS, ENTITY_MENTIONS, TAGS
from ...store.warehouse.agent_states import agent_states, keep_only, remember_states, unchanged_agents
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..people.directory import Directory
from .copies import COPIED, frames
from .mentions import mentions

_ROWS_PER_BATCH = 100_000
_NARROWER = "list_extract(['private', 'shared', 'public'], least({}))"
_LEVEL = "list_position(['private', 'shared', 'public'], {})"
# Obsidian finds a note by its name or alias alone, and by a path where names clash.
_BACKLINKS = r"""
    with notes as (
        select corpus, agent, scope, path, regexp_replace(lower(path), '\.(md|markdown)$', '') as stem from documents
        where kind = 'note' and text is not null),
    names as (
        select *, string_split(stem, '/')[-1] as name from notes
        union all select notes.*, lower(target) from notes join links using (corpus, agent, path) where links.kind = 'alias'),
    linking as (
        select *, regexp_replace(lower(target), '^(\.*/)+|\.(md|markdown)$', '', 'g') as wanted from links where kind in ('link', 'embed'))
    select l.document_id, l.corpus, l.agent, {scope} as scope, l.path, l.line, n.path as target_path
    from linking l join names n on (n.corpus, n.agent, n.name) = (l.corpus, l.agent, string_split(wanted, '/')[-1])
    where not contains(wanted, '/') or ends_with('/' || n.stem, '/' || wanted)
    qualify 1 = row_number() over (partition by l.document_id, l.line, wanted order by length(n.path), n.path)"""
_TAGS = r"""
    with written as (
        select target as tag, document_id, corpus, agent, scope, path, line from links where kind = 'tag'
        union all select unnest(tags), document_id, corpus, agent, scope, path, line from records),
    spelt as (
        select string_split(trim(regexp_replace(lower(regexp_replace(nfc_normalize(tag), '(\p{Ll})(\p{Lu})', '\1-\2', 'g')),
            '[\s_-]+', '-', 'g'), '#-/'), '/') as parts, * exclude (tag) from written)
    select distinct array_to_string(parts[:depth], '/') as tag, * exclude (parts, depth)
    from (select *, unnest(range(1, len(parts) + 1)) as depth from spelt) where parts[depth] != ''"""


def _narrower(*scopes: str) -> str:
    return _NARROWER.format(", ".join(map(_LEVEL.format, scopes)))


def _copy(build: Build) -> None:
    journal = Journal(build.home)
    found = frames(journal, Access(), Directory(build.warehouse, journal))
    for table in COPIED:
        build.warehouse.replace(table, found[table.name])


def _update(build: Build) -> Metrics:
    warehouse = build.warehouse
    _copy(build)
    for table, query in ((BACKLINKS, _BACKLINKS.replace("{scope}", _narrower("l.scope", "n.scope"))), (TAGS, _TAGS)):
        warehouse.execute(f"delete from {table.name}")
        warehouse.execute(f"insert into {table.name} by name {query}")
    entities = warehouse.frame("select entity_id, type, agent, scope, name, aliases from entities order by all")
    # An agent keeps its mentions while the entities and its chunks are as they were.
    states = agent_states(warehouse, {"chunks": "row_hash", "links": "*columns(*)"}, entities.rows())
    unchanged = unchanged_agents(warehouse, AGENTS_LINKED, states)
    keep_only(warehouse, [ENTITY_MENTIONS], unchanged)
    remember_states(warehouse, AGENTS_LINKED, states)
    sources = {
        "link": f"""select served_as as chunk_id, l.agent, l.scope, target as text
            from links l join {ACCEPTED_BLOCKS} using (chunk_id) where l.kind = 'link'""",
        "name": "select chunk_id, agent, scope, if(kind = 'note', embedded_text, text) as text from chunks where kind != 'skill'",
    }
    for how, query in sources.items() if len(entities) else ():
        changed = warehouse.frame(f"from ({query}) where not list_contains(?::varchar[], agent)", [list(unchanged)])
        for texts in changed.iter_slices(_ROWS_PER_BATCH):
            with warehouse.lend(found=mentions(entities, texts)):
                warehouse.execute(
                    f"""insert into entity_mentions select entity_id, chunk_id, agent, {_narrower("scope", "entity_scope")}, '{how}'
                    from found anti join entity_mentions using (entity_id, chunk_id)"""
                )
    return {}


def _follow_journal(build: Build) -> None:
    """The copies must not outlive what was forgotten or purged."""
    _copy(build)
    if build.warehouse.value("delete from entity_mentions where entity_id not in (select entity_id from entities)"):
        remember_states(build.warehouse, AGENTS_LINKED, {})
    build.warehouse.execute(
        "delete from backlinks where (document_id, line) not in (select document_id, line from links)"
    )
    build.warehouse.execute(
        f"delete from tags where (document_id, tag) not in (select document_id, tag from ({_TAGS}))"
    )


DERIVE_GRAPH = Stage(
    "graph",
    (*COPIED, ENTITY_MENTIONS, BACKLINKS, TAGS, AGENTS_LINKED),
    _update,
    group="5_audit",
    reads=("documents", "records", "links", "chunks", "packed_blocks", "search_index", "people", "identities"),
    # Strength decays by the day.
    watch=lambda build: (last_change(Journal(build.home)), timestamp()[:10]),
    before_pruning=_follow_journal,
)
