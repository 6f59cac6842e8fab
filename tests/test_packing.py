import random
from datetime import UTC, datetime

import pytest
from helpers import indexed, user

from memlens.analysis.citations import cited_block_ids
from memlens.analysis.knowledge.maintenance import MAINTAIN
from memlens.analysis.knowledge.stage import DERIVE_GRAPH
from memlens.analysis.people.senders import FIND_PEOPLE
from memlens.analysis.people.stage import PRIME_PEOPLE
from memlens.analysis.view import View
from memlens.quality.gate.stage import gate_problems
from memlens.query.memory import reader_of
from memlens.store.journal.database import Journal
from memlens.store.stages import open_build
from memlens.store.warehouse import snapshots
from memlens.store.warehouse.packs import ACCEPTED_BLOCKS

BOAT = "# Boat\n\n- The boat is named Petrel.\n- The mooring costs 90 a month.\n- The spare key is in the shed.\n"
LONG = "The hull was surveyed in spring, and " + "the surveyor found nothing worth a remark, " * 8 + "so it passed."


def spans(project):
    return project.rows("select start_line, end_line from chunks order by path, position")


def found(project, query, **options):
    return [hit.text for hit in project.memory().search(query, **options)]


@pytest.fixture
def boat(project):
    project.write("a.md", BOAT)
    project.build()
    return project


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Intro.\n\nGlazes:\n- celadon\n\n- shino\n\nAfter.\n", [(1, 1), (3, 6), (8, 8)]),
        ("## A\n- one\n- two\n## A\n- three\n- four\n", [(2, 3), (5, 6)]),
        (f"- one\n- two\n- {LONG}\n- three\n", [(1, 2), (3, 3), (4, 4)]),
        ("One.\n\n```\nls\n```\n\nTwo.\n\n| a |\n|-|\n| b |\n", [(1, 1), (3, 5), (7, 7), (9, 11)]),
        ("- one <!-- status: superseded -->\n- two\n- three <!-- importance: 9 -->\n", [(1, 1), (2, 2), (3, 3)]),
        ("- one <!-- observed: 2026-01-05 -->\n- two <!-- observed: 2026-01-06 -->\n", [(1, 1), (2, 2)]),
        ("- one\n- \ufffd\ufffd\ufffd\n- two\n- three\n", [(1, 1), (3, 4)]),
        ("The van is blue.\n\nThe roof leaks.\n\n*Source: Ana*\n", [(1, 1), (3, 5)]),
        ("- one\n- two\n- Sieve it\n- sieve it!\n- Sieve it\n", [(1, 2), (3, 3), (4, 4), (5, 5)]),
    ],
    ids=["lead-in", "headings", "long", "code and table", "fields", "days", "blocked", "sentences", "repeats"],
)
def test_only_short_like_neighbours_share_a_chunk(project, text, expected):
    project.write("a.md", text)
    project.build()
    assert spans(project) == expected


def test_a_pack_is_its_lines_and_fits_the_model(project):
    project.configure(chunking={"max_tokens": 64})
    lines = ["# Stores", "Crates:", *(f"- Crate {number} holds rope." for number in range(40)), "## Lone", "Alone."]
    project.write("a.md", "\n".join(lines))
    project.build()
    packs = project.rows("select start_line, end_line, text, token_count, context from chunks where block = 'pack'")
    assert 3 < len(packs) < 10 and "Stores > Crates" in {pack[4] for pack in packs}
    assert all(text == "\n".join(lines[start - 1 : end]) and tokens <= 64 for start, end, text, tokens, _ in packs)
    alone = "select chunk_id, text_hash from {} where text = 'Alone.'"
    assert project.rows(alone.format("chunks")) == project.rows(alone.format("candidate_chunks"))


def test_messages_and_cards_stay_alone(project):
    project.chat("s1", user("One."), user("Two."))
    project.build()
    project.memory().cards.remember("- Ana rows.\n- Ben sails.")
    project.build()
    assert project.column("select count(*) from chunks where block != 'pack'") == [4]


def test_the_gate_notices_a_lost_pack(boat):
    with open_build(boat.home) as build:
        assert gate_problems(build.warehouse) == []
        build.warehouse.execute("delete from chunks")
        assert "3 chunks are not accounted for" in gate_problems(build.warehouse)[0]


def test_a_block_on_one_line_leaves_its_neighbours_served(boat):
    assert boat.memory().findings.review("a.md:4", "block") == 1
    for _ in range(2):
        assert spans(boat) == [(3, 3), (5, 5)]
        for mode in ("hybrid", "vector", "keyword"):
            assert found(boat, "where is the spare key?", mode=mode)[0] == "The spare key is in the shed."
        assert found(boat, "mooring", mode="keyword") == []
        assert "mooring" not in boat.memory().get("a.md").text + str(boat.rows("from packed_blocks"))
        boat.build()
    boat.memory().findings.review("a.md:4", "release")
    boat.build()
    assert spans(boat) == [(3, 5)]


def test_a_date_set_on_one_line_leaves_its_neighbours_alone(boat):
    boat.memory().findings.review("a.md:4", "set_date", date="2020-05-01")
    for _ in range(2):
        assert boat.column("select event_time_basis from chunks order by position") == ["mtime", "review", "mtime"]
        assert found(boat, "boat", until="2021-01-01") == ["The mooring costs 90 a month."]
        boat.build()


