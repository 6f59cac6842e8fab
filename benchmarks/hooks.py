"""A warm hint through Claude Code's hook, beside a warm `Memory.hints` call and the interpreter's start.

At 100,000 chunks, with one conversation and with eight at once.
"""

import json
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import tomlkit
from harness import arguments, memlens, report
from public_chats import longmemeval
from sentence_notes import write_sentence_notes

from memlens.query import Memory
from memlens.serving.client import call, ensure_server


def median_ms(turn: Callable[[str], object], questions: Sequence[str], at_once: int) -> float:
    def timed(question: str) -> float:
        started = time.perf_counter()
        turn(question)
        return time.perf_counter() - started

    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(timed, questions[:8]))
        return 1000 * median(pool.map(timed, questions))


def main() -> None:
    options = arguments(__doc__)
    notes, home = options.work / "notes-100000", options.work / "notes-100000-home"
    write_sentence_notes(options.data, notes, 100_000)
    memlens(home, "run", notes, "--job", "index")
    settings = tomlkit.parse((home / "memlens.toml").read_text())
    settings.update(serve={"watch": False}, hints={"deadline_seconds": 60})
    (home / "memlens.toml").write_text(tomlkit.dumps(settings))
    questions = [item["question"] for item in longmemeval(options.data, "knowledge_updates")][:64]
    memory, server = Memory(home), ensure_server(home)
    conversations = [uuid.uuid4().hex for _ in range(8)]

    def hook(question: str) -> None:
        event = {"hook_event_name": "UserPromptSubmit", "cwd": str(notes), "prompt": question}
        event["session_id"] = conversations[questions.index(question) % 8]
        command = [sys.executable, "-P", "-m", "memlens.hosts.hook", "claude-code", "--home", home]
        result = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True, check=True)
        if result.stderr:
            sys.exit(result.stderr)

    def direct(question: str) -> None:
        if notices := memory.hints(question, "direct" + conversations[questions.index(question) % 8]).notices:
            sys.exit(notices[0])

    try:
        for at_once in (1, 8):
            start = median_ms(lambda _: subprocess.run([sys.executable, "-c", ""], check=True), questions, at_once)
            own, hooked = median_ms(direct, questions, at_once), median_ms(hook, questions, at_once)
            report(f"{at_once} at once", hints_ms=own, start_ms=start, hook_ms=hooked, ratio=hooked / (own + start))
    finally:
        call(server, "stop")


if __name__ == "__main__":
    main()
