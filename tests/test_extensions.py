"""The example package, installed as a user would install it."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import dagster as dg
import polars as pl
import pytest

from memlens.pipelines.instance import open_instance
from memlens.store.errors import MemlensError, UsageError

EXAMPLE = Path(__file__).parent.parent / "examples" / "extension"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    shutil.copytree(EXAMPLE, folder / "source")
    install = ["pip", "install", "--quiet", "--python", sys.executable, "--target", folder / "site", folder / "source"]
    subprocess.run([sys.executable, "-m", "uv", *install], check=True)
    return folder / "site"


@pytest.fixture
def studio(project, site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    project.write("MEMORY.md", "- The shop is called Potshed.\n")
    project.write("week.diary", "2026-03-02 The kiln is VERY VERY hot.\n")
    return project


def materialise(project, *arguments):
    command = [
        sys.executable,
        "-m",
        "dagster",
        "asset",
        "materialize",
        "-m",
        "memlens.pipelines.definitions",
        *arguments,
    ]
    homes = {"DAGSTER_HOME": str(project.home.dagster), "MEMLENS_HOME": str(project.home.root)}
    return subprocess.run(command, env=os.environ | homes, capture_output=True, text=True)


@pytest.mark.slow
def test_all_five_extensions_work_and_no_way_of_publishing_gets_round_the_check(studio):
    shutil.copy(EXAMPLE / "expectations.toml", studio.home.expectations)
    assert json.loads(studio.spawn("run", "--json").stdout)["table_warnings"] == [
        "The table chunks breaks [no_shouting] in expectations.toml. Rows at fault: 1."
    ]
    assert studio.column("select rule from findings where kind = 'style'") == ["old_shop_name"]
    assert pl.read_parquet(studio.home.outputs / "chunks_per_file.parquet").rows() == [
        ("MEMORY.md", 1),
        ("week.diary", 1),
    ]

    studio.write("orders.md", "- CUST-4711 wants a vase.\n")
    for job in ("all", "index"):
        refused = studio.spawn("run", "--job", job)
        assert refused.returncode == 1 and "no_customer_numbers" in refused.stderr and "orders.md" in refused.stderr
    assert (
        "no_customer_numbers on chunks failed"
        in materialise(studio, "--select", "embeddings,search_index,snapshot").stderr
    )
    assert "orders.md" not in studio.column("select path from chunks")

    studio.write("orders.md", "- A customer wants a vase.\n")
    assert studio.spawn("run", "--job", "index").returncode == 0
    assert "orders.md" in studio.column("select path from chunks")
    assert materialise(studio, "--select", "response_days", "--partition", "2026-03-02").returncode == 0


@pytest.mark.slow
def test_under_the_daemon_a_schedule_fires_and_the_check_fails_its_run(studio, tmp_path):
    studio.write("orders.md", "- CUST-4711 wants a vase.\n")
    studio.configure(schedule={"cron": "* * * * *", "maintenance_cron": "", "watch": False}, responses={"cron": ""})
    failed = dg.RunsFilter(tags={"dagster/schedule_name": "refresh"}, statuses=[dg.DagsterRunStatus.FAILURE])
    with (
        (tmp_path / "terminal").open("w") as terminal,
        studio.serving("ui", stderr=terminal),
        open_instance(studio.home) as instance,
    ):
        deadline = time.monotonic() + 240
        while not instance.get_runs(failed) and time.monotonic() < deadline:
            time.sleep(1)
        (run, *_) = instance.get_runs(failed)
        events = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    results = [event.asset_check_evaluation for event in events]
    assert [result.check_name for result in results if not result.passed] == ["no_customer_numbers"]
    assert not studio.home.snapshot_pointer.exists()


def test_any_expectation_on_any_table_can_stop_publication(project):
    project.write("a.md", "One.\n")
    project.run("index")
    project.home.expectations.write_text(
        '[few]\ntype = "expect_column_unique_value_count_to_be_between"\ntable = "documents"\ncolumn = "path"\nmax_value = 1\nblocking = true\n'
    )
    project.run("index")
    project.write("b.md", "Two.\n")
    for _ in range(2):
        with pytest.raises(MemlensError, match=r"documents breaks \[few\].* observed 2"):
            project.run("index")
    assert project.column("select path from documents") == ["a.md"]
    for kind, cause in (("expect_table_row_count_to_equl", "Did you mean"), ("os:getcwd", "is no expectation")):
        project.home.expectations.write_text(f'[few]\ntype = "{kind}"\n')
        with pytest.raises(UsageError, match=cause):
            project.run("index")
