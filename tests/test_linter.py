"""Choosing and silencing rules, and adding one from another package."""

import json
import os
import subprocess

import pytest
from helpers import MEMLENS

from memlens.quality.linter.registry import registry
from memlens.store.journal.database import Journal

RULE = "- Never send an email without asking Ana first.\n"
LINK = "- See [the list](prices.md)."
PLUGIN = '''
from memlens.quality.rules import AgentNotes, Edit, Finding, rule

@rule("style", "sure", fix="safe")
def old_shop_name(memory: AgentNotes):
    """The shop is named as it was before 2026."""
    for line in memory.standing_lines():
        if "Potshed" in line.text:
            edit = Edit("swap", [line], swaps=[("Potshed", "Claybarn")])
            yield Finding(cause="The old name", evidence=line.text, suggested_fix="Write Claybarn.", lines=[line], edits=[edit])

@rule("style", "lead")
def crashing(memory):
    """Fails."""
    raise KeyError
'''


def found(project, *arguments):
    return sorted(
        (row["rule"], row["path"], row["start_line"]) for row in project.json("check", project.root, *arguments)
    )


def test_rules_are_listed_and_explained(project):
    listed = {row["rule"]: row for row in project.json("rules")}
    assert [listed["repeated_line"][key] for key in ("kind", "tier", "fix")] == ["duplicate", "sure", "safe"]
    assert listed.keys() == registry().rules.keys() and all(row["summary"].endswith(".") for row in listed.values())
    assert "Every sign counts" in project.cli("rules", "repeated_line").stdout
    assert "Did you mean 'repeated_line'" in project.cli("rules", "repeated_lines").stderr


def test_select_and_ignore_take_rules_and_kinds(project):
    project.write("MEMORY.md", f"{RULE}{RULE}{LINK}\n")
    assert found(project, "--select", "duplicate") == found(project, "--ignore", "broken_link")
    assert found(project, "--select", "repeated_line") == [("repeated_line", "MEMORY.md", 2)]
    for arguments in (["--select", "dupe"], ["--select", "bad_response"], ["--diff", "--json"]):
        assert project.cli("check", project.root, *arguments).returncode == 2


def test_a_comment_silences_one_rule_for_a_line_or_a_file(project):
    ignore = "<!-- memlens: ignore broken_link -->"
    project.write("MEMORY.md", f"{LINK} {ignore}\n\n{ignore}\n- And [this](a.md).\n- And [that](b.md). `{ignore}`\n")
    project.write("SOUL.md", f"<!-- memlens: ignore-file broken_link -->\n{RULE}{RULE}- Or [this](c.md).\n")
    assert found(project) == [("broken_link", "MEMORY.md", 5), ("repeated_line", "SOUL.md", 3)]
    assert "3 silenced" in project.cli("check", project.root).stdout


def test_a_repositorys_settings_hold_in_check_and_in_a_run(project):
    project.write("MEMORY.md", f"{RULE}{RULE}{LINK}\n")
    project.write("memory/drafts/plan.md", RULE * 2)
    project.audit()
    settings = project.write(".memlens.toml", '[audit]\nignore = ["broken_link"]\nexclude = ["memory/drafts"]\n')
    project.audit()
    assert (
        found(project) == [(f["rule"], f["path"], 2) for f in project.findings()] == [("repeated_line", "MEMORY.md", 2)]
    )
    settings.write_text('[judge]\nkind = "command"\n')
    result = project.cli("check", project.root)
    assert result.returncode == 2 and ".memlens.toml: Unknown setting 'judge'" in result.stderr


def test_check_honours_a_homes_settings_and_dismissals_only_when_it_is_named(project):
    note = project.write("MEMORY.md", f"{RULE}{RULE}{LINK}\n- Candidate: hi confidence: 0.1\n")
    project.write("memory/plan.md", "- See [it](gone.md).\n")
    project.configure(corpora={"notes": {"agent": "studio"}}, audit={"ignore": ["recalled_text"]})
    project.audit()
    project.memory().findings.review(project.findings("duplicate")[0]["finding_id"], "dismiss")
    assert [(row["rule"], row["path"]) for row in project.json("check", note)] == [("broken_link", "MEMORY.md")]
    assert len(json.loads(subprocess.check_output([MEMLENS, "check", project.root, "--json"]))) == 4


