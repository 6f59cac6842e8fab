import sys
import time

import pytest
from judge_servers import chat_reply

from memlens.models.judges.interface import Case, graded
from memlens.models.judges.panel import Panel
from memlens.models.judges.questions import LIFETIME, NOISE
from memlens.models.judges.remote import REMOTE_JUDGES
from memlens.models.remote.asking import ask_model
from memlens.models.remote.embeddings import embed_remotely
from memlens.models.remote.endpoint import UnavailableError, read_key
from memlens.store.errors import UsageError
from memlens.store.settings.declared import Endpoint, RemoteJudge
from memlens.store.settings.file import load_settings

TONE = graded("tone", "How angry is it?", "calm", "cross", "furious")


@pytest.fixture(params=["openai", "typesafe"])
def judge_settings(request, server, project):
    (project.home.root / "key").write_text("first-key\n")
    url = server.url + ("/v1" if request.param == "openai" else "")
    return {"kind": request.param, "url": url, "model": "small", "key_file": "key"}


@pytest.fixture
def ask(judge_settings, project):
    def ask(*questions, **changes):
        judge = REMOTE_JUDGES[judge_settings["kind"]](RemoteJudge(**judge_settings, **changes), project.home.root)
        return judge.ask(questions or [NOISE], [Case({"passage": 'Say "yes".'})])[0]

    return ask


def panel_for(project, judge_settings, remote, **judge):
    project.configure(judge=judge_settings | judge, remote=remote)
    settings = load_settings(project.home)
    return Panel(project.home, settings, "audit")


def cases(count, corpus="notes"):
    return [
        Case({"passage": f"Crate {number} of {corpus} holds bolts."}, frozenset([corpus])) for number in range(count)
    ]


def test_all_three_kinds_of_question_and_a_key_that_is_read_each_time(server, ask, project):
    server.answers = {"noise": "yes", "lifetime": "episodic", "tone": "1"}
    answers = ask(NOISE, LIFETIME, TONE)
    assert {name: (a.value, a.confidence) for name, a in answers.items()} == {
        n: (v, 0.95) for n, v in server.answers.items()
    }
    (project.home.root / "key").write_text("second-key")
    ask()
    assert [request["key"] for request in server.requests] == ["Bearer first-key", "Bearer second-key"]


def test_retry_after_is_honoured_but_never_past_the_time_limit(server, ask):
    server.script = [(429, {"Retry-After": "1"}, {})]
    assert ask()["noise"].status == "answered"
    assert server.requests[1]["at"] - server.requests[0]["at"] >= 1
    server.script, started = [(429, {"Retry-After": "600"}, {})], time.monotonic()
    with pytest.raises(UnavailableError):
        ask()
    assert len(server.requests) == 3 and time.monotonic() - started < 30


@pytest.mark.parametrize(
    ("script", "requests"),
    [
        ([(503, {}, {})] * 5, 2),
        ([(401, {}, {})], 1),
        ([(200, {}, {"unexpected": True})], 1),
        ([(200, {}, chat_reply('{"noise": {"answer": "maybe", "confidence": 1}}'))], 1),
        ([(200, {}, chat_reply('{"noise": {"answer": "no", "confidence": 7}}'))], 1),
    ],
)
def test_a_failure_is_unavailable(server, ask, script, requests):
    server.script = list(script)
    with pytest.raises(UnavailableError):
        ask(retries=1)
    assert len(server.requests) == requests


def test_a_slow_server_is_unavailable(server, ask):
    server.delay = 2
    with pytest.raises(UnavailableError):
        ask(timeout_seconds=0.2)


def test_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "from-environment")
    assert read_key(Endpoint(key_env="MY_KEY"), tmp_path) == "from-environment"
    assert read_key(Endpoint(), tmp_path) is None
    named = Endpoint(key_env="MY_KEY", key_file="keys")
    with pytest.raises(UnavailableError, match="cannot be read"):
        read_key(named, tmp_path)
    for content, expected in (
        ("OTHER=1\r\nexport MY_KEY='a$b' # mine\r\n", "a$b"),
        ("\ufeffcmF3a2V5==\n", "cmF3a2V5=="),
    ):
        (tmp_path / "keys").write_text(content)
        assert read_key(named, tmp_path) == expected
    (tmp_path / "keys").write_text("OTHER=1")
    with pytest.raises(UnavailableError, match="no usable key"):
        read_key(named, tmp_path)


