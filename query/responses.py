"""`Memory.responses`: how the agent's answers went, and whether its memory was the cause."""

from collections.abc import Callable
from datetime import date
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import polars as pl

from ..analysis.responses import rates
from ..analysis.responses.exchanges import conversations
from ..analysis.responses.old_lines import old_text
from ..analysis.search.filters import Moment, build_filters, moment
from ..analysis.view import View
from ..store.access import literal
from ..store.cleaning.redaction import redacted
from ..store.errors import UsageError, require_choice
from ..store.journal.database import Journal, timestamp
from ..store.tables.responses import GAP_KINDS, MEMORY_GAPS
from .reader import Reader

Result = TypeVar("Result")
_MAX_ANNOTATION_CHARACTERS = 120
_LISTED = """exchange_id, asked_at, agent, speaker, model, status, outcome, basis, feedback, is_dissatisfied, is_repeated,
    intensity, task, request, answer, reaction, conversation_id, feedback_message_id"""
_GAP_NAMES = [column.name for column in MEMORY_GAPS.public_columns]
_GAP_COLUMNS = ", ".join(_GAP_NAMES)
_LISTED_GAP_COLUMNS = ", ".join(f"g.{name}" for name in _GAP_NAMES if name not in ("document_id", "scope"))


def _with_old_text(view: View, gaps: pl.DataFrame) -> pl.DataFrame:
    old = pl.Series([old_text(view, gap) for gap in gaps.iter_rows(named=True)], dtype=pl.String)
    return gaps.drop("line_hashes").with_columns(old_text=old)


def _period(view: View, since: Moment | None, until: Moment | None) -> str:
    filters = build_filters(view, since=since, until=until)
    tests = [f"asked_at {sign} '{at.isoformat()}'" for sign, at in ((">=", filters.since), ("<", filters.until)) if at]
    return " and ".join(tests) or "true"


