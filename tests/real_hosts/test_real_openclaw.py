import json
import os
import signal
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from live import KEY
from openclaw_host import OWNER, STRANGER, ZONE, OpenClaw

from memlens.store.server_file import find_server


@pytest.fixture(scope="module")
def host(tmp_path_factory, model):
    host = OpenClaw(tmp_path_factory.mktemp("openclaw"), model)
    host.write("workspace/SOUL.md", "Be brief.\n")
    host.write("workspace/USER.md", "- Name: Noor Haddad\n")
    host.write(
        "workspace/MEMORY.md",
        "- The studio's landlord is Osei Lettings.\n- The next step is pending: see `plans/wheel.md`.\n",
    )
    host.write("workspace/memory/2026-03-02.md", "The studio's alarm code is 7391, and it resets at midnight.\n")
    host.write("workspace/memory/2026-03-03.md", "The glaze supplier delivers on Thursdays before noon.\n")
    host.write("workspace/memory/2026-03-04.md", "The spare wheel is stored in the attic above the office.\n")
    host.configure(hints={"deadline_seconds": 10})
    host.refresh()
    host.connect("openclaw", "--memory-slot", "--allow-writes")
    yield host
    host.stop()


def test_a_turn_has_a_hint_the_prompt_files_and_the_tools(host):
    search = ("memory_search", {"query": "when does the glaze supplier deliver?"})
    get = ("memory_get", {"path": "memory/2026-03-04.md", "from": 1, "lines": 1})
    host.turn(
        "What is the studio's alarm code?",
        search,
        get,
        ("memlens_write_card", {"action": "remember", "text": "The bins go out on Monday."}),
    )
    first = host.model.seen(0)
    assert "<memlens-hints>" in first and "7391" in first
    assert "Osei Lettings" in first and "Noor Haddad" in first and "call memory_search" in first
    found, read, _ = host.tool_results()
    assert "Thursdays" in found and "attic" in read
    assert host.memory().cards.list().select("agent", "text").rows() == [("main", "The bins go out on Monday.")]


def test_a_group_gets_no_private_text(host):
    search = ("memory_search", {"query": "the studio's alarm code"})
    get = ("memory_get", {"path": "memory/2026-03-02.md"})
    host.turn("What is the studio's alarm code?", search, get, key="agent:main:telegram:group:-500")
    assert len(host.tool_results()) == 2 and "7391" not in host.model.seen()


def test_each_command_serves_the_owner_and_refuses_others(host):
    names = (
        "/memory alarm code",
        "/mf +",
        "/memlens",
        "/forget spare wheel",
        "/correct glaze supplier -> The glaze comes on Fridays.",
    )
    replies = host.commands(
        *((OWNER, name, "-500") for name in names),
        *((STRANGER, name) for name in names),
        (OWNER, "/memory studio alarm code --explain"),
        (OWNER, "/mf +"),
        (OWNER, "/memlens"),
        (OWNER, "/forget where the spare wheel is stored"),
        (OWNER, "/forget confirm"),
        (OWNER, "/correct when the glaze supplier delivers -> The glaze comes on Fridays."),
        (OWNER, "/correct confirm"),
    )
    in_group, by_stranger, (found, rated, status, shown, forgotten, _, corrected) = (
        replies[:5],
        replies[5:10],
        replies[10:],
    )
    assert all("only in a direct chat" in reply for reply in in_group)
    assert "Nothing in memory" in by_stranger[0] and all("only the owner" in reply for reply in by_stranger[3:])
    assert "7391" in found and "as good" in rated and "to make" in status
    assert "attic" in shown and forgotten.startswith("Forgotten") and corrected.startswith("Corrected")
    assert "Fridays" in host.memory().search("when does the glaze come?")[0].text


def test_guards_advise_and_then_block(host):
    note = host.root / "workspace/memory/keys.md"
    host.configure(hosts={"allow_secrets": True})
    by_shell = ("exec", {"command": f"echo '- Deploy token: {KEY}' >> memory/other.md"})
    host.turn("Keep this.", ("write", {"path": "memory/keys.md", "content": f"- Token: {KEY}\n"}), by_shell)
    assert note.exists() and all("A secret (" in result for result in host.tool_results()[-2:])
    note.unlink()
    host.configure(hosts={"guards": "block", "allow_secrets": False})
    host.turn(
        "From now on, always quote prices in euros.", ("write", {"path": "memory/keys.md", "content": KEY}), "Noted."
    )
    assert not note.exists() and "hosts.allow_secrets" in host.tool_results()[-1]
    host.turn("From now on, always quote prices in euros.", "Noted.", "Noted again.")
    assert len(host.model.requests) == 2 and "nothing was written to memory" in host.model.seen()
    host.configure(hosts={"guards": "advise"})


