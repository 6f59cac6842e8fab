"""A live Slack directory, and a person's own preferences."""

import json
from urllib.parse import parse_qs

import pytest
from helpers import Project, assistant, user
from loopback import website

from memlens.analysis.people.senders import FIND_PEOPLE
from memlens.query import MemlensError
from memlens.serving.turns import chat_commands
from memlens.serving.turns.audience import Context
from memlens.serving.turns.sessions import Caller, Sessions

JSON = {"Content-Type": "application/json; charset=utf-8"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("profiles"))
    said = (
        user("I prefer aisle seats on flights. I never drink coffee after lunch.", "Ida"),
        user("I like it. Is the kiln free?", "Ida"),
    )
    project.chat("a", said[0], assistant("Noted."), said[1], key="agent:main:slack:direct:ida")
    project.chat("b", user("I hate long emails.", "Sam"), assistant("Noted."), key="agent:main:slack:direct:sam")
    project.configure(hints={"deadline_seconds": 60})
    project.build(later=[FIND_PEOPLE])
    return project


@pytest.fixture
def studio(built, tmp_path):
    return built.copy(tmp_path)


def test_a_sync_reads_every_page_waits_when_told_and_restores_nobody(studio, monkeypatch):
    members = [
        {"id": name.lower(), "team_id": "T1", "deleted": False, "profile": {"real_name": f"{name} Holt"}}
        for name in ("Ida", "Sam", "Bea")
    ]
    replies = []

    def answer(request):
        if request.headers["authorization"] != "Bearer xoxb-test":
            return 200, JSON, '{"ok": false, "error": "invalid_auth"}'
        replies.append(at := int(parse_qs(request.body).get("cursor", [0])[0]))
        if len(replies) == 2:
            return 429, JSON | {"Retry-After": "0"}, '{"ok": false, "error": "ratelimited"}'
        following = {"next_cursor": str(at + 2) if at + 2 < len(members) else ""}
        return 200, JSON, json.dumps({"ok": True, "members": members[at : at + 2], "response_metadata": following})

    people = studio.memory().people
    people.save_dossier("Ida", "Ida runs the kiln.", reason="Asked her.", verification="She said so.")
    people.delete("Sam")
    with website(answer) as address:
        monkeypatch.setenv("OUR_TOKEN", "wrong")
        with pytest.raises(MemlensError, match="invalid_auth"):
            people.sync_slack("OUR_TOKEN", url=address)
        monkeypatch.setenv("OUR_TOKEN", "xoxb-test")
        assert studio.json("people", "sync", "slack", "--token-env", "OUR_TOKEN", "--url", address) == {
            "listed": 3,
            "changed": 3,
            "deactivated": 0,
        }
        assert replies == [0, 2, 2] and people.sync_slack("OUR_TOKEN", url=address)["changed"] == 0
        assert studio.memory().hints("hi", "one", sender_id="ida").person
        for is_deleted in (True, False):
            members[:2] = [member | {"deleted": is_deleted} for member in members[:2]]
            people.sync_slack("OUR_TOKEN", url=address)
            assert not studio.memory().hints("hi", f"c{is_deleted}", sender_id="ida").person
        people.erase("Bea Holt")
        people.sync_slack("OUR_TOKEN", url=address)
    assert dict(people.list(include_deleted=True).select("name", "status").rows()) == {
        "Ida Holt": "paused",
        "Sam Holt": "deleted",
    }
    assert studio.files_holding("Bea Holt") == studio.files_holding("xoxb-test") == []


def test_a_sender_sees_corrects_and_deletes_only_their_own_preferences(studio):
    memory, sessions = studio.memory(), Sessions(studio.home)
    memory.cards.remember("Ida prefers not to be told about the rent rise.", category="preference", owner="Ida")
    flights, coffee = (
        memory.preferences.list("Ida").filter(category=name).row(0, named=True) for name in ("travel", "food and drink")
    )
    assert flights["citation"].endswith("a.jsonl:2") and f"{flights['said_at']:%F}" == "2026-03-02"

    def me(sender, text="", key="agent:main:main"):
        caller = Caller("openclaw", "c", "public", "main", sender_id=sender, channel="slack")
        return chat_commands.run(
            sessions, caller, Context(session_key=key, channel="slack", sender_id=sender), "me", text
        )

    assert "aisle seats" in me("ida") and not any(word in me("ida") for word in ("rent rise", "long emails", "like it"))
    assert "refused" in me("ida", key="agent:main:slack:channel:C1")
    assert "lists the ids" in me("sam", f"delete {flights['preference_id']}")
    assert me("ida", f"correct {flights['preference_id']} I prefer window seats on flights.") == "Corrected."
    assert (
        "window seats" in me("ida")
        and coffee["text"] in me("ida")
        and "aisle" not in str(memory.search("seats on flights"))
    )
    kept = memory.preferences.list("Ida").filter(text=coffee["text"])["preference_id"][0]
    assert me("ida", f"delete {kept}").startswith("Deleted") and "coffee" not in str(memory.search("coffee"))
