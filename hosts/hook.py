"""The command that Claude Code or Codex runs for each hook: `memlens-hook HOST [--home DIR]`.

It passes its input to the server and prints the reply. Whatever goes wrong, it prints nothing and exits with 0.
"""

import json
import os
import sys

from ..serving.client import NoAnswerError, call, start_server
from ..store.server_file import find_server


def _home(arguments: list[str]) -> str:
    if "--home" in arguments[:-1]:
        return arguments[arguments.index("--home") + 1]
    from ..store.home import Home

    return str(Home.locate().root)


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] not in (["claude-code"], ["codex"]):
        sys.exit("Usage: memlens-hook claude-code|codex [--home DIR], with a hook's JSON on stdin.")
    home, event = _home(arguments), sys.stdin.buffer.read()
    try:
        if address := find_server(home):
            if output := call(address, f"hooks/{arguments[0]}", event):
                print(json.dumps(output))
            return
    except NoAnswerError as error:
        print(f"memlens: {error}", file=sys.stderr)
        if not isinstance(error.__cause__, ConnectionRefusedError):
            return
    # Loading takes longer than a turn should wait, so this turn goes on without memlens.
    if os.path.isdir(home):  # noqa: PTH112
        start_server(home)


if __name__ == "__main__":
    main()
