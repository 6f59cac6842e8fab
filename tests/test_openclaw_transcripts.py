import json
from datetime import timedelta

import pytest
from helpers import START, AgentDatabase, assistant, jsonl, session, user, zstd

from memlens.sources.openclaw.envelopes import unwrap_prompt, unwrap_reply
from memlens.sources.openclaw.sessions import describe

SESSIONS = "agents/main/sessions"
STAMP = "2026-03-02T09-00-00.000Z"
SPOKEN = "select text from messages where not is_machine order by conversation_id, position"


def spoken(project):
    return [text for (text,) in project.ingest(SPOKEN)]


def fenced(header, **fields):
    return f"{header}\n```json\n{json.dumps(fields, indent=2)}\n```\n\n"


@pytest.mark.parametrize(
    ("wrapped", "text", "speaker"),
    [
        (
            fenced("Sender (untrusted metadata):", label="Ana (7)", name="Ana") + "I prefer trains.",
            "I prefer trains.",
            "Ana",
        ),
        (fenced("Sender: ⟦openclaw:ctx⟧", name="Ana") + "I prefer trains.", "I prefer trains.", "Ana"),
        (
            fenced("Conversation info: ⟦openclaw:ctx⟧", sender={"id": "7", "name": "Mira"})
            + "[Mon 2026-03-02 09:00 UTC] Friday.",
            "Friday.",
            "Mira",
        ),
        (
            "[Mon 2026-03-02 09:00 GMT+1] " + fenced("Conversation info (untrusted metadata):", sender="Bo") + "Hi",
            "Hi",
            "Bo",
        ),
        ("[Telegram Mira +2m Mon 2026-03-02 09:00 UTC] Mira: Hello\n[message_id: 41]", "Hello", "Mira"),
        (
            "[WhatsApp +15550100 +5m 2026-03-02 09:00 UTC] Note: bring gloves",
            "Note: bring gloves",
            "+15550100",
        ),
        ("[Telegram Studio id:-100 2026-03-02 09:00 UTC] Tom (88): Late", "Late", "Tom"),
        ("System: [2026-03-02 09:00] Exec completed (ok)\n\nAnd now?", "And now?", None),
        ("<relevant-memories>\n- old\n</relevant-memories>\nWhat next?", "What next?", None),
        ("<relevant-memories>old</relevant-memories> What next?", "What next?", None),
        ("Context:\n<active_memory_plugin>\nold\n</active_memory_plugin>\n\nGo on", "Go on", None),
        ("Yes\n\nContext: ⟦openclaw:ctx⟧\nanything\n\nmore", "Yes", None),
        ("Location: ⟦openclaw:ctx⟧\n51.0, 3.7\n\nI am here", "I am here", None),
        (
            "[Chat messages since your last reply - for context]\nBo: hi\n\n[Current message - respond to this]\nMine",
            "Mine",
            None,
        ),
        (
            "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\n" * 2
            + "x\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\ny\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\nReal",
            "Real",
            None,
        ),
        ("Real\n<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nnever closed", "Real", None),
        (
            'Read this\n<<<EXTERNAL_UNTRUSTED_CONTENT id="1">>>\nspam\n<<<END_EXTERNAL_UNTRUSTED_CONTENT id="1">>>',
            "Read this",
            None,
        ),
        ("[media attached 1/2: /a.jpg (image/jpeg)]\nNice bike", "Nice bike", None),
        (
            "Why?\n```\n<relevant-memories>\nSender (untrusted metadata):\n```",
            "Why?\n```\n<relevant-memories>\nSender (untrusted metadata):\n```",
            None,
        ),
    ],
)
def test_wrappers_come_off(wrapped, text, speaker):
    (message,) = unwrap_prompt(wrapped)
    assert (message.text, message.speaker) == (text, speaker)


def test_an_envelope_gives_time_and_channel():
    (message,) = unwrap_prompt("[Telegram Mira id:77 Mon 2026-03-02 10:00 GMT+1] Hi")
    assert (message.sent_at, message.channel, message.speaker_id) == (START, "telegram", "77")


def test_queued_messages_keep_their_own_speakers():
    queue = "[Queued messages while agent was busy]\n\n" + "".join(
        f"---\nQueued #{n}\n[Slack {name} 2026-03-02 09:00 UTC] {name}: {text}\n\n"
        for n, (name, text) in enumerate([("Ana", "One"), ("Ben", "Two")], 1)
    )
    assert [(m.speaker, m.text) for m in unwrap_prompt(queue)] == [("Ana", "One"), ("Ben", "Two")]


