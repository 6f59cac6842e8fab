"""What the readers record of tool calls, and the people's words that hide among them."""

import json

import pytest
from helpers import assistant, jsonl, tool, user

from memlens.sources.tools.shell import by_shell

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0" * 2
REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the user said:\n"


def claude(*rows, session="c1", prefix="u"):
    numbered = (
        {
            "uuid": f"{prefix}{n}",
            "parentUuid": f"{prefix}{n - 1}",
            "sessionId": session,
            "cwd": "/srv/shop",
            "timestamp": f"2026-03-02T09:{n:02}:00Z",
        }
        | row
        for n, row in enumerate(rows, 1)
    )
    return jsonl(numbered)


def typed(text, **fields):
    return {"type": "user", "message": {"role": "user", "content": text}, **fields}


def replied(text, **fields):
    return {
        "type": "assistant",
        "message": {"role": "assistant", "content": [{"type": "text", "text": text}], **fields},
    }


def called(call_id, name, arguments, **fields):
    block = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
    return {"type": "assistant", "message": {"role": "assistant", "content": [block], **fields}}


def returned(call_id, text, is_error=False, **fields):
    return typed([{"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": is_error}], **fields)


def queued(text, operation="enqueue"):
    return {"type": "queue-operation", "operation": operation, "content": text}


def test_openclaw_outcomes_do_not_trust_the_error_flag_and_keep_no_result(project):
    usage = {"input": 100, "cacheRead": 900, "output": 20, "cost": {"total": 0.25}}
    search, disabled = tool(
        "memory_search", {"query": "van"}, {"results": [], "disabled": True, "error": "No key for run 4711"}
    )
    project.chat(
        "s",
        user("Where is the van?"),
        search | {"usage": usage},
        disabled,
        *tool("memory_search", {"query": "van"}, {"results": [{"snippet": "Zebra one"}, {"snippet": "Zebra two"}]}),
        *tool("read", {"path": "notes/errors.json"}, {"error": "Zebra in a file"}),
        *tool(
            "exec",
            {"command": f"deploy --token {KEY}"},
            f"Zebra output\nfatal: bad token {KEY}",
            details={"exitCode": 128},
        ),
        *tool("exec", {"command": "rm -r old"}, "Exec denied", details={"status": "denied"}),
        tool("write", {"path": "MEMORY.md", "content": "Zebra body"})[0],
        assistant("In bay 4.", usage=usage),
    )
    assert project.ingest("select outcome, error, signature, path from tool_calls order by position") == [
        ("failed", "No key for run 4711", "No key for run #", None),
        ("ok", None, None, None),
        ("ok", None, None, "notes/errors.json"),
        ("failed", "fatal: bad token [REDACTED:github_token]", "fatal: bad token [REDACTED:github_token]", None),
        ("denied", None, None, None),
        ("unknown", None, None, "MEMORY.md"),
    ]
    query = "select model_calls, input_tokens, output_tokens, cost from messages where role = 'assistant'"
    assert project.ingest(query) == [(2, 2000, 40, 0.5)]
    project.audit()
    assert project.rows("select action, outcome, hit_count, message_id from memory_events order by position") == [
        ("search", "failed", None, "m1"),
        ("search", "ok", 2, "m1"),
        ("write", "unknown", None, "m1"),
    ]
    assert project.files_holding("Zebra") == project.files_holding(KEY[:12]) == []


def test_claude_code_pairs_parallel_calls_and_counts_a_calls_tokens_once(project):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 95, "output_tokens": 7}
    edit = {
        "file_path": "CLAUDE.md",
        "old_string": "- Use tabs.\n- Be brief.",
        "new_string": "- Use spaces.\n- Be brief.",
    }
    rows = claude(
        typed("Switch to spaces."),
        called("a", "Edit", edit, id="r1", usage=usage | {"output_tokens": 1}),
        called("b", "Bash", {"command": "ls nowhere"}, id="r1", usage=usage),
        returned("b", "Exit code 2\nls: cannot access 'nowhere': No such file", True),
        returned("a", "The file has been updated."),
        replied("Done.", id="r2", usage=usage),
    )
    project.write("c1.jsonl", rows)
    project.audit()
    assert project.rows("select name, outcome, error from tool_calls order by position") == [
        ("Edit", "ok", None),
        ("Bash", "failed", "ls: cannot access 'nowhere': No such file"),
    ]
    assert project.rows("select path, len(lines_written), len(lines_removed) from memory_events") == [
        ("/srv/shop/CLAUDE.md", 1, 1)
    ]
    assert project.rows("select model_calls, input_tokens, output_tokens from messages where role = 'assistant'") == [
        (2, 200, 14)
    ]


