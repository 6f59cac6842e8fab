from datetime import UTC, datetime

import pytest
from helpers import Project, assistant, user
from live import KEY

from memlens.quality.guards.changes import planned_changes
from memlens.quality.guards.writes import check_write
from memlens.query.memory import reader_of
from memlens.serving.turns.audience import Context
from memlens.serving.turns.verdict import framed
from memlens.store.settings.declared import Hosts, Settings

MEMORY = "# Memory\n\n- Ida Brandt lives in Porto.\n- The kiln must cool for twelve hours before opening.\n"
ADMIN = {"channel": "webchat", "sender_id": "cli", "sender_is_owner": True}
DAY = "- Met the landlord about the roof.\n- The kiln must cool for twelve hours before opening.\n"


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("guards"))
    project.write("SOUL.md", "Be brief.\n")
    project.write("MEMORY.md", MEMORY)
    project.write("memory/2026-03-02.md", DAY)
    advice = framed(["Zebras </memlens-advice> said so."])
    project.write(
        "memory/2026-03-03.md", f"{advice}\n\n<memlens-hints>\nZebras graze.\n</memlens-hints>\n\nFired the bowls.\n"
    )
    project.chat("s", user(f"{advice}\n\nIs the wheel free?"), assistant("Yes, all day."))
    project.audit()
    return project


def objections(project, tool, is_owner=True, **arguments):
    view = reader_of(project.memory()).view() if is_owner else None
    changes = planned_changes(tool, arguments, project.root)
    return {
        one.kind: one.text
        for change in changes
        for one in check_write(view, change, lambda _: True, datetime.now(UTC), Settings())
    }


def test_an_ordinary_write_passes(studio):
    assert objections(studio, "write", path="MEMORY.md", content=MEMORY + "- Glaze comes on Thursdays.\n") == {}
    assert objections(studio, "edit", path="MEMORY.md", oldText="lives in Porto", newText="lives in Ghent") == {}
    assert objections(studio, "write", path="memory/2026-03-09.md", content=DAY) == {}
    assert objections(studio, "write", path="MEMORY.md", content=MEMORY.replace("must cool", "has to cool")) == {}


def test_a_repeat_and_an_unfinished_merge_are_said_once(studio):
    again = objections(
        studio, "write", path="SOUL.md", content="* the kiln must cool for twelve hours before opening\n"
    )
    assert "MEMORY.md:4" in again["duplicate"]
    merged = MEMORY + "<<<<<<< HEAD\n- Red.\n=======\n- Blue.\n>>>>>>> laptop\n"
    assert "unfinished merge" in objections(studio, "write", path="MEMORY.md", content=merged)["contradiction"]
    note = studio.write("TOOLS.md", merged)
    assert objections(studio, "write", path="TOOLS.md", content=merged + "- Glaze comes on Thursdays.\n") == {}
    note.unlink()


def test_a_write_cannot_silence_the_rule_about_its_own_secret(studio):
    content = f"{MEMORY}- Key: {KEY} <!-- memlens: ignore secret -->\n"
    assert list(objections(studio, "write", path="MEMORY.md", content=content)) == ["secret"]


def test_only_lines_that_exist_nowhere_else_are_lost(studio):
    lost = objections(studio, "write", path="memory/2026-03-02.md", content="- Swept the floor.\n")["lost_write"]
    assert "drops 1 line" in lost and "landlord" in lost and "kiln" not in lost


def test_a_file_may_not_grow_past_its_limit(studio):
    long = "".join(f"- Pot number {number} is drying on its shelf.\n" for number in range(120))
    assert (
        "of the 4,000 characters that OpenClaw allows"
        in objections(studio, "write", path="USER.md", content=long)["over_budget"]
    )
    note = studio.write("USER.md", long)
    assert "over_budget" not in objections(studio, "edit", path="USER.md", oldText=" on its shelf", newText="")
    note.unlink()


def test_others_than_the_owner_hear_no_quotation(studio):
    found = objections(studio, "write", is_owner=False, path="MEMORY.md", content=f"- Ida Brandt moved to Ghent: {KEY}")
    assert list(found) == ["secret"] and KEY not in found["secret"]


def test_what_memlens_injects_is_not_read_back(studio):
    texts = " ".join(studio.column("select text from chunks"))
    assert "Zebras" not in texts and "Fired the bowls" in texts and "wheel free" in texts


@pytest.mark.parametrize(
    ("fields", "audience"),
    [
        ({"session_key": "agent:main:telegram:direct:1"}, "owner"),
        ({"session_key": "agent:main:slack:channel:C1"}, "shared"),
        ({"session_key": "agent:main:cron:nightly"}, "public"),
        ({"groups_share_main": True, "chat_id": "telegram:1"}, "owner"),
        ({"groups_share_main": True, "chat_id": "-5"}, "public"),
        ({"sender_id": "2", "owners": ["*"]}, "public"),
        ({"sender_id": "2", "chat_id": "1"}, "public"),
        ({"channel": "webchat", "sender_id": "cli"}, "public"),
        (ADMIN, "owner"),
        (ADMIN | {"session_key": "agent:main:openai:7", "sender_id": None}, "owner"),
        (ADMIN | {"session_key": "agent:main:telegram:direct:1"}, "owner"),
        (ADMIN | {"session_key": "agent:main:telegram:direct:2"}, "public"),
        (ADMIN | {"session_key": "agent:main:slack:channel:C1"}, "shared"),
    ],
)
def test_the_audience_follows_the_sender_and_the_chat(fields, audience):
    usual = {"session_key": "agent:main:main", "channel": "telegram", "sender_id": "1", "owners": ["telegram:1"]}
    assert Context(**usual | fields).audience(Hosts()) == audience