class Responses:
    """For the owner only. `since` and `until` include their dates."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def _read(self, call: Callable[[View], Result]) -> Result:
        self._reader.access.require_owner("see response audits")
        return self._reader.read(call)

    def coverage(self, *, since: Moment | None = None, until: Moment | None = None) -> pl.DataFrame:
        """Every exchange, counted by its outcome and basis, or by the reason that it was not graded."""
        return self._read(
            lambda view: view.frame(
                f"""select coalesce(outcome, 'not_graded') as outcome,
                    coalesce(basis, if(status = 'ready', 'not_covered', status)) as reason, count(*) as exchanges
                from ({rates.AUDITED}) where {_period(view, since, until)} group by all order by 1 desc, 3 desc, 2"""
            )
        )

    def unread(self) -> tuple[int, int]:
        """Return how many reactions no reader has judged, and how many there are."""
        query = (
            "select count(*) filter (not is_read), count(*) from response_audits where feedback_message_id is not null"
        )
        return self._read(lambda view: view.frame(query).row(0))

    def rates(
        self,
        by: str = "week",
        measure: str = "corrections",
        *,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> pl.DataFrame:
        """A rate by `day`, `week`, `person`, `model`, `task` or `topic`: `count` of `known`, with a 95% Wilson interval.

        `measure` is `corrections`, `dissatisfaction`, `shortfalls`, `repeats` or `annoyance`.
        """
        return self._read(lambda view: rates.rates(view, by, measure, _period(view, since, until)))

    def trend(self, measure: str = "corrections", days: int = 28, *, until: Moment | None = None) -> dict[str, Any]:
        """The last `days` against those before. `direction` is `better`, `worse`, `steady`, or None with the reason."""
        return self._read(lambda view: rates.trend(view, measure, days, _period(view, None, until)))

    def list(
        self,
        outcome: str | None = None,
        *,
        person: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
    ) -> pl.DataFrame:
        """Exchanges, newest first, with the start of each part."""
        require_choice("outcome", outcome or "unknown", ("success", "shortfall", "unknown"))
        tests = [f"outcome = {literal(outcome)}"] if outcome else []
        tests += [f"{literal(person.lower())} in (lower(speaker), lower(speaker_id))"] if person else []
        return self._read(
            lambda view: view.frame(
                f"""select {_LISTED} from ({rates.AUDITED}) where {" and ".join([*tests, _period(view, since, until)])}
                order by asked_at desc, exchange_id"""
            )
        )

    def gaps(
        self, kind: str | None = None, *, since: Moment | None = None, until: Moment | None = None
    ) -> pl.DataFrame:
        """Corrections, with what memory held at the time: the clearest first. They are leads, not verdicts."""
        require_choice("kind of gap", kind or "unknown", GAP_KINDS)
        return self._read(
            lambda view: _with_old_text(
                view,
                view.frame(
                    f"""select {_LISTED_GAP_COLUMNS}, line_hashes, speaker, request, answer, reaction
                from memory_gaps g join exchanges using (exchange_id) join response_audits using (exchange_id)
                where kind = coalesce(?, kind) and {_period(view, since, until)}
                order by kind = 'unknown', citations = [], feedback_confidence desc, asked_at desc, exchange_id""",
                    [kind],
                ),
            )
        )

    def get(self, exchange_id: str) -> dict[str, Any]:
        """One exchange whole: its judgments, its `messages` by part, and its `gap` if it has one."""

        def call(view: View) -> dict[str, Any]:
            found = view.rows(
                f"select * exclude (revision) from ({rates.AUDITED}) where exchange_id = ?", [exchange_id]
            )
            if not found:
                raise UsageError(f"No exchange has the id {exchange_id!r}. `memlens responses --list` shows them.")
            parts = [
                {"part": part, **{name: message[name] for name in ("message_id", "role", "speaker", "sent_at", "text")}}
                for _, exchanges in conversations(view, [found[0]["document_id"]])
                for exchange in exchanges
                if exchange.exchange_id == exchange_id
                for part in ("history", "request", "answer", "reaction", "later")
                for message in getattr(exchange, part)
            ]
            gaps = _with_old_text(
                view,
                view.frame(f"select {_GAP_COLUMNS}, line_hashes from memory_gaps where exchange_id = ?", [exchange_id]),
            ).to_dicts()
            return found[0] | {"messages": parts, "gap": next(iter(gaps), None)}

        return self._read(call)

    def annotate(self, day: Moment, text: str) -> None:
        """Mark a day on the charts, such as "new prompt shipped". An empty text takes that day's mark away."""

        def call(view: View) -> None:
            if len(text) > _MAX_ANNOTATION_CHARACTERS:
                raise UsageError(
                    f"An annotation may hold {_MAX_ANNOTATION_CHARACTERS} characters, and this has {len(text):,}."
                )
            at: Any = moment(day, "day", view.settings.timezone)
            local = at.astimezone(ZoneInfo(view.settings.timezone)).date().isoformat()
            Journal(view.home).add(
                "annotations", {"at": timestamp(), "day": local, "text": redacted(" ".join(text.split()))}
            )

        self._read(call)

    def annotations(self) -> pl.DataFrame:
        def call(view: View) -> pl.DataFrame:
            rows = Journal(view.home).rows(
                """select distinct day, text from annotations a
                where id > (select coalesce(max(id), 0) from annotations where day = a.day and text = '') order by day, id"""
            )
            return pl.DataFrame(
                [(date.fromisoformat(row["day"]), row["text"]) for row in rows],
                {"day": pl.Date, "text": pl.String},
                orient="row",
            )

        return self._read(call)

    def reset_failures(self) -> int:
        """Let the next run try again the judgments that it has given up on. Returns how many exchanges have one missing."""

        def call(view: View) -> int:
            Journal(view.home).add("failure_resets", {"at": timestamp()})
            return view.frame("select count(*) from response_audits where attempts > 0").item()

        return self._read(call)