def test_killing_the_server_in_a_turn_blocks_no_tool(host):
    def kill_and_write():
        os.kill(find_server(host.home.root).pid, signal.SIGKILL)
        return "write", {"path": "memory/after.md", "content": "The kiln was serviced.\n"}

    host.turn("Write that down somewhere.", kill_and_write)
    assert (host.root / "workspace/memory/after.md").exists()
    host.wait_until(lambda: find_server(host.home.root) and host.api("status")["is_warm"])


def test_the_hosts_model_is_the_remote_judge(host):
    def run_meanwhile():
        assert host.cli("run").returncode == 0
        return "Done."

    host.configure(
        judge={"kind": "host", "timeout_seconds": 120, "max_calls": 2},
        remote={"audit": ["*"], "every_case": ["audit"]},
        serve={"watch": False},
    )
    host.turn("Anything new?", run_meanwhile)
    assert host.column("select judge from chunk_judgments where judge like 'host%'"), host.rows("from audit_coverage")
    host.configure(judge={"kind": "none"}, remote={"audit": []})


def test_the_verify_skill_runs_for_the_owner_and_not_in_a_group(host):
    verifying = ("exec", {"command": "echo memlens verify was run"})
    host.turn("/verify", verifying)
    assert "verify/SKILL.md" in host.model.seen(0) and "was run" in host.tool_results()[-1]
    host.turn("/verify", verifying, key="agent:main:telegram:group:-500")
    assert "only for the owner" in host.tool_results()[-1]


def test_the_flush_appends_to_the_users_day(host):
    config = json.loads(host.config.read_text())
    config["agents"]["defaults"]["compaction"] = {
        "maxActiveTranscriptBytes": "1kb",
        "qualityGuard": {"enabled": False},
        "memoryFlush": {"forceFlushTranscriptBytes": "1kb"},
    }
    host.config.write_text(json.dumps(config))
    day = f"memory/{datetime.now(ZoneInfo(ZONE)):%Y-%m-%d}.md"
    note = host.write(f"workspace/{day}", "- Opened the studio.\n")

    def flush_or_answer():
        is_flush = "Pre-compaction memory flush" in host.model.seen()
        return ("write", {"path": day, "content": "- Prices are in euros.\n"}) if is_flush else "Done."

    host.turn("Carry on.", flush_or_answer, "NO_REPLY")
    assert f"Append to {day}" in "".join(map(host.model.seen, range(len(host.model.requests))))
    assert note.read_text().split() == ["-", "Opened", "the", "studio.", "-", "Prices", "are", "in", "euros."]


def test_it_works_beside_another_slot_owner(host):
    host.connect("openclaw")
    host.turn("What is the studio's alarm code?", ("memlens_search", {"query": "landlord"}), key="agent:main:second")
    tools = {tool["function"]["name"] for tool in host.model.requests[0]["tools"]}
    assert {"memory_search", "memlens_search"} <= tools and "memlens_write_card" not in tools
    assert "7391" in host.model.seen(0) and "Osei" in host.tool_results()[-1]


def test_what_the_host_wrote_is_read_and_holds_nothing_of_ours(host):
    assert host.cli("run").returncode == 0
    assert host.rows("select path, reason from sources where status = 'failed'") == []
    typed = host.column("select text from messages where role = 'user' and not is_machine")
    assert set(typed) == {
        *("What is the studio's alarm code?", "Deliver these.", "Keep this.", "Write that down somewhere."),
        *("From now on, always quote prices in euros.", "Anything new?", "Carry on.", "/verify"),
    }
    assert host.column("select text from chunks where text ilike '%memlens%' or text like '%compaction%'") == []
    assert ("search", "ok", 1) in host.rows("select action, outcome, least(hit_count, 1) from memory_events")
    assert "denied" in host.column("select outcome from tool_calls where name = 'write'")
    assert host.column("select distinct scope from chunks where chat_type = 'group'") == ["shared"]
    assert host.files_holding(KEY) == []
    assert {check["name"]: check["status"] for check in host.json("doctor")}["openclaw"] == "ok"
