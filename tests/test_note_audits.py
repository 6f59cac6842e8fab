"""Records that are no faults, and to-dos."""

import pytest
from helpers import Project, days_ago

SUMMARY = """## Summary

- Ordered forty bags of stoneware clay from the mill.
- Agreed with Ben to move the glazing class to the annex.
- The kiln's thermocouple reads eleven degrees too high.

"""
FILES = {
    "reports/memory/2026-03-02.md": "".join(
        f"user: How is the shop?\nassistant: Takings are {takings} so far.\n\n{SUMMARY.partition(chr(10))[2]}It is {weather} outside.\n\n"
        for takings, weather in ((120, "dry"), (340, "wet"))
    ),
    "reviews/memory/log.md": "# Reviews\n\n"
    + "".join(
        f"## Review of the {what}\n\n#{SUMMARY}### Verdict\n\n- The {what} is fine.\n\n" for what in ("shop", "van")
    ),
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


@pytest.mark.parametrize("agent", ["diary", "history", "fields"])
def test_a_journal_dated_history_and_the_same_field_of_two_things_are_not_faults(notes, agent):
    assert notes.memory(agent=agent).sql("from chunks").height and notes.findings(agent=agent) == []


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
