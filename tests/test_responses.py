from datetime import UTC, date, datetime, timedelta

import dagster as dg
import polars as pl
import pytest
from helpers import START, Project, assistant, user

from memlens.analysis.responses.exchanges import FIND_EXCHANGES, exchanges_in
from memlens.analysis.responses.judging import JUDGE_RESPONSES, unsent_exchanges
from memlens.analysis.responses.outcomes import combine
from memlens.analysis.responses.rates import with_interval
from memlens.analysis.usage.stage import TRACE_USAGE
from memlens.assets.resources import HomeResource
from memlens.models.judges.form import broken_form
from memlens.models.judges.interface import Answer
from memlens.pipelines.assembly import build_definitions
from memlens.quality.audits.judging import JUDGE_CHUNKS
from memlens.quality.audits.stage import AUDIT
from memlens.quality.causes.stage import TRACE_GAPS
from memlens.query import MemlensError, UsageError
from memlens.report.page import render_report
from memlens.sources.ingest import INGEST
from memlens.store.journal.database import Journal
from memlens.store.stages import open_build

STAGES = (FIND_EXCHANGES, JUDGE_RESPONSES, TRACE_USAGE, TRACE_GAPS)
ASK, REPLY = user("What is the capital of Australia?", "Ana"), assistant("It is Sydney.", model="m1")
WRONG = user("That's wrong, it's Canberra, not Sydney.", "Ana")


def cut(script):
    """A is the agent, b a bot, h a heartbeat and f a failed turn. Other letters are people, and ' marks a second thread."""
    messages = [
        {
            "position": position,
            "text": word,
            "role": "assistant" if word[0] in "Af" else "user",
            "speaker_id": word[0],
            "speaker": None,
            "is_bot": word[0] == "b",
            "machine_reason": (reason := {"h": "heartbeat", "f": "failed_turn"}.get(word[0])),
            "is_machine": bool(reason),
            "stop_reason": None,
            "wrappers": [],
            "thread_id": "t" if word.endswith("'") else None,
        }
        for position, word in enumerate(script.split())
    ]
    return [
        "|".join(
            [*(" ".join(m["text"] for m in part) for part in (e.request, e.answer, e.reaction, e.later)), e.status]
        )
        for e in exchanges_in(messages)
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("p1 p2 A1 A2 p3 p4 A3", ["p1 p2|A1 A2|p3 p4|A3|ready", "p3 p4|A3|||ready"]),
        ("p1 A1 p2", ["p1|A1|p2||ready"]),
        ("p1 A1 q1 A2", ["p1|A1|||ready", "q1|A2|||ready"]),
        ("p1 A1 b1 p2 A2", ["p1|A1|||ready", "p2|A2|||ready"]),
        ("p1 A1 h1 p2 A2", ["p1|A1|||ready", "p2|A2|||ready"]),
        ("p1 A1 p2' A2'", ["p1|A1|||ready", "p2'|A2'|||ready"]),
        ("p1 q1 A1", ["p1||||unanswered", "q1|A1|||ready"]),
        ("p1 A1 f1", ["p1|A1 f1|||failed"]),
        ("p1 q1 p2", []),
    ],
)
def test_what_makes_and_ends_an_exchange(script, expected):
    assert cut(script) == expected


def audit(project, query="select 1"):
    with open_build(project.home) as build:
        metrics = {stage.name: stage.run(build) for stage in (INGEST, FIND_EXCHANGES, JUDGE_RESPONSES)}
        return metrics["judge_responses"], build.warehouse.rows(query)


def test_exchanges_that_are_not_graded_are_counted_by_reason(project):
    project.chat("open", ASK, REPLY, start=datetime.now(UTC) - timedelta(minutes=5))
    project.chat("unanswered", ASK)
    project.chat("failed", ASK, assistant("", stopReason="error"))
    project.chat("oversized", ASK, assistant("word " * 5000))
    project.chat("ready", ASK, REPLY)
    query = "select e.conversation_id, status, outcome, basis from exchanges e left join response_audits using (exchange_id)"
    rows = audit(project, query)[1]
    assert all(name == status for name, status, *_ in rows) and len(rows) == 5
    assert [row[1:] for row in rows if row[2]] == [("ready", "unknown", "silence")]
    project.configure(responses={"settle_minutes": 1})
    assert ("open", "ready", "unknown", "silence") in audit(project, query)[1]


