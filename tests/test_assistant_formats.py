import json
from collections import Counter

import pytest
from conversation_samples import (
    at,
    claude_export,
    claude_says,
    code_row,
    codex_row,
    codex_says,
    gpt_export,
    gpt_node,
    messages,
    read,
    spoken,
)
from helpers import jsonl, session, zstd

from memlens.sources import conversations
from memlens.sources.records import ToolCall
from memlens.store.decoding import UnreadableError

HELLO = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


def calls(document):
    return [entry.name for entry in document.entries if isinstance(entry, ToolCall) and entry.is_active]


def test_claude_code_keeps_calls_by_name_and_no_results(tmp_path):
    tools = [{"type": "tool_use", "name": name, "input": {"path": "hidden"}} for name in ("Read", "Bash")]
    rows = [
        {"type": "ai-title", "aiTitle": "Ports"},
        code_row(1, "user", "Use port 8140."),
        code_row(2, "assistant", [{"type": "thinking", "thinking": "hidden"}, *tools]),
        code_row(3, "user", [{"type": "tool_result", "content": "hidden"}]),
        code_row(4, "user", [{"type": "tool_result", "content": "hidden"}], parent=2),
        code_row(5, "user", "<bash-stdout>hidden</bash-stdout><bash-stderr></bash-stderr>"),
        {"type": "attachment", "uuid": "q", "attachment": {"type": "queued_command", "prompt": "And add TLS."}},
        code_row(6, "assistant", [{"type": "text", "text": "Done."}]),
    ]
    source, (document,) = read(tmp_path, "c1.jsonl", jsonl(rows) + '{"type": "user", "mess')
    assert (document.title, document.conversation_id, calls(document)) == ("Ports", "c1", ["Read", "Bash"])
    assert [e.text for e in document.entries if hasattr(e, "text")] == ["Use port 8140.", "And add TLS.", "Done."]
    assert (document.left_out["tool_result"], source.notice[0]) == (3, "bad_lines")


@pytest.mark.parametrize(
    ("content", "fields", "text", "reason"),
    [
        ("<system-reminder>x</system-reminder>\nFix it.\n<system-reminder>y</system-reminder>", {}, "Fix it.", None),
        ("What is <system-reminder>x</system-reminder>", {}, "What is <system-reminder>x</system-reminder>", None),
        ("<command-name>/plan</command-name><command-args>a shed</command-args>", {}, "/plan a shed", None),
        ("<command-name>/clear</command-name><command-args></command-args>", {}, "/clear", "command"),
        ("<ide_opened_file>a.py</ide_opened_file>", {}, "", "runtime_context"),
        ("<task-notification>done</task-notification>", {}, "", "runtime_event"),
        ("[Request interrupted by user]", {}, "[Request interrupted by user]", "interruption"),
        ("Skill text", {"isMeta": True}, "Skill text", "runtime_context"),
        ("So far", {"isCompactSummary": True}, "So far", "compaction"),
        ("Search", {"isSidechain": True}, "Search", "subagent"),
    ],
)
def test_claude_code_tells_injected_text_from_typed(tmp_path, content, fields, text, reason):
    (message,) = messages(tmp_path, "c1.jsonl", jsonl([code_row(1, "user", content, **fields)]))
    assert (message.text, message.machine_reason) == (text, reason)


def test_claude_code_drops_a_rewound_turn_but_not_what_came_before_a_compaction(tmp_path):
    rows = [
        code_row(1, "user", "Start."),
        code_row(2, "assistant", "Started."),
        code_row(3, "user", "Wrong."),
        code_row(4, "assistant", "Did wrong."),
        code_row(5, "user", "Right.", parent=2),
        {"type": "system", "subtype": "compact_boundary", "uuid": "u6", "parentUuid": None},
        code_row(7, "assistant", "Did right."),
    ]
    assert [text for _, text in spoken(tmp_path, "c1.jsonl", jsonl(rows))] == [
        "Start.",
        "Started.",
        "Right.",
        "Did right.",
    ]


