import json
import shlex
import subprocess
import sys

import pytest
from live import KEY, Live

from memlens.serving.client import ensure_server

EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")


class Codex(Live):
    def __init__(self, folder, model):
        super().__init__(folder, "studio")
        self.model = model
        command = shlex.join([sys.executable, "-m", "memlens.hosts.hook", "codex", "--home", str(self.home.root)])
        hooks = {name: [{"hooks": [{"type": "command", "command": command}]}] for name in EVENTS}
        self.write("../.codex/hooks.json", json.dumps({"hooks": hooks}))
        provider = f'model_providers.mock = {{name = "Mock", base_url = "{model.url}/v1"}}'
        self.write("../.codex/config.toml", f'model = "gpt-5.5"\nmodel_provider = "mock"\n{provider}\n')

    def turn(self, prompt, *script):
        self.model.expect(*script)
        # The hooks are this test's own, and `/hooks` needs a terminal.
        flags = ["--skip-git-repo-check", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust"]
        result = subprocess.run(
            ["codex", "exec", *flags, prompt],
            env=self.environment,
            cwd=self.root,
            input="",
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )
        assert result.returncode == 0, result.stdout + result.stderr

    def start(self):
        ensure_server(self.home.root)
        self.wait_until(lambda: self.api("status")["is_warm"])


@pytest.fixture(scope="module")
def host(tmp_path_factory, model):
    host = Codex(tmp_path_factory.mktemp("codex"), model)
    host.write("memory/deploys.md", "The staging server listens on port 8140 behind the proxy.\n")
    host.configure(hints={"deadline_seconds": 10}, serve={"watch": False})
    host.refresh()
    host.start()
    yield host
    host.stop()


def adding(text):
    return "apply_patch", f"*** Begin Patch\n*** Add File: AGENTS.md\n+{text}\n*** End Patch\n"


def test_a_prompt_gets_a_hint(host):
    host.turn("Which port does the staging server listen on?")
    assert "<memlens-hints>" in host.model.seen(0) and "8140" in host.model.seen(0)


def test_the_verify_skill_is_hidden_until_it_is_typed(host):
    assert host.cli("connect", "codex", "--yes").returncode == 0
    host.turn("Hello.")
    assert "memlens-verify" not in host.model.seen(0)
    host.turn("$verify")
    assert f"--home {host.home.root} verify PATHS" in host.model.seen(0)
    host.turn("$tidy")
    assert f"--home {host.home.root} tidy PATHS" in host.model.seen(0)


def test_a_secret_is_refused_by_patch_and_by_shell(host):
    host.turn("Keep this.", adding(f"- Token: {KEY}"), ("exec_command", {"cmd": f"echo 'Token: {KEY}' >> AGENTS.md"}))
    assert not (host.root / "AGENTS.md").exists() and host.model.seen().count("This write was refused") == 2


def test_a_secret_is_refused_with_no_server(host):
    def stop_and_write():
        host.stop()
        return adding(f"- Token: {KEY}")

    host.turn("Keep this.", stop_and_write)
    assert not (host.root / "AGENTS.md").exists() and "hosts.allow_secrets" in host.model.seen()
    host.wait_until(lambda: (host.home.root / "server.json").exists())