def test_diff_prints_the_safe_fixes_alone_and_git_applies_them(project):
    note = project.write("MEMORY.md", f"{RULE}{RULE}- Candidate: hi confidence: 0.1\n")
    project.write("a.csv", "x,y\n1\n\0")
    diff = subprocess.run(
        [MEMLENS, "check", "notes", "--diff"], cwd=project.folder, capture_output=True, check=True
    ).stdout
    subprocess.run(["git", "apply"], input=diff, cwd=project.folder, check=True)
    assert note.read_text() == f"{RULE}- Candidate: hi confidence: 0.1\n"


def test_files_that_were_passed_over_are_one_line(project):
    project.write("MEMORY.md", RULE * 2)
    for number in range(6):
        project.write(f"{number}.pdf", "%PDF-1.4 broken")
    (line,) = project.cli("check", project.root).stderr.splitlines()
    assert line.startswith("Not checked: 0.pdf, 1.pdf, 2.pdf and 3 more.")


def test_an_agent_is_shown_ten_leads_and_the_next_when_one_is_dismissed(project):
    project.write("memory/2026-03-02.md", "".join(f"- See [[Glaze {letter}]].\n" for letter in "ABCDEFGHIJKL"))
    project.audit()
    shown = project.json("findings", "--leads")
    assert len(shown) == len(found(project, "--leads")) == 10 and len(found(project, "--select", "loose_link")) == 12
    project.memory().findings.review(shown[0]["finding_id"], "dismiss")
    assert len(project.json("findings", "--leads")) == 10 and len(project.findings()) == 11


def test_rules_do_not_depend_on_their_order(demo, monkeypatch):
    forwards = demo.json("check", demo.root, "--leads")
    monkeypatch.setattr(registry(), "rules", dict(reversed(registry().rules.items())))
    assert demo.json("check", demo.root, "--leads") == forwards and len(forwards) > 10


def test_a_dismissal_under_a_rule_that_is_gone_holds_for_the_rule_that_took_its_place(project):
    project.write("memory/2026-03-02.md", "## 10:00 Heartbeat\n- HEARTBEAT_OK\n")
    project.audit()
    (block,) = project.column("select block_ids[1] from findings")
    stored = {
        "at": "2026-12-01T00:00:00+00:00",
        "content_key": "a" * 20,
        "kind": "junk",
        "status": "dismissed",
        "chunk_id": block,
    }
    Journal(project.home).add("decisions", stored)
    project.audit()
    assert [f["status"] for f in project.findings(status="all")] == ["dismissed"]


def test_settings_of_an_earlier_release_still_open(project):
    project.write("MEMORY.md", f"{RULE}{RULE}{LINK}\n")
    project.configure(audit={"off_kinds": ["undated", "broken_link"], "max_compared": 5, "lasting_days": 9})
    assert found(project) == [("repeated_line", "MEMORY.md", 2)]


@pytest.mark.parametrize("is_broken", [False, True])
def test_a_rule_from_another_package(project, tmp_path, is_broken):
    note, package = project.write("MEMORY.md", "- Potshed opens at nine.\n"), tmp_path / "site"
    (package / "shop_rules-1.0.dist-info").mkdir(parents=True)
    (package / "shop_rules.py").write_text(PLUGIN)
    (package / "shop_rules-1.0.dist-info/METADATA").write_text("Name: shop-rules\nVersion: 1.0\n")
    entries = "[memlens.rules]\nname = shop_rules:old_shop_name\n" + "crash = shop_rules:crashing\n" * is_broken
    (package / "shop_rules-1.0.dist-info/entry_points.txt").write_text(entries)
    result = project.spawn("check", note, "--diff", "--fail-on", "junk", env=os.environ | {"PYTHONPATH": str(package)})
    assert "+- Claybarn opens at nine." in result.stdout and result.returncode == is_broken
    assert ("'crashing' raised KeyError. Update or uninstall shop-rules 1.0" in result.stderr) == is_broken
