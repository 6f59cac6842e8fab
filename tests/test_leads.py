"""Tiers, new findings and second opinions."""

import json
import sys

import pytest

from memlens.query import UsageError

STAND_IN = """
import json, sys
prompt = sys.stdin.read()
open(sys.argv[1], "a").write(json.dumps(prompt) + "\\n")
print("Here it is:", json.dumps({"is_right": {"answer": "yes" if "Porto" in prompt else "no", "confidence": 0.95}}))
"""


@pytest.fixture
def moved(project):
    project.write(
        "MEMORY.md", "Last updated: 2026-01-10\n\n## Friends\n\n- [ ] Visit Ana in Porto soon\n- She keeps bees.\n"
    )
    project.write("memory/2026-06-10.md", "- [x] Visit Ana in Porto soon\n\n## Reading\n\nSee [[Gone]].\n")
    return project


def test_commands_show_sure_findings_count_leads_and_know_what_is_new(moved, tmp_path):
    moved.write("memory/2026-06-11.md", "The wifi password is Otter-4417x.\n")
    moved.run()
    shown = moved.cli("findings", "--fail-on", "contradiction")
    assert shown.returncode == 0 and "2 leads not shown" in shown.stdout and "Porto" not in shown.stdout
    assert "Porto" in moved.cli("findings", "--leads").stdout and not moved.memory().findings.patch().diff
    baseline = tmp_path / "baseline.json"
    assert moved.memory().findings.save_baseline(baseline) == 3
    assert moved.cli("findings", "--baseline", baseline, "--fail-on", "any").returncode == 0

    moved.write("memory/2026-06-12.md", "The door password is Heron-9921z.\n")
    moved.run()
    assert [f["path"] for f in moved.findings(new=True)] == ["memory/2026-06-12.md"]
    assert moved.cli("findings", "--new", "--fail-on", "secret").returncode == 1
    moved.run()
    assert moved.findings(new=True) == [] and len(moved.findings(baseline=baseline)) == 1
    with pytest.raises(UsageError, match="is not a baseline"):
        moved.memory().findings.save_baseline(moved.root / "MEMORY.md")


def test_a_command_gives_a_second_opinion_only_when_approved_and_within_its_budget(moved, tmp_path):
    log = tmp_path / "prompts.jsonl"
    moved.configure(judge={"kind": "command", "command": [sys.executable, "-c", STAND_IN, str(log)], "max_calls": 1})
    moved.audit()
    assert not log.exists() and moved.findings(tier="sure") == []

    moved.configure(audit={"second_opinion_corpora": ["notes"]})
    for calls in (1, 2, 2):
        moved.audit()
        assert len(log.read_text().splitlines()) == calls
    assert "She keeps bees" in json.loads(log.read_text().splitlines()[0])
    (confirmed,), (doubted,) = moved.findings(tier="sure"), moved.findings(tier="lead")
    assert confirmed["kind"] == "contradiction" and confirmed["judge"].startswith("command-python")
    assert json.loads(doubted["details"])["doubted_by"] == confirmed["judge"]
    assert not moved.memory().findings.patch().diff and confirmed["fix"] == "review"


def test_a_failing_command_leaves_leads_as_they_are_and_says_so(moved):
    moved.configure(
        judge={"kind": "command", "command": [sys.executable, "-c", "raise SystemExit(3)"]},
        audit={"second_opinion_corpora": ["*"]},
    )
    moved.audit()
    assert len(moved.findings(tier="lead")) == 2
    assert "exited with 3" in moved.column("select problem from audit_coverage where cases = 'leads'")[0]


def test_a_confirmed_lead_is_sure_at_once_and_after_a_rebuild(moved):
    moved.audit()
    (lead,) = moved.findings("contradiction")
    assert moved.memory().findings.review(lead["finding_id"], "confirm", "She moved.", reviewer="mcp:small") == 1
    for _ in range(2):
        assert [(f["finding_id"], f["judge"]) for f in moved.findings(tier="sure")] == [
            (lead["finding_id"], "mcp:small")
        ]
        moved.home.warehouse.unlink()
        moved.audit()
