"""Doctor, backup and restore."""

import json
import shutil
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from helpers import Project, overwrite

from memlens.operations.backups import back_up, restore
from memlens.operations.health import check_home
from memlens.query import MemlensError, Memory, UsageError
from memlens.store.home import Home


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("operations"))
    project.write("a.md", "- The boat is named Petrel.")
    project.memory().cards.remember("The mooring is number 12.")
    project.build()
    return project


@pytest.fixture
def copy(built, tmp_path):
    return built.copy(tmp_path)


def faults(project):
    return {
        check.name: check.fix for check in check_home(project.home) if check.status != "ok" and check.name != "model"
    }


def cards(home):
    return sorted(Memory(home.root).cards.list()["text"])


def test_the_doctor_passes_a_sound_home_and_fails_a_missing_one(copy):
    assert {row["status"] for row in copy.json("doctor", "--fetch-models")} == {"ok"}
    shutil.rmtree(copy.home.root)
    result = copy.cli("doctor")
    assert result.returncode == 1 and "run PATH" in result.stdout and not copy.home.root.exists()


@pytest.mark.parametrize(
    ("spoil", "name", "fix"),
    [
        (lambda p: p.home.settings.write_text("[serch]"), "settings", "memlens.toml"),
        (lambda p: p.home.root.chmod(0o755), "home", "chmod 700"),
        (lambda p: overwrite(p.home.warehouse), "stores", "run --rebuild"),
        (lambda p: shutil.rmtree(p.home.index), "stores", "run --rebuild"),
        (lambda p: overwrite(p.home.journal), "journal", "restore"),
        (lambda p: p.memory().cards.remember("The oars are new."), "freshness", " run"),
        (lambda p: p.configure(corpora={"gone": {"path": "/no/such"}}), "corpus", "--name gone"),
        (lambda p: p.configure(judge={"kind": "typesafe", "key_env": "NO_SUCH_KEY"}), "key", "export NO_SUCH_KEY"),
    ],
)
def test_the_doctor_gives_the_fix(copy, spoil, name, fix):
    assert faults(copy) == {}
    spoil(copy)
    assert fix in faults(copy)[name]


def test_a_backup_serves_at_once_in_another_home(copy, tmp_path):
    saved = copy.json("backup", tmp_path / "saved.zip")
    assert saved["has_snapshot"] and (tmp_path / "saved.zip").stat().st_mode & 0o077 == 0
    shutil.rmtree(copy.home.root)
    copy.json("restore", tmp_path / "saved.zip")
    found = {hit.text for hit in copy.memory().search("boat mooring")}
    assert found == {"The mooring is number 12.", "The boat is named Petrel."}
    assert faults(copy) == {} and not copy.build()["embed"].get("embedded")


def test_backups_made_during_runs_and_writes_are_whole(copy, tmp_path):
    def work():
        for number in range(4):
            copy.memory().cards.remember(f"Buoy {number} is red.")
            copy.build()

    with ThreadPoolExecutor(1) as pool:
        working, count = pool.submit(work), 0
        while not working.done():
            before = cards(copy.home)
            restore(home := Home(tmp_path / f"home-{count}"), back_up(copy.home, tmp_path / f"{count}.zip").path)
            assert set(before) <= set(cards(home)) and Memory(home.root).search("Petrel", mode="keyword")
            count += 1
        working.result()


def test_restoring_over_a_home_in_use_needs_asking_and_saves_what_it_replaces(copy, tmp_path):
    saved, memory = back_up(copy.home, tmp_path / "saved.zip").path, copy.memory()
    memory.cards.remember("The oars are new.")
    copy.build()
    assert memory.search("oars", mode="keyword")
    with pytest.raises(UsageError, match="--replace"):
        restore(copy.home, saved)
    _, earlier = restore(copy.home, saved, replace=True)
    assert not memory.search("oars", mode="keyword") and memory.search("Petrel", mode="keyword")
    restore(copy.home, earlier, replace=True)
    copy.build()
    assert memory.search("oars", mode="keyword")


def test_a_damaged_journal_is_not_backed_up_and_can_be_restored_over(copy, tmp_path):
    saved = back_up(copy.home, tmp_path / "saved.zip").path
    overwrite(copy.home.journal)
    for call in (lambda: cards(copy.home), lambda: back_up(copy.home, tmp_path / "bad.zip")):
        with pytest.raises(MemlensError, match="journal"):
            call()
    restore(copy.home, saved, replace=True)
    assert cards(copy.home) == ["The mooring is number 12."] and not (tmp_path / "bad.zip").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"files": {"memlens.toml": "0"}}, "checksum"),
        ({"files": {"index/../../outside": "0"}}, "does not belong"),
        ({"format_version": 99}, "newer memlens"),
        (None, "damaged"),
    ],
)
def test_a_bad_backup_changes_nothing(tmp_path, changes, message):
    with zipfile.ZipFile(file := tmp_path / "bad.zip", "w") as archive:
        archive.writestr("memlens.toml", "")
        archive.writestr("memlens-backup.json", json.dumps({"format_version": 1, **(changes or {})}))
    with pytest.raises(MemlensError, match=message):
        restore(Home(tmp_path / "home"), file)
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("store", ["journal", "snapshots"])
def test_a_newer_home_is_refused_untouched(copy, store):
    def contents():
        return {path: path.read_bytes() for path in copy.home.root.rglob("*") if path.is_file()}

    if store == "journal":
        with closing(sqlite3.connect(copy.home.journal)) as connection:
            connection.execute("pragma user_version = 999")
    else:
        copy.home.snapshot_pointer.write_text('{"format_version": 999}')
    before = contents()
    for call in (
        lambda: copy.run(rebuild=True),
        lambda: copy.memory().search("boat"),
        lambda: copy.memory().cards.remember("The oars are new."),
    ):
        with pytest.raises(MemlensError, match="newer memlens"):
            call()
    assert contents() == before
