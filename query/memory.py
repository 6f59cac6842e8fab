"""The front of the query module. The work is done in `analysis` and `quality`."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ..analysis import citations
from ..analysis.alerts.digest import digest_of
from ..analysis.citations import Passage
from ..analysis.fleet import drifted_rules
from ..analysis.knowledge.pages import with_entities
from ..analysis.knowledge.strength import record_uses
from ..analysis.mood import label_of, mood_at
from ..analysis.search import RELEVANT_SCORE, engine, evaluation, feedback
from ..analysis.search.evaluation import Evaluation
from ..analysis.search.filters import Moment, build_filters, moment
from ..analysis.search.hints import Hints, Turn
from ..analysis.search.hits import Hits
from ..analysis.search.request import Mode, Search, takes_fields_of
from ..analysis.usage.blame import blame
from ..analysis.view import View
from ..quality.review.claims import ClaimReview, review_claim
from ..store.access import Access
from ..store.errors import UsageError, require_choice
from ..store.home import Home
from ..store.warehouse import snapshots
from ..store.warehouse.database import Parameters
from .alerts import Alerts
from .cards import Cards
from .files import Attachments, Reports
from .findings import Findings
from .hinting import hints_for_turn
from .history import History
from .knowledge import Knowledge
from .meetings import Meetings
from .people import People
from .preferences import Preferences
from .reader import Reader, run_sql
from .responses import Responses
from .topics import Topics
from .usage import Usage


class Memory:
    """An agent's memory as last published. It never blocks a run, and each call sees the newest snapshot.

    `agent` limits every call to one agent. `audience` is `owner`, `shared` or `public`, and sees its own level
    and below. Wrong arguments raise UsageError, and other faults MemlensError. Safe to share between threads.
    """

    def __init__(
        self, home: str | os.PathLike[str] | None = None, agent: str | None = None, audience: str = "owner"
    ) -> None:
        self._reader = Reader(Home.locate(home), Access(agent, audience))
        self.findings = Findings(self._reader)
        self.topics = Topics(self._reader)
        self.people = People(self._reader)
        self.responses = Responses(self._reader)
        self.usage = Usage(self._reader)
        self.history = History(self._reader)
        self.cards = Cards(self._reader)
        self.knowledge = Knowledge(self._reader)
        self.attachments = Attachments(self._reader)
        self.reports = Reports(self._reader)
        self.meetings = Meetings(self._reader)
        self.preferences = Preferences(self._reader)
        self.alerts = Alerts(self._reader)

    @takes_fields_of(Search)
    def search(self, asked: Search) -> Hits:
        """The best `k` passages, as a list whose `notices` say anything unusual about the search.

        `mode` is `hybrid`, `vector` or `keyword`; only `hybrid` is reranked unless `rerank` says otherwise.
        `since` and `until` include their dates. `as_of` leaves out all that is later, and is what "last month"
        counts from. `related` appends chunks from the first hit's topic. `entities` gives each hit the entities
        that it names. Skills are searched only when their corpus is named.
        """

        def call(view: View) -> Hits:
            hits, best_score = engine.search(view, engine.Request.of(view, asked))
            feedback.log_query(view, asked.query, best_score)
            record_uses(view.home, (hit.item_id for hit in hits if hit.score >= RELEVANT_SCORE))
            return with_entities(view, hits) if asked.entities else hits

        return self._reader.read(call)

    def get(self, citation: str, *, offset: int = 0, max_characters: int = 8000, context_lines: int = 0) -> Passage:
        """A page of the indexed copy at a hit's `citation` or `chunk_id`. Without lines, the whole document."""
        return self._reader.read(lambda view: citations.read(view, citation, offset, max_characters, context_lines))

    def blame(self, citation: str) -> pl.DataFrame:
        """Return for each cited line of a note who had it written and when, when it was last read, and its commit.

        What no transcript or commit shows is null.
        """
        return self._reader.read(lambda view: blame(view, citation))

    def sql(self, query: str, parameters: Parameters = None) -> pl.DataFrame:
        """One read-only DuckDB query over the tables. For the owner only."""
        return self._reader.read(lambda view: run_sql(view, query, parameters))

    def export(self, folder: str | os.PathLike[str]) -> dict[str, int]:
        """Write each table, and `vectors`, as Parquet in a new or empty folder. Return the rows in each."""
        from .exporting import export

        return export(self._reader, Path(folder).expanduser().resolve())

    def drifted_rules(self) -> pl.DataFrame:
        """Return the lines of prompt files that some agents have in one wording, and others in a slightly different one."""
        return self._reader.read(drifted_rules)

    def feedback(self, query: str, chunk_id: str, rating: str, note: str | None = None) -> None:
        """Record in the journal that a hit was `good`, `bad` or `neutral` for a query."""
        self._reader.read(lambda view: feedback.record_feedback(view, query, chunk_id, rating, note))

    def evaluate(self, questions: str | os.PathLike[str], k: int = 5, *, mode: Mode = "hybrid") -> Evaluation:
        """Recall and MRR on a JSONL or CSV file with the fields `question` and `expected`. Nothing is logged."""
        asked = evaluation.read_questions(Path(questions))

        def call(view: View) -> Evaluation:
            filters = build_filters(view)
            return evaluation.evaluate(
                lambda text: engine.search(view, engine.Request(text, k, mode=mode, filters=filters))[0], asked, k
            )

        return self._reader.read(call)

    def hints(
        self,
        message: str,
        conversation_id: str,
        *,
        history: Sequence[str] = (),
        turn_id: str | None = None,
        compacted: bool = False,
        now: datetime | None = None,
        sender_id: str | None = None,
        channel: str | None = None,
        account: str | None = None,
        project: str | os.PathLike[str] | None = None,
        resuming: bool = False,
        host: str | None = None,
    ) -> Hints:
        """What to tell the agent before it answers `message`. Call it once a turn. It never raises.

        `history` is the text that is still in the agent's context. A retry with the same `turn_id` is not counted
        as a new turn. `compacted` says that the context was compacted since the last turn. `sender_id` is the sender's id
        on `channel` and `account`, or a person's id, and brings their saved blurb once in this conversation. `project` is a
        coding agent's working folder, and keeps out the notes of other projects. `resuming` asks for the date and the latest
        notes, as after a pause. What `host` puts into the prompt is never hinted, nor without it what any host does.
        """
        reader, when = self._reader, (now or datetime.now(UTC)).astimezone(UTC)
        earlier = [history] if isinstance(history, str) else history
        folder = Path(os.path.realpath(project)) if project else None
        turn = Turn(message, conversation_id, earlier, when, compacted, project=folder, is_resuming=resuming, host=host)
        sender = (sender_id, channel, account) if sender_id else None
        return hints_for_turn(reader.home, reader.access, reader.view, turn, turn_id, sender)

    def review_claim(self, claim: str, citations: Sequence[str], *, dry_run: bool = False) -> ClaimReview:
        """Whether up to three citations, 6,000 characters in all, support a claim. It writes nothing."""
        cited = [citations] if isinstance(citations, str) else citations
        return self._reader.read(lambda view: review_claim(view, claim, cited, dry_run))

    def digest(self, period: str = "day", *, until: Moment | None = None) -> dict[str, Any]:
        """Return what the memory `gained` in the last `day` or `week`, what `broke`, what was `fixed`, its `recall`, and that as `text`."""
        require_choice("period", period, ("day", "week"))

        def call(view: View) -> dict[str, Any]:
            zone = view.settings.timezone
            end = (moment(until, "until", zone, is_end=True) or datetime.now(UTC)).astimezone(ZoneInfo(zone))
            return digest_of(view, end - timedelta(7 if period == "week" else 1), end)

        return self._reader.read(call)

    def mood(self, at: Moment | None = None) -> pl.DataFrame:
        """Return each agent's `mood` from -1 to 1 and its `label`, now or at that time. The table `moods` has its history."""

        def call(view: View) -> pl.DataFrame:
            view.access.require_owner("see the mood")
            if not view.settings.mood.enabled:
                raise UsageError(
                    f"Mood is off. Set `enabled = true` under `[mood]` in {view.home.settings}, and run again."
                )
            when = moment(at, "at", view.settings.timezone, is_end=True)
            moods = [(agent, mood_at(view, agent, when)) for agent in sorted(view.values("agent"))]
            rows = [(agent, mood, None if mood is None else label_of(mood)) for agent, mood in moods]
            return pl.DataFrame(rows, {"agent": pl.String, "mood": pl.Float64, "label": pl.String}, orient="row")

        return self._reader.read(call)

    def warm_up(self) -> None:
        """Load the index and the models now, so that the first hints do not spend their deadline on it."""
        self._reader.read(lambda view: engine.rank(view, engine.Request("warm up", filters=build_filters(view))))

    def status(self) -> dict[str, Any]:
        """When the snapshot was published, its model, and the corpora that this audience can see."""

        def call(view: View) -> dict[str, Any]:
            return {
                "published_at": datetime.fromisoformat(snapshots.current(view.home).published_at),
                "model": view.encoder.name,
                "agent": view.access.agent,
                "audience": view.access.audience,
                "corpora": view.rows(
                    """select corpus, agent, count(distinct document_id) as documents, count(*) as chunks,
                        min(event_time) as oldest, max(event_time) as newest
                    from chunks group by all order by all"""
                ),
            }

        return self._reader.read(call)


def reader_of(memory: Memory) -> Reader:
    """Return the access layer behind a `Memory`, for the report and the servers. It is not part of the public surface."""
    return memory._reader


def for_pages(home: Home, access: Access) -> Memory:
    """Return a `Memory` for the report and the explorer. A page for others quotes nothing that looks sensitive."""
    memory = Memory(home.root, access.agent, access.audience)
    reader_of(memory).withholds_sensitive = access.audience != "owner"
    return memory
