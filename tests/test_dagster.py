import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import dagster as dg
import httpx
import psutil
import pytest

from memlens.assets.resources import HomeResource
from memlens.pipelines.assembly import build_definitions
from memlens.pipelines.instance import open_instance
from memlens.store.errors import UsageError


def definitions(project):
    return build_definitions(HomeResource(path=str(project.home.root)))


def test_the_graph(project):
    graph = definitions(project).resolve_asset_graph()
    parents = {
        key.path[0]: " ".join(sorted(p.path[0] for p in graph.get(key).parent_keys))
        for key in graph.get_all_asset_keys()
    }
    assert {
        name: parents[name]
        for name in ("sources", "messages", "chunks", "search_index", "response_audits", "topics", "report")
    } == {
        "sources": "",
        "messages": "sources",
        "chunks": "candidate_chunks documents",
        "search_index": "chunks embeddings",
        "response_audits": "exchanges messages response_days tool_calls",
        "topics": "chunk_judgments chunks documents findings search_index sources",
        "report": "snapshot",
    }
    assert all(node.description and node.group_name != "default" for node in graph.asset_nodes)


def test_workspace_yaml_loads(project):
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", "workspace.yaml"]
    open_instance(project.home).dispose()
    environment = os.environ | {"DAGSTER_HOME": str(project.home.dagster)}
    result = subprocess.run(command, cwd=Path(__file__).parent.parent, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_runs_are_in_the_homes_history_with_metadata_and_old_ones_are_pruned(project):
    project.configure(run={"keep_runs": 1})
    for number in range(3):
        project.write("a.md", f"One.\n\nNumber {number}.")
        project.run("index")
    # As the UI opens it.
    with dg.DagsterInstance.from_config(str(project.home.dagster)) as instance:
        assert not instance.telemetry_enabled
        assert [run.job_name for run in instance.get_runs()] == ["index", "index"]
        reasons = instance.get_latest_materialization_event(dg.AssetKey("quarantine")).asset_materialization
        metadata = instance.get_latest_materialization_event(dg.AssetKey("chunks")).asset_materialization.metadata
    assert metadata["dagster/row_count"].value == 2 and metadata["seconds"].value > 0
    assert "| `blob` | 0 | Mostly base64 or hex. |" in reasons.metadata["reasons"].value


@pytest.mark.slow
def test_an_asset_materialised_in_the_ui_is_recorded_and_prints_nothing(project, tmp_path):
    project.write("a.md", "- The boat is named Petrel.")
    project.configure(schedule={"cron": "", "maintenance_cron": "", "watch": False}, responses={"cron": ""})
    launch = """mutation { launchRun(executionParams: {selector: {
        repositoryLocationName: "memlens", repositoryName: "__repository__", jobName: "__ASSET_JOB",
        assetSelection: [{path: ["sources"]}], assetCheckSelection: []}}) { ... on LaunchRunSuccess { run { id } } } }"""
    with (
        (tmp_path / "terminal").open("w") as terminal,
        project.serving("ui", stderr=terminal, start_new_session=True) as address,
    ):
        answer = httpx.post(f"{address}/graphql", json={"query": launch}, timeout=90, trust_env=False).json()
        run_id, deadline = answer["data"]["launchRun"]["run"]["id"], time.monotonic() + 120
        with open_instance(project.home) as instance:
            while not instance.get_run_by_id(run_id).is_finished and time.monotonic() < deadline:
                time.sleep(0.5)
            assert instance.get_run_by_id(run_id).is_success
            assert instance.get_latest_materialization_event(dg.AssetKey("sources")).run_id == run_id
        # Ctrl-C goes to the terminal's whole process group.
        (ui,) = [child for child in psutil.Process().children() if "dagster" in child.cmdline()]
        family = [ui, *ui.children(recursive=True)]
        os.killpg(ui.pid, signal.SIGINT)
        _, alive = psutil.wait_procs(family, timeout=60)
        assert len(family) > 3 and [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []
    assert run_id not in (tmp_path / "terminal").read_text()


def test_the_sensor_asks_for_a_run_only_when_a_source_changed(project):
    sensor = definitions(project).resolve_sensor_def("changed_sources")
    project.write("a.md", "One.")
    with open_instance(project.home) as instance:
        context = dg.build_sensor_context(instance=instance)
        assert isinstance(sensor(context), dg.RunRequest)
        assert isinstance(sensor(context), dg.SkipReason)
        project.write("a.md", "Two.")
        assert isinstance(sensor(context), dg.RunRequest)


def test_the_schedule_is_hourly_and_can_be_set_or_turned_off(project):
    def crons():
        return [schedule.cron_schedule for schedule in definitions(project).schedules if schedule.name == "refresh"]

    assert crons() == ["0 * * * *"]
    project.configure(schedule={"cron": "30 6 * * 1"})
    assert crons() == ["30 6 * * 1"]
    project.configure(schedule={"cron": ""})
    assert crons() == []
    project.configure(schedule={"cron": "99 99 * * *"})
    with pytest.raises(UsageError, match=r"schedule\.cron"):
        crons()
