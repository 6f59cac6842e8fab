import json
import re
import subprocess
from importlib.resources import files

import pytest
from live import KEY, Live

from memlens.analysis.search.projects import auto_memory_folders
from memlens.sources.finding.nearby_memory import host_folder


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
    assert "8140" in first and "9555" not in first and "memlens-curation" in first
    assert "corpus_count" in host.model.seen()


def test_the_verify_skill_is_hidden_until_it_is_typed(host):
    host.turn("Which port does the staging server listen on?")
    assert "memlens:verify" not in host.model.seen(0)
    host.turn("/memlens:verify")
    assert f"--home {host.home.root} verify PATHS" in host.model.seen(0)
    host.turn("/memlens:tidy")
    assert f"--home {host.home.root} tidy PATHS" in host.model.seen(0)


def test_a_worktree_gets_the_hints_of_its_project(host):
    main, worktree = host.project, host.user / "studio-fix"
    git = ["git", "-C", main, "-c", "user.name=Noor", "-c", "user.email=noor@example.com"]
    for arguments in (["init"], ["commit", "--allow-empty", "-m", "Begin"], ["worktree", "add", worktree]):
        subprocess.run([*git, *arguments], env=host.environment, capture_output=True, check=True)
    host.project = worktree
    host.turn("Which port does the staging server listen on?")
    host.project = main
    assert "8140" in host.model.seen(0) and "9555" not in host.model.seen(0)
    assert str(auto_memory_folders(worktree)[-1].relative_to(host_folder("claude_code"))) in host.model.seen(0)


def test_a_secret_is_refused_until_it_is_allowed(host):
    note = host.project / "CLAUDE.md"
    write = ("Write", {"file_path": str(note), "content": f"- Token: {KEY}\n"})
    by_shell = ("Bash", {"command": f"echo '- Other token: {KEY}' >> AGENTS.md"})
    host.turn("Keep this.", write, by_shell)
    assert not list(host.project.glob("*.md")) and host.model.seen().count("This write was refused") == 2
    host.configure(hosts={"allow_secrets": True})
    host.turn("Keep this.", write, by_shell)
    assert note.exists() and "CLAUDE.md: Secrets" in host.model.seen() and "AGENTS.md: Secrets" in host.model.seen()
    note.unlink()
    host.configure(hosts={"guards": "block", "allow_secrets": False})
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
    assert sorted(host.column("select outcome from tool_calls where name = 'Write'")) == ["denied", "denied", "ok"]
    assert host.cli("disconnect", "claude-code").returncode == 0
    assert "memlens" not in json.dumps(json.loads((host.user / ".claude.json").read_text()).get("mcpServers"))