def test_codex_reads_one_layer_and_honours_rollbacks(tmp_path):
    rows = [
        codex_row("session_meta", id="t1"),
        codex_says("developer", "Rules."),
        codex_says("user", "# AGENTS.md instructions for /srv\n\n<INSTRUCTIONS>x</INSTRUCTIONS>"),
        codex_row("turn_context", model="m-1"),
        codex_says("user", "# Context from my IDE setup:\n\n## My request for Codex:\nUse port 8140."),
        codex_row("event_msg", type="user_message", message="Use port 8140."),
        codex_row("response_item", type="function_call", name="shell"),
        codex_row("response_item", type="function_call_output", output="hidden"),
        codex_says("assistant", "Done."),
        codex_says("user", "Undo me."),
        codex_row("response_item", type="custom_tool_call", name="apply_patch"),
        codex_says("user", "<environment_context>x</environment_context>"),
        codex_row("event_msg", type="thread_rolled_back", num_turns=1),
    ]
    saved = ("rollout-1.jsonl.zst", zstd(jsonl(rows)))
    assert spoken(tmp_path, *saved) == [("user", "Use port 8140."), ("assistant", "Done.")]
    assert messages(tmp_path, *saved)[-1].model == "m-1"
    assert calls(read(tmp_path, *saved)[1][0]) == ["shell"]


def test_codex_files_from_before_the_wrapper(tmp_path):
    rows = [{"id": "t0", "timestamp": at(0)}, {"record_type": "state"}, codex_says("user", "Old.")["payload"]]
    _, (document,) = read(tmp_path, "rollout-0.jsonl", jsonl(rows))
    assert (document.conversation_id, [entry.text for entry in document.entries]) == ("t0", ["Old."])


@pytest.mark.parametrize("tip", [{"current_node": "c"}, {}, {"current_node": "gone"}])
def test_a_chatgpt_export_with_a_null_root_and_only_parent_links(tmp_path, tip):
    nodes = {
        "c": gpt_node("b", "user", "Three", create_time=None),
        "a": gpt_node("root", "user", "One"),
        "b": gpt_node("a", "assistant", "Two"),
    }
    found = messages(tmp_path, "conversations.json", gpt_export(nodes, **tip))
    assert [(message.line, message.text) for message in found] == [(1, "One"), (2, "Two"), (3, "Three")]


def test_chatgpt_keeps_the_words_of_the_active_branch(tmp_path):
    voice = {"content_type": "audio_transcription", "text": "Which cone?"}
    nodes = {
        "i": gpt_node("root", "user", content={"content_type": "user_editable_context", "user_profile": "Potter"}),
        "a": gpt_node("i", "user", {"content_type": "image_asset_pointer"}, voice),
        "retry": gpt_node("a", "assistant", "Cone 9.", minute=9),
        "b": gpt_node("a", "assistant", "query", recipient="web.run"),
        "c": gpt_node("b", "tool", "hidden"),
        "d": gpt_node("c", "assistant", 'Ask \ue200entity\ue202["people","Mira"]\ue201. \ue200cite\ue202turn0\ue201'),
    }
    saved = ("conversations-000.json", gpt_export(nodes, current_node="d"))
    assert spoken(tmp_path, *saved) == [("user", "Which cone?"), ("assistant", "Ask Mira.")]
    _, (document,) = read(tmp_path, *saved)
    assert (calls(document), document.left_out["off_branch"], document.left_out["tool_result"]) == (["web.run"], 1, 1)


def test_chatgpt_chats_marked_not_to_be_remembered_need_the_setting(tmp_path):
    saved = ("conversations.json", gpt_export({"a": gpt_node("root", "user", "Quiet")}, is_do_not_remember=True))
    source, documents = read(tmp_path, *saved)
    assert (documents, source.notice[0]) == ([], "do_not_remember")
    assert spoken(tmp_path, *saved, include_deleted=True) == [("user", "Quiet")]


def test_claude_ai_takes_the_newest_leaf_its_blocks_and_pastes(tmp_path):
    blocks = [{"type": "thinking"}, {"type": "tool_use", "name": "search"}, {"type": "text", "text": "Cone 6."}]
    export = claude_export(
        claude_says(1, "human", "", attachments=[{"file_name": "", "extracted_content": "My kiln log"}]),
        claude_says(3, "assistant", "", 1, content=blocks) | {"text": "thinking, Cone 6."},
        claude_says(2, "assistant", "Cone 9.", 1),
    )
    assert spoken(tmp_path, "conversations.json", export) == [("user", "My kiln log"), ("assistant", "Cone 6.")]
    assert calls(read(tmp_path, "conversations.json", export)[1][0]) == ["search"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(HELLO)),
        ("a.json", json.dumps({"messages": HELLO, "id": "x"}, indent=1)),
        ("a.json", json.dumps([{"messages": HELLO}])),
        ("a.json", json.dumps([HELLO])),
        ("a.json", json.dumps({"conversations": [{"messages": HELLO}]})),
        ("a.json", jsonl(HELLO)),
        ("a.JSONL", jsonl([{"messages": HELLO}])),
        ("a.jsonl", jsonl({"Role": m["role"].title(), "Content": m["content"]} for m in HELLO)),
    ],
)
def test_plain_chats_in_every_shape(tmp_path, name, content):
    assert spoken(tmp_path, name, content) == [("user", "Hello"), ("assistant", "Hi")]


