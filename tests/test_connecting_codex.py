"""`memlens connect codex` installs the verify skill, and nothing else."""

import json
import re
import subprocess

import pytest
from live import Live

from memlens.store.server_file import find_server


@pytest.fixture
def live(tmp_path):
    live = Live(tmp_path / "Noor's files", "studio")
    live.write("../.codex/config.toml", "")
    live.skill = live.user / ".codex/skills/memlens-verify"
    return live


def test_the_skill_has_a_command_that_runs_and_disconnect_removes_it(live):
    settings = live.home.settings.read_text()
    assert live.cli("connect", "codex", "--yes").returncode == 0
    assert not find_server(live.home.root) and live.home.settings.read_text() == settings
    assert "allow_implicit_invocation: false" in (live.skill / "agents/openai.yaml").read_text()
    text = (live.skill / "SKILL.md").read_text()
    (command,) = set(re.findall(r"^ +(.*) (?:verify|review|patch|apply) (?:[A-Z]+|--answers)\b", text, re.MULTILINE))
    listed = subprocess.run(
        f"{command} corpora --json", shell=True, env=live.environment, capture_output=True, text=True, check=True
    )
    assert "studio" in listed.stdout
    assert live.cli("disconnect", "codex").returncode == 0 and not live.skill.exists()


def test_doctor_misses_a_deleted_file_and_an_edited_skill_stays(live):
    live.cli("connect", "codex", "--yes")
    (live.skill / "agents/openai.yaml").unlink()
    (live.skill / "SKILL.md").write_text("Mine.")
    (check,) = (c for c in json.loads(live.cli("doctor", "--json").stdout) if c["name"] == "codex")
    assert check["status"] == "problem" and "openai.yaml is gone" in check["detail"]
    assert live.cli("disconnect", "codex").returncode == 0 and (live.skill / "SKILL.md").read_text() == "Mine."


def test_nothing_is_installed_without_codex_or_with_flags_for_tools(live):
    elsewhere = live.environment | {"CODEX_HOME": str(live.user / "none")}
    assert "Set Codex up first" in live.cli("connect", "codex", "--yes", env=elsewhere).stderr
    assert "only the verify and tidy skills" in live.cli("connect", "codex", "--yes", "--allow-writes").stderr
    assert not live.skill.exists()
