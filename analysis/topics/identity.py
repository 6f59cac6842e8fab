"""Carry topic ids from one fit to the next, and record splits and merges.

Each topic leaves a sample of its members in the journal, so ids also survive a rebuild or a change of model.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ...store.journal.database import Journal, insert, timestamp

_ANCHORS = 100
_SAME_SHARE, _PART_SHARE = 0.2, 0.3
Members = Mapping[int, Sequence[str]]
"""For each group of a fit, the text hashes of its members."""


def assign_ids(journal: Journal, level: str, groups: Members) -> dict[int, int]:
    """`level` is `topic` or `theme`."""
    group_of = {member: group for group, members in groups.items() for member in members}
    earlier = journal.rows("select topic_id, size, anchors from topic_anchors where level = ? and is_current", level)
    shares: dict[tuple[int, int], float] = {}
    for row in earlier:
        survivors = [group_of[anchor] for anchor in json.loads(row["anchors"]) if anchor in group_of]
        shares |= {(row["topic_id"], group): count / len(survivors) for group, count in Counter(survivors).items()}
    sizes = {row["topic_id"]: row["size"] for row in earlier}
    ids: dict[int, int] = {}
    # The largest overlaps choose first, so in a merge the larger topic keeps its id, and in a split the larger part.
    for (old, group), share in sorted(shares.items(), key=lambda item: (-item[1] * sizes[item[0][0]], item[0])):
        if share >= _SAME_SHARE and group not in ids and old not in ids.values():
            ids[group] = old
    with journal.writing() as connection:
        last = connection.execute("select coalesce(max(topic_id), 0) from topic_anchors").fetchone()[0]
        fresh = sorted(groups.keys() - ids.keys(), key=lambda group: (-len(groups[group]), group))
        ids |= {group: last + number for number, group in enumerate(fresh, 1)}
        connection.execute("update topic_anchors set is_current = 0, anchors = '[]' where level = ?", [level])
        for group, members in groups.items():
            row = {"topic_id": ids[group], "level": level, "size": len(members), "is_current": 1}
            insert(connection, "topic_anchors", row | {"anchors": json.dumps(sorted(members)[:_ANCHORS])}, "replace")
        for event in _events(shares, ids, set(sizes)) if earlier and level == "topic" else ():
            insert(connection, "topic_events", {"at": timestamp(), **event})
    return ids


def _events(shares: Mapping[tuple[int, int], float], ids: Mapping[int, int], earlier: set[int]) -> list[dict[str, Any]]:
    heirs: dict[int, list[int]] = defaultdict(list)
    origins: dict[int, list[int]] = defaultdict(list)
    for (old, group), share in sorted(shares.items(), key=lambda item: -item[1]):
        if share >= _PART_SHARE:
            heirs[old].append(ids[group])
            origins[ids[group]].append(old)
    events = [
        ("split", new, origins[new][0]) if origins[new] else ("new", new, None)
        for new in sorted(set(ids.values()) - earlier)
    ]
    events += [
        ("merged", old, heirs[old][0]) if heirs[old] else ("ended", old, None)
        for old in sorted(earlier - set(ids.values()))
    ]
    return [dict(zip(("event", "topic_id", "other_topic_id"), event, strict=True)) for event in events]


def given_names(journal: Journal) -> dict[int, str]:
    """A name follows its topic into a merge, unless the topic that it joined has its own."""
    names = {row["topic_id"]: row["name"] for row in journal.rows("select topic_id, name from topic_names order by id")}
    for row in journal.rows("select topic_id, other_topic_id from topic_events where event = 'merged' order by rowid"):
        if names.get(row["topic_id"]):
            names.setdefault(row["other_topic_id"], names[row["topic_id"]])
    return {topic_id: name for topic_id, name in names.items() if name}
