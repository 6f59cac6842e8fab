import json
from datetime import UTC, datetime, timedelta

import pytest
from helpers import Project, assistant, days_ago, user
from live import KEY
from loopback import website

from memlens.analysis.alerts.raising import raise_alerts
from memlens.analysis.alerts.subjects import subject_of
from memlens.operations.health import check_home
from memlens.query import MemlensError, UsageError
from memlens.query.memory import reader_of


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("alerts"))
    project.write("SOUL.md", "Be brief.\n")
    project.write("MEMORY.md", "- Noor is allergic to penicillin.\n")
    project.write(
        f"memory/{days_ago(0)}.md", f"- Ida's birthday is on 4 May.\n- Swept the floor.\n\n## Deploys\n\nToken {KEY}\n"
    )
    project.chat("s", user("Is the kiln free?", "Ida Brandt"), assistant("Yes."))
    project.configure(alerts={"enabled": True, "daily_cap": 3})
    project.run()
    return project


@pytest.fixture
def studio(built, tmp_path):
    return built.copy(tmp_path)


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("The gate code is 4417, and her salary is paid.", "access"),
        ("He takes 20 mg each morning.", "health"),
        ("Sam owes the shop a week's takings.", "money"),
        ("Her brother visits in June.", "relationship"),
        ("Ida works at Tern Labs.", "person"),
        ("Sent the invoice to Ida.", None),
        ("Read a paper on how models detect skin cancer, and one on weak passwords in banks.", None),
        ("The parent process ran the health check.", None),
    ],
)
def test_a_personal_fact_is_told_from_a_log_line(text, subject):
    assert subject_of(text, ["Ida"]) == subject


def test_each_is_sent_once_under_a_cap_and_never_holds_a_secret(studio):
    card = studio.memory().cards.remember("The alarm code is 7391.")
    taken = studio.json("alerts", "take")
    assert [(row["kind"], row["subject"]) for row in taken] == [
        ("finding", "secret"),
        ("fact", "birthday"),
        ("fact", "access"),
    ]
    assert "4 May" in taken[1]["text"] and "cards forget-chunk notes:memory/" in taken[1]["text"]
    studio.build()
    assert studio.json("alerts", "take") == []
    studio.configure(alerts={"daily_cap": 9})
    (last,) = studio.json("alerts", "take")
    assert f"cards forget {card.card_id}" in last["text"] and "7391" not in last["text"] and KEY not in str(taken)
    assert studio.json("alerts", "take") == []


def test_an_old_undated_line_is_no_news_and_a_new_one_is(built, tmp_path):
    project = Project(tmp_path)
    note = project.write("MEMORY.md", "- Noor is allergic to penicillin.\n")
    project.configure(alerts={"enabled": True})
    project.build()
    assert project.memory().alerts.refresh() == 0
    note.write_text(note.read_text() + "- Sam was diagnosed with asthma.\n")
    project.build()
    (text,) = project.memory().alerts.take()["text"]
    assert "asthma" in text and "penicillin" not in text


def test_what_was_forgotten_meanwhile_is_not_sent(studio):
    memory = studio.memory()
    memory.alerts.take()
    studio.configure(alerts={"daily_cap": 9})
    card = memory.cards.remember("Her sister lives in Ghent.")
    assert memory.alerts.refresh() == 1
    memory.cards.forget(card.card_id)
    assert memory.alerts.take().is_empty() and memory.alerts.list()["status"][0] == "dropped"
    with pytest.raises(MemlensError, match="Only the owner"):
        studio.memory(audience="shared").alerts.list()


def test_a_failed_delivery_shows_in_doctor_and_is_retried(studio, monkeypatch):
    received, status = [], [500]

    def answer(request):
        received.append(json.loads(request.body)["message"])
        return status[0], {}, ""

    with website(answer) as address:
        monkeypatch.setenv("MEMLENS_APPRISE_URLS", address.replace("http", "json"))
        queue = studio.memory().alerts
        assert queue.send()["failed"] == 3 and queue.send()["failed"] == 0
        assert [check.status for check in check_home(studio.home) if check.name == "alerts"] == ["problem"]
        status[0], received[:] = 200, []
        assert studio.json("alerts", "send")["sent"] == 3 and studio.json("alerts", "send")["sent"] == 0
    assert len(received) == 3 and [check.status for check in check_home(studio.home) if check.name == "alerts"] == [
        "ok"
    ]


def test_nudges_have_a_cooldown_and_their_own_cap(demo, tmp_path):
    copy = demo.copy(tmp_path)
    with pytest.raises(UsageError, match="Alerts are off"):
        copy.memory().alerts.take()
    copy.configure(alerts={"enabled": True, "daily_cap": 0, "nudge_cooldown_days": 36_500})
    assert copy.memory().alerts.take()["kind"].to_list() == ["nudge"]
    assert raise_alerts(reader_of(copy.memory()).view(), datetime.now(UTC) + timedelta(2)) == 0


def test_the_digest_tells_what_was_gained_broken_and_fixed(project):
    note = project.write(f"memory/{days_ago(1)}.md", f"- Fired the bowls.\n\n## Keys\n\n- Token {KEY}\n")
    project.audit()
    memory = project.memory()
    memory.cards.remember("The wifi password is pumpkin soup.")
    memory.feedback("bowls", f"notes:memory/{note.name}:1", "good")
    week = memory.digest("week")
    assert week["gained"]["notes"] == [f"memory/{note.name}"] and week["recall"]["precision"] == 1
    assert [row["kind"] for row in week["broke"]["findings"]] == ["secret"] and "pumpkin" not in week["text"]
    note.write_text("- Fired the bowls.\n")
    project.audit()
    assert "Fixed: 1 secret." in project.cli("digest").stdout