def test_reply_directives_go_but_wikilinks_stay():
    assert unwrap_reply("[[reply_to_current]] See [[Kiln]]\nMEDIA:/a.png").text == "See [[Kiln]]"


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("agent:a:main", ("direct", None, None)),
        ("agent:a:slack:work:direct:U1:group", ("direct", "slack", None)),
        ("agent:a:telegram:group:-1:topic:4", ("group", "telegram", None)),
        ("agent:a:matrix:room:!x:example.org", ("channel", "matrix", None)),
        ("agent:a:cron:job:run:1", (None, None, "cron")),
        ("agent:a:dreaming-narrative-rem", (None, None, "dreaming")),
        (None, (None, None, None)),
    ],
)
def test_session_keys(key, expected):
    described = describe(key, {})
    assert (described.chat_type, described.channel, described.machine_reason) == expected


def test_machine_turns_and_their_replies_are_marked(project):
    project.chat(
        "s1",
        user("[OpenClaw heartbeat poll]"),
        assistant("All quiet here."),
        user("Anything", provenance={"kind": "internal_system", "sourceTool": "heartbeat"}),
        assistant("\n\nHEARTBEAT_OK"),
        user("[cron: is what I see in the log", provenance={"kind": "external_user"}),
        assistant("no_reply NO_REPLY"),
        user("Book the dentist."),
        assistant("Booked.", model="m-1"),
        assistant("Booked.", model="delivery-mirror", provider="openclaw"),
    )
    assert [reason for (reason,) in project.ingest("select machine_reason from messages order by position")] == [
        *(
            "heartbeat",
            "heartbeat",
            "heartbeat",
            "empty_reply",
            None,
            "empty_reply",
            None,
            None,
            "delivery_mirror",
        )
    ]


def test_tool_calls_are_recorded_and_results_are_not(project):
    call = {
        "role": "assistant",
        "content": [{"type": "toolCall", "id": "c", "name": "exec", "arguments": {}}],
    }
    project.chat("s1", user("List files"), call, {"role": "toolResult", "content": "zebra.txt"}, assistant("One file."))
    assert spoken(project) == ["List files", "One file."]
    assert project.ingest("select name, called_at from tool_calls") == [("exec", START + timedelta(minutes=2))]
    assert project.ingest("select left_out from documents") == [('{"tool_result": 1}',)]


def event(identifier, text, **links):
    return {"type": "message", "id": identifier, "message": user(text), **links}


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            [event("a", "A", parentId=None), event("b", "B", parentId="a"), event("c", "C", parentId="a")],
            "AC",
        ),
        ([event("a", "A"), event("b", "B", parentId="a"), {"type": "leaf", "id": "l", "targetId": "a"}], "A"),
        (
            [
                event("a", "A"),
                event("b", "B", parentId="a"),
                {"type": "leaf", "id": "l", "targetId": "a"},
                event("c", "C", parentId="l"),
            ],
            "AC",
        ),
        (
            [
                event("a", "A"),
                {"type": "model_change", "id": "x", "parentId": "a"},
                event("b", "B", parentId="x"),
            ],
            "AB",
        ),
        (
            [
                event("a", "A"),
                event("b", "B", parentId="a"),
                event("c", "C", parentId="b", appendMode="side"),
            ],
            "AB",
        ),
        ([event("a", "A", parentId=None), event("b", "B", parentId=None)], "AB"),
        (
            [event("a", "A", parentId="b"), event("b", "B", parentId="a"), event("c", "C", parentId="gone")],
            "ABC",
        ),
    ],
)
def test_only_the_active_branch_is_kept(project, events, expected):
    project.write(f"{SESSIONS}/s1.jsonl", jsonl(events))
    assert "".join(spoken(project)) == expected


def test_every_file_beside_transcripts_is_accounted_for(project):
    def transcript(name):
        return jsonl(session(name, user(f"From {name}.")))

    project.write(f"{SESSIONS}/a.jsonl", transcript("a") + '{"type": "message", "id": "half')
    project.write(f"{SESSIONS}/b.jsonl.reset.{STAMP}.zst", zstd(transcript("b")))
    project.write(f"{SESSIONS}/c.jsonl.deleted.{STAMP}", transcript("c"))
    project.write(f"{SESSIONS}/d.trajectory.jsonl", transcript("d"))
    project.write(f"{SESSIONS}/e.jsonl.bak.{STAMP}", transcript("e"))
    project.write(f"{SESSIONS}/f.jsonl", jsonl(session("f", user("[OpenClaw heartbeat poll]"))))
    project.write(f"{SESSIONS}/g.jsonl.reset.{STAMP}.zst", zstd(transcript("g"))[:20] + b"broken")
    project.write(f"{SESSIONS}/h.jsonl.lock", "{}")
    project.write("cron/runs/job.jsonl", '{"status": "ok"}\n')
    assert spoken(project) == ["From a.", "From b."]
    reasons = [reason for (reason,) in project.ingest("select reason from sources order by path")]
    assert reasons[:6] == [
        "bad_lines",
        None,
        "deleted_transcript",
        "runtime_trace",
        "copy",
        "no_indexable_text",
    ]
    assert reasons[6] and reasons[7:] == ["bookkeeping", "not_memory"]
    project.configure(corpora={"notes": {"include_deleted": True}})
    assert spoken(project) == ["From a.", "From b.", "From c."]