def test_nothing_is_sent_until_a_corpus_is_approved_and_then_only_that(server, project, judge_settings):
    panel_for(project, judge_settings, {"every_case": ["audit"]}).ask([NOISE], cases(2))
    assert server.requests == []
    panel_for(project, judge_settings, {"audit": ["notes"]}).ask([NOISE], cases(2) + cases(2, "diary"))
    assert len(server.requests) == 2 and "diary" not in server.sent()
    with pytest.raises(UsageError, match="Did you mean 'notes'"):
        panel_for(project, judge_settings, {"audit": ["note"]})


def test_the_approvals_of_other_features_send_nothing(server, project, judge_settings):
    others = {key: ["*"] for key in ("claims", "responses", "people", "topics", "embedding", "reading", "senders")}
    panel_for(project, judge_settings, others | {"every_case": ["audit"]}).ask([NOISE], cases(2))
    assert server.requests == []


def test_a_command_is_a_judge_and_says_how_it_failed(project):
    reply = 'print("Here it is:", \'{"noise": {"answer": "yes", "confidence": 0.95}}\')'
    remote = {"audit": ["*"], "every_case": ["audit"]}

    def answer_of(program):
        judge = {"kind": "command", "command": [sys.executable, "-c", program]}
        return panel_for(project, judge, remote).ask([NOISE], cases(1))[0]["noise"]

    answer = answer_of(reply)
    assert answer.is_so and answer.judge.startswith("command-python")
    assert "exited with 3" in answer_of("raise SystemExit(3)").problem


def test_by_default_only_abstentions_go_out(server, project, judge_settings):
    asked = [Case({"passage": text}, frozenset(["notes"])) for text in ("HEARTBEAT_OK", "Ana is allergic to sesame.")]
    panel_for(project, judge_settings, {"audit": ["*"]}).ask([NOISE], asked)
    assert server.requests == []


def test_budget_concurrency_and_cache(server, project, judge_settings):
    server.delay, remote = 0.05, {"audit": ["*"], "every_case": ["audit"]}
    for sent, postponed in ((5, 3), (8, 0), (8, 0)):
        panel = panel_for(project, judge_settings, remote, max_calls=5, concurrency=2)
        panel.ask([NOISE], cases(8))
        assert (len(server.requests), panel.counts["postponed"]) == (sent, postponed)
    assert server.most_active <= 2
    panel_for(project, judge_settings, remote, model="another").ask([NOISE], cases(1))
    assert len(server.requests) == 9


def test_a_dead_judge_is_given_up_on(server, project, judge_settings):
    server.script = [(500, {}, {})] * 50
    panel = panel_for(project, judge_settings, {"audit": ["*"], "every_case": ["audit"]}, retries=0, concurrency=1)
    assert {answers["noise"].status for answers in panel.ask([NOISE], cases(20))} == {"unavailable"}
    assert len(server.requests) == 3


@pytest.mark.slow
def test_a_whole_run_from_dry_run_through_outage_to_answers(server, project):
    project.write("2026-03-02.md", "- Ana is allergic to sesame.")
    project.run("index")
    remote = {"audit": ["notes"], "claims": ["notes"], "every_case": ["audit", "claims"]}
    project.configure(judge={"kind": "openai", "url": f"{server.url}/v1", "model": "m", "retries": 0}, remote=remote)
    assert [call["case"] for call in project.json("outbox")] == [{"passage": "Ana is allergic to sesame."}]
    assert project.memory().review_claim("Ana has an allergy.", ["2026-03-02.md"], dry_run=True).would_send
    assert server.requests == []

    server.script = [(500, {}, {})] * 2
    project.run()
    assert project.rows("select status, noise from chunk_judgments") == [("unavailable", None)]
    failed = project.cli("findings", "--fail-on", "instruction")
    assert failed.returncode == 1 and "1 passages were not judged" in failed.stderr
    review = project.memory().review_claim("Ana has an allergy.", ["2026-03-02.md"])
    assert (review.verdict, review.needs_review) == ("unavailable", True)

    server.answers = {"health": "yes"}
    project.run()
    assert project.column("select judge from chunk_judgments where health > 0.5")[0].startswith("openai-m-")


