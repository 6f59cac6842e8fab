"""Compare agents, and find the rules that were copied between them and have since drifted apart."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import combinations, pairwise

import polars as pl

from ..store.stages import Build, Metrics, Stage
from ..store.tables.fleet import AGENT_SUMMARIES
from .view import View

_SUMMARIES = """insert into agent_summaries by name select agent, count(*) as chunks,
        (select coalesce(max(tokens), 0) from (select agent, sum(tokens) as tokens from prompt_files group by agent, host) p
            where p.agent = c.agent) as prompt_tokens,
        (select count(*) from prompt_files p where p.agent = c.agent and lines_lost > 0) as files_cut,
        (select avg((read_at is not null)::int) from standing_lines s where s.agent = c.agent and role = 'prompt') as share_read,
        (select count(*) from findings f where f.agent = c.agent and status = 'open' and tier = 'sure') as sure_findings,
        (select count(*) from response_audits a where a.agent = c.agent) as exchanges,
        (select avg((feedback = 'correction')::int) from response_audits a where a.agent = c.agent) as correction_rate
    from chunks c group by agent"""
_FEWEST_WORDS, _LIKENESS, _COMMON_FROM = 5, 0.75, 50


def _update(build: Build) -> Metrics:
    build.warehouse.execute("delete from agent_summaries")
    build.warehouse.execute(_SUMMARIES)
    return {}


COMPARE_AGENTS = Stage(
    "compare_agents",
    (AGENT_SUMMARIES,),
    _update,
    group="5_audit",
    reads=("chunks", "prompt_files", "standing_lines", "findings", "response_audits"),
)


def drifted_rules(view: View) -> pl.DataFrame:
    """Pairs of prompt lines that share three quarters of their words in order, where no agent has both."""
    wordings: dict[tuple[str, ...], list[dict[str, str]]] = defaultdict(list)
    query = (
        "select agent, path || ':' || start_line as place, text from standing_lines where role = 'prompt' order by all"
    )
    for row in view.rows(query):
        if len(words := tuple(row["text"].split())) >= _FEWEST_WORDS:
            wordings[tuple(word.strip("-*.`").casefold() for word in words if word.strip("-*.`"))].append(row)
    listed, holders = list(wordings), defaultdict[tuple[str, str], list[int]](list)
    for number, words in enumerate(listed):
        for pair in set(pairwise(words)):
            holders[pair].append(number)
    shared = Counter(two for own in holders.values() if len(own) < _COMMON_FROM for two in combinations(own, 2))
    rows = []
    for first, second in ((listed[a], listed[b]) for (a, b), count in shared.items() if count >= 2):
        agents, others = ({row["agent"] for row in wordings[words]} for words in (first, second))
        if not agents & others and SequenceMatcher(None, first, second).ratio() >= _LIKENESS:
            one, other = wordings[first][0], wordings[second][0]
            rows.append((sorted(agents), one["place"], one["text"], sorted(others), other["place"], other["text"]))
    side = {"agents": pl.List(pl.String), "place": pl.String, "text": pl.String}
    return pl.DataFrame(sorted(rows), side | {f"other_{name}": kind for name, kind in side.items()}, orient="row")
