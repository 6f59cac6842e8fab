import json
import os
import subprocess
import time

import pytest
from helpers import MEMLENS, Project, assistant, indexed, user
from ray_cluster import ENVIRONMENT, free_port, kill, models_loaded, two_nodes


@pytest.mark.slow
def test_a_cluster_that_loses_a_node_gives_the_local_results(project, tmp_path):
    project.write("2026-03-01.md", "".join(f"Crate {n} holds spare parts and bolts.\n\n" for n in range(600)))
    project.write("2026-03-02.md", "".join(f"The rent for flat {n % 10} is {900 + n} euros.\n\n" for n in range(20)))
    project.write("MEMORY.md", "- See [the list](prices.md).\n")
    project.chat(
        "s1", *(t for n in range(12) for t in (user(f"No, I said shelf {n}."), assistant(f"It is shelf {n + 1}.")))
    )
    local = Project(tmp_path / "local", project.root)
    local.refresh()
    with two_nodes() as (address, second):
        project.configure(ray={"address": address})
        command = [MEMLENS, "--home", project.home.root, "run", "--json"]
        with subprocess.Popen(command, env=os.environ | ENVIRONMENT, stdout=subprocess.PIPE) as run:
            while not models_loaded(second):
                assert run.poll() is None
                time.sleep(0.02)
            kill(second)
            assert not json.loads(run.communicate()[0])["unjudged"]
    assert indexed(project) == indexed(local)
    for table in ("chunk_judgments", "response_audits", "(select * exclude (first_seen_at) from findings)"):
        assert project.rows(f"from {table} order by all") == local.rows(f"from {table} order by all") != []


def test_no_cluster_is_an_error_that_says_how_to_start_one(project):
    project.configure(ray={"address": f"127.0.0.1:{(port := free_port())}"})
    result = project.cli("run")
    assert result.returncode == 1 and f"ray start --head --port {port}" in result.stderr
