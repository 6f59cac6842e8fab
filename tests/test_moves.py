import dataclasses
import shutil

import duckdb
import pytest

from memlens.analysis.chunking import note_blocks
from memlens.store.journal.database import Journal, timestamp
from memlens.store.warehouse import snapshots

NOTE = "- The code is 4417.\n- The van is blue.\n- \ufffd\ufffd\ufffd ok\n- The roof leaks.\n"


def move(project, old, new):
    project.write(new, (project.root / old).read_text())
    (project.root / old).unlink()


def blocked(project):
    return project.rows("select path, text from quarantine where 'blocked_by_review' in reasons order by all")


def test_decisions_follow_a_note_that_is_renamed_and_edited_before_any_run(project):
    project.write("a.md", NOTE)
    project.write("twin.md", NOTE)
    project.build()
    review = project.memory().findings.review
    review("a.md:1", "block")
    review("a.md:2", "set_date", date="2020-05-01")
    review("a.md:3", "release")
    (project.root / "a.md").unlink()
    project.write("archive/old.md", "# Old\n" + NOTE.replace("leaks", "is mended"))
    project.home.warehouse.unlink()
    shutil.rmtree(project.home.snapshots)
    project.home.snapshot_pointer.unlink(missing_ok=True)
    project.build()
    assert project.rows("select path, start_line from quarantine order by 1") == [("archive/old.md", 2), ("twin.md", 3)]
    assert project.rows("select path, start_line from chunks where year(event_time) = 2020") == [("archive/old.md", 3)]


def test_a_block_does_not_pass_to_a_file_that_was_there_or_that_only_repeats_the_line(project):
    project.write("a.md", NOTE)
    project.write("twin.md", NOTE)
    project.build()
    project.memory().findings.review("a.md:1", "block")
    (project.root / "a.md").unlink()
    project.write("new.md", "- The code is 4417.\n- Ana rows.\n- Ben sails.\n")
    project.build()
    assert blocked(project) == []
    project.write("found.md", NOTE)
    project.build()
    assert blocked(project) == [("found.md", "The code is 4417.")]


def test_twins_that_move_together_keep_their_own_decisions(project):
    for folder in ("east", "west"):
        project.write(f"{folder}/a.md", NOTE)
    project.build()
    project.memory().findings.review("west/a.md:1", "block")
    for folder in ("east", "west"):
        move(project, f"{folder}/a.md", f"archive/{folder}/a.md")
    project.build()
    assert blocked(project) == [("archive/west/a.md", "The code is 4417.")]


def test_the_latest_decision_holds_when_a_note_moves_there_and_back(project):
    project.write("a.md", NOTE)
    project.build()
    project.memory().findings.review("a.md:1", "block")
    move(project, "a.md", "b.md")
    project.write("a.md", "A fresh start.")
    project.build()
    assert blocked(project) == [("b.md", "The code is 4417.")]
    project.memory().findings.review("b.md:1", "release")
    project.memory().findings.review("b.md:2", "block")
    move(project, "b.md", "c.md")
    project.build()
    move(project, "c.md", "b.md")
    project.build()
    assert blocked(project) == [("b.md", "The van is blue.")]


def test_an_override_of_version_1_follows_once_a_run_has_seen_it(project):
    project.write("a.md", NOTE)
    project.build()
    (chunk_id,) = project.column("select chunk_id from candidate_chunks where start_line = 2")
    row = {"at": timestamp(), "chunk_id": chunk_id, "field": "serving", "value": "block"}
    Journal(project.home).add("overrides", row)
    project.build()
    move(project, "a.md", "b.md")
    project.build()
    assert blocked(project) == [("b.md", "The van is blue.")]


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_an_override_of_version_1_holds_on_a_block_that_is_now_cut_in_two(project, monkeypatch, is_forgotten):
    project.write("MEMORY.md", "Ana rows.\n§\nBen sails.\n\n§\n\nCai swims.\n")
    with monkeypatch.context() as patch:
        patch.setattr(note_blocks, "_separators", lambda lines: set())
        project.build()
    if is_forgotten:
        project.memory().cards.forget_chunk("MEMORY.md:1")
    else:
        project.memory().findings.review("MEMORY.md:1", "block")
    old = project.home.snapshots / "old.duckdb"
    latest = snapshots.current(project.home)
    shutil.copy(project.home.snapshots / latest.file, old)
    with duckdb.connect(old) as connection:
        connection.execute("drop table packed_blocks; drop table packed_notes")
    snapshots.point_to(project.home, [dataclasses.replace(latest, file=old.name)])
    assert project.column("select text from chunks") == ["Cai swims."]
    project.home.warehouse.unlink()
    project.build()
    assert project.column("select text from chunks") == ["Cai swims."]
