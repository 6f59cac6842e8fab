"""Tiers and new findings."""

import pytest

from memlens.query import UsageError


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
