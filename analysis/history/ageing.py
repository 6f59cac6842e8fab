"""Questions about how a memory ages."""

from pathlib import Path

import polars as pl

from ...sources.history.git import Repositories
from ...sources.tools.memory_files import clean_lines, fingerprint
from ...store.cleaning.expunged import Cleaner
from ...store.decoding import decode
from ...store.errors import UsageError, require_choice
from ...store.journal.database import Journal
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..topics.reading import visible_topics
from ..view import View

_STEPS = """(select *, characters - lag(characters, 1, 0) over (partition by document_id order by number) as step
    from file_history where is_prompt)"""
_SIZES = f"""select agent, day, sum(step) over (partition by agent order by day)::bigint as characters
    from (select agent, changed_at::date as day, sum(step) as step from {_STEPS} group by all) order by agent, day"""
# The pace is that of the 30 days before the agent's last change, so that a memory which is no longer written still has one.
_GROWTH = """with ends as (select agent, max(changed_at) as last from file_history group by 1),
    paces as (select document_id, arg_max(characters, number) as characters,
            greatest(min(changed_at), any_value(last) - interval 30 day) as since,
            coalesce(arg_max(characters, number) filter (changed_at <= last - interval 30 day), arg_min(characters, number)) as before,
            date_diff('day', since, any_value(last)) as days
        from file_history join ends using (agent) where is_prompt group by 1),
    limits as (select document_id, agent, path, min(room / size) as room_share, arg_min(size_limit, room / size) as size_limit,
            arg_min(unit, room / size) as unit from prompt_files where size > 0 group by all)
    select agent, path, characters, case when days >= 3 then round((characters - before) / days)::bigint end as characters_a_day,
        size_limit, unit, case when room_share <= 0 then 0
            when characters_a_day > 0 then ceil(room_share * characters / characters_a_day)::bigint end as days_to_limit
    from paces join limits using (document_id) order by days_to_limit nulls last, characters desc"""
_LIFETIMES = """with lines as (select h.*, date_diff('hour', first_seen, coalesce(last_seen, now())) / 24 as days,
            date_diff('day', first_seen, now()) >= 30 as is_old_enough from line_history h)
    select agent, {name}, count(*) as versions, count(*) filter (last_seen is null) as standing,
        round(median(days) filter (last_seen is not null), 1) as median_days_until_changed,
        round(avg((days >= 30)::int) filter (is_old_enough), 2) as share_lasting_30_days
    from lines {join} group by all order by versions desc, 2"""
# A line that is gone has no vector, so it takes the topic that holds most of what was written with it.
_WITH_TOPICS = f"""join (select h.document_id, first_seen, mode(label) as topic from line_history h
        join {ACCEPTED_BLOCKS} b on b.document_id = h.document_id and line between start_line and end_line
        join chunk_topics t on t.chunk_id = served_as join topics using (topic_id) group by all) using (document_id, first_seen)"""
_WRONG = f"""with wrong as (select v.agent, v.path, v.start_line as line, v.subject,
        greatest(min(b.event_time), min(written_at)) as wrong_since
        from line_verdicts v join (select document_id, start_line, written_at from standing_lines) using (document_id, start_line)
        cross join unnest(evidence) as cited(citation)
        join {ACCEPTED_BLOCKS} b on regexp_replace(citation, ':\\d+(-\\d+)?$', '') = b.corpus || ':' || b.path
            and try_cast(regexp_extract(citation, ':(\\d+)(-\\d+)?$', 1) as bigint) between b.start_line and b.end_line
        where verdict = 'outdated' and b.event_time_basis != 'mtime' and v.document_id in (select document_id from prompt_files)
            and verdict_id not in (select details ->> 'verdict_id' from findings where status = 'dismissed' and rule = 'read_outdated')
        group by all)
    select *, date_diff('day', wrong_since, now()) as days,
        (select count(*) filter (asked_at >= wrong_since) from exchanges e where e.agent = wrong.agent having count(*) > 0) as turns
    from wrong order by days desc, path, line"""
_CLEAN_UPS = f"""with sizes as (select *, lag(characters) over (partition by agent order by day) as before from ({_SIZES})),
    rates as (select agent, day, count(*) filter (feedback = 'correction') as corrections, count(feedback) as reactions
        from exchanges join (select exchange_id, feedback from response_audits) using (exchange_id) group by all)
    select agent, day, before, characters as after,
        (select min(later.day) from sizes later where later.agent = s.agent and later.day > s.day
            and later.characters >= s.before) - day as days_to_grow_back,
        (select round(sum(corrections) / nullif(sum(reactions), 0), 2) from rates r
            where r.agent = s.agent and r.day between s.day - 28 and s.day - 1) as corrected_before,
        (select round(sum(corrections) / nullif(sum(reactions), 0), 2) from rates r
            where r.agent = s.agent and r.day between s.day + 1 and s.day + 28) as corrected_after
    from sizes s where characters <= 0.9 * before order by day desc"""


def prompt_sizes(view: View) -> pl.DataFrame:
    return view.frame(_SIZES)


def growth(view: View) -> pl.DataFrame:
    return view.frame(_GROWTH)


def lifetimes(view: View, by: str) -> pl.DataFrame:
    require_choice("grouping", by, ("file", "topic"))
    if by == "topic":
        view.derived(visible_topics)
    return view.frame(_LIFETIMES.format(name="path" if by == "file" else "topic", join=_WITH_TOPICS * (by == "topic")))


def wrong_lines(view: View) -> pl.DataFrame:
    return view.frame(_WRONG)


def clean_ups(view: View) -> pl.DataFrame:
    return view.frame(_CLEAN_UPS)


def text_of_version(view: View, version_id: str) -> str | None:
    """None where Git does not have it, or it has been forgotten."""
    found = view.rows(
        "select h.*, root from line_history h join corpora using (corpus) where version_id = ?", [version_id]
    )
    if not found:
        raise UsageError(f"No line has the version {version_id!r}. `memlens history PATH` lists them.")
    row, corpus = found[0], view.settings.corpora.get(found[0]["corpus"])
    file = Path(row["root"], row["path"])
    if not (corpus and corpus.git and row["added_in"] and (repository := Repositories().holding(file.parent))):
        return None
    content = repository.content(f"{row['added_in']}:{file.relative_to(repository.folder).as_posix()}")
    text = "\n".join(clean_lines(decode(content, corpus.encoding).text))
    pairs = zip(text.split("\n"), Cleaner.load(Journal(view.home)).text(text).split("\n"), strict=True)
    return next((shown.strip() for line, shown in pairs if fingerprint(line) == row["text_hash"]), None)