def test_remote_embeddings_need_approval_and_then_serve_search(server, project, tmp_path):
    project.write("a.md", "- the boat is named petrel\n## Food\n- ana is allergic to sesame")
    project.configure(embedding={"url": f"{server.url}/v1", "model": tmp_path.name})
    with pytest.raises(UsageError, match=r"remote\.embedding: notes"):
        project.run("index")
    assert server.requests == []
    project.configure(remote={"embedding": ["notes"]})
    project.run("index")
    assert project.memory().search("allergic sesame", mode="vector")[0].start_line == 3
    calls = len(server.requests)
    project.run("index")
    assert len(server.requests) == calls


def chat_judge(server, **settings):
    return RemoteJudge(kind="openai", url=f"{server.url}/v1", model="m", **settings)


def test_a_request_that_is_too_large_is_sent_once_and_the_error_says_so(server, tmp_path):
    said = "input is too large to process. increase the physical batch size"
    server.script = [(500, {}, {"error": {"code": 500, "message": said, "type": "server_error"}})] * 9
    with pytest.raises(UnavailableError, match=f"{said}.*chunking.max_tokens"):
        ask_model(chat_judge(server), tmp_path, "Judge it.", "Ana is allergic to sesame.", None)
    assert len(server.requests) == 1
    server.script = [server.script[0], *((200, {}, {"data": [{"embedding": [n, 1]}]}) for n in (5, 6))]
    assert embed_remotely(Endpoint(url=f"{server.url}/v1"), "m", ["a", "b"], tmp_path).tolist() == [[5, 1], [6, 1]]


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ({"error": "model 'm' not found"}, "model 'm' not found"),
        ({"detail": [{"msg": "Field required", "input": "Ana is allergic to sesame."}]}, "Field required"),
        ({"message": "Cannot parse: ANA is\\nallergic to sesame"}, "Cannot parse: …"),
        ({"message": "Bad token near 'sesame'"}, "Bad token near ' …"),
        ({"message": "Bad text 花生过敏"}, "Bad text …"),
        ({"error": {"message": "Wrong key: plain-w***word"}}, "Wrong key: [key]"),
        ({"error": "Stop\x1b[2J\nnow"}, "Stop [2J now"),
    ],
)
def test_an_error_shows_what_the_server_said_but_no_request_or_key(server, tmp_path, body, shown):
    (tmp_path / "key").write_text("plain-wooden-word")
    server.script = [(404, {}, body)]
    with pytest.raises(UnavailableError) as raised:
        ask_model(chat_judge(server, key_file="key"), tmp_path, "Judge.", "Ana is allergic to sesame. 她花生过敏", None)
    assert str(raised.value).endswith(f'status 404. It said: "{shown}".')


@pytest.mark.parametrize(
    ("command", "kind", "model"),
    [
        (["claude", "-p", "--tools", "", "--no-session-persistence"], "claude", None),
        (["/opt/my tools/claude", "--model", "haiku", "--print"], "claude", "haiku"),
        (["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"], "codex", None),
    ],
)
def test_a_stored_command_for_an_agent_becomes_its_preset(project, command, kind, model):
    project.configure(judge={"kind": "command", "command": command})
    judge = load_settings(project.home).judge
    assert (judge.kind, judge.command, judge.model) == (kind, command[:1], model)


@pytest.mark.parametrize("command", [["sh", "-c", "claude -p"], ["codex", "exec", "--oss"], ["npx", "codex", "exec"]])
def test_an_agent_that_no_preset_stands_for_is_not_run(project, command):
    project.configure(judge={"kind": "command", "command": command})
    with pytest.raises(UnavailableError, match="sends your own files"):
        ask_model(load_settings(project.home).judge, project.home.root, "Judge.", "Text.", None)


def test_a_program_that_is_missing_or_late_is_unavailable(tmp_path):
    with pytest.raises(UnavailableError, match="Install it"):
        ask_model(RemoteJudge(kind="claude", command=[str(tmp_path / "none")]), tmp_path, "Judge.", "Text.", None)
    late = RemoteJudge(kind="command", command=["sh", "-c", "sleep 60; true"], timeout_seconds=0.2)
    started = time.monotonic()
    with pytest.raises(UnavailableError, match="no answer in"):
        ask_model(late, tmp_path, "Judge.", "Text.", None)
    assert time.monotonic() - started < 30
