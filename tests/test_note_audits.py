"""Junk that shows in structure, outdated lines and to-dos."""

import pytest
from helpers import Project, days_ago

SUMMARY = """## Summary

- Ordered forty bags of stoneware clay from the mill.
- Agreed with Ben to move the glazing class to the annex.
- The kiln's thermocouple reads eleven degrees too high.

"""
FILES = {
    "flush/memory/2026-03-02.md": "# Monday\n\n" + SUMMARY + "## Later\n\n- Ben called.\n\n" + SUMMARY * 2,
    "japanese/memory/2026-03-02.md": "# 月曜日\n\n"
    + "".join(f"## {hour}:00 Heartbeat\n\n- 変更なし\n\n" for hour in range(10, 16))
    + "## メモ\n\n- 窯は青いです。\n- 田中さんはごまのアレルギーがあります。\n",
    "reports/memory/2026-03-02.md": "".join(
        f"user: How is the shop?\nassistant: Takings are {takings} so far.\n\n{SUMMARY.partition(chr(10))[2]}It is {weather} outside.\n\n"
        for takings, weather in ((120, "dry"), (340, "wet"))
    ),
    "reviews/memory/log.md": "# Reviews\n\n"
    + "".join(
        f"## Review of the {what}\n\n#{SUMMARY}### Verdict\n\n- The {what} is fine.\n\n" for what in ("shop", "van")
    ),
    "tasks/MEMORY.md": "## 2026-02-01\n\n- Stripe webhook: blocked on the bank\n- Roof repair: pending\n- Invoices go out through sendmail-relay-2.\n",
    "tasks/memory/2026-03-01.md": "- Stripe webhook is live.\n- Roof repair is not done yet.\n",
    "names/MEMORY.md": "Last updated: 2026-02-01\n\n- Backups run on nas01.\n- We used to keep photos on nas01.\n",
    "names/memory/2026-03-01.md": "- Migrated from nas01 to nas02.\n",
    "history/memory/2026-02-01.md": "- Stripe webhook: blocked on the bank\n- Ana lives in Porto\n",
    "history/memory/2026-03-01.md": "- Stripe webhook is live.\n- Ana lives in Ghent\n",
    "fields/MEMORY.md": "## Shop\n- Port: 8140\n- Status: live\n\n## Blog\n- Port: 9000\n- Status: pending\n",
    f"todos/memory/{days_ago(30)}.md": "- [ ] Order more clay\n- [ ] Call the plumber\n",
    f"todos/memory/{days_ago(10)}.md": "- [ ] Order more clay\n- [x] Call the plumber\n",
    "todos/memory/projects.md": "## Shop\n- [ ] Write the README\n\n## Blog\n- [ ] Write the README\n\n## Release checklist\n- [ ] Tag it\n",
    **{
        f"diary/memory/2026-03-{day:02}.md": f"- Ran 5 km before work.\n- Weight: {70 + day / 10} kg\n"
        for day in range(1, 13)
    },
}


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("notes"))
    for path, text in FILES.items():
        project.write(f"workspace-{path}", text)
    project.audit()
    return project


def test_a_block_appended_again_is_one_finding_and_its_first_copy_stays(notes):
    (junk,) = notes.findings(agent="flush")
    assert (junk["rule"], junk["tier"], junk["start_line"], junk["end_line"]) == ("appended_again", "sure", 13, 23)


def test_structural_rules_apply_outside_english(notes):
    (junk,) = notes.findings(agent="japanese")
    assert (junk["kind"], junk["start_line"], junk["end_line"]) == ("junk", 3, 25)


@pytest.mark.parametrize("agent", ["diary", "history", "fields"])
def test_a_journal_dated_history_and_the_same_field_of_two_things_are_not_faults(notes, agent):
    assert notes.memory(agent=agent).sql("from chunks").height and notes.findings(agent=agent) == []


def test_a_status_left_behind_cites_both_lines_with_their_dates(notes):
    (outdated,) = notes.findings(agent="tasks")
    assert (outdated["kind"], outdated["tier"], outdated["start_line"]) == ("contradiction", "sure", 3)
    old, new = outdated["evidence"].splitlines()
    assert old.startswith("Outdated (2026-02-01, workspace-tasks/MEMORY.md:3)")
    assert new.startswith("Current (2026-03-01, workspace-tasks/memory/2026-03-01.md:1)")


def test_a_retired_name_is_outdated_unless_its_line_says_that_it_is_old(notes):
    assert [(f["rule"], f["start_line"]) for f in notes.findings(agent="names")] == [("name_retired", 3)]


def test_todos_have_their_age_and_those_of_two_projects_stay_apart(notes):
    todos = notes.memory(agent="todos").findings.todos().select("text", "context", "age_days", "copies").rows()
    assert todos == [
        ("Order more clay", "", 30, 2),
        ("Write the README", "Shop", None, 1),
        ("Write the README", "Blog", None, 1),
    ]
    assert "30 days  Order more clay" in notes.cli("todos", "--agent", "todos").stdout
    assert notes.findings("duplicate", "junk", agent="todos") == []


@pytest.mark.parametrize("agent", ["reports", "reviews"])
def test_two_records_keep_the_lines_that_they_share(notes, agent):
    assert notes.memory(agent=agent).sql("from chunks").height and notes.findings(agent=agent) == []
