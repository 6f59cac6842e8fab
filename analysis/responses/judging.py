"""The stage that judges exchanges, in four passes that are cached apart."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ...models.judges.form import broken_form
from ...models.judges.interface import Answers, Case, Question
from ...models.judges.panel import Panel
from ...models.judges.response_questions import ABOUT_A_REACTION, ABOUT_AN_ANSWER, ABOUT_SENTIMENT, ADMISSION
from ...store.access import literal, literals
from ...store.errors import UsageError
from ...store.hashing import digest
from ...store.journal.cases import CaseReading, case_readings, cases_mark
from ...store.journal.database import Journal, insert, timestamp
from ...store.progress import progress
from ...store.stages import Build, Metrics, Stage
from ...store.tables.responses import RESPONSE_AUDITS
from ..citations import spoken
from .exchanges import Exchange, Row, conversations, text_of
from .outcomes import combine, with_reading
from .said import message_case

MAX_ATTEMPTS = 4
"""The first, and three retries."""
_EXCHANGES_PER_BATCH = 2000
_CONTEXT_CHARACTERS = 1500
Pass = tuple[Sequence[Question], tuple[str, ...]]
"""The questions, and the fields that they may see. It is made only if the last of those has text."""


def _passes(build: Build) -> list[Pass]:
    sentiment: list[Pass] = [(ABOUT_SENTIMENT, ("answer", "reaction"))] if build.settings.responses.sentiment else []
    return [
        (ABOUT_A_REACTION, ("history", "request", "progress", "answer", "signs", "later", "reaction")),
        (ABOUT_AN_ANSWER, ("history", "request", "tools_called", "progress", "answer")),
        ([ADMISSION], ("answer", "later")),
        *sentiment,
    ]


def response_panel(build: Build) -> Panel:
    remote = build.settings.remote
    if remote.responses and not remote.senders:
        raise UsageError("remote.responses is set, but no sender is approved. Set `remote.senders`.")
    return Panel(build.home, build.settings, "responses")


def _judge_version(build: Build) -> str:
    panel = response_panel(build)
    versions = [panel.version(questions) for questions in (ABOUT_A_REACTION, ABOUT_AN_ANSWER, [ADMISSION])]
    return digest(2, versions, build.settings.remote.senders)[:8]


def _recipe(build: Build) -> str:
    """Changes when a row is to be made again. Passes that are unchanged then come from the cache."""
    return digest(
        _judge_version(build), build.settings.responses.sentiment and response_panel(build).version(ABOUT_SENTIMENT)
    )


def _is_among(message: Row, senders: Sequence[str]) -> bool:
    """An id decides where there is one, since anybody can take a display name."""
    return "*" in senders or (message["speaker_id"] or message["speaker"]) in senders


def case_fields(exchange: Exchange, approved: Sequence[str]) -> dict[str, str]:
    history = [m for m in exchange.history if not approved or m["role"] == "assistant" or _is_among(m, approved)]
    said = [message for message in exchange.answer if not message["is_machine"]]
    return {
        "history": "\n".join(spoken(message)[:_CONTEXT_CHARACTERS] for message in history),
        "request": text_of(exchange.request),
        "tools_called": ", ".join(dict.fromkeys(exchange.tools)),
        "progress": text_of(said[:-1])[-4 * _CONTEXT_CHARACTERS :],
        "answer": text_of(said[-1:]),
        "reaction": text_of(exchange.reaction),
        "signs": ", ".join(exchange.signs),
        "later": text_of(exchange.later)[: 4 * _CONTEXT_CHARACTERS],
    }


def _ask(build: Build, panel: Panel, exchanges: Sequence[Exchange]) -> list[Answers]:
    approved = build.settings.remote.senders
    fields = [case_fields(exchange, approved) for exchange in exchanges]
    # A case with no corpus is never sent anywhere.
    corpora = [frozenset([e.request[0]["corpus"]] if _is_among(e.request[0], approved) else []) for e in exchanges]
    answers: list[Answers] = [{} for _ in exchanges]
    for questions, shown in _passes(build):
        chosen = [number for number, case in enumerate(fields) if case[shown[-1]]]
        cases = [Case({name: fields[number][name] for name in shown}, corpora[number]) for number in chosen]
        for number, found in zip(chosen, panel.ask(questions, cases), strict=True):
            answers[number] |= found
    return answers


def _first_day(build: Build) -> date:
    days = build.settings.responses.lookback_days
    return date.min if days is None else datetime.now(ZoneInfo(build.settings.timezone)).date() - timedelta(days)


def _in_scope(build: Build) -> str:
    settings, tests = build.settings.responses, ["status = 'ready'"]
    if settings.senders:
        tests.append(f"(speaker_id in {literals(settings.senders)} or speaker in {literals(settings.senders)})")
    if settings.chat_types:
        tests.append(f"coalesce(chat_type, 'unknown') in {literals(settings.chat_types)}")
    return " and ".join(tests)


def _pending(build: Build) -> pl.DataFrame:
    """Days that were asked for by name come first, and then the newest, since a remote budget can run out."""
    journal = Journal(build.home)
    days = literals(row["day"] for row in journal.rows("select distinct day from backfilled_days"))
    (resets,) = journal.mark("failure_resets")
    return build.warehouse.frame(
        f"""select e.exchange_id, e.document_id, e.revision as exchange_revision, md5(e.revision || {literal(_recipe(build))}) as wanted,
            wanted || '/' || {resets or 0} as failed, if(a.revision = failed, a.attempts, 0) as tried
        from exchanges e left join response_audits a using (exchange_id)
        where {_in_scope(build)} and a.revision is distinct from wanted and tried < {MAX_ATTEMPTS}
            and (day >= ? or day::varchar in {days})
        order by coalesce(day::varchar in {days}, false) desc, day desc, e.document_id, position""",
        [_first_day(build)],
    )


def audit_rows(build: Build, panel: Panel) -> Iterator[list[dict[str, Any]]]:
    pending, version, readings = _pending(build), _judge_version(build), case_readings(Journal(build.home), "chats")
    with progress("Auditing responses", len(pending)) as advance:
        for batch in pending.iter_slices(_EXCHANGES_PER_BATCH):
            found = conversations(build.warehouse, batch["document_id"].unique().to_list())
            by_id = {exchange.exchange_id: exchange for _, exchanges in found for exchange in exchanges}
            # A dry run can meet a conversation that an index-only run has since changed.
            states = [state for state in batch.iter_rows(named=True) if state["exchange_id"] in by_id]
            exchanges = [by_id[state["exchange_id"]] for state in states]
            judged = zip(exchanges, _ask(build, panel, exchanges), states, strict=True)
            yield [_row(*one, readings, version) for one in judged]
            advance(len(batch))


def _reading_of(exchange: Exchange, readings: Mapping[str, CaseReading]) -> CaseReading | None:
    """A reaction is read once all of its messages are."""
    own = [readings.get(message_case(message)) for message in exchange.reaction if not message["is_machine"]]
    read = [one for one in own if one]
    return (
        CaseReading(read[0].reader, [one for reading in read for one in reading.verdicts]) if own and all(own) else None
    )


def _row(
    exchange: Exchange, answers: Answers, state: Row, readings: Mapping[str, CaseReading], version: str
) -> dict[str, Any]:
    reading = _reading_of(exchange, readings)
    answers = with_reading(answers, reading) if reading else answers
    first, columns = exchange.request[0], combine(answers)
    corrections = [one for one in (reading.verdicts if reading else ()) if one["is_correction"]]
    problems = sorted((a for a in answers.values() if a.problem), key=lambda answer: answer.status != "unavailable")
    has_failed = any(answer.status == "unavailable" and answer.was_tried for answer in problems)
    is_short = columns["delivery"] == "shortfall"
    return {
        **columns,
        **{name: first[name] for name in ("document_id", "agent", "conversation_id")},
        "exchange_id": exchange.exchange_id,
        "scope": "private",
        "is_read": bool(reading),
        "fact": next(filter(None, (one["fact"] or one["rule"] for one in corrections)), None),
        # A trend must not take a change of judge for a change in the agent.
        "judge_version": f"{version}+read" if reading else version,
        "feedback_message_id": exchange.feedback_message_id,
        "detail": broken_form(text_of(exchange.request), text_of(exchange.answer)) if is_short else None,
        "judge": ", ".join(dict.fromkeys(answer.judge for answer in answers.values())),
        "problem": problems[0].problem if problems else None,
        "attempts": state["tried"] + has_failed,
        "revision": state["failed" if problems else "wanted"],
        "exchange_revision": state["exchange_revision"],
    }


def _retire(build: Build) -> None:
    build.warehouse.execute(
        f"""delete from response_audits where exchange_id || exchange_revision not in (
            select exchange_id || revision from exchanges where {_in_scope(build)})"""
    )


def _redo_newly_read(build: Build) -> None:
    journal, warehouse = Journal(build.home), build.warehouse
    if not (readings := case_readings(journal, "chats")):
        return
    said = warehouse.frame(
        """select exchange_id, is_read, message_key, text from response_audits a
        join messages m on m.document_id = a.document_id and m.message_id = a.feedback_message_id and not is_machine"""
    )
    pairs = ((row, readings.get(message_case(row))) for row in said.iter_rows(named=True))
    stale = [row["exchange_id"] for row, reading in pairs if reading and not row["is_read"]]
    warehouse.delete(RESPONSE_AUDITS, "exchange_id", stale)


def _update(build: Build) -> Metrics:
    warehouse, panel, judged = build.warehouse, response_panel(build), 0
    _retire(build)
    _redo_newly_read(build)
    for rows in audit_rows(build, panel):
        warehouse.delete(RESPONSE_AUDITS, "exchange_id", [row["exchange_id"] for row in rows])
        warehouse.insert(RESPONSE_AUDITS, rows)
        judged += len(rows)
    return {"judged": judged, "sent": panel.counts["sent"], "is_unfinished": len(_pending(build)) > 0}


def backfill(build: Build, days: Sequence[str]) -> Metrics:
    """Audit these days, even if they lie before the look-back, and count how they went."""
    known = {row["day"] for row in Journal(build.home).rows("select day from backfilled_days")}
    with Journal(build.home).writing() as connection:
        for day in sorted(set(days) - known):
            insert(connection, "backfilled_days", {"at": timestamp(), "day": day})
    metrics = JUDGE_RESPONSES.run(build)
    counts = build.warehouse.rows(
        f"""select coalesce('outcome_' || outcome, status), count(*) from exchanges left join response_audits using (exchange_id)
        where day::varchar in {literals(days)} group by 1"""
    )
    return {**metrics, **dict(counts), "exchanges": sum(count for _, count in counts)}


def missing_judgments(rows: Callable[[str], list[tuple[Any, ...]]]) -> list[str]:
    found = rows(
        f"""select count(*), count(*) filter (attempts >= {MAX_ATTEMPTS}), min(problem) from response_audits
        where problem != 'postponed' having count(*) > 0"""
    )
    return [
        f"{count:,} exchanges were not fully judged. {problem}"
        + (f" {abandoned:,} will not be tried again until `memlens responses --reset-failures`." if abandoned else "")
        for count, abandoned, problem in found
    ]


def unsent_exchanges(build: Build) -> list[dict[str, Any]]:
    """What the next run would send to the remote judge about the exchanges that are known now. Nothing is sent."""
    panel = response_panel(build)
    panel.outbox = []
    if panel.remote:
        list(audit_rows(build, panel))
    return panel.outbox


def _outside_state(build: Build) -> object:
    marks = Journal(build.home).mark("backfilled_days", "failure_resets")
    return _recipe(build), _in_scope(build), _first_day(build), marks, cases_mark(Journal(build.home), "chats")


JUDGE_RESPONSES = Stage(
    "judge_responses",
    (RESPONSE_AUDITS,),
    _update,
    group="5_audit",
    kinds=("duckdb", "onnx"),
    reads=("exchanges", "messages", "tool_calls"),
    after=("response_days",),
    watch=_outside_state,
    before_pruning=_retire,
)
