"""What Dagster shows of the pipeline is what the stages do."""

import re

import dagster as dg

from memlens.assets.resources import HomeResource
from memlens.operations.stages import STAGES
from memlens.pipelines.assembly import build_definitions
from memlens.pipelines.instance import open_instance
from memlens.store import tables
from memlens.store.stages import open_build


class Watched:
    """A real connection that notes each table that a statement reads."""

    def __init__(self, connection):
        self.connection, self.read = connection, set()

    def __getattr__(self, name):
        def call(*arguments, **options):
            if name in ("execute", "sql"):
                self.read |= set(re.findall(r"(?i)\b(?:from|join) (\w+)", arguments[0])) & tables.ALL.keys()
            return getattr(self.connection, name)(*arguments, **options)

        return call


def test_a_stage_reads_only_the_tables_that_it_declares(demo, tmp_path):
    project, undeclared = demo.copy(tmp_path), {}
    project.memory().cards.remember("The van is serviced in May.", citations=["notes:workspace/MEMORY.md:6"])
    project.memory().feedback("van", "notes:workspace/MEMORY.md:6", "bad")
    with open_build(project.home, rebuild=True) as build:
        watched = build.warehouse.connection = Watched(build.warehouse.connection)
        for stage in STAGES:
            watched.read = set()
            stage.run(build)
            if others := watched.read - {*stage.reads, *(table.name for table in stage.tables)}:
                undeclared[stage.name] = sorted(others)
    assert not undeclared, str(undeclared)


def definitions(project):
    return build_definitions(HomeResource(path=str(project.home.root)))


def test_every_job_publishes_after_all_of_its_stages(project):
    for name in ("everything", "index", "responses", "history", "maintenance"):
        job = definitions(project).resolve_job_def(name)
        waited_for = {
            output.node_name
            for outputs in job.dependency_structure.input_to_upstream_outputs_for_node("snapshot").values()
            for output in outputs
        }
        stages = {node.name for node in job.nodes if node.name.endswith("_stage")}
        assert stages and stages <= waited_for


def test_only_daily_assets_are_partitioned_and_each_reports_its_versions(project):
    graph = definitions(project).resolve_asset_graph()
    assert {node.key.path[0] for node in graph.asset_nodes if node.is_partitioned} == {"response_days", "memory_days"}
    assert definitions(project).resolve_job_def("everything").partitions_def is None
    assert graph.get(dg.AssetKey("chunks")).code_version

    def version_after_a_run(text):
        if text:
            project.write("a.md", text)
        with open_instance(project.home) as instance:
            result = definitions(project).resolve_job_def("index").execute_in_process(instance=instance)
        return result.asset_materializations_for_node("gate_stage")[0].tags["dagster/data_version"]

    assert version_after_a_run("One.") == version_after_a_run(None) != version_after_a_run("Two.")


def test_the_seven_groups_read_from_left_to_right(project):
    graph = definitions(project).resolve_asset_graph()
    assert len({node.group_name for node in graph.asset_nodes}) == 7
    backwards = [
        (parent.key, node.key)
        for node in graph.asset_nodes
        for parent in graph.get_parents(node)
        if parent.group_name > node.group_name
    ]
    assert not backwards
