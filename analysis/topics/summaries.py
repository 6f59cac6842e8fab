"""Describe topics from their members. Given only what an audience may see, it tells nothing else."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from ...store.tables.topics import TOPICS
from .labels import Text, distinct_labels, keywords, titles_of

MEMBERS = "select chunk_id, topic_id, is_outlier, membership, is_routine, text_hash from chunk_topics join chunks using (chunk_id)"
_TEXTS_PER_LABEL = 60
_EXAMPLES = 5
Words = Mapping[int, Sequence[str]]


def label_sample(members: pl.DataFrame) -> pl.DataFrame:
    """Distinct texts, so that a line repeated a thousand times counts once."""
    ranked = members.sort("is_outlier", "text_hash", "chunk_id").unique(
        ["topic_id", "text_hash"], keep="first", maintain_order=True
    )
    return ranked.group_by("topic_id", maintain_order=True).head(_TEXTS_PER_LABEL)


def texts_of(chunks: Iterable[Mapping[str, Any]]) -> dict[str, Text]:
    return {chunk["chunk_id"]: Text(chunk["text"], titles_of(chunk)) for chunk in chunks}


def _still_present(earlier: Words, groups: Mapping[int, Sequence[Text]]) -> Words | None:
    for group, texts in groups.items():
        written = " ".join(text.whole for text in texts).lower()
        if not earlier.get(group) or any(word not in written for word in " ".join(earlier[group]).lower().split()):
            return None
    return {group: earlier[group] for group in groups}


def _labels_that_stand(earlier: Mapping[int, str], groups: Mapping[int, Sequence[Text]]) -> dict[int, str]:
    return {
        group: label
        for group, label in earlier.items()
        if group in groups and _still_present({group: [label.replace(" and ", " ")]}, {group: groups[group]})
    }


def summarise(
    members: pl.DataFrame,
    texts: Mapping[str, Text],
    parents: Mapping[int, int | None],
    earlier: Words | None = None,
    earlier_labels: Mapping[int, str] | None = None,
) -> pl.DataFrame:
    """Rows of `topics`. `members` is as MEMBERS gives, and `texts` holds those of its `label_sample`.

    The earlier keywords and labels stay for as long as each of their words is still in its topic's text.
    """
    sampled: dict[int, list[Text]] = defaultdict(list)
    for topic_id, chunk_id in (
        label_sample(members).sort("topic_id", maintain_order=True).select("topic_id", "chunk_id").iter_rows()
    ):
        sampled[topic_id].append(texts[chunk_id])
    by_theme: dict[int, list[Text]] = defaultdict(list)
    for topic_id, found in sampled.items():
        if (parent := parents.get(topic_id)) is not None:
            by_theme[parent] += found
    themed = members.with_columns(
        pl.col("topic_id").replace_strict(parents, default=None, return_dtype=pl.Int64)
    ).drop_nulls("topic_id")
    rows, taken = [], {"routine logs"}
    routine = members.filter("is_routine")["topic_id"].unique().to_list()
    for level, groups, frame in (("theme", by_theme, themed), ("topic", sampled, members)):
        kept_words = _still_present(earlier or {}, groups)
        words, labels = kept_words or keywords(groups), _labels_that_stand(earlier_labels or {}, groups)
        labels = {group: label for group, label in labels.items() if kept_words and label.lower() not in taken}
        taken.update(map(str.lower, labels.values()))
        labels |= distinct_labels(groups, {group: words[group] for group in words if group not in labels}, taken)
        labels |= {one: "Routine logs" for one in routine if one in groups}
        for (topic_id,), own in frame.sort("membership", "chunk_id", descending=True).group_by(
            "topic_id", maintain_order=True
        ):
            distinct = own.unique("text_hash", keep="first", maintain_order=True)
            core = distinct.filter(~pl.col("is_outlier"))["chunk_id"].to_list() or distinct["chunk_id"].to_list()
            rows.append(
                {
                    "topic_id": topic_id,
                    "parent_id": parents.get(topic_id),
                    "level": level,
                    "label": labels[topic_id],
                    "keywords": words[topic_id],
                    "size": len(own),
                    "distinct_texts": len(distinct),
                    "outliers": own["is_outlier"].sum(),
                    "representative_ids": core[:_EXAMPLES],
                    "borderline_ids": core[_EXAMPLES:][::-1][:_EXAMPLES],
                }
            )
    return pl.DataFrame(rows, TOPICS.polars_schema).sort("size", "topic_id", descending=[True, False])
