"""The memory's past, the export, and agents side by side."""

import json
from datetime import date

import duckdb
import polars as pl
import pytest

from memlens.store import tables
from memlens.store.errors import MemlensError, UsageError

KILN, WHEEL, SECRET = (
    "- The kiln belongs to Quillon.",
    "- The wheel is in the shed behind the old bakery.",
    "- Wi-Fi password: tr0ub4dor&3xq",
)


@pytest.fixture
def aged(project):
    filler = "".join(f"- Glaze {number} is mixed on day {number} of the month.\n" for number in range(20))
    for day, text in (
        ("2026-01-05", f"{KILN}\n{SECRET}\n"),
        ("2026-01-15", f"{KILN}\n{WHEEL}\n{filler}{WHEEL}\n"),
        ("2026-03-01", f"{WHEEL}\n- The kiln was sold.\n"),
    ):
        project.write("MEMORY.md", text)
        project.commit(day)
    project.run()
    return project


def versions(project):
    history = project.memory().history
    return {history.text(row["version_id"]): row for row in history.lines("MEMORY.md").to_dicts()}


def test_each_line_has_its_dates_and_its_text_stays_in_git(aged):
    found = versions(aged)
    assert [found[KILN][end].date() for end in ("first_seen", "last_seen")] == [date(2026, 1, 5), date(2026, 3, 1)]
    assert (found[WHEEL]["first_seen"].date(), found[WHEEL]["last_seen"], found[WHEEL]["line"]) == (
        date(2026, 1, 15),
        None,
        1,
    )
    assert not aged.files_holding("Quillon") and not any("tr0ub4dor" in text for text in found)
    assert any("[REDACTED" in text for text in found)
    aged.memory().cards.expunge("Quillon")
    assert "Quillon" not in aged.cli("history", "--text", found[KILN]["version_id"]).stdout
    with pytest.raises(MemlensError, match="Only the owner"):
        aged.memory(audience="shared").history.lines("MEMORY.md")


def test_the_next_run_reads_only_new_commits_and_ends_as_a_rebuild_would(aged):
    aged.write("MEMORY.md", f"{WHEEL}\n{KILN}\n")
    aged.commit("2026-03-09")
    assert aged.run()["line_history"]["versions_read"] == 1
    query = "from line_history order by version_id"
    grown = aged.rows(query)
    assert aged.run(rebuild=True)["line_history"]["versions_read"] == 4 and aged.rows(query) == grown
    aged.git("reset", "--hard", "HEAD~2")
    aged.run()
    assert aged.column("select max(number) from file_history") == [2]


def test_without_git_the_runs_are_the_history_and_outlive_a_rebuild(project):
    for text in (KILN, WHEEL):
        project.write("MEMORY.md", f"{text}\n")
        project.run()
    project.run(rebuild=True)
    assert project.rows("select basis, last_seen is null from line_history order by first_seen") == [
        ("run", False),
        ("run", True),
    ]
    assert list(versions(project)) == [None]


def test_growth_lifetimes_and_clean_ups(aged):
    history = aged.memory().history
    (cleaned,) = history.clean_ups().to_dicts()
    assert (cleaned["day"], cleaned["after"]) == (date(2026, 3, 1), len(f"{WHEEL}\n- The kiln was sold.\n"))
    (file,) = history.lifetimes().to_dicts()
    assert (file["versions"], file["standing"], file["median_days_until_changed"]) == (24, 2, 45)
    assert "went from" in aged.home.report.read_text()

    aged.write("AGENTS.md", "- Be brief.\n")
    aged.commit("2026-04-01")
    aged.write("AGENTS.md", "- Be brief.\n" + "x" * 9_987 + "\n")
    aged.commit("2026-04-11")
    aged.run()
    first = aged.memory().history.growth().row(0, named=True)
    assert (first["path"], first["characters_a_day"], first["days_to_limit"]) == ("AGENTS.md", 999, 23), (
        "Codex loads 32,768 bytes"
    )