@pytest.mark.parametrize(
    ("reaction", "feedback", "is_dissatisfied", "is_annoyed"),
    [
        ("Perfect, thank you!", "acceptance", False, False),
        ("No, that's the wrong file. I asked for the March invoices.", "correction", True, None),
        ("Seriously? That's the third time you've ignored me. Useless.", "correction", True, True),
        ("No, they belong in the archive folder.", "correction", True, None),
        ("No, that's fine, thanks.", None, False, False),
        (
            "I've been sorting the March invoices all week, by the way. How can I make exporting them quicker?",
            "continuation",
            False,
            False,
        ),
        ("Now send it to Ben.", "continuation", False, False),
        ("Ugh, the bloody airline cancelled my flight again. Can you find another?", None, False, False),
    ],
)
def test_reactions(project, reaction, feedback, is_dissatisfied, is_annoyed):
    project.chat(
        "c", user("Export the March invoices."), assistant("I've exported them to invoices.csv."), user(reaction)
    )
    (row,) = audit(project, "select feedback, is_dissatisfied, is_annoyed, delivery from response_audits")[1]
    assert row == (feedback or row[0], is_dissatisfied, row[2] if is_annoyed is None else is_annoyed, "unassessable")


def test_a_shortfall_outweighs_praise_and_an_admission_counts(project):
    project.chat(
        "form",
        user("Describe Lisbon in 3 bullet points."),
        assistant("Lisbon is hilly and bright."),
        user("Great, thanks!"),
    )
    admits = assistant("You're right to ask, I made a mistake: the capital is Canberra.")
    project.chat("admits", ASK, REPLY, user("And what is its population?", "Ana"), admits)
    query = "select conversation_id, outcome, basis, detail from response_audits where feedback_message_id is not null order by 1"
    assert audit(project, query)[1] == [
        ("admits", "shortfall", "admission", None),
        ("form", "shortfall", "answer", "It has 0 bullet points, and the request asked for 3."),
    ]


@pytest.mark.parametrize(
    ("request_", "answer", "is_broken"),
    [
        ("Explain it in 20 words.", "word " * 80, True),
        ("Explain it in 20 words.", "word " * 24, False),
        ("No need to keep it under 20 words.", "word " * 80, False),
        ("Reply in JSON.", "Sure: {oops", True),
        ("Reply in JSON.", 'Sure:\n```json\n{"a": 1}\n```', False),
        ("Compare them in a table.", "One is cheaper.", True),
        ("Should I store this in a table?", "Yes.", False),
    ],
)
def test_form(request_, answer, is_broken):
    assert bool(broken_form(request_, answer)) == is_broken


def test_an_index_run_takes_a_deleted_message_out_of_audits_and_findings(project):
    project.chat("c", ASK, REPLY, user("No, that's wrong, it is Zanzibar.", "Ana"))
    project.build(later=(JUDGE_CHUNKS, *STAGES, AUDIT))
    assert "Zanzibar" in str(project.rows("from findings"))
    project.chat("c", user("Hello.", "Ana"))
    project.build()
    assert project.rows("from findings") == project.rows("from response_audits") == []


def test_a_missing_pass_is_never_a_success():
    accepted = {"feedback": Answer("j", {"acceptance": 0.9}), "delivery": Answer("j", {}, problem="down")}
    assert (combine(accepted)["outcome"], combine(accepted)["basis"]) == ("unknown", "unavailable")
    assert combine({"delivery": Answer("j", {"delivered": 0.99})})["basis"] == "silence"


def test_unchanged_conversations_cost_nothing_and_limits_and_rewrites_retire_scores(project):
    project.chat("a", ASK, REPLY, WRONG)
    project.chat("b", user("Hello.", "Ben"), assistant("Hello."))
    assert audit(project)[0]["judged"] == 2 and audit(project)[0]["up_to_date"]
    project.chat("a", ASK, assistant("It is Canberra."), user("Perfect, thanks!", "Ana"))
    metrics, rows = audit(project, "select outcome, sentiment from response_audits order by conversation_id")
    assert (metrics["judged"], rows) == (1, [("success", "positive"), ("unknown", None)])
    project.configure(responses={"senders": ["Ana"], "sentiment": False})
    assert audit(project, "select outcome, sentiment from response_audits")[1] == [("success", None)]


def remote(project, server, **approvals):
    judge = {"kind": "openai", "url": server.url + "/v1", "model": "m", "retries": 0}
    project.configure(judge=judge, remote={"responses": ["*"], "every_case": ["responses"], **approvals})


