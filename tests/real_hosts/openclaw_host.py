"""A real OpenClaw with a mock model, in a throwaway HOME."""

import json
import shutil
import subprocess
from pathlib import Path

from live import Live

ZONE = "Pacific/Kiritimati"
OFFLINE = (
    "OPENCLAW_NO_AUTO_UPDATE",
    "DO_NOT_TRACK",
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_OFFLINE",
    "OPENCLAW_SKIP_CHANNELS",
)
OWNER, STRANGER = "1001", "2002"


class OpenClaw(Live):
    def __init__(self, folder, model):
        super().__init__(folder, ".openclaw")
        self.model, self.config = model, self.root / "openclaw.json"
        self.environment |= dict.fromkeys(OFFLINE, "1")
        courier = shutil.copytree(Path(__file__).with_name("courier"), folder / "courier")
        mock = {"id": "mock", "name": "mock", "contextWindow": 200_000, "maxTokens": 1000}
        provider = {"baseUrl": f"{model.url}/v1", "apiKey": "none", "api": "openai-completions", "models": [mock]}
        defaults = {"model": {"primary": "mock/mock"}, "workspace": str(self.root / "workspace"), "skipBootstrap": True}
        config = {
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(folder / "openclaw.log")},
            "models": {"mode": "replace", "catalogRefresh": {"enabled": False}, "providers": {"mock": provider}},
            "agents": {"defaults": defaults | {"userTimezone": ZONE}},
            "commands": {"ownerAllowFrom": [OWNER], "allowFrom": {"*": [OWNER, STRANGER]}},
            "tools": {"toolSearch": False},
            "plugins": {"allow": ["courier", "memory-core"], "load": {"paths": [str(courier)]}},
        }
        self.write("openclaw.json", json.dumps(config))

    def turn(self, message, *script, key="agent:main:main"):
        self.model.expect(*script)
        command = [
            "openclaw",
            "agent",
            "--local",
            "--agent",
            "main",
            "--session-key",
            key,
            "--message",
            message,
            "--json",
        ]
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=400, check=False)
        assert result.returncode == 0 and self.model.requests, result.stdout + result.stderr

    def tool_results(self):
        return [str(message["content"]) for message in self.model.requests[-1]["messages"] if message["role"] == "tool"]

    def commands(self, *messages):
        listed = [dict(zip(("sender", "text", "group"), message, strict=False)) for message in messages]
        self.turn("Deliver these.", ("courier", {"messages": listed}), key="agent:main:courier")
        return json.loads(self.tool_results()[-1])
