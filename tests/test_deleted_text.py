"""Text that has left the sources is in no new backup, and its bytes leave the home."""

import time
import zipfile
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import duckdb
import pytest
from helpers import Project, assistant, user

from memlens.operations import backups
from memlens.operations.health import check_home
from memlens.operations.stages import LATER_STAGES
from memlens.quality.gate.data_docs import DOCUMENT_GATE
from memlens.serving.server.watcher import Watcher
from memlens.sources.ingest import INGEST
from memlens.store.cleaning.deletions import scrub_due_at
from memlens.store.journal.loss import automatic_copies
from memlens.store.settings.file import remember_corpora
from memlens.store.stages import open_build

WORD = "quokkafeld"
KEPT = "- The kiln is blue.\n\n- The van is red.\n"
DELETED = f"\n- [ ] The gate opens with {WORD}. See [[{WORD}]] #{WORD}\n"


@pytest.fixture
def edited(project):
    project.write("MEMORY.md", KEPT + DELETED)
    project.write("other.md", "The shed is green.")
    project.refresh()
    project.write("MEMORY.md", KEPT)
    project.build()
    assert project.files_holding(WORD)
    return project


def let_a_day_pass(project):
    (project.home.root / "deleted-at.txt").write_text((datetime.now(UTC) - timedelta(1)).isoformat())


def forgetting(project):
    return [check.status for check in check_home(project.home) if check.name == "forgetting"]


def test_adding_text_asks_for_no_scrub(project):
    said = [user("Where is the kiln?", "Ana"), assistant("In the shed.")]
    project.write("MEMORY.md", KEPT)
    project.chat("s", *said)
    project.build()
    project.write("MEMORY.md", "- The shed is green.\n" + KEPT)
    project.chat("s", *said, user("Thanks.", "Ana"))
    project.build()
    assert scrub_due_at(project.home) is None
    project.chat("s", *said)
    project.build()
    assert scrub_due_at(project.home)


def test_edits_share_one_scrub_a_day(edited):
    due_at = scrub_due_at(edited.home)
    edited.memory().cards.remember("The boat is white.")
    edited.write("other.md", "The shed is grey.")
    edited.build()
    assert scrub_due_at(edited.home) == due_at and edited.files_holding(WORD) and forgetting(edited) == ["ok"]
    let_a_day_pass(edited)
    assert forgetting(edited) == ["warning"]
    edited.refresh()
    assert edited.files_holding(WORD) == [] and forgetting(edited) == [] and automatic_copies(edited.home)
    assert "kiln" in edited.memory().search("kiln", mode="keyword")[0].text
    with open_build(edited.home) as build:
        assert [stage.name for stage in LATER_STAGES if not stage.is_current(build)] == [DOCUMENT_GATE.name]


def test_a_new_backup_holds_none_of_it_and_serves(edited, tmp_path):
    backups.back_up(edited.home, tmp_path / "saved.zip")
    with zipfile.ZipFile(tmp_path / "saved.zip") as archive:
        assert [name for name in archive.namelist() if WORD.encode() in archive.read(name)] == []
    restored = Project(tmp_path / "elsewhere")
    backups.restore(restored.home, tmp_path / "saved.zip", replace=True)
    for mode in ("keyword", "vector"):
        assert "kiln" in restored.memory().search("kiln", mode=mode)[0].text
    assert restored.build()["embed"].get("embedded", 0) == 0


def test_an_idle_server_scrubs(edited):
    edited.configure(serve={"watch": False})
    let_a_day_pass(edited)
    watcher, deadline = Watcher(edited.home, lambda: None), time.monotonic() + 120
    watcher.start()
    try:
        while not watcher.state.finished_runs and time.monotonic() < deadline:
            time.sleep(0.2)
        assert watcher.state.error is None and edited.files_holding(WORD) == []
    finally:
        watcher.stop()


def test_the_command_reads_the_deletion_and_clears_it(project):
    project.write("MEMORY.md", KEPT + DELETED)
    project.refresh()
    project.write("MEMORY.md", KEPT)
    project.json("doctor", "--scrub")
    assert project.files_holding(WORD) == [] and project.memory().search("kiln")


def test_a_removed_corpus_is_gone_at_once(project, tmp_path):
    project.write("MEMORY.md", KEPT)
    other = Project(tmp_path / "other")
    other.write(f"{WORD}.md", DELETED + f"\n- See [the plan]({WORD}/missing.md).\n")
    other.chat("s", user(f"Remember that I always use {WORD}.", "Ana"), assistant("Noted."), user("No, wrong.", "Ana"))
    remember_corpora(project.home, [other.root], "old")
    project.run()
    assert "report.html" in project.files_holding(WORD)
    project.json("corpora", "remove", "old")
    assert project.files_holding(WORD) == [] and project.home.report.exists()


@pytest.mark.parametrize("change", ["readers", "tables"])
def test_reading_everything_again_clears_the_earlier_reading(project, change):
    project.write("MEMORY.md", KEPT + DELETED)
    project.build()
    project.home.report.write_text(WORD)
    with duckdb.connect(project.home.warehouse) as warehouse:
        warehouse.execute(
            "update stages set recipe = 'older'" if change == "readers" else "comment on table stages is 'older'"
        )
    project.write("MEMORY.md", KEPT)
    project.build()
    assert project.files_holding(WORD) == []


def test_a_purge_straight_after_an_upgrade_still_serves_the_sources(project):
    project.write("MEMORY.md", KEPT + DELETED)
    project.build()
    with open_build(project.home) as build:
        replace(INGEST, version=0).run(build)
    project.memory().cards.expunge(WORD)
    assert project.memory().search("kiln") and project.files_holding(WORD) == []