def test_a_decision_on_a_pack_holds_for_its_lines_and_can_be_undone_by_its_id(boat):
    (pack,) = boat.column("select chunk_id from chunks")
    assert boat.memory().findings.review(pack, "block") == 3
    assert spans(boat) == []
    boat.write("a.md", BOAT + "- The sail is new.\n")
    boat.build()
    assert spans(boat) == [(6, 6)]
    assert boat.memory().findings.review(pack, "release") == 3
    boat.build()
    assert spans(boat) == [(3, 6)]


def test_the_id_of_a_packed_block_still_names_its_line(boat):
    (block,) = boat.column("select chunk_id from candidate_chunks where start_line = 4")
    memory = boat.memory()
    assert memory.get(block).text == "- The mooring costs 90 a month."
    memory.feedback("mooring", block, "good")
    view = reader_of(memory).view()
    assert cited_block_ids(view, ["a.md:4", "notes:a.md:4-4", block]) == [block]
    without = View.of_snapshot(boat.home, view.settings, view.access, snapshots.current(boat.home), [block])
    assert without.frame("select start_line from chunks order by 1")["start_line"].to_list() == [3, 5]


def test_a_forgotten_line_is_blocked_in_every_pack(boat):
    boat.write("b.md", "- The van is blue.\n- The mooring costs 90 a month.\n")
    boat.build()
    boat.memory().cards.forget_chunk("a.md:4")
    for _ in range(2):
        assert spans(boat) == [(3, 3), (5, 5), (1, 1)]
        boat.build()


def test_a_new_sibling_leaves_evidence_and_sightings_standing(project):
    note = "# Crew\n\n- Ana Ruiz is a vet at Harbour Clinic.\n- The mooring is by the [[Slipway]].\n"
    later = (FIND_PEOPLE, PRIME_PEOPLE, DERIVE_GRAPH, MAINTAIN)
    project.write("a.md", note)
    project.chat("s1", user("Hello.", "Ana Ruiz"))
    project.build(later)
    memory = project.memory()
    memory.knowledge.add_entity("Slipway", "concept")
    card = memory.cards.remember("Ana is a vet.", citations=["a.md:3"])
    memory.people.save_dossier(
        "Ana Ruiz", "Ana Ruiz is a vet.", citations=["a.md:3"], reason="New.", verification="Seen."
    )
    (cited,) = memory.people.dossier("Ana Ruiz").evidence
    seen = Journal(project.home).rows("select * from sightings")

    project.write("a.md", note + "- The sail is new.\n")
    evidence = "select citation, block from person_evidence join chunks c using (chunk_id) where c.path = 'a.md'"
    for stages in ((), later):
        project.build(stages)
        assert project.rows(evidence) == [("notes:a.md:3", "pack")]
    assert [(one.citation, one.state) for one in memory.cards.get(card.card_id).evidence] == [
        ("notes:a.md:3", "standing")
    ]
    assert cited["text_hash"] in project.column(f"select text_hash from {ACCEPTED_BLOCKS}")
    assert project.column("select how from entity_mentions join chunks using (chunk_id) where path = 'a.md'")
    now = Journal(project.home).rows("select * from sightings")
    assert all(row in now for row in seen) and len(now) == len(seen) + 2  # The new line and the card.

    memory.findings.review("a.md:4", "block")
    assert project.rows(evidence) == [("notes:a.md:3", "item")]
    memory.findings.review("a.md:3", "block")
    assert project.rows("from person_evidence where path = 'a.md'") == []


@pytest.mark.slow
def test_an_incremental_run_equals_a_rebuild(project):
    rng, lines = random.Random(3), [f"- Crate {number} holds rope." for number in range(30)]
    for step in range(8):
        at = rng.randrange(len(lines))
        lines[at : at + step % 2] = [rng.choice(["", "---", f"- Box {step}.", "## Hold", lines[at].replace("-", "*")])]
        project.write("2026-03-02.md", "\n".join(lines))
        project.build()
        line = rng.choice(project.column("select start_line from candidate_chunks"))
        action = ("block", "set_date", "release")[step % 3]
        date = datetime(2026, 1, 5, tzinfo=UTC) if action == "set_date" else None
        project.memory().findings.review(f"2026-03-02.md:{line}", action, date=date)
    project.build()

    def state():
        tables = ("chunks", "quarantine", "packed_blocks")
        return [project.rows(f"from {table} order by chunk_id") for table in tables], indexed(project)

    before = state()
    project.home.warehouse.unlink()
    project.build()
    assert state() == before


def test_a_hermes_memory_file_has_a_chunk_for_each_entry(project):
    project.write("MEMORY.md", "Ana rows.\n§\nBen sails:\n- on Fridays\n- in June\n§\nCai swims, see § 4.\n")
    project.build()
    assert project.rows("select start_line, end_line, text from chunks order by position") == [
        (1, 1, "Ana rows."),
        (3, 5, "Ben sails:\n- on Fridays\n- in June"),
        (7, 7, "Cai swims, see § 4."),
    ]


def test_a_hint_quotes_only_the_line_that_bears_on_the_message(boat):
    boat.configure(hints={"deadline_seconds": 60})
    memory = boat.memory()
    assert [hit.citation for hit in memory.hints("Where is the spare key?", "a").memories] == ["notes:a.md:5"]
    assert memory.hints("Where is the spare key?", "b", history=["The spare key is in the shed."]).memories == []
