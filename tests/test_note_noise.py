import pytest
from helpers import jsonl

from memlens.sources.openclaw.note_noise import noise_lines

HEADER = """\
# Session: 2026-03-02 09:00:00 UTC

- **Session Key**: agent:main:main
- **Session ID**: 0b7c1d2e
- **Source**: telegram

## Conversation Summary

"""
SENDER = 'Sender (untrusted metadata):\n```json\n{\n  "name": "Ana"\n}\n```\n'
SESSION = "0b7c1d2e-1111-4222-8333-444455556666"


@pytest.mark.parametrize(
    ("turns", "kept"),
    [
        (f"user: {SENDER}\nAna\nassistant: Hello.", ["Ana", "assistant: Hello."]),
        ("assistant: ✅ New session started · model: a/b\nassistant: Hello.", ["assistant: Hello."]),
        ("user: A new session was started via /new or /reset. Greet.\nCurrent time: Monday", []),
        ("user: System: [2026-03-02 09:00:00 UTC] Exec completed (code 0)\n\nIs it done?", ["Is it done?"]),
        ("user: Read HEARTBEAT.md if it exists.\nassistant: \n\nHEARTBEAT_OK\nassistant: NO_REPLY", []),
        ("user: [Mon 2026-03-02 09:00 UTC] OpenClaw runtime context (internal):\n\n## Result\nIt ran.", []),
        ("user: [Mon 2026-03-02 09:00 UTC] An async command did not run.\nDo not retry.", []),
        ("user: [Mon 2026-03-02 09:00 UTC] Book the van.", ["user: [Mon 2026-03-02 09:00 UTC] Book the van."]),
        (f"user: [Queued messages while agent was busy]\n\n---\nQueued #1\n{SENDER}\nAnd rope.", ["And rope."]),
        ("user: Note: The previous agent run was aborted by the user. Take care.\n\nGo on.", ["Go on."]),
        ("user: [media attached: /tmp/a.jpg (image/jpeg)]\nWhat knot is this?", ["What knot is this?"]),
        ("user: <media:image>\nassistant: A bowline.\nMEDIA:/tmp/b.png", ["assistant: A bowline."]),
        ("assistant: \n\nThe van is booked.\nHEARTBEAT_OK", ["The van is booked."]),
        ("assistant: [[reply_to_current]]\nBooked.", ["Booked."]),
        ("assistant: [[reply_to_current]] Booked.", ["assistant: [[reply_to_current]] Booked."]),
        (
            "user: Why do I see NO_REPLY?\n- **Source**: the log",
            ["user: Why do I see NO_REPLY?", "- **Source**: the log"],
        ),
    ],
)
def test_only_what_was_said_is_left_of_a_session_summary(turns, kept):
    lines = (HEADER + turns).split("\n")
    noise = noise_lines(lines)
    assert [line for number, line in enumerate(lines) if line and number not in noise][2:] == kept


def test_other_notes_keep_such_lines():
    text = f"- **Source**: the almanac\nassistant: NO_REPLY\n\n````\n{SENDER}````\n"
    assert noise_lines(text.split("\n")) == set()


def test_an_envelope_does_not_take_the_message_beside_it(project):
    project.write("a.md", f"{HEADER}user: Book the van.\nuser: {SENDER}\nI prefer trains.\n")
    project.write("b.md", f"The ferry is at nine.\n{SENDER}Bring rope.\n")
    project.build()
    assert project.rows("select path, start_line, text from chunks order by 1, 2") == [
        ("a.md", 9, "user: Book the van."),
        ("a.md", 17, "I prefer trains."),
        ("b.md", 1, "The ferry is at nine."),
        ("b.md", 8, "Bring rope."),
    ]
    assert project.rows("select bool_and('machine_text' in reasons), max(machine_reason) from quarantine") == [
        (True, "transport")
    ]


def test_claude_codes_tool_output_and_scripted_prompts_are_set_aside(project):
    plan = "# Night shift\n\n## Steps\nTake the next task."
    prompts = [("sdk-cli", plan), ("cli", plan), ("sdk-cli", "Use tabs.")]
    rows = [
        {"type": "user", "uuid": f"u{n}", "sessionId": "s", "entrypoint": by, "message": {"content": text}}
        for n, (by, text) in enumerate(prompts)
    ]
    project.write("s.jsonl", jsonl(rows))
    project.write(f"{SESSION}/tool-results/a.txt", "Output of a tool")
    project.write("lab/tool-results/a.txt", "The lathe runs true.")
    assert project.ingest("select machine_reason from messages order by position") == [
        ("scripted_prompt",),
        (None,),
        (None,),
    ]
    assert project.ingest("select path from sources where reason = 'tool_result'") == [
        (f"{SESSION}/tool-results/a.txt",)
    ]
