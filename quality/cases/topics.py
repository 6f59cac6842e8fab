"""Each topic, to be named."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import Field

from ...analysis.topics.stage import topic_case
from ...analysis.view import View
from ...store.access import literals
from ..reading.checking import HIDDEN, RejectedError, flat
from .chats import MAY_BE_SENT, sendable
from .packing import Case, CaseVerdict, Reading, Scope, clipped

_PASSAGES = 6
_SENDABLE = f"document_id in ({MAY_BE_SENT}) or (kind = 'note' and list_contains($own, corpus) and path ilike '%.md')"
# Keywords come from all of a topic's members, so they go only if all of those may.
_WHOLLY_SENDABLE = f"""select id from (select unnest([topic_id, parent_id]) as id, {_SENDABLE} as may_go
    from chunk_topics join chunks using (chunk_id) join topics using (topic_id)) group by 1 having bool_and(may_go)"""


class TopicVerdict(CaseVerdict):
    name: Annotated[str, Field(min_length=1, max_length=60)]


def _cases(view: View, scope: Scope) -> Iterator[Case]:
    topics, whole = (
        view.rows("from topics order by size desc, topic_id"),
        set(view.frame(_WHOLLY_SENDABLE, sendable(scope))["id"]),
    )
    wanted = literals(one for topic in topics for one in topic["representative_ids"])
    chunks = {
        row["chunk_id"]: row
        for row in view.rows(f"from chunks where chunk_id in {wanted} and ({_SENDABLE})", sendable(scope))
    }
    for topic in topics:
        if own := [chunks[one] for one in topic["representative_ids"] if one in chunks][:_PASSAGES]:
            lines = [(clipped(chunk["context"], 60) or "passage", clipped(chunk["text"], 300)) for chunk in own]
            lines += [("keywords", ", ".join(topic["keywords"]))] if topic["topic_id"] in whole else []
            files = [f"{chunk['corpus']}:{chunk['path']}" for chunk in own]
            yield Case(topic_case(topic), own[0]["agent"], "Topics", lines, "\n".join(text for _, text in lines), files)


def _checked(verdict: TopicVerdict, _: Case) -> dict[str, Any]:
    if HIDDEN.search(verdict.name) or not flat(verdict.name):
        raise RejectedError("Its `name` is blank, or has hidden characters.")
    return {"name": flat(verdict.name)}


TOPICS = Reading("topics", TopicVerdict, _cases, _checked)
