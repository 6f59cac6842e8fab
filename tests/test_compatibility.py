"""The two promises: programs keep working, and what was stored keeps opening."""

import hashlib
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest
from helpers import Project
from surface import PINNED, json_keys, surface
from tour import tour

from memlens.operations.backups import restore
from memlens.operations.stages import LATER_STAGES
from memlens.store.home import Home


def test_the_documented_surface_is_pinned():
    pinned, now = {line for line in PINNED.read_text().splitlines() if not line.startswith("json ")}, surface()
    assert sorted(pinned - now) == [], "A release has these, so each needs an upgrade step in CHANGELOG.md."
    assert sorted(now - pinned) == [], "If these are to be kept for good, run python tests/surface.py."


def test_the_keys_that_commands_print_are_pinned(demo, tmp_path):
    found = json_keys(tour(demo.copy(tmp_path), as_json=True))
    assert len(found) > 70
    for name, keys in found.items():
        assert keys == {line for line in PINNED.read_text().splitlines() if line.startswith(f"json {name}: ")}


@pytest.fixture(scope="module")
def stored_home(tmp_path_factory):
    """Their files are never to be edited. The warehouse and the index are derived, so the dumps leave them out."""

    @cache
    def opened(version):
        folder = tmp_path_factory.mktemp(f"version-{version}")
        shutil.copytree(Path(__file__).with_name(f"home_v{version}"), folder, dirs_exist_ok=True)
        with closing(sqlite3.connect(folder / "home/journal.sqlite")) as connection:
            connection.executescript((folder / "journal.sql").read_text())
        project = Project(folder)
        project.build(later=LATER_STAGES)
        return project

    return opened


def test_what_version_3_added_opens_whole(stored_home):
    project = stored_home(3)
    assert project.column("select start_line from line_verdicts order by 1") == [3, 4, 5]
    assert project.column("select count(*) from standing_lines where read_at is null") == [0]
    assert b"+- Rye is baked twice a week." in project.memory().findings.patch(accepted=True).diff
    fates = {row["line"]: row["fate"] for row in project.json("tidy")["account"] if row["path"] == "MEMORY.md"}
    assert [fates[line] for line in range(3, 8)] == ["corrected", "kept", "kept", "merged", "merged"]
    assert project.column("select count(*) from file_history where path = 'MEMORY.md'") == [1]
    assert "Gooseberry" not in str(project.rows("from chunks"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_backup_of_an_earlier_format_is_restored_with_its_decisions(version, tmp_path):
    stored = Path(__file__).with_name(f"home_v{version}")
    shutil.copytree(stored / "notes", tmp_path / "notes")
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as connection:
        connection.executescript((stored / "journal.sql").read_text())
    files = {path.name: path.read_bytes() for path in (tmp_path / "journal.sqlite", stored / "home/memlens.toml")}
    manifest = {"format_version": version, "created_at": "2026-12-01T00:00:00+00:00"}
    manifest["files"] = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as archive:
        for name, content in (files | {"memlens-backup.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    restore(Home(tmp_path / "home"), tmp_path / "old.zip")
    (project := Project(tmp_path)).audit()
    assert project.memory().findings.list("broken_link", "dismissed")["note"].to_list() == ["It is planned."]
    assert "The class meets in room 9." in project.memory().cards.list()["text"]


def test_what_version_2_added_opens_whole(stored_home):
    project = stored_home(2)
    memory = project.memory()
    (plan,) = memory.attachments.list()
    assert memory.attachments.original(plan.file_id) == b"Room 9 has twelve wheels.\n"
    assert memory.search("twelve wheels")[0].path.startswith("attachments/")
    assert "Two firings" in memory.reports.latest("Firings")[1].text
    assert memory.alerts.list().select("kind", "subject").rows() == [("fact", "birthday")]
    assert b"+- Prices are on the door." in memory.findings.patch(accepted=True).diff
    assert project.column("select text from quarantine where path = 'MEMORY.md'") == ["The wheel needs a new belt."]


@pytest.mark.parametrize("version", [1, 2])
def test_what_version_1_stored_opens_whole(stored_home, version):
    """The home of version 2 grew out of that of version 1."""
    project = stored_home(version)
    memory = project.memory()

    (card,) = memory.cards.list().filter(revision=2).to_dicts()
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
    assert memory.findings.list("broken_link", "dismissed").select("status", "note").rows() == [
        ("dismissed", "It is planned.")
    ]
    assert project.column("select text from quarantine where path = '2026-03-02.md'") == [
        "The old glaze recipe is wrong."
    ]
    assert memory.responses.annotations()["text"].to_list() == ["New prompt"]
    assert project.column("select sum(good) from search_precision") == [1]
    assert "Marmalade" not in str(project.rows("from chunks")) and "gate code" in str(project.rows("from chunks"))
