import pytest
from conversation_samples import code_row
from helpers import Project, assistant, jsonl, session, tool, user

from memlens.sources.following import FOLLOWER
from memlens.sources.parsing import json_lines

STORED = "select revision, left_out, event_time, chat_type, reason from documents join sources using (source_id)"
CALL = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "make"}}
FAILURE = {"type": "tool_result", "tool_use_id": "a", "content": "No rule to make it", "is_error": True}
OPENCLAW = [
    *session("s", user("Feed the cat."), *tool("read", {"path": "MEMORY.md"}), assistant("Fed."), user("And the dog.")),
    {"type": "message", "id": "again", "parentId": "m4", "message": user("And the fish.")},
    {"type": "message", "id": "last", "parentId": "again", "message": assistant("Fed too.")},
]
CLAUDE_CODE = [
    code_row(1, "user", "Build it."),
    code_row(2, "assistant", [CALL], parent=1),
    code_row(3, "user", [FAILURE], parent=2),
    {"type": "queue-operation", "operation": "enqueue", "content": "Then tag it.", "timestamp": "2026-03-02T09:03:30Z"},
    code_row(4, "assistant", [{"type": "text", "text": "It failed."}], parent=3),
    code_row(5, "user", "Then tag it.", parent=4),
    code_row(6, "user", "No, push it.", parent=4),
    code_row(7, "assistant", [{"type": "text", "text": "Pushed."}], parent=6),
]
both_hosts = pytest.mark.parametrize("rows", [OPENCLAW, CLAUDE_CODE], ids=["openclaw", "claude_code"])


@pytest.fixture(autouse=True)
def following(monkeypatch):
    monkeypatch.setattr(FOLLOWER, "is_on", True)
    monkeypatch.setattr(FOLLOWER, "_bookmarks", {})


def read_afresh(project, folder):
    FOLLOWER.is_on = False
    stored = Project(folder, project.root).ingest(STORED)
    FOLLOWER.is_on = True
    return stored


@both_hosts
def test_a_growing_transcript_reads_as_it_would_whole(project, tmp_path, rows):
    text = jsonl(rows)
    ends = [len(jsonl(rows[:count])) for count in range(2, len(rows) + 1)]
    in_mid_line = ends[2] + 20
    for end in sorted([*ends, in_mid_line]):
        project.write("s.jsonl", text[:end])
        assert project.ingest(STORED) == read_afresh(project, tmp_path / str(end)) != []


@both_hosts
def test_earlier_lines_are_not_parsed_again(project, monkeypatch, rows):
    # The opening lines are always parsed, to tell the format.
    rows = [*rows[:-2], *[{"type": "label"}] * 100, *rows[-2:]]
    project.write("s.jsonl", jsonl(rows[:-1]))
    project.ingest(STORED)
    parsed, loads = [], json_lines.orjson.loads
    monkeypatch.setattr(json_lines.orjson, "loads", lambda line: parsed.append(loads(line)) or parsed[-1])
    project.write("s.jsonl", jsonl(rows))
    assert project.ingest("select line from messages order by line")[-1] == (len(rows),)
    assert rows[-1] in parsed and rows[-2] not in parsed


def test_an_earlier_line_that_was_edited_is_read_again(project):
    project.write("s.jsonl", jsonl(OPENCLAW[:-1]))
    project.ingest(STORED)
    project.write("s.jsonl", jsonl(OPENCLAW).replace("the cat", "the hen"))
    assert project.ingest("select text from messages order by position")[0] == ("Feed the hen.",)
