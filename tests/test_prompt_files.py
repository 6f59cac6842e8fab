import json

import pytest
from helpers import Project


def facts(count, subject="Shelf"):
    return "".join(f"- {subject} {number} holds the {number * 7} jars.\n" for number in range(count))


def filler(characters):
    return ("<br>" * 24 + "   \n") * (characters // 100)


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """One corpus and one agent for each host."""
    project = Project(tmp_path_factory.mktemp("hosts"))
    limits = {
        "defaults": {"bootstrapMaxChars": 5000},
        "list": [{"id": "main"}, {"id": "roomy", "bootstrapMaxChars": 9000}],
    }
    files = {
        "openclaw/openclaw.json": json.dumps({"agents": limits}),
        "openclaw/workspace/AGENTS.md": "- Never send an email without asking Ana first.\n- Always sign messages with the shop's name.\n",
        "openclaw/workspace/SOUL.md": "- Never send an email without asking Ana first.\n- Never sign messages with the shop's name.\n",
        "openclaw/workspace/USER.md": "- **Name:** Ana\n- **Pronouns:** _(optional)_\n- **Home town:**\n",
        "openclaw/workspace/TOOLS.md": "The printer is upstairs.\n" + filler(9000),
        "openclaw/workspace/MEMORY.md": "The kiln is blue.\n\n" + filler(4600),
        "openclaw/workspace-roomy/MEMORY.md": "The van is red.\n\n" + filler(6000),
        "claude/CLAUDE.md": "Read @docs/style.md and not `@docs/other.md`.\n",
        "claude/docs/style.md": "Use tabs.\n",
        "claude/docs/other.md": "Use spaces.\n",
        "claude/.claude/rules/tests.md": "Run the tests.\n",
        "claude/.claude/rules/sql.md": "---\npaths: ['*.sql']\n---\nUse lower case.\n",
        "claude/.claude/memory/MEMORY.md": facts(260),
        "wide/memory/MEMORY.md": "".join(f"- Bin {number} {'<br>' * 250}\n" for number in range(30)),
        "codex/AGENTS.md": "Keep it short.\n\n" + filler(33_000) + "\nNever push to main.\n",
        "cline/.clinerules/style.md": "Use tabs.\n",
        "cline/memory-bank/progress.md": "The shop opened.\n",
        "hermes/memories/MEMORY.md": "\n§\n".join(f"Crate {number} {'is heavy ' * 22}" for number in range(10)),
    }
    for path, text in files.items():
        project.write(path, text)
    project.home.settings.write_text("")
    for name in ("openclaw", "claude", "wide", "codex", "cline", "hermes"):
        agent = {} if name == "openclaw" else {"agent": name}
        project.configure(corpora={name: {"path": str(project.root / name), **agent}})
    project.audit()
    return project


def loaded(project, agent):
    return {row["path"]: row for row in project.memory(agent=agent).findings.prompt_files().to_dicts()}


def test_openclaw_has_limits_for_each_agent_and_warns_before_one_is_reached(hosts):
    files = loaded(hosts, "main")
    assert {path.rpartition("/")[2]: row["size_limit"] for path, row in files.items()} == {
        "AGENTS.md": 5000,
        "SOUL.md": 5000,
        "USER.md": 4000,
        "MEMORY.md": 5000,
    }
    (warning,) = hosts.findings("over_budget", agent="main")
    assert (warning["path"], warning["rule"], warning["tier"]) == ("workspace/MEMORY.md", "nearly_full", "sure")
    assert files["workspace/MEMORY.md"]["room"] == 385
    assert hosts.findings("over_budget", agent="roomy") == []


def test_a_rule_stated_twice_and_an_unfilled_template(hosts):
    found = {f["kind"]: f for f in hosts.findings("duplicate", "junk", agent="main", tier="sure")}
    assert found["duplicate"]["citations"] == ["openclaw:workspace/SOUL.md:1"]
    assert (found["junk"]["rule"], found["junk"]["citations"]) == (
        "unfilled_template",
        ["openclaw:workspace/USER.md:2-3"],
    )


def test_claude_code_loads_imports_rules_and_200_lines_of_its_memory(hosts):
    assert set(loaded(hosts, "claude")) == {
        "CLAUDE.md",
        "docs/style.md",
        ".claude/rules/tests.md",
        ".claude/memory/MEMORY.md",
    }
    (cut,) = hosts.findings("over_budget", agent="claude")
    assert (cut["start_line"], cut["end_line"]) == (201, 260)
    assert loaded(hosts, "wide")["memory/MEMORY.md"]["first_line_lost"] == 25


def test_codex_cline_and_hermes(hosts):
    (cut,) = hosts.findings("over_budget", agent="codex")
    assert "Never push to main" in cut["evidence"] and "32,768 bytes" in cut["evidence"]
    assert {path: (row["loaded"], row["size_limit"]) for path, row in loaded(hosts, "cline").items()} == {
        ".clinerules/style.md": ("every_turn", None),
        "memory-bank/progress.md": ("each_task", None),
    }
    (full,) = hosts.findings("over_budget", agent="hermes")
    assert "2,200" in full["evidence"] and "can save nothing more" in full["evidence"]
