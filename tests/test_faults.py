"""Kills, damage, full and read-only disks, and many users at once. benchmarks/faults.py kills many more runs."""

import asyncio
import os
import resource
import signal
import subprocess
import sys
import threading
import time
from contextlib import AsyncExitStack

import dagster as dg
import duckdb
import pytest
from helpers import MEMLENS, Project, indexed, overwrite
from mcp import Client, StdioServerParameters

from memlens.pipelines.instance import COMMAND_LINE, open_instance
from memlens.query import MemlensError
from memlens.sources import reading
from memlens.store.warehouse import integrity


def crates(count, what="bolts"):
    return "".join(f"Crate {number} holds {what}.\n\n" for number in range(count))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("faults"))
    project.write("a.md", "The boat is named Petrel.\n\n" + crates(30))
    project.memory().cards.remember("The mooring is number 12.")
    project.run("index")
    return project


@pytest.fixture
def copy(built, tmp_path):
    """With a second corpus of its own to change."""
    project = built.copy(tmp_path)
    project.root = tmp_path / "more"
    project.write("b.md", crates(40, "rope"))
    project.configure(corpora={"more": {"path": str(project.root)}})
    return project


@pytest.fixture(autouse=True)
def heed_ctrl_c():
    """A shell starts its background jobs with it ignored, and child processes inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def serves(project):
    return [hit.text for hit in project.memory().search("Petrel", mode="keyword")] == ["The boat is named Petrel."]


def started_run(project, **options):
    """Once it has begun to write."""
    before = project.home.warehouse.stat().st_mtime_ns
    process = subprocess.Popen([MEMLENS, "--home", project.home.root, "run", "--job", "index"], **options)
    wal = project.home.root / "warehouse.duckdb.wal"
    while not wal.exists() and project.home.warehouse.stat().st_mtime_ns == before:
        assert process.poll() is None
        time.sleep(0.01)
    return process


@pytest.mark.slow
def test_killed_runs_leave_the_snapshot_serving_and_end_as_a_clean_build(copy, tmp_path):
    for number, written in enumerate(
        ("warehouse.duckdb*", "index/vectors_*/_versions/*", "index/chunks_*/_versions/*")
    ):
        copy.write("b.md", crates(40, f"rope of length {number}"))
        before = set(copy.home.root.glob(written))
        process = started_run(copy)
        while number and process.poll() is None and set(copy.home.root.glob(written)) <= before:
            time.sleep(0.01)
        process.kill()
        process.wait()
        assert serves(copy)
    with open_instance(copy.home) as instance:  # As a kill just after a run is recorded leaves it.
        instance.add_run(dg.DagsterRun("index", tags=COMMAND_LINE))
    copy.run("index")
    clean = Project(tmp_path / "clean", copy.root)
    for name in ("memlens.toml", "journal.sqlite"):
        (clean.home.root / name).write_bytes((copy.home.root / name).read_bytes())
    clean.build()
    assert indexed(copy) == indexed(clean)
    with dg.DagsterInstance.from_config(str(copy.home.dagster)) as instance:
        assert all(run.is_finished for run in instance.get_runs())


def test_ctrl_c_stops_a_run_without_a_traceback(copy):
    process = started_run(copy, stderr=subprocess.PIPE, text=True)
    process.send_signal(signal.SIGINT)
    errors = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in errors and serves(copy)
    assert copy.build()["embed"]["embedded"] == 40


SLOW_QUERY = "select sum(hash(range)) from range(1000000000)"


def ctrl_c_in_duckdb(*_):
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    duckdb.connect().execute(SLOW_QUERY)


def ctrl_c_in_dagster(*_):
    raise dg.DagsterExecutionInterruptedError


@pytest.mark.parametrize("ctrl_c", [ctrl_c_in_duckdb, ctrl_c_in_dagster])
def test_ctrl_c_while_stores_are_checked_is_not_taken_for_damage(copy, monkeypatch, ctrl_c):
    before = [store.path for store in integrity.derived_stores(copy.home)]
    monkeypatch.setattr(integrity, "_read_table", ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        copy.run("index", rebuild=True)
    assert [store.path for store in integrity.derived_stores(copy.home)] == before and serves(copy)


@pytest.mark.parametrize(
    "command",
    [
        f"threading.Timer(0.2, ctrl_c).start(); duckdb.execute({SLOW_QUERY!r})",
        "type('Collected', (), {'__del__': ctrl_c})(); time.sleep(20)",
        "type('Owner', (), {'field': type('Field', (), {'__set_name__': ctrl_c})()})",
    ],
    ids=["in a query", "in a finaliser", "in an import"],
)
def test_ctrl_c_is_heard_wherever_it_lands(command):
    program = f"""
