"""A home with a server, and a throwaway HOME in which hosts keep their settings."""

import json
import os
import subprocess
import time
from pathlib import Path

import httpx
from helpers import Project

from memlens.store.server_file import find_server

KEY = "ghp_" + "a1B2c3D4e" * 4


class Live(Project):
    def __init__(self, folder, corpus):
        self.user = folder / "user"
        super().__init__(folder, self.user / corpus)
        # The models stay where they are.
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.user),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            **{name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_", "MEMLENS_MODELS"))},
        }

    def cli(self, *arguments, **options):
        return super().cli(*arguments, **{"env": self.environment} | options)

    def connect(self, host, *flags):
        result = self.cli("connect", host, "--yes", *flags)
        assert result.returncode == 0, result.stdout + result.stderr
        self.wait_until(lambda: self.api("status")["is_warm"])
        return result.stdout

    def request(self, route, body=None, **headers):
        address = find_server(self.home.root)
        headers = {"Authorization": f"Bearer {address.token}"} | headers
        method = "GET" if body is None else "POST"
        return httpx.request(
            method, f"{address.url}/v1/{route}", json=body, headers=headers, timeout=60, trust_env=False
        )

    def api(self, route, body=None):
        reply = self.request(route, body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def wait_until(self, test, seconds=120):
        end = time.monotonic() + seconds
        while not (result := test()):
            assert time.monotonic() < end
            time.sleep(0.1)
        return result

    def hook(self, name, cwd, session="s1", **fields):
        """Run the command that Claude Code's settings name, as Claude Code would."""
        groups = json.loads((self.user / ".claude/settings.json").read_text())["hooks"][name]
        event = {"hook_event_name": name, "session_id": session, "transcript_path": "/none", "cwd": str(cwd), **fields}
        result = subprocess.run(
            groups[-1]["hooks"][0]["command"],
            shell=True,
            input=json.dumps(event),
            capture_output=True,
            text=True,
            env=self.environment,
            cwd=cwd,
            check=True,
        )
        return json.loads(result.stdout or "{}")

    def stop(self):
        assert self.cli("serve", "--stop").returncode == 0
