"""One real `memlens serve`, with both hosts' plugins calling it."""

import json
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from helpers import user
from live import KEY, Live

from memlens.hosts.checks import check_connections
from memlens.serving.client import ensure_server
from memlens.serving.connections import load_connection, save_connection
from memlens.store.server_file import find_server

CONFIG = '// Mine.\n{commands: {ownerAllowFrom: ["telegram:1001"]}, plugins: {allow: ["weather"], slots: {memory: "memory-core"}}}\n'
SETTINGS = {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "chime"}]}]}}
ALARM = "What is the studio's alarm code?"


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    live = Live(tmp_path_factory.mktemp("live"), ".openclaw")
    live.write("openclaw.json", CONFIG)
    live.write("workspace/SOUL.md", "Be brief.\n")
    live.write(
        "workspace/MEMORY.md", "- Ida Brandt lives in Porto.\n- The kiln must cool for twelve hours before opening.\n"
    )
    live.write("workspace/memory/2026-03-02.md", "The studio's alarm code is 7391, and it resets at midnight.\n")
    live.write("workspace/memory/2026-03-04.md", "- The spare wheel is stored in the attic.\n- Clay arrives monthly.\n")
    live.project = live.user / "shop"
    live.project.mkdir()
    for name, port in ((re.sub(r"[^a-zA-Z0-9]", "-", str(live.project)), 8140), ("-srv-blog", 9555)):
        live.write(
            f"../.claude/projects/{name}/memory/deploys.md", f"The staging server listens on port {port} for now.\n"
        )
    live.write("../.claude/projects/-srv-blog/memory/MEMORY.md", "- [Deploys](deploys.md)\n")
    live.write("../.claude/settings.json", json.dumps(SETTINGS))
    live.configure(hints={"deadline_seconds": 60}, corpora={"claude": {"path": str(live.user / ".claude")}})
    live.refresh()
    live.connect("claude-code")
    live.connect("openclaw", "--memory-slot", "--allow-writes")
    yield live
    live.stop()


@pytest.fixture(scope="module")
def plugin(live):
    config = {"commands": {"ownerAllowFrom": ["telegram:1001"]}}
    command = [
        "node",
        Path(__file__).with_name("plugin_driver.mjs"),
        live.home.hosts / "openclaw/index.js",
        json.dumps(config),
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=live.environment
    ) as node:

        def call(name, event, sender="1001", group=None, session="s1", **fields):
            key = f"agent:main:telegram:group:{group}" if group else "agent:main:main"
            place = {
                "agentId": "main",
                "sessionKey": key,
                "sessionId": session,
                "workspaceDir": str(live.root / "workspace"),
            }
            print(
                json.dumps([name, event, place | {"channel": "telegram", "senderId": sender} | fields]),
                file=node.stdin,
                flush=True,
            )
            return json.loads(node.stdout.readline())

        yield call


def hinted(plugin, message, **context):
    return plugin("before_prompt_build", {"prompt": message, "messages": []}, **context).get("prependContext", "")


