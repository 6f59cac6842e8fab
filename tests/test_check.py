import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import yaml
from helpers import EXAMPLE, MEMLENS, assistant, tool, user

from memlens.operations import afresh
from memlens.quality.gate.rules import GOOD_EXAMPLE, RULES, broken_rules
from memlens.quality.gate.suite import Suite
from memlens.quality.linter.registry import registry

KEY = "ghp_" + "a1B2c3D4e" * 4
COMPARED = ("kind", "rule", "tier", "path", "start_line", "end_line", "cause", "evidence", "suggested_fix", "harm")


def same_findings(project, root):
    rules = [rule.id for rule in registry().rules.values() if rule.reads != "warehouse"]
    checked = sorted(
        tuple(row[name] for name in COMPARED) for row in project.json("check", root, "--select", ",".join(rules))
    )
    found = project.memory().findings.list().filter(pl.col("rule").is_in(rules))
    assert checked == sorted(found.select(COMPARED).rows())
    return {row[0] for row in checked}


def test_it_finds_what_a_run_finds(project):
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True)
    project.write(
        "workspace/TOOLS.md", "# Tools\n\n- Deploy with `scripts/deploy.sh`.\n" + "- " + "A long line. " * 300
    )
    script = project.write("workspace/scripts/deploy.sh", "echo done")
    project.commit("2026-01-05")
    script.unlink()
    project.commit("2026-02-05")
    searches = [turn for _ in range(4) for turn in tool("memory_search", {"query": "kiln"}, {"disabled": True})]
    project.chat("failing", user("When is the kiln free?"), *searches, assistant("I do not know."), agent="other")
    project.refresh()
    assert same_findings(project, project.root) >= {
        "secret",
        "junk",
        "stale",
        "dead_reference",
        "recall_failing",
    }


def test_its_gate_agrees_with_great_expectations():
    texts = [GOOD_EXAMPLE, *(rule.example for rule in RULES)]
    passages = pl.DataFrame({"text": texts, "machine_reason": [*[None] * (len(texts) - 1), "dreaming"]})
    assert broken_rules(passages.select("text", "machine_reason").rows()) == Suite().reasons(passages)


def test_it_needs_no_home_model_or_dagster_and_leaves_nothing(project, tmp_path):
    project.write("MEMORY.md", f"- The token is {KEY}\n")
    (empty := tmp_path / "empty").mkdir()
    environment = {"HOME": str(empty), "TMPDIR": str(empty), "PATH": os.environ["PATH"], "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-X", "importtime", MEMLENS, "check", "MEMORY.md"]
    result = subprocess.run(command, cwd=project.root, env=environment, capture_output=True, text=True, check=True)
    assert "MEMORY.md:1" in result.stdout and KEY not in result.stdout and not list(empty.iterdir())
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pyromark" in loaded and not loaded & {"dagster", "duckdb", "polars", "numpy", "lancedb", "onnxruntime"}


def test_it_fails_on_what_is_new_since_a_baseline(project, tmp_path):
    note, baseline = project.write("MEMORY.md", f"- The token is {KEY}\n"), tmp_path / "baseline.json"
    assert project.cli("check", note).returncode == project.cli("check", note, "--fail-on", "junk").returncode == 0
    assert project.cli("check", note, "--fail-on", "junk,secret").returncode == 1
    assert project.json("check", note, "--save-baseline", baseline)["findings"] == 1
    note.write_text(f"- The kiln is hot.\n- The token is {KEY}\n")
    assert project.cli("check", note, "--fail-on", "any", "--baseline", baseline).returncode == 0
    note.write_text(note.read_text() + f"- The other is {KEY[:-1]}z\n")
    result = project.cli("check", note, "--fail-on", "any", "--baseline", baseline)
    assert result.returncode == 1 and "1 new finding" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "error"),
    [(["missing"], "No such file"), (["."], "Nothing was checked"), ([".", "--fail-on", "response"], "Unknown kind")],
)
def test_a_check_that_could_only_pass_is_refused(project, monkeypatch, arguments, error):
    monkeypatch.chdir(project.root)
    result = project.cli("check", *arguments)
    assert result.returncode == 2 and error in result.stderr


def test_sarif_points_at_the_line_and_holds_no_link(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("MEMORY.md", "# Memory\n\n- See [the {plan}](plan.md).\n- See [the {plan}](plan.md).\n")
    project.write("my notes.md", f"- The token is {KEY}\n")
    project.write("drafts/old.md", f"- The token is {KEY}\n")
    log = json.loads(project.cli("check", "notes", "--format", "sarif", "--exclude", "drafts").stdout)
    (run,) = log["runs"]
    (secret,) = (result for result in run["results"] if result["ruleId"] == "secret")
    assert log["version"] == "2.1.0" and secret["level"] == "error"
    assert secret["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "notes/my%20notes.md"},
        "region": {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 56},
    }
    assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == {result["ruleId"] for result in run["results"]}
    assert all(rule["fullDescription"]["text"] for rule in run["tool"]["driver"]["rules"])
    assert any("\\[the {{plan}}\\]" in result["message"]["text"] for result in run["results"])


def test_the_pre_commit_hook_stops_a_secret(project, monkeypatch):
    monkeypatch.chdir(project.root)
    (hook,) = yaml.safe_load((Path(__file__).parents[1] / ".pre-commit-hooks.yaml").read_text())
    command = [*hook["entry"].split()[1:], *hook["args"]]
    project.write("CLAUDE.md", "- Use tabs.\n")
    project.git("init", "--quiet")
    project.write(".gitignore", "CLAUDE.local.md\n")
    project.write("CLAUDE.local.md", f"- My own token is {KEY[:-1]}z\n")
    assert project.cli(*command).returncode == 0
    project.write("CLAUDE.md", f"- Use tabs.\n- The token is {KEY}\n")
    assert project.cli(*command).returncode == 1


@pytest.mark.parametrize("is_in_git", [False, True])
def test_notes_give_the_same_findings_with_and_without_a_warehouse(project, monkeypatch, is_in_git):
    shutil.copytree(EXAMPLE / "workspace", project.root, dirs_exist_ok=True)
    if is_in_git:
        project.commit("2026-03-01")

    def found():
        rows = project.json("check", project.root, "--leads")
        return [{name: value for name, value in row.items() if name not in ("first_seen_at", "harm")} for row in rows]

    from_files = found()
    monkeypatch.setattr(afresh, "read_notes", lambda *_: None)
    assert found() == from_files and len(from_files) > 5


def test_with_no_path_it_finds_this_folder_or_else_the_hosts(project, tmp_path):
    user, elsewhere = tmp_path / "user", tmp_path / "elsewhere"
    elsewhere.mkdir()
    environment = {"HOME": str(user), "PATH": os.environ["PATH"]}
    nothing = project.spawn("check", cwd=elsewhere, env=environment)
    assert nothing.returncode == 2 and "memlens demo" in nothing.stderr
    (note := user / ".claude/projects/-shop/memory/MEMORY.md").parent.mkdir(parents=True)
    note.write_text(f"- The token is {KEY}\n")
    hosts = project.spawn("check", cwd=elsewhere, env=environment)
    assert "Found the memory of Claude Code" in hosts.stderr and "MEMORY.md:1" in hosts.stdout
    project.write("AGENTS.md", "- Use tabs.\n")
    here = project.spawn("check", cwd=project.root, env=environment)
    assert f"Found an agent's files in {project.root}" in here.stderr and "MEMORY.md" not in here.stdout
    assert here.stdout.count("Next, ") == 1 and f"--home {project.home.root} verify" in here.stdout