def test_plain_messages_are_grouped_by_their_chat(tmp_path):
    rows = [
        {"session_id": "a", "role": "system", "content": "Be brief."},
        {"session_id": "b", "role": "user", "content": "Other"},
        {"session_id": "a", "role": "assistant", "content": None, "tool_calls": [{"function": {"name": "clock"}}]},
        {"session_id": "a", "role": "tool", "content": "hidden"},
    ]
    _, (first, second) = read(tmp_path, "a.jsonl", jsonl(rows))
    assert (first.entries[0].machine_reason, calls(first), len(first.entries)) == ("system_prompt", ["clock"], 2)
    assert (second.conversation_id, second.entries[0].line) == ("b", 2)


def test_a_block_of_an_unknown_kind_is_reported(tmp_path):
    export = claude_export(claude_says(1, "human", "", content=[{"type": "hologram"}]))
    source, (document,) = read(tmp_path, "conversations.json", export)
    assert (source.notice[0], document.left_out) == ("unknown_entries", {"unknown_block": 1})


@pytest.mark.parametrize("rows", [[code_row(1, "user", "Hello")], session("s1", *HELLO)])
def test_a_transcript_saved_as_an_array_says_so(tmp_path, rows):
    source, documents = read(tmp_path, "c1.json", json.dumps(rows, indent=2))
    assert (documents, source.skipped[0]) == ([], "not_json_lines")


def test_a_cut_export_is_refused_by_name(tmp_path):
    with pytest.raises(UnreadableError, match="cut short"):
        read(tmp_path, "conversations.json", gpt_export({"a": gpt_node("root", "user", "One")})[:-9])


def test_a_long_transcript_is_not_held_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(conversations, "_HELD_CHARACTERS", 1000)
    source, _ = read(tmp_path, "a.txt", "")
    rest = iter([ToolCall(str(number), 0, "x", None) for number in range(100)])
    document = conversations.conversation(source, rest, Counter())
    assert rest.__length_hint__() > 90
    assert len(list(document.entries)) == 100


def test_copies_count_once_and_unrelated_chats_stay_apart(project):
    asked = [code_row(1, "user", "Code one"), code_row(2, "assistant", "Code two")]
    project.write("code/c1.jsonl", jsonl(asked))
    project.write(
        "code/c2.jsonl", jsonl([row | {"sessionId": "c2"} for row in [*asked, code_row(3, "user", "Resumed")]])
    )
    project.write("code/c3.jsonl", jsonl([code_row(1, "user", "Unrelated", session="c3")]))
    project.write("code/c1/tool-results/a.txt", "Output of a tool")
    parent = [codex_row("session_meta", id="t1"), codex_says("user", "Codex one")]
    project.write("rollout-1.jsonl", jsonl([*parent, codex_says("assistant", "Codex two")]))
    fork = codex_row("session_meta", id="t2", forked_from_id="t1")
    project.write("rollout-2.jsonl", jsonl([fork, *parent, codex_says("assistant", "Forked")]))
    old = {"a": gpt_node("root", "user", "Asked"), "b": gpt_node("a", "assistant", "Retried", minute=1)}
    project.write("march/conversations.json", gpt_export(old))
    project.write("may/conversations.json", gpt_export(old | {"c": gpt_node("a", "assistant", "Final", minute=2)}))
    project.write("may/user.json", '{"id": "u", "email": "mira@example.org"}')
    project.write("plain/a.json", json.dumps(HELLO))
    project.write("plain/b.json", json.dumps([*HELLO, {"role": "user", "content": "More"}]))
    for name in ("First", "Second"):
        project.write(
            f"plain/{name}.json", json.dumps({"id": 1, "messages": [{"id": 1, "role": "user", "content": name}]})
        )
    expected = "Asked,Code one,Code two,Codex one,Codex two,Final,First,Forked,Hello,Hi,More,Resumed,Second,Unrelated"
    assert project.ingest("select string_agg(text, ',' order by text) from messages") == [(expected,)]
    assert project.ingest("select reason from sources where status != 'read' order by 1") == [
        ("bookkeeping",),
        ("tool_result",),
    ]
