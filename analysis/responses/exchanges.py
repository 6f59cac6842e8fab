"""Cut conversations into exchanges."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ...store.hashing import digest
from ...store.queries import Queries
from ...store.stages import Build, Metrics, Stage
from ...store.tables.responses import EXCHANGED_DOCUMENTS, EXCHANGES
from ..chunking.stage import DOCUMENT_REVISIONS, batches_of

Row = Mapping[str, Any]
MAX_CHARACTERS, HISTORY_MESSAGES = 24_000, 6
_PREVIEW_CHARACTERS = 500
_AGENT, _MACHINE = "agent", "machine"
# A picture, a command or a plan that they approved is still a person's turn. A failed or empty reply is still the agent's.
_OWN_TURNS = {
    "user": (None, "no_text", "external_content", "command", "pasted_plan"),
    "assistant": (None, "failed_turn", "empty_reply"),
}
# A second copy of a reply, and a notification that reaches the agent in the middle of its work.
_NOBODYS_TURN = ("delivery_mirror", "runtime_event")
_EDITS = re.compile(r"(?i)edit|write|patch")


def text_of(messages: Sequence[Row]) -> str:
    return "\n\n".join(message["text"] for message in messages if not message["is_machine"])


@dataclass(frozen=True)
class Exchange:
    history: Sequence[Row]
    request: Sequence[Row]
    answer: Sequence[Row] = ()
    """Progress messages, then the final one."""
    reaction: Sequence[Row] = ()
    later: Sequence[Row] = ()
    """The agent's next block."""
    tools: Sequence[str] = ()
    is_last: bool = False
    """Nothing in its thread has closed it."""
    signs: Sequence[str] = ()
    """What happened around the reaction, such as `interrupted` or `redone`."""

    @property
    def feedback_message_id(self) -> str | None:
        typed = [message for message in self.reaction if not message["is_machine"]] or self.reaction
        return typed[0]["message_id"] if typed else None

    @property
    def exchange_id(self) -> str:
        return digest("exchange", self.request[0]["message_key"])[:14]

    @property
    def status(self) -> str:
        if self.answer and (
            self.answer[-1]["machine_reason"] == "failed_turn" or self.answer[-1]["stop_reason"] in ("error", "aborted")
        ):
            return "failed"
        # Work that was stopped before the agent said a word can still be corrected.
        if not text_of(self.answer) and not (self.tools and text_of(self.reaction)):
            return "unanswered"
        size = len(text_of((*self.request, *self.answer[-1:], *self.reaction)))
        return "oversized" if size > MAX_CHARACTERS else "ready"


def _party(message: Row) -> object:
    if message["is_bot"] or message["machine_reason"] not in _OWN_TURNS[message["role"]]:
        return _MACHINE
    return _AGENT if message["role"] == "assistant" else (message["speaker_id"] or message["speaker"],)


class _Activity:
    """A conversation's tool calls and interruptions, by position."""

    def __init__(self, messages: Sequence[Row], calls: Sequence[Row]) -> None:
        self._calls, self._positions = calls, [call["position"] for call in calls]
        self._interruptions = [m["position"] for m in messages if m["machine_reason"] == "interruption"]

    def calls_between(self, start: int, end: float) -> Sequence[Row]:
        return self._calls[bisect_left(self._positions, start) : bisect_left(self._positions, end)]

    def signs(self, request: Sequence[Row], reaction: Sequence[Row], later: Sequence[Row]) -> list[str]:
        start, end = request[-1]["position"], reaction[0]["position"]
        before = self.calls_between(start, end)
        after = self.calls_between(end, later[-1]["position"] + 1) if later else ()
        edited, edited_later = (
            {call["path"] for call in own if _EDITS.search(call["name"])} for own in (before, after)
        )
        wrappers = {wrapper for message in reaction for wrapper in message["wrappers"]}
        signs = {
            "interrupted": any(start < position < reaction[-1]["position"] for position in self._interruptions),
            "rejected_a_call": "rejection" in wrappers or any(call["outcome"] == "denied" for call in before[-1:]),
            "answered_a_question": "answer" in wrappers,
            "typed_while_busy": "queue" in wrappers,
            "used_tools": bool(before),
            "edited_files": bool(edited),
            "redone": bool(edited & edited_later - {None}),
        }
        return [name for name, is_so in signs.items() if is_so]


def exchanges_in(messages: Sequence[Row], calls: Sequence[Row] = ()) -> Iterator[Exchange]:
    """Of one conversation, whose messages and tool calls are in order."""
    threads: dict[str | None, list[Row]] = defaultdict(list)
    for message in messages:
        if message["role"] != "system" and message["machine_reason"] not in _NOBODYS_TURN:
            threads[message["thread_id"]].append(message)
    parties = {_party(message) for thread in threads.values() for message in thread} - {_MACHINE}
    if _AGENT in parties or len(parties) == 1:  # Otherwise people are talking among themselves.
        activity = _Activity(messages, calls)
        for thread in threads.values():
            yield from _in_thread(list(_with_silent_work(thread, activity)), activity)


def _with_silent_work(thread: Sequence[Row], activity: _Activity) -> Iterator[Row]:
    """Put an empty reply between two messages of a person, where the agent only called tools."""
    yield thread[0]
    for previous, message in pairwise(thread):
        calls = activity.calls_between(previous["position"], message["position"])
        if calls and previous["role"] == message["role"] == "user":
            empty = {"role": "assistant", "text": "", "is_machine": True, "machine_reason": "empty_reply"}
            yield {**previous, **empty, "position": calls[-1]["position"], "is_bot": False}
        yield message


