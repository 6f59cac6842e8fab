"""OpenClaw's gateway, which lives on between turns and has clients with different rights."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from live import KEY
from openclaw_host import OpenClaw

from memlens.hosts.checks import check_connections
from memlens.models.remote.asking import ask_model
from memlens.store.server_file import find_server
from memlens.store.settings.declared import RemoteJudge

ALARM, TOKEN = "What is the studio's alarm code?", "dummy-token"
SEARCH = ("memory_search", {"query": ALARM})
ADMIN, WRITER = "operator.admin", "operator.write"


class Gateway(OpenClaw):
    def start(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        config = json.loads(self.config.read_text())
        config["commands"] = {}  # No owner is named.
        config["gateway"] = {
            "mode": "local",
            "bind": "loopback",
            "port": self.port,
            "auth": {"mode": "token", "token": TOKEN},
            "http": {"endpoints": {"chatCompletions": {"enabled": True}}},
        }
        self.config.write_text(json.dumps(config))
        self.process = subprocess.Popen(["openclaw", "gateway", "run"], env=self.environment)
        self.wait_until(self.is_ready, 300)

    def is_ready(self):
        assert self.process.poll() is None
        try:
            return httpx.get(f"http://127.0.0.1:{self.port}/readyz", trust_env=False).is_success
        except httpx.HTTPError:
            return False

    def end(self):
        self.process.terminate()
        self.process.wait(120)

    def send(self, scope, key, message, *script):
        self.model.expect(*script)
        command = ["node", Path(__file__).with_name("chat_send.js"), str(self.port), TOKEN, scope, key, message]
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=200, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def post(self, message, *script):
        self.model.expect(*script)
        httpx.post(
            f"http://127.0.0.1:{self.port}/v1/chat/completions",
            json={"model": "openclaw", "messages": [{"role": "user", "content": message}]},
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=200,
            trust_env=False,
        ).raise_for_status()


@pytest.fixture(scope="module")
def host(tmp_path_factory, model):
    host = Gateway(tmp_path_factory.mktemp("gateway"), model)
    host.write("workspace/MEMORY.md", "- The studio's landlord is Osei Lettings.\n")
    host.write("workspace/memory/2026-03-02.md", "The studio's alarm code is 7391, and it resets at midnight.\n")
    host.configure(hints={"deadline_seconds": 10}, serve={"watch": False}, judge={"kind": "host"})
    host.refresh()
    host.connect("openclaw", "--memory-slot")
    try:
        host.start()
        yield host
    finally:
        host.end()
        host.stop()


def test_an_admin_gets_hints_search_and_commands(host):
    host.send(ADMIN, "agent:main:main", ALARM, SEARCH)
    assert "7391" in host.model.seen(0) and "7391" in host.tool_results()[-1]
    host.post(ALARM, SEARCH)
    assert "7391" in host.model.seen(0) and "7391" in host.tool_results()[-1]
    assert "7391" in host.send(ADMIN, "agent:main:main", f"/memory {ALARM}")


def test_a_lesser_client_gets_nothing_even_after_an_admins_turn(host):
    host.send(ADMIN, "agent:main:desk", "Hello.")
    host.send(WRITER, "agent:main:desk", ALARM, SEARCH)
    assert len(host.tool_results()) == 1 and "7391" not in host.model.seen()
    assert "Nothing in memory" in host.send(WRITER, "agent:main:desk", f"/memory {ALARM}")


@pytest.mark.parametrize("key", ["agent:main:telegram:group:-500", "agent:main:telegram:direct:2002"])
def test_an_admin_brings_nothing_private_into_the_chat_of_others(host, key):
    host.send(ADMIN, key, ALARM, SEARCH)
    assert "7391" not in host.model.seen()


def test_the_model_is_lent_between_turns_and_to_a_new_server(host):
    def asked():
        return ask_model(RemoteJudge(kind="host"), host.home.root, "You answer questions about a case.", "So?", None)

    host.send(ADMIN, "agent:main:main", "Hello.")
    assert "is_right" in asked() and "is_right" in asked()
    assert "Osei" not in json.dumps(host.model.everything[-1][1])
    host.stop()
    host.send(ADMIN, "agent:main:main", "Hello again.")
    host.wait_until(lambda: find_server(host.home.root))
    host.wait_until(lambda: host.request("host-model/ask", {"prompt": "So?", "seconds": 20}).is_success)


def test_a_secret_is_refused_while_the_server_is_down(host):
    def kill_and_write():
        os.kill(find_server(host.home.root).pid, signal.SIGKILL)
        return "write", {"path": "memory/keys.md", "content": f"- Token: {KEY}\n"}

    by_shell = ("exec", {"command": f"echo '- Token: {KEY}' >> memory/keys.md"})
    host.send(ADMIN, "agent:main:keys", "Keep this.", kill_and_write, by_shell)
    assert not (host.root / "workspace/memory/keys.md").exists()
    assert ["hosts.allow_secrets" in result for result in host.tool_results()] == [True, True]
    host.wait_until(lambda: host.send(ADMIN, "agent:main:keys", "Hello.") and find_server(host.home.root))
    host.wait_until(lambda: host.api("status")["is_warm"])


def test_connect_gets_past_a_tool_profile_and_doctor_names_a_list_of_tools(host):
    def restart_with(tools):
        host.end()
        assert host.cli("disconnect", "openclaw").returncode == 0
        host.config.write_text(json.dumps(json.loads(host.config.read_text()) | {"tools": tools}))
        host.connect("openclaw")
        host.start()
        host.post(ALARM)
        return {check.status: check.detail for check in check_connections(host.home)}

    assert list(restart_with({"profile": "coding"})) == ["ok"] and "7391" in host.model.seen(0)
    assert "tools.allow" in restart_with({"allow": ["read"]})["problem"] and "7391" not in host.model.seen(0)
