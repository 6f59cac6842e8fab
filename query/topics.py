"""`Memory.topics`: what the memory is about, and how that changes."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from ..analysis.search.filters import Moment, build_filters
from ..analysis.topics import reading, trends
from ..analysis.topics.fitting import CLUSTERED, fit_chunks
from ..analysis.topics.model import NoTopicsError
from ..analysis.topics.summaries import label_sample, summarise, texts_of
from ..analysis.topics.use import topic_use
from ..analysis.view import View
from ..store.cleaning.redaction import redacted
from ..store.errors import UsageError
from ..store.hashing import digest
from ..store.journal.database import Journal, insert, timestamp
from ..store.settings.file import changed
from .reader import Reader

_MAX_NAME_CHARACTERS = 80
Frame = pl.DataFrame


class Topics:
    """Labels, sizes and examples use only the text that this agent and audience may see."""

    def __init__(self, reader: Reader) -> None:
        self._read = reader.read

    def list(self) -> Frame:
        """Themes and the topics inside them, largest first."""
        return self._read(lambda view: view.derived(reading.visible_topics))

    def status(self) -> dict[str, Any]:
        """How stale the topics are, or why there are none. `summary` says it in words."""
        return self._read(reading.freshness)

    def members(self, topic_id: int, order: str = "typicality", offset: int = 0, limit: int = 20) -> Frame:
        """A page of a topic's or theme's chunks, by `typicality`, by outlier `score`, or by `date`, newest first."""
        return self._read(lambda view: reading.members(view, topic_id, order, offset, limit))

    def points(self, limit: int | None = None) -> Frame:
        """Chunks with their place on the map, topic, theme, date, source and worst finding."""
        return self._read(lambda view: reading.points(view, limit))

    def review(self, topic_id: int) -> dict[str, Any]:
        """Samples of `typical` and `borderline` members, and their `shared_defects`."""
        return self._read(lambda view: reading.review(view, topic_id))

    def rename(self, topic_id: int, name: str) -> None:
        """Give a topic your own label, which survives refits. An empty name takes it back."""

        def call(view: View) -> None:
            view.access.require_owner("name topics")
            reading.topic_row(view, topic_id)
            if len(name) > _MAX_NAME_CHARACTERS:
                raise UsageError(f"A name may hold {_MAX_NAME_CHARACTERS} characters, and this has {len(name):,}.")
            Journal(view.home).add(
                "topic_names", {"at": timestamp(), "topic_id": topic_id, "name": redacted(" ".join(name.split()))}
            )

        self._read(call)

    def use(self) -> Frame:
        """Each topic's share of the prompt, of what people say, and of corrections. `gap` marks those far apart."""
        return self._read(topic_use)

    def weekly(self) -> Frame:
        """Dated chunks per topic and week."""
        return self._read(trends.weekly)

    def trends(self) -> Frame:
        """The topics that are `new`, `rising`, `fading` or `spiking`, strongest first."""
        return self._read(trends.movements)

    def compare(self, first: tuple[Moment, Moment], second: tuple[Moment, Moment]) -> Frame:
        """Each topic's share of two periods, each given as its first and last date."""

        def call(view: View) -> Frame:
            periods: Any = [build_filters(view, since=start, until=end) for start, end in (first, second)]
            return trends.compare(view, *((period.since, period.until) for period in periods))

        return self._read(call)

    def worth_writing_down(self, limit: int = 5, *, peek: bool = False) -> Frame:
        """Recurring topics that no curated file covers. Each is offered once a day. `peek` shows all, and records nothing."""

        def call(view: View) -> Frame:
            found = trends.uncovered(view)
            if peek:
                return found.head(limit)
            offer = {"day": timestamp()[:10], "reader": digest(view.access)}
            with Journal(view.home).writing() as connection:
                connection.execute("delete from topic_offers where day < :day", offer)
                offered = [
                    row[0]
                    for row in connection.execute("select topic_id from topic_offers where reader = :reader", offer)
                ]
                found = found.filter(~pl.col("topic_id").is_in(offered)).head(limit)
                for topic_id in found["topic_id"]:
                    insert(connection, "topic_offers", offer | {"topic_id": topic_id})
            return found

        return self._read(call)

    def try_fit(self, chunk_ids: Sequence[str] | pl.Series | None = None, **settings: Any) -> tuple[Frame, Frame]:
        """Topics and points for other `[topics]` settings, or for some chunks alone. Nothing published changes.

        When the chunks hold no topics, UsageError says why.
        """

        def call(view: View) -> tuple[Frame, Frame]:
            chunks = view.frame(CLUSTERED)
            chunks = chunks if chunk_ids is None else chunks.filter(pl.col("chunk_id").is_in([*chunk_ids]))
            try:
                _, places = fit_chunks(view.index, chunks, changed(view.settings.topics, settings))
            except NoTopicsError as error:
                raise UsageError(str(error)) from None
            members = places.rename({"topic": "topic_id"})
            texts = texts_of(view.chunks(label_sample(members)["chunk_id"].to_list()))
            topics = summarise(members, texts, {})
            placed = members.select("chunk_id", "x", "y", "topic_id", "is_outlier").join(
                topics.select("topic_id", topic="label", theme="label"), on="topic_id"
            )
            described = reading.points(view).drop("x", "y", "topic_id", "is_outlier", "topic", "theme")
            return topics, placed.join(described, on="chunk_id", how="left")

        return self._read(call)