def test_json_as_javascript_and_windows_write_it(project):
    text = jsonl(session("s1", user("one\u2028line"), user("half HALF emoji"))).replace("HALF", r"\ud83d")
    project.write(f"{SESSIONS}/s1.jsonl", text.replace("\n", "\r\n").encode("utf-16"))
    assert spoken(project) == ["one\u2028line", "half \ufffd emoji"]


def test_a_block_of_an_unknown_kind_is_reported_and_colour_codes_go(project):
    turns = (user("It says \x1b[31mfailed\x1b[0m."), {"role": "assistant", "content": [{"type": "hologram"}]})
    project.chat("s1", *turns)
    AgentDatabase(project).add("s2", *turns)
    assert project.ingest("select reason from sources") == [("unknown_entries",)] * 2
    assert project.ingest("select text from messages") == [("It says failed.",)] * 2


def test_scope_follows_the_chat_type(project):
    project.chat("direct", user("a"), key="agent:main:main")
    project.chat("group", user("b"), key="agent:main:telegram:group:-1")
    project.chat("mixed", user(fenced("Conversation info: ⟦openclaw:ctx⟧", group_subject="X") + "c"), user("d"))
    project.chat("unknown", user("e"))
    found = project.ingest("select distinct conversation_id, scope from messages order by 1")
    assert found == [("direct", "private"), ("group", "shared"), ("mixed", "private"), ("unknown", "private")]


def test_a_fork_does_not_repeat_its_parent(project):
    parent = project.chat("s1", user("Shared start."))
    fork = session("s2", user("Shared start."), user("Only in the fork."), parentSession=str(parent))
    fork[0]["timestamp"] = (START + timedelta(seconds=90)).isoformat()
    project.write(f"{SESSIONS}/s2.jsonl", jsonl(fork))
    assert spoken(project) == ["Shared start.", "Only in the fork."]
    parent.unlink()
    assert spoken(project) == ["Shared start.", "Only in the fork."]


def test_the_live_database(project):
    database, long = AgentDatabase(project), "A long message. " * 100
    database.insert("auth_profile_store", "credential-that-must-stay-put")
    database.add("live", user(long), assistant("Rewound."), assistant("Kept."), chat_type="channel")
    for position, seq in enumerate([1, 3]):
        database.insert("session_transcript_active_events", "live", position, seq)
    database.insert("session_transcript_index_state", "live", 3, 0)
    database.add("purged", user("Forget me."))
    database.insert("memory_session_tombstones", "purged", "forget")
    project.chat("purged", user("Forget me."))
    project.chat("live", user(long), assistant("Rewound."))
    for name, reason in (("reset", "reset"), ("removed", "deleted")):
        blob = zstd(jsonl(session(name, user(f"Was {name}."))))
        database.insert("session_transcript_archives", name, "g", "agent:main:main", reason, "zstd", blob, name)
    for name, in_file in (("cold-a", True), ("cold-b", False)):
        rows = [{"seq": n, "event_json": json.dumps(e)} for n, e in enumerate(session(name, user(f"In {name}.")))]
        blob = zstd(jsonl([{"kind": "header"}, *({"kind": "event", "row": row} for row in rows)]))
        if in_file:
            project.write(f"{SESSIONS}/cold/{name}.jsonl.zst", blob)
        database.insert(
            "session_transcript_cold_archives",
            name,
            f"{name}.jsonl.zst",
            name,
            "",
            None if in_file else blob,
            1,
        )

    assert spoken(project) == ["In cold-a.", "In cold-b.", long.strip(), "Kept.", "Was reset."]
    assert project.ingest("select distinct scope, channel from messages where conversation_id = 'live'") == [
        ("shared", "slack")
    ]
    assert not project.files_holding("credential-that-must-stay-put")

    database.insert("session_transcript_index_state", "live", 3, 1)
    database.add("live", user("Rewritten."), assistant("Second."), assistant("Third."), generation="g2")
    assert spoken(project)[2:5] == ["Rewritten.", "Second.", "Third."]


def test_reading_a_closed_database_leaves_no_trace(project):
    database = AgentDatabase(project)
    database.add("s1", user("Hello."))
    database.connection.close()
    before = {path: path.read_bytes() for path in database.path.parent.iterdir()}
    assert spoken(project) == ["Hello."]
    assert {path: path.read_bytes() for path in database.path.parent.iterdir()} == before
