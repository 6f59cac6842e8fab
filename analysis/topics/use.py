"""What the agent is told about each topic, beside how often the topic comes up and goes wrong."""

import polars as pl

from ..view import View
from .reading import visible_topics

_USE = """with placed as (select c.*, topic_id from chunks c join chunk_topics using (chunk_id)),
    told as (select topic_id, sum(length(text)) as size from placed
        where document_id in (select document_id from prompt_files where loaded != 'description') group by 1),
    said as (select topic_id, document_id, message_position as position, message_ids from placed where role = 'user'),
    raised as (select topic_id, count(*) as messages from said group by 1),
    corrected as (select topic_id, count(distinct exchange_id) as corrections from said s join response_audits a
        on a.document_id = s.document_id and list_contains(message_ids, feedback_message_id) where feedback = 'correction' group by 1)
    select topic_id, label, coalesce(told.size / sum(told.size) over (), 0) as prompt_share,
        coalesce(messages / sum(messages) over (), 0) as conversation_share,
        coalesce(corrections / sum(corrections) over (), 0) as correction_share, coalesce(corrections, 0) as corrections,
        case when sum(messages) over () >= 20 and prompt_share >= 0.03 and conversation_share < prompt_share / 4 then 'told, seldom raised'
            when prompt_share < conversation_share / 4 and (conversation_share >= 0.05 or corrections >= 2)
                then 'raised, not told' end as gap
    from topics left join told using (topic_id) left join raised using (topic_id) left join corrected using (topic_id)
    where level = 'topic' order by gap is null, greatest(prompt_share, conversation_share, correction_share) desc, topic_id"""


def topic_use(view: View) -> pl.DataFrame:
    view.access.require_owner("compare the prompt with the conversations")
    view.derived(visible_topics)
    return view.frame(_USE)
