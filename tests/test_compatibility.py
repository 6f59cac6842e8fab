"""The two promises: programs keep working, and what was stored keeps opening."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from helpers import Project
from surface import PINNED, json_keys, surface
from tour import tour

from memlens.operations.stages import LATER_STAGES

VERSION_1 = Path(__file__).with_name("home_v1")


def test_the_public_surface_only_grows():
    pinned, now = {line for line in PINNED.read_text().splitlines() if not line.startswith("json ")}, surface()
    assert sorted(pinned - now) == [], "A release has these, so they must stay."
    assert sorted(now - pinned) == [], "If these are to be kept for good, run python tests/surface.py."


def test_the_keys_that_commands_print_only_grow(demo, tmp_path):
    found = json_keys(tour(demo.copy(tmp_path), as_json=True))
    assert len(found) > 70
    for name, keys in found.items():
        assert keys == {line for line in PINNED.read_text().splitlines() if line.startswith(f"json {name}: ")}


def test_a_version_1_home_opens_whole(tmp_path):
    """Its files are never to be edited. The warehouse and the index are derived, so the dump leaves them out."""
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)
    with closing(sqlite3.connect(tmp_path / "home/journal.sqlite")) as connection:
        connection.executescript((tmp_path / "journal.sql").read_text())
    project = Project(tmp_path)
    project.build(later=LATER_STAGES)
    memory = project.memory()

    (card,) = memory.cards.list().to_dicts()
    assert [version["text"] for version in memory.cards.history(card["card_id"])] == [
        "The class meets in room 9.",
        "The class meets in room 4.",
    ]
    assert memory.search("where does the class meet?")[0].item_id == card["card_id"]
    assert memory.sql("select text, state from claims join claim_evidence using (claim_id)").rows() == [
        ("The kiln is fired on Tuesdays.", "standing")
    ]
    assert memory.knowledge.lookup("the oven")[0].name == "Kiln" and len(memory.knowledge.relations()) == 1
    assert memory.people.dossier("Ana Ruiz").blurb == "Ana Ruiz runs the pottery."
    assert memory.findings.list("broken_link", "all").select("status", "note").rows() == [
        ("dismissed", "It is planned.")
    ]
    assert project.column("select text from quarantine") == ["The old glaze recipe is wrong."]
    assert memory.responses.annotations()["text"].to_list() == ["New prompt"]
    assert project.column("select sum(good) from search_precision") == [1]
    assert "Marmalade" not in str(project.rows("from chunks")) and "gate code" in str(project.rows("from chunks"))
