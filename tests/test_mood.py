from datetime import UTC, datetime, timedelta

import pytest
from helpers import Project, assistant, user

from memlens.analysis.knowledge.strength import strength
from memlens.analysis.mood import DERIVE_MOOD
from memlens.query import UsageError
from memlens.query.memory import reader_of
from memlens.store.journal.database import Journal
from memlens.store.journal.items import item

ANGRY = "This is useless, you got the kiln schedule wrong again and I am furious."


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("mood"))
    now = datetime.now(UTC)
    glad = [
        user("Plan the kiln."),
        assistant("It is planned."),
        user("Thank you so much, that is wonderful!"),
        assistant("Any time."),
    ]
    project.chat("glad", *glad, start=now - timedelta(9))
    cross = [
        user("When is the firing?"),
        *(turn for _ in range(3) for turn in (assistant("On Monday."), user(ANGRY))),
        assistant("Sorry."),
    ]
    project.chat("cross", *cross, start=now - timedelta(hours=1))
    project.configure(hints={"deadline_seconds": 60})
    project.refresh()
    assert project.rows("from moods") == []
    with pytest.raises(UsageError, match="Mood is off"):
        project.memory().mood()
    return project


def moods(project, **settings):
    project.configure(mood={"enabled": True, **settings})
    project.build(later=[DERIVE_MOOD])
    return project.column("select mood from moods order by felt_at")


def test_a_temperament_sets_only_how_far_and_how_long(studio):
    stoic, fiery, balanced = (moods(studio, temperament=name) for name in ("stoic", "fiery", "balanced"))
    assert fiery[0] > balanced[0] > stoic[0] > 0 > stoic[-1] > balanced[-1] > fiery[-1]
    tomorrow = studio.memory().mood(datetime.now(UTC) + timedelta(hours=24))["mood"][0]
    assert tomorrow == pytest.approx(studio.json("mood")[0]["mood"] / 4, abs=0.01)
    assert studio.memory(audience="shared").hints("hello there", "c").text == ""


def test_each_effect_is_off_until_it_is_set(studio):
    moods(studio)
    memory = studio.memory()

    def effects(name):
        card = memory.cards.remember(f"The {name} shelf is broken.")
        stored = item(Journal(studio.home), reader_of(memory).access, "card", card.card_id)
        parts = memory.search("kiln schedule wrong", explain=True)[0].explanation
        return (
            card.mood,
            "<mood>" in memory.hints("hello there", name).text,
            "mood" in parts,
            strength(stored, (0, None), datetime.now(UTC) + timedelta(600)),
        )

    stamp, *plain, usual = effects("top")
    studio.configure(mood={"in_hints": True, "boosts_search": True, "slows_decay": True})
    _, *shown, slower = effects("low")
    assert stamp < -0.15 and plain == [False, False] and shown == [True, True] and slower > usual