import os, signal, threading, time, duckdb
from memlens.cli import operating
from memlens.cli.main import main
def ctrl_c(*_):
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.1)
def doctor():
    {command}
operating.app.registered_commands[0].callback = doctor
main()
"""
    result = subprocess.run([sys.executable, "-c", program, "doctor"], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (130, "")


@pytest.mark.parametrize(
    ("pattern", "embedded"),
    [
        ("warehouse.duckdb", 0),
        ("snapshots/*.duckdb", 0),
        ("snapshots/current.json", 0),
        ("index/chunks_*/data/*", 0),
        ("index/chunks_*/_indices/*/*", 0),
        ("index/vectors_*/_versions/*.manifest", 32),
        ("index/vectors_*/data/*", 32),
    ],
)
def test_a_damaged_store_is_built_again_and_the_journal_is_kept(built, tmp_path, pattern, embedded):
    project = built.copy(tmp_path)
    assert list(map(overwrite, project.home.root.glob(pattern)))
    assert project.build()["embed"].get("embedded", 0) == embedded
    assert indexed(project) == indexed(built) and serves(project)
    assert project.memory().cards.list()["text"].to_list() == ["The mooring is number 12."]


def test_a_reader_of_a_damaged_index_is_told_what_to_do(built, tmp_path):
    project = built.copy(tmp_path)
    assert list(map(overwrite, project.home.index.glob("chunks_*/data/*")))
    with pytest.raises(MemlensError, match="memlens doctor"):
        project.memory().search("boat")


@pytest.mark.slow
def test_a_full_disk_is_one_line_and_loses_nothing(copy):
    result = copy.cli(
        "run", "--job", "index", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2)
    )
    assert result.returncode == 1 and "disk is full" in result.stderr and "Traceback" not in result.stderr
    assert serves(copy)
    copy.build()
    assert copy.column("select count(*) from chunks") == [72]


@pytest.mark.slow
def test_a_read_only_home_serves_and_refuses_to_run(copy):
    subprocess.run(["chmod", "-R", "a-w", copy.home.root], check=True)
    obeying_modes = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)

    def cli(*arguments):
        command = [*obeying_modes, MEMLENS, "--home", copy.home.root, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert "mooring is number 12" in cli("search", "mooring", "--mode", "keyword").stdout
    for refused in (cli("run"), cli("cards", "remember", "The oars are new.")):
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1) and "writable" in refused.stderr
    subprocess.run(["chmod", "-R", "u+w", copy.home.root], check=True)


def test_a_source_that_changes_while_it_is_read_is_read_again(copy, monkeypatch):
    read = reading._read

    def read_then_change(source, *rest):
        found = read(source, *rest)
        copy.write("b.md", "- Only this is left.")
        return found

    with monkeypatch.context() as patch:
        patch.setattr(reading, "_read", read_then_change)
        copy.build()
    copy.build()
    assert copy.column("select text from chunks where corpus = 'more'") == ["Only this is left."]


@pytest.mark.slow
def test_the_command_line_a_scheduled_job_a_notebook_and_four_mcp_clients_at_once(copy):
    flags = ["--home", str(copy.home.root), "mcp", "--audience", "owner", "--allow-writes"]
    server, notebook, written = (
        StdioServerParameters(command=MEMLENS, args=flags, env=dict(os.environ)),
        copy.memory(),
        [],
    )

    async def use(client):
        text = f"Buoy {len(written)} is red."
        written.append(text)
        calls = (("write_card", {"action": "remember", "text": text}), ("search", {"query": text, "mode": "keyword"}))
        for tool, arguments in calls:
            assert not (result := await client.call_tool(tool, arguments)).is_error, result.content
        assert text in str(result.structured_content)

    async def everyone():
        async with AsyncExitStack() as stack:
            clients = [await stack.enter_async_context(Client(server)) for _ in range(4)]
            runs = asyncio.gather(
                *(
                    asyncio.to_thread(run)
                    for run in (lambda: copy.spawn("run", "--job", "index").check_returncode(), copy.scheduled)
                )
            )
            while not runs.done():
                await asyncio.gather(*map(use, clients), asyncio.sleep(3))
                assert notebook.sql("select count(*) from cards").item() == len(written) + 1
            await runs

    asyncio.run(everyone())
    copy.build()
    assert copy.column("select count(*) from snapshot.chunks") == [72 + len(written)]