def _in_thread(thread: Sequence[Row], activity: _Activity) -> Iterator[Exchange]:
    blocks = [(party, list(block)) for party, block in groupby(thread, _party)]
    history: list[Row] = []
    for at, (party, request) in enumerate(blocks):
        if party not in (_AGENT, _MACHINE):
            following: list[list[Row]] = []
            for (actual, block), expected in zip(blocks[at + 1 : at + 4], (_AGENT, party, _AGENT), strict=False):
                if actual != expected:
                    break
                following.append(block)
            answer, reaction, later = [*following, [], [], []][:3]
            is_reaction = [before for before, _ in blocks[max(0, at - 2) : at]] == [party, _AGENT]
            end = reaction[0]["position"] if reaction else (answer or request)[-1]["position"]
            tools = [call["name"] for call in activity.calls_between(request[0]["position"], end)]
            # A closing "thanks" has had its say as a reaction, and a bare command is waiting for nothing.
            is_waiting = "?" in text_of(request) or not (is_reaction or request[-1]["machine_reason"] == "command")
            if text_of(answer) or tools or is_waiting or any(m["machine_reason"] == "failed_turn" for m in answer):
                is_last = not later and at + len(following) == len(blocks) - 1
                signs = activity.signs(request, reaction, later) if reaction else ()
                yield Exchange(history, request, answer, reaction, later, tools, is_last, signs)
        history = [*history, *(message for message in request if not message["is_machine"])][-HISTORY_MESSAGES:]


def conversations(database: Queries, document_ids: Sequence[str]) -> Iterator[tuple[str, list[Exchange]]]:
    def grouped(table: str) -> dict[str, list[Row]]:
        query = f"from {table} where document_id in (select unnest(?::varchar[])) order by document_id, position"
        rows = database.frame(query, [list(document_ids)]).iter_rows(named=True)
        return {key: list(group) for key, group in groupby(rows, lambda row: row["document_id"])}

    calls = grouped("tool_calls")
    for document_id, messages in grouped("messages").items():
        yield document_id, list(exchanges_in(messages, calls.get(document_id, ())))


def _row(exchange: Exchange, document_time: datetime, zone: ZoneInfo, settling: timedelta) -> dict[str, Any]:
    first, said = exchange.request[0], [*exchange.request, *exchange.answer, *exchange.reaction]
    final = next((message for message in reversed(exchange.answer) if not message["is_machine"]), None)
    asked_at, ended_at = first["sent_at"] or document_time, said[-1]["sent_at"]
    is_open = exchange.is_last and ended_at and abs(datetime.now(UTC) - ended_at) < settling
    copied = ("document_id", "corpus", "agent", "path", "position", "conversation_id", "chat_type", "channel")
    parts = (exchange.history, exchange.request, exchange.answer, exchange.reaction, exchange.later)
    return {
        **{name: first[name] for name in (*copied, "speaker", "speaker_id")},
        "exchange_id": exchange.exchange_id,
        "scope": "private",
        "start_line": first["line"],
        "end_line": max(message["line"] for message in said),
        "model": (final or (exchange.answer or [first])[-1])["model"],
        "asked_at": asked_at,
        "day": asked_at.astimezone(zone).date(),
        "status": "open" if is_open else exchange.status,
        "settles_at": ended_at + settling if is_open and ended_at else None,
        "request_message_id": first["message_id"],
        "answer_message_id": final and final["message_id"],
        "feedback_message_id": exchange.feedback_message_id,
        "request": text_of(exchange.request)[:_PREVIEW_CHARACTERS],
        "answer": final and final["text"][:_PREVIEW_CHARACTERS],
        "reaction": text_of(exchange.reaction)[:_PREVIEW_CHARACTERS] or None,
        "tools": list(exchange.tools),
        "revision": digest(
            [[(m["message_id"], m["text"]) for m in part] for part in parts],
            exchange.tools,
            exchange.signs,
            first["document_id"],
            asked_at,
        ),
    }


def _update(build: Build) -> Metrics:
    warehouse, settings = build.warehouse, build.settings
    current = warehouse.frame(f"from ({DOCUMENT_REVISIONS}) where kind = 'conversation'")
    done = warehouse.frame(
        "from exchanged_documents where document_id not in (select document_id from exchanges where status = 'open')"
    )
    kept = done.join(current, on=done.columns, how="semi")
    with warehouse.lend(kept=kept):
        for table in (EXCHANGES, EXCHANGED_DOCUMENTS):
            warehouse.execute(f"delete from {table.name} where document_id not in (select document_id from kept)")
    pending = current.filter(~pl.col("document_id").is_in(kept["document_id"].implode()))
    zone, settling = ZoneInfo(settings.timezone), timedelta(minutes=settings.responses.settle_minutes)
    for batch in batches_of(pending):
        times = dict(batch.select("document_id", "event_time").rows())
        found = conversations(warehouse, list(times))
        warehouse.insert(EXCHANGES, [_row(one, times[key], zone, settling) for key, many in found for one in many])
        warehouse.insert(EXCHANGED_DOCUMENTS, batch)
    return {
        "conversations_read": len(pending),
        **dict(warehouse.rows("select status, count(*) from exchanges group by 1")),
    }


def _follow_sources(build: Build) -> None:
    """Exchanges quote messages, so they must not outlive them. Cutting them again needs no model."""
    if build.warehouse.count(EXCHANGES):
        _update(build)


FIND_EXCHANGES = Stage(
    "exchanges",
    (EXCHANGES, EXCHANGED_DOCUMENTS),
    _update,
    group="5_audit",
    reads=("documents", "messages", "tool_calls", "records", "blamed_documents"),
    recipe=lambda build: (2, build.settings.timezone, build.settings.responses.settle_minutes),
    watch=lambda build: build.warehouse.value("select count(*) from exchanges where settles_at > now()"),
    before_pruning=_follow_sources,
)
