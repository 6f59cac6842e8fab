"""Duplicates. Copies are grouped by their wording, and those groups are joined where they differ by little.

The wordings are sorted in the warehouse, so only the notes that repeat are held in memory.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import polars as pl

from ...models.judges.interface import Answer
from ...models.judges.statements import parse
from ...models.sameness import is_repeat, wording
from ...store.warehouse import Warehouse
from .finding import ROWS_PER_BATCH, Audit, Finding, Row, excerpt, where
from .pairing import Judged, Said, with_subject

_REWORDING_FROM = 0.7
_NOTES = "kind = 'note' and not is_prompt and not is_code and block != 'front_matter'"
_KEPT = (
    *("chunk_id", "corpus", "agent", "scope", "document_id", "path", "start_line", "end_line", "position"),
    *("text", "event_time", "is_curated"),
)
_WORDINGS = {"number": pl.Int64, **dict.fromkeys(("chunk_id", "agent", "words", "text"), pl.String)}

Key = tuple[str, str]
"""An agent, and a wording."""
Link = tuple[Key, Key, Answer]


def find_duplicates(audit: Audit, pairs: Sequence[Judged]) -> Iterator[Finding]:
    warehouse = audit.build.warehouse
    _keep_wordings(audit)
    groups: dict[Key, list[Key]] = {}
    joined_by: dict[Key, Answer] = {}
    for one, other, answer in (*_rewordings(warehouse, pairs), *_near_copies(warehouse)):
        if (group := groups.setdefault(one, [one])) is not (joined := groups.setdefault(other, [other])):
            group += joined
            groups |= dict.fromkeys(joined, group)
            joined_by[other] = answer
    copies = _copies(audit, list(groups))
    for keys in {group[0]: group for group in (groups.get(key, [key]) for key in copies)}.values():
        if len(members := [chunk for key in keys for chunk in copies[key]]) > 1:
            answers = [joined_by[key] for key in keys if key in joined_by] or [Answer("rule", {"duplicate": 1.0})]
            weakest = min(answers, key=lambda answer: answer.probabilities["duplicate"])
            yield _duplicate_finding(members, weakest, is_exact=len(keys) == 1)
    warehouse.execute("drop table wordings")


def _keep_wordings(audit: Audit) -> None:
    def rows() -> Iterator[tuple[int, str, str, str, str]]:
        for number, chunk in enumerate(audit.chunks(_NOTES)):
            text = with_subject(chunk, chunk["text"])
            if len(words := wording(text).words) >= 3 and not chunk["text"].rstrip("*_").endswith(":"):
                yield number, chunk["chunk_id"], chunk["agent"], " ".join(words), text

    warehouse, found = audit.build.warehouse, rows()
    warehouse.keep("wordings", pl.DataFrame(schema=_WORDINGS))
    while batch := list(islice(found, ROWS_PER_BATCH)):
        with warehouse.lend(incoming=pl.DataFrame(batch, _WORDINGS, orient="row")):
            warehouse.execute("insert into wordings from incoming")


def _rewordings(warehouse: Warehouse, pairs: Sequence[Judged]) -> list[Link]:
    alike = [
        (a.chunk["chunk_id"], b.chunk["chunk_id"], answer) for a, b, answer in pairs if _is_rewording(a, b, answer)
    ]
    query = "select chunk_id, agent, words from wordings where chunk_id in (select unnest(?::varchar[]))"
    rows = warehouse.rows(query, [[chunk_id for pair in alike for chunk_id in pair[:2]]])
    keys = {chunk_id: (agent, words) for chunk_id, agent, words in rows}
    return [(keys[one], keys[other], answer) for one, other, answer in alike if one in keys and other in keys]


def _near_copies(warehouse: Warehouse) -> Iterator[Link]:
    """Sorted by their first words, and then by their last, near copies stand next to each other."""
    for order in ("words", "array_to_string(list_reverse(string_split(words, ' ')), ' ')"):
        query = (
            f"select agent, words, arg_min(text, number) from wordings group by agent, words order by agent, {order}"
        )
        for one, other in pairwise(warehouse.stream(query)):
            if one[0] == other[0] and is_repeat(one[2], other[2]):
                yield one[:2], other[:2], Answer("rule", {"duplicate": 0.9})


def _copies(audit: Audit, linked: list[Key]) -> dict[Key, list[Row]]:
    """The notes of each wording that is linked to another, or written more than once."""
    warehouse = audit.build.warehouse
    with warehouse.lend(linked=pl.DataFrame(linked, dict.fromkeys(("agent", "words"), pl.String), orient="row")):
        warehouse.execute(
            """delete from wordings where (agent, words) not in (
                from linked union select agent, words from wordings group by all having count(*) > 1)"""
        )
    keys = {
        chunk_id: (agent, words)
        for chunk_id, agent, words in warehouse.rows("select chunk_id, agent, words from wordings")
    }
    copies: dict[Key, list[Row]] = defaultdict(list)
    for chunk in audit.chunks("chunk_id in (select chunk_id from wordings)"):
        copies[keys[chunk["chunk_id"]]].append({name: chunk[name] for name in _KEPT})
    return copies


def _is_rewording(older: Said, newer: Said, answer: Answer) -> bool:
    """Whatever the judge says, a changed number, name or negation is not a duplicate."""
    first, second = parse(older.text), parse(newer.text)
    return (
        answer.probabilities.get("duplicate", 0) >= _REWORDING_FROM
        and older.is_whole_chunk
        and newer.is_whole_chunk
        and (first.numbers.keys(), first.is_negated) == (second.numbers.keys(), second.is_negated)
        and first.names <= second.stems
        and second.names <= first.stems
    )


def _duplicate_finding(members: list[Row], answer: Answer, is_exact: bool) -> Finding:
    # The copy to keep is a curated one, else the fullest, else the first to be written.
    members = sorted(
        members,
        key=lambda c: (
            not c["is_curated"],
            -len(wording(c["text"]).words),
            len(c["text"]),
            c["event_time"],
            c["path"],
            c["position"],
        ),
    )
    kept, others = members[0], members[1:]
    shown = ", ".join(map(where, others[:5])) + (f" and {len(others) - 5:,} more" if len(others) > 5 else "")
    return Finding(
        "duplicate",
        "The same note written more than once",
        "merge",
        answer.probabilities["duplicate"],
        f"{excerpt(kept['text'])} stands {len(members):,} times: also at {shown}. Copies are not corroboration.",
        f"Keep the copy at {where(kept)}, list the other places beside it, and remove them.",
        members,
        details={"is_exact": is_exact, "merged_text": kept["text"], "sources": list(map(where, members))},
        judge=answer.judge,
        exposure=min(len(others), 25) ** 0.5,
    )
