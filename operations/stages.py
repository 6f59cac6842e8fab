"""Every stage. The order in which they run follows from the tables that each reads."""

from ..analysis.chunking.stage import CHUNK
from ..analysis.fleet import COMPARE_AGENTS
from ..analysis.history.stage import COPY_DAYS, TRACE_HISTORY
from ..analysis.indexing import EMBED, INDEX
from ..analysis.knowledge.maintenance import MAINTAIN
from ..analysis.knowledge.proposals import PROPOSE_CARDS
from ..analysis.knowledge.stage import DERIVE_GRAPH
from ..analysis.mood import DERIVE_MOOD
from ..analysis.people.senders import FIND_PEOPLE
from ..analysis.people.stage import PRIME_PEOPLE
from ..analysis.responses.exchanges import FIND_EXCHANGES
from ..analysis.responses.judging import JUDGE_RESPONSES
from ..analysis.search.feedback import RATE_SEARCH
from ..analysis.topics.stage import CLUSTER
from ..analysis.usage.stage import TRACE_USAGE
from ..quality.audits.judging import JUDGE_CHUNKS
from ..quality.audits.stage import AUDIT
from ..quality.causes.stage import TRACE_GAPS
from ..quality.gate.data_docs import DOCUMENT_GATE
from ..quality.gate.stage import GATE
from ..sources.ingest import INGEST, sources_are_unchanged
from ..store.home import Home
from ..store.stages import open_build

INDEX_STAGES = (INGEST, CHUNK, GATE, EMBED, INDEX)
"""A snapshot needs these to be up to date."""
LATER_STAGES = (
    DOCUMENT_GATE,
    JUDGE_CHUNKS,
    TRACE_USAGE,
    FIND_EXCHANGES,
    JUDGE_RESPONSES,
    TRACE_GAPS,
    DERIVE_MOOD,
    FIND_PEOPLE,
    PRIME_PEOPLE,
    DERIVE_GRAPH,
    MAINTAIN,
    AUDIT,
    CLUSTER,
    PROPOSE_CARDS,
    RATE_SEARCH,
    TRACE_HISTORY,
    COPY_DAYS,
    COMPARE_AGENTS,
)
STAGES = INDEX_STAGES + LATER_STAGES
"""The assets, the jobs and the snapshot's dependencies all follow from this."""


def is_up_to_date(home: Home, job: str) -> bool:
    """Return whether a run of the job `index` or `all` would change no table."""
    if not home.warehouse.exists():
        return False
    with open_build(home) as build:
        stages = INDEX_STAGES if job == "index" else STAGES
        is_current = all(stage.is_current(build) for stage in stages)
        return is_current and sources_are_unchanged(home, build.settings, build.warehouse)