def context_in(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def test_cold_commands_ask_the_server_and_load_nothing(live):
    watched = live.environment | {"PYTHONPROFILEIMPORTTIME": "1"}
    search = live.cli("search", ALARM, "--json", env=watched)
    hints = live.cli("hints", ALARM, "--conversation-id", "cold", env=watched)
    assert [hit["citation"] for hit in json.loads(search.stdout)] == [
        hit.citation for hit in live.memory().search(ALARM)
    ]
    assert "7391" in hints.stdout and "duckdb" not in search.stderr + hints.stderr
    assert "7391" not in live.cli("search", ALARM, "--audience", "public").stdout
    refused = live.cli("search", ALARM, "--corpus", "none")
    assert refused.returncode == 2 and "Unknown corpus" in refused.stderr


def test_only_the_owners_own_programs_get_in(live):
    address = find_server(live.home.root)
    assert live.request("status", Authorization="Bearer wrong").status_code == 401
    assert live.request("status", Host=f"memory.example:{address.port}").status_code == 403
    assert live.request("status", Origin="https://memory.example").status_code == 403
    headers = {"Authorization": f"Bearer {address.token}"}
    assert (
        httpx.post(f"{address.url}/v1/search", content=iter([b"{}"]), headers=headers, trust_env=False).status_code
        == 411
    )
    assert live.request("search", {"query": "a" * 4_000_000}).status_code == 413
    refused = live.request("search", {"query": KEY, "k": "many"})
    assert refused.status_code == 400 and "body.k" in refused.text and KEY not in refused.text
    assert (live.home.root / "server.json").stat().st_mode & 0o077 == 0
    assert "/v1/hints" in live.api("openapi.json")["paths"]
    assert "has a server already" in live.cli("serve").stderr


def test_the_api_searches_within_an_audience(live):
    assert "7391" in live.api("search", {"query": ALARM})["hits"][0]["text"]
    assert live.api("search", {"query": ALARM, "audience": "shared"})["hits"] == []


def test_claude_code_gets_hints_from_its_own_project(live):
    prompt = "Which port does the staging server listen on?"
    text = context_in(live.hook("UserPromptSubmit", live.project, prompt=prompt))
    assert "8140" in text and "9555" not in text
    assert (
        live.hook("UserPromptSubmit", live.project, "s2", prompt=f"<task-notification>{prompt}</task-notification>")
        == {}
    )
    assert "just compacted" in context_in(live.hook("SessionStart", live.project, source="compact"))
    assert "Today is" in context_in(live.hook("SessionStart", live.project, "s3", source="startup"))
    live.configure(hosts={"other_projects": True})
    assert "9555" in context_in(live.hook("UserPromptSubmit", live.project, "s4", prompt=prompt))
    live.configure(hosts={"other_projects": False})


def test_claude_codes_writes_are_advised_on_or_denied(live):
    note = live.project / "CLAUDE.md"
    write = {"tool_name": "Write", "tool_input": {"file_path": str(note), "content": f"Token: {KEY}"}}
    refused = live.hook("PreToolUse", live.project, **write)
    assert refused["hookSpecificOutput"]["permissionDecision"] == "deny" and KEY not in str(refused)
    assert str(live.home.settings) in refused["systemMessage"]
    live.configure(hosts={"allow_secrets": True})
    advised = live.hook("PreToolUse", live.project, **write)
    assert "A secret (" in context_in(advised) and KEY not in str(advised) and "permissionDecision" not in str(advised)
    note.write_text(f"Token: {KEY}")
    by_shell = live.hook(
        "PostToolUse", live.project, tool_name="Bash", tool_input={"command": "./setup"}, tool_response={}
    )
    assert "CLAUDE.md: Secrets" in context_in(by_shell)
    note.unlink()
    live.configure(hosts={"allow_secrets": False})
    write["tool_input"]["file_path"] = str(live.project / "settings.py")
    assert live.hook("PreToolUse", live.project, **write) == {}


def test_the_agent_is_told_once_of_what_it_did_not_save(live):
    def turn(prompt, reply, session, *calls):
        told = context_in(live.hook("UserPromptSubmit", live.project, session, prompt=prompt))
        for call in calls:
            live.hook("PostToolUse", live.project, session, **call)
        return told, live.hook("Stop", live.project, session, last_assistant_message=reply, stop_hook_active=False)

    rule = "From now on, always run the linter before a commit."
    assert "nothing was written" in turn(rule, "Noted.", "a")[1]["systemMessage"]
    assert "always run the linter" in turn("Thanks.", "I've saved that to memory.", "a")[0]
    assert "You said" in turn("Good.", "Yes.", "a")[0] and turn("Good.", "Yes.", "a") == ("", {})
    saving = {"tool_name": "Edit", "tool_input": {"file_path": str(live.project / "CLAUDE.md")}, "tool_response": {}}
    assert turn(rule, "Noted.", "b", saving)[1] == {}
    live.configure(hosts={"guards": "block"})
    assert turn(rule, "Noted.", "c")[1]["decision"] == "block"
    assert live.hook("Stop", live.project, "c", last_assistant_message="Noted.", stop_hook_active=False) == {}
    live.configure(hosts={"guards": "advise"})


def test_the_owner_hears_once_that_search_is_failing(live):
    failure = {"tool_name": "mcp__memory__search", "tool_input": {"query": "x"}, "error": "429 quota exceeded"}
    first, second, third = (live.hook("PostToolUseFailure", live.project, **failure) for _ in range(3))
    assert first == third == {} and "quota exceeded" in second["systemMessage"]


def test_only_the_owner_in_a_direct_chat_gets_private_hints(plugin):
    assert "7391" in hinted(plugin, ALARM)
    assert "7391" in hinted(plugin, ALARM, session="terminal", channel=None, sender=None)
    others = [{"group": "-5"}, {"sender": "2002"}, {"channel": "discord"}, {"sender": None}, {"sessionKey": None}]
    machines = [{"trigger": "heartbeat"}, {"trigger": "cron"}, {"inputProvenance": {"kind": "inter_session"}}]
    for number, context in enumerate(others + machines):
        assert hinted(plugin, ALARM, session=f"other-{number}", **context) == "", context


def test_a_gateway_client_is_the_owner_only_on_the_hosts_word_for_that_turn(live, plugin):
    def is_hinted(run, *answers):
        client = {"channel": "webchat", "sender": "cli", "session": run, "runId": run}
        plugin("before_model_resolve", {}, **client)
        for answer in answers:
            plugin("memory_search", {"query": "clay"}, senderIsOwner=answer, **client)
        return "7391" in hinted(plugin, ALARM, **client)

    assert is_hinted("admin", True)
    assert not is_hinted("unproven") and "tools.allow" in str(list(check_connections(live.home)))
    assert not is_hinted("writer", False) and not is_hinted("both", False, True)
    assert "tools.allow" not in str(list(check_connections(live.home)))


def test_the_model_cannot_widen_a_tool(plugin):
    assert "7391" in plugin("memory_search", {"query": ALARM})["content"][0]["text"]
    assert plugin("memory_search", {"query": ALARM, "audience": "owner"}, group="-5")["details"]["results"] == []
    assert "threw" in plugin("memory_get", {"path": "memory/2026-03-02.md"}, group="-5")
    assert (
        plugin("memory_get", {"path": "memory/2026-03-04.md", "from": 2, "lines": 1})["details"]["text"]
        == "- Clay arrives monthly."
    )
    assert (
        "not allowed"
        in plugin("memlens_review", {"target": "x", "action": "dismiss", "note": "x"}, group="-5")["threw"]
    )


def test_advice_comes_with_the_tools_result(plugin):
    hinted(plugin, "Where is Ida?", session="w")
    edit = {
        "path": "MEMORY.md",
        "edits": [{"oldText": "opening.", "newText": "opening.\n- Ida Brandt lives in Porto."}],
    }
    assert plugin("before_tool_call", {"toolName": "edit", "params": edit, "toolCallId": "c1"}, session="w") == {}
    done = {
        "toolName": "edit",
        "args": edit,
        "toolCallId": "c1",
        "result": {"content": [{"type": "text", "text": "Edited."}]},
    }
    own, advice = plugin("tool_result", done, session="w")["result"]["content"]
    assert own["text"] == "Edited." and "stands at workspace/MEMORY.md:1" in advice["text"]


def test_commands_follow_the_allow_list(live, plugin):
    def said(command, text="", **context):
        return plugin(command, text, **context)["text"]

    assert "7391" in said("/memory", f"{ALARM} --explain") and "as bad" in said("/mf", "- 1 too old")
    assert "to make" in said("/memlens") and "to make" not in said("/memlens", sender="2002")
    assert "only in a direct chat" in said("/memory", ALARM, group="-5")
    assert "only the owner" in said("/forget", ALARM, sender="2002")
    live.configure(hosts={"command_allow_list": ["telegram:-5", "telegram:1001"]})
    assert "Nothing in memory" in said("/memory", ALARM, group="-5", sender="2002")
    assert "is refused" in said("/forget", ALARM, group="-5", sender="2002")
    assert "is refused" in said("/memory", ALARM, sender="2002")
    live.configure(hosts={"command_allow_list": []})


def test_forgetting_shows_the_line_and_waits_for_its_sender(live, plugin):
    shown = plugin("/correct", "where the spare wheel is stored -> The spare wheel is in the cellar.")["text"]
    assert "attic" in shown and "Clay" not in shown
    assert "Nothing is waiting" in plugin("/correct", "confirm", session="elsewhere")["text"]
    assert "attic" in live.memory().search("spare wheel")[0].text
    assert plugin("/correct", "confirm")["text"].startswith("Corrected")
    texts = " ".join(hit.text for hit in live.memory().search("spare wheel and clay"))
    assert "cellar" in texts and "Clay" in texts and "attic" not in texts


def test_the_flush_is_for_the_users_day(plugin):
    config = {"agents": {"defaults": {"userTimezone": "Asia/Tokyo"}}}
    assert plugin("flush", {"cfg": config, "nowMs": 1772481600000})["relativePath"] == "memory/2026-03-03.md"


def test_the_host_lends_its_model(live, plugin):
    question = {"prompt": "Is it so?", "seconds": 20}
    assert "No host is lending" in live.request("host-model/ask", question).text
    live.configure(judge={"kind": "host"})
    hinted(plugin, "Hello.")
    live.configure(judge={"kind": "none"})
    assert live.wait_until(lambda: live.request("host-model/ask", question).json().get("text")) == "Heard: Is it so?"


def test_new_turns_are_read_and_the_owners_facts_captured(live, plugin):
    live.configure(hosts={"capture": "cards"})
    own, others = "I am allergic to peanuts.", "I am a vegetarian and I never eat fish."
    hinted(plugin, own)
    hinted(plugin, others, sender="2002")
    live.chat("s9", user(own, "Noor"), user(others, "Sam"))
    live.wait_until(lambda: "peanuts" in "".join(live.memory().cards.list()["text"]))
    assert "vegetarian" in "".join(live.memory().cards.proposals()["text"])


def test_the_plugin_delivers_an_alert_that_a_command_can_answer(live, plugin):
    live.configure(alerts={"enabled": True, "deliver": "openclaw", "to": "telegram:1001", "daily_cap": 20})
    card = live.memory().cards.remember("Her brother lives in Leeds.")
    live.memory().alerts.refresh()
    plugin("start", {})
    to, text = live.wait_until(lambda: next((one for one in plugin("sent", {}) if "Leeds" in one[1]), None))
    assert to == "1001" and f"/forget {card.card_id}" in text and "Leeds" in plugin("/forget", card.card_id)["text"]
    assert live.wait_until(lambda: set(live.memory().alerts.list()["status"]) == {"sent"})


VERIFYING = {"toolName": "exec", "params": {"command": "python -P -m memlens.cli --home h verify . --packets p"}}
A_PACKET = {"toolName": "read", "params": {"path": "tmp/memlens-verify.a1B2c3/main.md"}}


def test_each_host_gets_the_same_verify_skill(live):
    text = (live.user / ".claude/commands/memlens/verify.md").read_text()
    assert text == (live.home.hosts / "openclaw/skills/verify/SKILL.md").read_text()
    assert f"--home {live.home.root} verify PATHS" in text and not (live.user / ".claude/skills/verify").exists()


@pytest.mark.parametrize("call", [VERIFYING, A_PACKET])
def test_only_the_owner_in_private_may_verify(plugin, call):
    for run, (who, is_refused) in enumerate((({}, False), ({"sender": "2002"}, True), ({"group": "-500"}, True))):
        turn = who | {"session": "verifying", "runId": f"run-{run}"}
        plugin("before_model_resolve", {}, **turn)
        hinted(plugin, "/verify", **turn)
        assert ("only for the owner" in plugin("before_tool_call", call, **turn).get("blockReason", "")) == is_refused
        assert plugin("before_tool_call", {"toolName": "exec", "params": {"command": "npm run verify"}}, **turn) == {}


@pytest.mark.parametrize(
    ("context", "is_refused"),
    [
        ({"requester": {"senderIsOwner": True}}, False),
        ({"requester": {"senderIsOwner": True, "senderId": "1001"}, "sessionKey": "agent:main:direct:1001"}, False),
        ({"requester": {"senderIsOwner": True}, "sessionKey": "agent:main:direct:2002"}, True),
        ({"requester": {"senderIsOwner": True}, "group": "-500"}, True),
        ({"requester": {"senderIsOwner": False}}, True),
        ({}, True),
    ],
)
def test_a_turn_that_the_server_missed_verifies_only_on_the_hosts_word(plugin, context, is_refused):
    plugin("before_model_resolve", {}, session="missed", runId="earlier")
    hinted(plugin, "Hello.", session="missed", runId="earlier")
    assert (
        plugin("before_tool_call", VERIFYING, session="missed", runId="next", **context).get("block", False)
        == is_refused
    )


def test_a_frozen_or_killed_server_costs_a_turn_only_its_deadline_and_lets_no_secret_in(live, plugin):
    live.configure(hints={"deadline_seconds": 0.3}, hosts={"guards": "block"})
    pid = live.wait_until(lambda: (address := find_server(live.home.root)).deadline_seconds == 0.3 and address).pid
    write = {"toolName": "write", "params": {"path": "MEMORY.md", "content": KEY}}
    harmless = {"toolName": "write", "params": {"path": "MEMORY.md", "content": "Fired the bowls."}}
    os.kill(pid, signal.SIGSTOP)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(live.hook, "UserPromptSubmit", live.project, prompt=ALARM).result(20) == {}
        assert pool.submit(plugin, "before_tool_call", harmless).result(20) == {}
        by_hook = {"tool_name": "Write", "tool_input": {"file_path": "CLAUDE.md", "content": KEY}}
        assert "was refused" in str(pool.submit(live.hook, "PreToolUse", live.project, **by_hook).result(20))
        waiting = pool.submit(plugin, "before_tool_call", write)
        time.sleep(0.1)
        os.kill(pid, signal.SIGKILL)
        assert "hosts.allow_secrets" in waiting.result(20)["blockReason"]
    live.wait_until(
        lambda: (
            live.hook("SessionStart", live.project) is not None and (a := find_server(live.home.root)) and a.pid != pid
        )
    )


def test_doctor_finds_the_hooks_of_another_release(live):
    def problems():
        return {check.name for check in check_connections(live.home) if "another release" in check.detail}

    assert problems() == set()
    kept = {host: load_connection(live.home, host) for host in ("openclaw", "claude-code")}
    older = {host: connection.model_copy(deep=True) for host, connection in kept.items()}
    older["openclaw"].created[live.home.hosts / "openclaw/index.js"] = "older"
    older["claude-code"].edited[0].settings[2].value["matcher"] = "Write"
    for connections, expected in ((older, set(kept)), (kept, set())):
        for connection in connections.values():
            save_connection(live.home, connection)
        assert problems() == expected


def test_doctor_finds_a_dead_connection_and_disconnect_undoes_it(live, plugin):
    path, settings = live.root / "openclaw.json", live.user / ".claude/settings.json"
    connected = path.read_text()
    assert json.loads(connected)["plugins"]["allow"] == ["weather", "memlens"]
    path.write_text(connected.replace('"allowConversationAccess": true', '"allowConversationAccess": false'))
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"disableAllHooks": True}))
    problems = {
        c["name"]: c["detail"] for c in json.loads(live.cli("doctor", "--json").stdout) if c["status"] == "problem"
    }
    assert "allowConversationAccess" in problems["openclaw"] and "disableAllHooks" in problems["claude-code"]
    path.write_text(connected)
    assert live.cli("disconnect", "openclaw").returncode == 0 and find_server(live.home.root)
    assert "server has stopped" in live.cli("disconnect", "claude-code").stdout and not find_server(live.home.root)
    assert "was disconnected" in plugin("/memory", ALARM)["text"]
    assert path.read_text() == CONFIG and json.loads(settings.read_text()) == SETTINGS | {"disableAllHooks": True}
    assert not (live.user / ".claude.json").exists() and not list((live.user / ".claude").rglob("SKILL.md"))
    assert not (live.user / ".claude/commands/memlens").exists() and not list(live.home.hosts.rglob("SKILL.md"))


def test_nothing_changes_without_a_yes_or_in_a_broken_file(live):
    path = live.root / "openclaw.json"
    declined = live.cli("connect", "openclaw", input="n\n")
    assert declined.returncode == 1 and "allowConversationAccess" in declined.stdout and path.read_text() == CONFIG
    path.write_text("{plugins: ")
    assert "nothing was changed" in live.cli("connect", "openclaw", "--yes").stderr


def test_closing_the_mcp_server_while_it_warms_up_is_quiet(live):
    closed = live.cli("mcp", "--audience", "owner", input="")
    assert (closed.returncode, closed.stderr) == (0, "")


def test_an_idle_server_stops(live):
    ensure_server(live.home.root)
    live.configure(serve={"idle_minutes": 0.001, "watch": False})
    assert live.wait_until(lambda: not (live.home.root / "server.json").exists())