def test_a_remote_judge_sees_only_approved_senders_and_the_answer_pass_never_sees_the_reaction(project, server):
    project.chat("c", user("My PIN is in the drawer.", "Ben"), assistant("Noted."), ASK, REPLY, WRONG)
    audit(project)
    remote(project, server)
    with pytest.raises(UsageError, match=r"remote\.senders"):
        audit(project)
    remote(project, server, senders=["ana"])
    with open_build(project.home) as build:
        assert len(unsent_exchanges(build)) == 3 and server.requests == []
    audit(project)
    assert len(server.requests) == 3 and "drawer" not in server.sent()
    assert ["Canberra" in str(r["body"]) for r in server.requests if "delivery" in str(r["body"])] == [False]
    project.chat(
        "c", user("My PIN is in the drawer.", "Ben"), assistant("Noted."), ASK, REPLY, WRONG, assistant("Sorry.")
    )
    audit(project)
    assert (
        sum(
            "Sydney" in str(r["body"]) and "delivery" in str(r["body"]) and "Canberra" not in str(r["body"])
            for r in server.requests
        )
        == 1
    )


def test_a_failed_judgment_is_retried_three_times_and_can_be_reset(project, server):
    project.chat("c", ASK, REPLY)
    remote(project, server, senders=["*"])
    server.script = [(500, {}, {})] * 4
    query = "select basis, attempts from response_audits"
    assert [audit(project, query)[1][0] for _ in range(6)][-1] == ("unavailable", 4) and len(server.requests) == 4
    Journal(project.home).add("failure_resets", {"at": "now"})
    assert audit(project, query)[1] == [("silence", 0)]


def test_a_backfill_audits_a_day_before_the_look_back(project):
    project.chat("old", ASK, REPLY, WRONG)
    project.chat("older", ASK, REPLY, WRONG, start=START - timedelta(1))
    project.configure(responses={"lookback_days": 1})
    assert audit(project, "from response_audits")[1] == []
    definitions = build_definitions(HomeResource(path=str(project.home.root)))
    context = dg.build_schedule_context(
        scheduled_execution_time=START + timedelta(1), repository_def=definitions.get_repository_def()
    )
    (request,) = definitions.resolve_schedule_def("daily_responses").evaluate_tick(context).run_requests
    assert definitions.resolve_job_def("responses").execute_in_process(partition_key=request.partition_key).success
    assert project.rows("select conversation_id, outcome from response_audits") == [("old", "shortfall")]


DISPUTES = {
    "unused": ("Which bin goes out tonight?", "I don't know.", "I already told you, Tuesday is the green bin."),
    "stale": ("Where do I send the rent?", "To Halden Lettings.", "No, that's wrong. The rent goes to Brightwell now."),
    "unsaved": (
        "Get some food for my dog.",
        "I ordered the chicken kibble.",
        "No! I told you before, my dog is allergic to poultry.",
    ),
    "never_recorded": ("Book my usual seat.", "I booked an aisle seat.", "That's wrong, I always take the window."),
    "unknown": ("Write a haiku.", "Rain on the roof.", "That's wrong, try again."),
    "saved_afterwards": (
        "When is my dentist?",
        "On Monday.",
        "No, that's wrong, my dentist appointment is on the 19th.",
    ),
}


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("gaps"))
    project.write(
        "2026-02-01.md",
        "- The green bin goes out on Tuesday.\n- The rent is paid to Halden Lettings.\n- The kiln is new.",
    )
    project.write("2026-03-02.md", "- The dentist appointment is on the 19th.")
    project.chat("before", user("My dog is allergic to poultry, by the way.", "Ana"), start=START - timedelta(9))
    search = {
        "role": "assistant",
        "content": [{"type": "toolCall", "id": "t", "name": "memory_search", "arguments": {}}],
    }
    for name, (request, answer, reaction) in DISPUTES.items():
        turns = (
            user(request, "Ana"),
            *[search] * (name == "unused"),
            assistant(answer, model="m1"),
            user(reaction, "Ana"),
        )
        project.chat(name, *turns, key=f"agent:main:slack:group:{name}")
    project.build(later=(JUDGE_CHUNKS, *STAGES, AUDIT))
    return project


def test_each_kind_of_gap_is_judged_as_of_its_moment(traced):
    query = "select conversation_id, kind, as_of_basis, did_search, citations from memory_gaps join exchanges using (exchange_id)"
    assert {name: tuple(rest) for name, *rest in traced.rows(query)} == {
        "unused": ("unused", "file_date", True, ["notes:2026-02-01.md:1"]),
        "stale": ("stale", "file_date", False, ["notes:2026-02-01.md:2"]),
        "unsaved": ("unsaved", "message", False, ["notes:agents/main/sessions/before.jsonl:2"]),
        "never_recorded": ("unknown", None, False, []),
        "unknown": ("unknown", None, False, []),
        "saved_afterwards": ("unknown", None, False, []),
    }
    assert (
        traced.memory()
        .responses.gaps("stale")["suggestion"]
        .item()
        .endswith("2026-02-01.md:2, or mark it as old. What holds: The rent goes to Brightwell now.")
    )