def test_codex_patches_scripts_and_exit_codes(project):
    patch = "*** Begin Patch\n*** Update File: AGENTS.md\n@@\n-Use tabs.\n+Use spaces.\n*** End Patch"
    items = [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Switch to spaces."}]},
        {"type": "custom_tool_call", "name": "apply_patch", "call_id": "a", "input": patch},
        {
            "type": "custom_tool_call_output",
            "call_id": "a",
            "output": '{"output":"Success.","metadata":{"exit_code":0}}',
        },
        {
            "type": "function_call",
            "name": "shell",
            "call_id": "b",
            "arguments": json.dumps({"command": ["bash", "-lc", "cat AGENTS.md"]}),
        },
        {
            "type": "function_call_output",
            "call_id": "b",
            "output": "Exit code: 1\nWall time: 0\nOutput:\ncat: Permission denied",
        },
        {
            "type": "custom_tool_call",
            "name": "exec",
            "call_id": "c",
            "input": f"await tools.apply_patch({json.dumps(patch)});",
        },
        {
            "type": "custom_tool_call_output",
            "call_id": "c",
            "output": [{"type": "input_text", "text": "Script completed"}],
        },
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
    ]
    counted = {
        "type": "token_count",
        "info": {
            "last_token_usage": {"input_tokens": 50, "output_tokens": 5},
            "total_token_usage": {"total_tokens": 55},
        },
    }
    rows = [
        {"type": "session_meta", "payload": {"id": "t1", "cwd": "/srv/shop"}},
        *({"type": "response_item", "payload": item} for item in items),
    ]
    project.write("rollout-1.jsonl", jsonl([*rows, *[{"type": "event_msg", "payload": counted}] * 2]))
    project.audit()
    assert project.rows("select action, via, path, outcome, error from memory_events order by position") == [
        ("edit", "patch", "/srv/shop/AGENTS.md", "ok", None),
        ("read", "shell", "/srv/shop/AGENTS.md", "failed", "cat: Permission denied"),
        ("edit", "patch", "/srv/shop/AGENTS.md", "ok", None),
    ]
    assert project.rows("select model_calls, input_tokens from messages where role = 'assistant'") == [(1, 50)]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ('echo "- Ana rows; Ben sails" >> memory/today.md', [("edit", "memory/today.md", "- Ana rows; Ben sails")]),
        ("cat > MEMORY.md << 'END'\n- It's > 3\nEND\ngit add MEMORY.md", [("write", "MEMORY.md", "- It's > 3\n")]),
        ("cat <<END >>memory/$(date +%F).md\n- One\nEND", [("edit", "memory/*.md", "- One\n")]),
        ("cd ws && printf '%s\\n' '- One' | tee -a USER.md", [("edit", "ws/USER.md", "- One")]),
        ("sed -i 's/a/b/' CLAUDE.md; tail -5 CLAUDE.md", [("edit", "CLAUDE.md", ""), ("read", "CLAUDE.md", "")]),
        ("grep -ri van memory/ 2>/dev/null", [("search", "memory/", "")]),
        ('git commit -m "echo x > CLAUDE.md"', []),
        ("cp MEMORY.md /tmp/copy.txt", []),
        ("echo 'unclosed >> MEMORY.md", []),
    ],
)
def test_shell_commands(command, expected):
    assert [(touch.action, touch.path, touch.added) for touch in by_shell(command)] == expected


def test_words_in_a_rejection_an_answer_or_the_queue_are_the_persons(project):
    answer = 'User has answered your questions: "Which port?"="Port 8140". You can now continue.'
    rows = claude(
        typed("Format the file."),
        called("a", "Edit", {"file_path": "a.py"}),
        returned("a", REJECTED + "Use tabs in this repo.", True),
        called("b", "AskUserQuestion", {}),
        returned("b", answer),
        queued("Also rename the flag."),
        queued("And tag it."),
        queued("Half a thought"),
        queued("Half a thought", "popAll"),
        replied("Formatted."),
        typed("And tag it."),
    )
    project.write("c1.jsonl", rows)
    project.refresh()
    said = ["Format the file.", "Use tabs in this repo.", "Port 8140", "Also rename the flag.", "And tag it."]
    assert project.column("select text from chunks where role = 'user' order by position") == said
    assert project.column("select outcome from tool_calls order by position") == ["denied", "ok"]
    assert {"u3", "u5"} <= set(project.column("select feedback_message_id from response_audits"))


def test_plans_and_another_tools_prompts_are_machine_text(project):
    observed = "<observed_from_primary_session>\n<what_happened>Read</what_happened>\n</observed_from_primary_session>"
    project.write("claude/c1.jsonl", claude(typed(observed), replied("<observation>Zebra</observation>")))
    plan = (
        typed("Do this:\n\nAlways zebra.", planContent="Always zebra."),
        replied("Built."),
        typed("No, that's wrong."),
    )
    project.write("claude/c2.jsonl", claude(*plan, session="c2", prefix="p"))
    project.refresh()
    assert sorted(project.column("select text from chunks")) == ["Built.", "No, that's wrong."]
    assert project.rows("select request, reaction from exchanges") == [("", "No, that's wrong.")]
    assert project.rows("from standing_instructions") == []


def test_subagents_reports_and_scheduled_summaries_are_machine_text(project):
    project.chat(
        "s",
        user(
            'A background task "zebra" just completed successfully.\n\nFindings: none\n\nStats: runtime 4s • tokens 9'
        ),
        assistant("The zebra task is done."),
        user(
            "System: [2026-03-02 09:00] Cron: Zebra summary\n- more zebra\n\n[WhatsApp +15550100 2026-03-02 09:01 UTC] Hello."
        ),
        assistant("Hello.\n\nStats: runtime 4s • tokens 9"),
    )
    project.refresh()
    assert sorted(project.column("select text from chunks")) == ["Hello.", "Hello."]
    assert project.rows("select conversation_id, request, reaction from exchanges order by 1") == [
        ("s", "Hello.", None)
    ]
    assert project.rows("from standing_instructions") == []
