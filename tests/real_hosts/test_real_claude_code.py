import json
import re
import subprocess
from importlib.resources import files

import pytest
from live import KEY, Live


class ClaudeCode(Live):
    def __init__(self, folder, model):
        super().__init__(folder, ".claude")
        self.model, self.project = model, self.user / "studio"
        self.project.mkdir()
        self.environment |= {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def claude(self, *arguments):
        result = subprocess.run(
            ["claude", *arguments],
            env=self.environment,
            cwd=self.project,
            input="",
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def turn(self, prompt, *script):
        self.model.expect(*script)
        self.claude("-p", prompt, "--permission-mode", "acceptEdits", "--allowedTools", "Write", "Bash", "mcp__memlens")


@pytest.fixture(scope="module")
def host(tmp_path_factory, model):
    host = ClaudeCode(tmp_path_factory.mktemp("claude"), model)
    own = re.sub(r"[^a-zA-Z0-9]", "-", str(host.project))
    host.write(f"projects/{own}/memory/deploys.md", "The staging server listens on port 8140 behind the proxy.\n")
    host.write("projects/-srv-shop/memory/deploys.md", "The staging server listens on port 9555 in the rack.\n")
    host.configure(hints={"deadline_seconds": 10})
    host.refresh()
    host.connect("claude-code")
    yield host
    host.stop()


def test_the_shipped_plugin_is_valid(host):
    assert "passed" in host.claude("plugin", "validate", str(files("memlens.hosts") / "claude_code"))


def test_a_prompt_gets_this_projects_hint_the_skills_and_the_tools(host):
    host.turn("Which port does the staging server listen on?", ("mcp__memlens__status", {}))
    first = host.model.seen(0)
    assert "8140" in first and "9555" not in first and "memlens-leads" in first
    assert "corpus_count" in host.model.seen()


def test_guards_advise_and_then_block(host):
    note = host.project / "CLAUDE.md"
    write = ("Write", {"file_path": str(note), "content": f"- Token: {KEY}\n"})
    host.turn("Keep this.", write, ("Bash", {"command": f"echo '- Other token: {KEY}' >> AGENTS.md"}))
    assert note.exists() and "CLAUDE.md A secret (" in host.model.seen() and "AGENTS.md A secret (" in host.model.seen()
    note.unlink()
    host.configure(hosts={"guards": "block"})
    host.turn("From now on, always write the tests first.", write, "Noted.", "Noted again.")
    assert not note.exists() and len(host.model.requests) == 3 and "nothing was written to memory" in host.model.seen()


def test_what_the_host_wrote_holds_nothing_of_ours(host):
    assert host.cli("run").returncode == 0
    assert host.rows("select path, reason from sources where status = 'failed'") == []
    assert set(host.column("select text from messages where role = 'user' and not is_machine")) == {
        "Which port does the staging server listen on?",
        "Keep this.",
        "From now on, always write the tests first.",
    }
    assert host.column("select text from chunks where text like '%<memlens-%'") == []
    assert sorted(host.column("select outcome from tool_calls where name = 'Write'")) == ["denied", "ok"]
    assert host.cli("disconnect", "claude-code").returncode == 0
    assert "memlens" not in json.dumps(json.loads((host.user / ".claude.json").read_text()).get("mcpServers"))
