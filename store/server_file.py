"""How a client finds the home's server. It imports little, since a host's hook loads it before every turn."""

import json
import os

# With `os.path`, since importing pathlib would add a fifth to a hook's start-up.
# ruff: noqa: PTH118, PTH123

SERVER_FILE = "server.json"
"""It is there while a server runs, and holds its `port`, `pid`, `token` and `deadline_seconds`."""


class Address:
    def __init__(self, port: int, pid: int, token: str, deadline_seconds: float) -> None:
        self.port, self.pid, self.token, self.deadline_seconds = port, pid, token, deadline_seconds

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def find_server(home: "str | os.PathLike[str]") -> Address | None:
    """Return None if none runs. A killed server leaves its file, and its port may be another program's by now."""
    try:
        with open(os.path.join(home, SERVER_FILE), "rb") as file:
            fields = json.load(file)
        address = Address(fields["port"], fields["pid"], fields["token"], fields["deadline_seconds"])
        os.kill(address.pid, 0)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return address
