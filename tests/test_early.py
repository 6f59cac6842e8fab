"""A first run publishes before it has embedded everything."""

import pytest
from helpers import Project, indexed

from memlens.operations import early
from memlens.operations.stages import INDEX_STAGES
from memlens.store.stages import open_build
from memlens.store.warehouse import index, snapshots

KEY = "ghp_" + "a1B2c3D4e" * 4


@pytest.fixture
def large(project, monkeypatch):
    """Large for these limits."""
    monkeypatch.setattr(early, "_FEWEST_TEXTS", 10)
    project.write("MEMORY.md", f"The kiln is fired on Tuesdays.\n\nThe token is {KEY} for the shop.\n")
    for day in range(1, 21):
        project.write(f"memory/2026-03-{day:02}.md", f"Batch {day} of mugs went to the market.\n")
    project.write("memory/2025-01-01.md", "The zeppelin landed.\n")
    return project


def cut_off_before_embedding(project):
    with open_build(project.home) as build:
        for stage in INDEX_STAGES[:3]:
            stage.run(build)
        return early.publish_early(build)


def test_findings_and_keywords_come_before_any_vector_and_the_run_ends_as_without_them(large, tmp_path, capsys):
    cut_off_before_embedding(large)
    assert "1. Secrets in source files" in capsys.readouterr().err
    assert large.column("select count(*) from embeddings") == [0] and len(large.findings("secret")) == 1
    hits = large.memory().search("zeppelin")
    assert hits[0].text == "The zeppelin landed." and "partial" in hits.notices[0]
    assert "have not seen" in large.cli("findings", "--fail-on", "sensitive").stderr
    index.read_whole(large.home, snapshots.current(large.home).index_table)

    assert large.run()["embeddings"]["embedded"] == 23
    hits = large.memory().search("airship")
    assert hits[0].text == "The zeppelin landed." and not hits.notices
    plain = Project(tmp_path / "plain", large.root)
    plain.refresh()
    assert indexed(large) == indexed(plain)
    assert [row["finding_id"] for row in large.findings()] == [row["finding_id"] for row in plain.findings()]


def test_curated_and_recent_text_is_embedded_first(large, monkeypatch):
    monkeypatch.setattr(early, "_TEXTS_IN_FIRST_ROUND", 8)
    assert cut_off_before_embedding(large)["embedded"] == 8
    paths = large.column("select distinct path from chunks join embeddings using (text_hash) order by 1")
    assert paths == ["MEMORY.md", *(f"memory/2026-03-{day}.md" for day in range(15, 21))]
    assert "34%" in large.memory().search("kiln").notices[0]
    partial = {row["chunk_id"]: vector for row, vector in zip(*indexed(large), strict=True) if any(vector)}
    assert len(large.memory().search("mugs", k=30, mode="vector")) <= len(partial) == 8
    large.build()
    assert (
        partial.items()
        <= dict(zip((row["chunk_id"] for row in indexed(large)[0]), indexed(large)[1], strict=True)).items()
    )


def test_a_whole_snapshot_is_never_replaced_by_a_partial_one(large):
    large.build()
    whole = snapshots.current(large.home)
    large.write("more.md", "".join(f"Pallet {number} was counted.\n\n" for number in range(30)))
    cut_off_before_embedding(large)
    assert snapshots.current(large.home) == whole


def test_the_dagster_job_publishes_early(large):
    assert "embedded" in large.run("index")["early_snapshot"]
    assert [snapshot.is_whole for snapshot in snapshots.published(large.home)] == [True, False]
