"""Memory in use: searches, writes, files that are never read, the cost of the prompt files, and whether saving a rule helped."""

from typing import Any

import polars as pl

from ...sources.tools.memory_files import is_memory_file
from ..view import View

_DAYS_IN_A_MONTH = 30
_ACTIONS = """select agent, action, count(*) as events, count(*) filter (outcome = 'ok') as ok,
        count(*) filter (outcome = 'failed') as failed,
        count(*) filter (hit_count = 0) as empty, max(happened_at) as last_at
    from memory_events group by agent, action order by agent, list_position(['search', 'read', 'write', 'edit'], action)"""
_UNREAD = """select agent, corpus, path, root, strlen(text) as size from documents join (select corpus, root from corpora) using (corpus)
    where kind = 'note' and text is not null and agent in (select agent from tool_calls where outcome != 'unknown')
        and document_id not in (select document_id from prompt_files)
        and document_id not in (select note_id from memory_events where action = 'read' and note_id is not null)
    order by size desc, corpus, path"""
# Each call to the model carries the prompt files again. A transcript's channel tells its host, and OpenClaw has many channels.
_COST = f"""
    with calls as (
        select agent, case channel when 'claude-code' then 'claude_code' when 'codex' then 'codex' else 'openclaw' end as host,
            model_calls, input_tokens, output_tokens, cost, sent_at
        from messages where model_calls is not null
        qualify sent_at > max(sent_at) over (partition by agent) - interval {_DAYS_IN_A_MONTH} day),
    used as (
        select agent, host, sum(model_calls)::bigint as model_calls, sum(input_tokens + output_tokens) as all_tokens, sum(cost) as cost,
            min(sent_at) as first_at, max(sent_at) as last_at
        from calls group by all)
    select agent, host, tokens, model_calls, first_at, last_at, tokens * model_calls as tokens_sent,
        least(tokens_sent / all_tokens, 1) as share, cost * share as cost
    from used join (select agent, host, sum(tokens)::bigint as tokens from prompt_files where loaded != 'each_task' group by all)
    using (agent, host) order by agent, host"""
_RULES = """
    with saving as (
        select group_id, min(saved_at) as saved_at, arg_min(saved_citation, said_at) as saved_citation
        from standing_instructions where status = 'saved' group by 1),
    since as (select group_id, count(distinct exchange_id) as later from saving s join standing_instructions i using (group_id)
        join exchanges e on e.agent = i.agent and asked_at > s.saved_at group by 1)
    select group_id, agent, arg_min(text, (reader is null, statement is null, said_at)) as text, count(*) as times,
        s.group_id is not null as is_saved, s.saved_citation,
        s.saved_at, if(s.saved_at is null, null, count(*) filter (said_at <= s.saved_at)) as times_before,
        if(s.saved_at is null, null, count(*) filter (said_at > s.saved_at)) as times_after, max(said_at) as last_said_at,
        coalesce(min(later), 0) as exchanges_after,
        if(exchanges_after = 0, null, times_after = 0) as has_stopped
    from standing_instructions i left join saving s using (group_id) left join since using (group_id)
    group by group_id, s.group_id, agent, s.saved_citation, s.saved_at
    having bool_or(statement is not null or len(string_split(text, ' ')) > 5) order by times desc, last_said_at desc, group_id"""


def summary(view: View) -> dict[str, Any]:
    unread = [row for row in view.rows(_UNREAD) if is_memory_file(f"{row.pop('root')}/{row['path']}")]
    return {"actions": view.rows(_ACTIONS), "never_read": unread, "prompt_cost": view.rows(_COST)}


def rules(view: View) -> pl.DataFrame:
    return view.frame(_RULES)