def test_an_observed_verdict_outlives_the_fixing_of_its_note_but_its_text_does_not(project):
    project.write("MEMORY.md", "- The rent is paid to Halden Lettings.")
    project.build()
    request, answer, reaction = DISPUTES["stale"]
    project.chat("c", user(request), assistant(answer), user(reaction), start=datetime.now(UTC) + timedelta(hours=1))
    project.build(later=STAGES)
    assert project.rows("select kind, as_of_basis from memory_gaps") == [("stale", "snapshot")]
    project.write("MEMORY.md", "- The rent is paid to Halden Lettings.\n- The kiln is new.")
    for later in ((), STAGES):
        project.build(later=later)
        assert project.rows("select citations, block from memory_gaps join chunks on chunk_id = chunk_ids[1]") == [
            (["notes:MEMORY.md:1"], "pack")
        ]
    project.write("MEMORY.md", "- The rent is paid to Brightwell.")
    for later in ((), STAGES):
        project.build(later=later)
        assert project.rows("select kind, evidence from memory_gaps") == [("stale", None)]
    project.chat("c", user("Hello."), assistant("Hello."))
    project.build()
    assert project.rows("select request from exchanges union all select fact from memory_gaps") == [("Hello.",)]


def test_audits_are_for_the_owner_even_in_a_group_chat(traced):
    shared = traced.memory(audience="shared")
    with pytest.raises(MemlensError, match="Only the owner"):
        shared.responses.rates()
    assert shared.findings.list("response").is_empty() and "How the answers went" not in render_report(shared)
    assert "How the answers went" in render_report(traced.memory())


def test_a_decision_on_a_response_survives_rescoring(traced, tmp_path):
    project = traced.copy(tmp_path)
    finding_id = project.memory().findings.list("response")["finding_id"][0]
    project.memory().findings.review(finding_id, "dismiss")
    project.configure(responses={"sentiment": False})
    project.build(later=(*STAGES, AUDIT))
    assert project.rows(f"select status from findings where finding_id = '{finding_id}'") == [("dismissed",)]


def test_rates_drill_down_and_annotations(traced):
    responses = traced.memory().responses
    assert responses.rates("person").select("person", "count", "known", "unknown", "not_graded").rows() == [
        ("Ana", 6, 6, 0, 1)
    ]
    assert responses.rates("topic")["topic"].to_list() == ["no topic"] and "needs 20" in responses.trend()["summary"]
    exchange_id = responses.gaps("stale")["exchange_id"].item()
    assert [part["part"] for part in responses.get(exchange_id)["messages"]] == ["request", "answer", "reaction"]
    assert "Halden Lettings" in traced.cli("responses", exchange_id).stdout
    responses.annotate("2026-03-03", "<b>new prompt</b>")
    assert "&lt;b&gt;new prompt" in render_report(traced.memory())
    assert responses.annotations().rows() == [(date(2026, 3, 3), "<b>new prompt</b>")]
    responses.annotate("2026-03-03", "")
    assert responses.annotations().is_empty()


def test_wilson_intervals():
    rows = with_interval(pl.DataFrame({"count": [5, 0, 0], "known": [20, 10, 0]})).select(
        pl.col("low", "high").round(3)
    )
    assert rows.rows() == [(0.112, 0.469), (0, 0.278), (None, None)]


def test_a_trend_needs_samples_one_judge_and_even_coverage(project):
    thanks = user("Perfect, thanks!", "Ana")
    for number in range(44):
        project.chat(
            f"c{number}", ASK, REPLY, WRONG if number < 22 else thanks, start=START + timedelta(30 * (number >= 22))
        )
    project.build(later=STAGES[:2])
    assert project.memory().responses.trend()["direction"] == "better"
    for change, reason in (
        ("judge_version = 'older'", "different judge"),
        ("problem = 'postponed'", "share of exchanges"),
    ):
        with open_build(project.home) as build:
            build.warehouse.execute(
                f"update response_audits set judge_version = 'same'; update response_audits set {change} where outcome = 'shortfall'"
            )
            build.warehouse.execute("update stages set revision = uuid() where name = ''")
        project.build()
        trend = project.memory().responses.trend()
        assert trend["direction"] is None and reason in trend["summary"]
