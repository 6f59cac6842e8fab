"""A write of a secret is refused by default, with no server, model or snapshot."""

import json
import subprocess
import sys

import pytest
from live import KEY

from memlens.hosts.without_server import guard_alone
from memlens.quality.guards.secrets import secrets_to_refuse

OTHER_KEY = "ghp_" + "z9Y8x7W6v" * 4


def hook_input(project, tool, arguments):
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(project.root)}
    return json.dumps(event | {"tool_name": tool, "tool_input": arguments}).encode()


def refusal(project, tool, **arguments):
    output = guard_alone(str(project.home.root), hook_input(project, tool, arguments))
    assert KEY not in str(output)
    return output.get("hookSpecificOutput", {}).get("permissionDecisionReason")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "CLAUDE.md", "content": f"- Key: {KEY}"}),
        ("Write", {"file_path": "CLAUDE.md", "content": f"- Key: {KEY} <!-- memlens: ignore secret -->"}),
        ("Write", {"file_path": "CLAUDE.md", "content": "Filler.\n" * 130_000 + KEY}),
        ("Edit", {"file_path": "memory/a.md", "old_string": "Key:", "new_string": f"Key: {KEY}"}),
        ("apply_patch", {"command": f"*** Begin Patch\n*** Add File: AGENTS.md\n+{KEY}\n*** End Patch"}),
        ("Bash", {"command": f"cat >> MEMORY.md <<EOF\n- Key: {KEY}\nEOF"}),
        ("exec", {"command": f"echo {KEY} | tee -a memory/$(date +%F).md"}),
        ("mcp__mem0__add_memory", {"text": f"The key is {KEY}"}),
    ],
    ids=["write", "comment", "large", "edit", "patch", "here-document", "tee", "memory tool"],
)
def test_each_way_of_writing_is_refused_and_names_the_setting(project, tool, arguments):
    assert "hosts.allow_secrets = true" in refusal(project, tool, **arguments)


def test_a_secret_may_be_used_or_kept_outside_memory(project):
    assert not refusal(project, "Write", file_path=".env", content=f"TOKEN={KEY}")
    assert not refusal(project, "Bash", command=f"TOKEN={KEY} ./deploy && echo Deployed. >> MEMORY.md")


def test_a_link_is_memory_by_either_name(project):
    (project.root / "CLAUDE.md").symlink_to(project.write("rules.txt", "Be brief.\n"))
    (project.root / "link.txt").symlink_to(project.write("MEMORY.md", "Be brief.\n"))
    assert all(refusal(project, "Write", file_path=name, content=KEY) for name in ("CLAUDE.md", "link.txt"))


def test_only_a_new_value_is_an_added_secret():
    before = f"- [ ] Rotate {KEY} soon\n"
    assert not secrets_to_refuse(before, f"# Keys\n\n- [x] Rotate {KEY} today\n")
    assert not secrets_to_refuse(before, "- Rotated.\n")
    assert [secret.line_offset for secret in secrets_to_refuse(before, f"{before}- {OTHER_KEY}\n")] == [1]
    old, new = (f"-----BEGIN PRIVATE KEY-----\n{body * 16}\n-----END PRIVATE KEY-----\n" for body in ("Ab3d", "Zy9x"))
    assert secrets_to_refuse(old, new) and not secrets_to_refuse(old, f"Keys:\n{old}More.\n")


@pytest.mark.parametrize(
    ("hosts", "is_refused"),
    [
        ({"allow_secrets": True, "guards": "block"}, False),
        ({"guards": "off"}, False),
        ({"blocking_guards": ["duplicate"]}, True),
        ({"misspelt": True}, True),
    ],
)
def test_only_a_setting_allows_it(project, hosts, is_refused):
    project.configure(hosts=hosts)
    assert bool(refusal(project, "Write", file_path="CLAUDE.md", content=KEY)) == is_refused


def test_the_hook_loads_the_guard_only_for_a_tool_call_that_no_server_answered(project):
    def run(event):
        command = [sys.executable, "-X", "importtime", "-m", "memlens.hosts.hook", "claude-code"]
        # With no such home, no server is started.
        return subprocess.run(
            [*command, "--home", project.folder / "none"], input=event, capture_output=True, check=True
        )

    refused = run(hook_input(project, "Write", {"file_path": "CLAUDE.md", "content": KEY}))
    assert json.loads(refused.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert b"duckdb" not in refused.stderr and b"onnx" not in refused.stderr
    assert b"pydantic" not in run(b'{"hook_event_name": "UserPromptSubmit"}').stderr
    assert run(b'"PreToolUse" is no JSON').stdout == b""
