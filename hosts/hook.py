"""The command that Claude Code or Codex runs for each hook: `memlens-hook HOST [--home DIR]`.

It passes its input to the server and prints the reply. With no reply it still refuses a write of a secret, and lets
all else go on. OpenClaw's plugin runs it for that alone, when the server has not answered.
"""

import json
import os
import sys

from ..serving.client import NoAnswerError, call, start_server
from ..store.server_file import find_server

# The host gives up on a hook after 30 seconds, and then runs the tool.
_LONGEST_WAIT_SECONDS = 20


def _home(arguments: list[str]) -> str:
    if "--home" in arguments[:-1]:
        return arguments[arguments.index("--home") + 1]
    from ..store.home import Home

    return str(Home.locate().root)


def _servers_answer(host: str, home: str, event: bytes) -> dict | None:
    try:
        if address := find_server(home):
            return call(address, f"hooks/{host}", event, min(address.deadline_seconds, _LONGEST_WAIT_SECONDS))
    except NoAnswerError as error:
        print(f"memlens: {error}", file=sys.stderr)
        if not isinstance(error.__cause__, ConnectionRefusedError):
            return None
    # Loading takes longer than a turn should wait, so this turn goes on without the server.
    if os.path.isdir(home):  # noqa: PTH112
        start_server(home)
    return None


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] not in (["claude-code"], ["codex"], ["openclaw"]):
        sys.exit("Usage: memlens-hook claude-code|codex [--home DIR], with a hook's JSON on stdin.")
    host, home, event = arguments[0], _home(arguments), sys.stdin.buffer.read()
    output = None if host == "openclaw" else _servers_answer(host, home, event)
    if output is None and b'"PreToolUse"' in event:
        from .without_server import guard_alone

        output = guard_alone(home, event)
    if output:
        print(json.dumps(output))


if __name__ == "__main__":
    main()