def test_a_past_day_has_the_findings_that_check_had_then(aged):
    past = aged.json("findings", "--as-of", "2026-01-20")
    assert "repeated_line" in {row["rule"] for row in past} and aged.findings("duplicate") == []
    assert "secret" in {row["kind"] for row in aged.json("findings", "--as-of", "2026-01-05")}
    with pytest.raises(UsageError, match="on or before 2025-12-01"):
        aged.memory().history.findings("2025-12-01")
    assert aged.git("status", "--porcelain") in ("", b"", None)
    aged.git("checkout", "HEAD~1")
    places = [
        [(row["rule"], row["path"], row["start_line"]) for row in rows]
        for rows in (past, aged.json("check", aged.root))
    ]
    assert places[0] == places[1]


def test_a_backfill_does_only_its_days_and_outlives_a_rebuild(aged):
    from memlens.assets.resources import HomeResource
    from memlens.pipelines.assembly import build_definitions

    job = build_definitions(HomeResource(path=str(aged.home.root))).resolve_job_def("history")
    days = {"dagster/asset_partition_range_start": "2026-01-14", "dagster/asset_partition_range_end": "2026-01-15"}
    assert job.execute_in_process(tags=days).success
    assert not {"audit_stage", "cluster_stage"} & {node.name for node in job.nodes}
    aged.run(rebuild=True)
    counts = {day.day: json.loads(kinds) for day, kinds in aged.rows("select day, by_kind from finding_days")}
    assert counts.keys() == {14, 15} and counts[14] == {"secret": 1} and "duplicate" in counts[15]


def test_the_export_has_every_table_within_its_audience(project, tmp_path):
    project.configure(corpora={"notes": {"scope": "shared"}})
    project.write("MEMORY.md", f"{KILN}\n")
    project.write("shed.md", f"{WHEEL}\n")
    project.run()
    counts = project.json("export", tmp_path / "all")
    assert counts.keys() == {"vectors", *(name for name, table in tables.ALL.items() if not table.is_internal)}
    joined = f"select text, len(vector) from '{tmp_path}/all/chunks.parquet' join '{tmp_path}/all/vectors.parquet' using (chunk_id)"
    assert sorted(duckdb.sql(joined).fetchall()) == [(KILN[2:], 384), (WHEEL[2:], 384)]

    assert project.memory(audience="shared").export(tmp_path / "it's shared")["vectors"] == 1
    everything = "".join(str(pl.read_parquet(file).rows()) for file in (tmp_path / "it's shared").iterdir())
    assert "shed" in everything and "Quillon" not in everything and "MEMORY.md" not in everything
    for folder, cause in ((tmp_path / "all", "in use"), (project.root / "out", "inside the corpus")):
        with pytest.raises(UsageError, match=cause):
            project.memory().export(folder)
    project.cli("sql", "select path from chunks order by 1", "--parquet", tmp_path / "paths.parquet")
    assert pl.read_parquet(tmp_path / "paths.parquet")["path"].to_list() == ["MEMORY.md", "shed.md"]


def test_the_stable_path_never_blocks_a_run_and_the_warehouse_says_so(project):
    project.write("a.md", "One.\n")
    project.run("index")
    project.write("a.md", "Two.\n")
    with duckdb.connect(project.home.warehouse, read_only=True):
        refused = project.cli("run", "--job", "index")
    assert refused.returncode == 1 and "latest.duckdb" in refused.stderr and "Traceback" not in refused.stderr
    with duckdb.connect(project.home.latest, read_only=True) as connection:
        assert project.cli("run", "--job", "index").returncode == 0
        assert connection.sql("select text from chunks").fetchall() == [("One.",)]
    with duckdb.connect(project.home.latest, read_only=True) as connection:
        assert connection.sql("select text from chunks").fetchall() == [("Two.",)]


def test_agents_are_compared_and_a_drifted_rule_is_found(project, tmp_path):
    for agent, limit in (("ada", 50), ("bo", 50), ("cy", 500)):
        (folder := tmp_path / agent).mkdir()
        (folder / "AGENTS.md").write_text(
            f"- Ask before you spend more than {limit} pounds.\n- Never push to the main branch.\n"
        )
        (folder / "SOUL.md").write_text("Be brief.\n")
        project.configure(corpora={agent: {"path": str(folder), "agent": agent}})
    project.run()
    assert project.column("select agent from agent_summaries where prompt_tokens > 0 order by 1") == ["ada", "bo", "cy"]
    (drift,) = project.memory().drifted_rules().to_dicts()
    assert (drift["agents"], drift["other_agents"]) == (["ada", "bo"], ["cy"]) and "500" in drift["other_text"]
