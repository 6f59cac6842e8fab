"""Seconds for each command, screen of the explorer, hook, MCP tool and notebook, called as their users call them.

`small` is one real workspace of the sealed set, and `large` is 100,000 sentences of public chats as the notes of 50 agents.
It prints the median of a few calls. Commands that only start a server or write one row to the journal are left out.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from statistics import median

import httpx
import nbformat
import tomlkit
from harness import arguments, memlens, report
from mcp import Client, StdioServerParameters
from nbclient import NotebookClient
from sentence_notes import write_sentence_notes
from waiting import imports_seconds, seconds_of

from memlens.query import Memory
from memlens.serving.client import call, ensure_server

MEMLENS = str(Path(sys.executable).with_name("memlens"))
QUESTIONS = ("what was decided about the deploy?", "who is the owner?", "which plans are there for the weekend?")
Timings = Iterator[tuple[str, float]]
_WITH_NO_ARGUMENTS = """status corpora findings todos usage topics responses people cards knowledge attachments meetings
    reports digest outbox rules history report doctor tidy run"""


def commands(home: Path, corpus: Path, citation: str) -> Timings:
    out = Path(tempfile.mkdtemp(dir=home.parent))
    own = {name: [] for name in _WITH_NO_ARGUMENTS.split()} | {
        "search": [QUESTIONS[0]],
        "hints": [QUESTIONS[0], "--conversation-id", "timed"],
        "get": [citation],
        "blame": [citation],
        "sql": ["select count(*) from chunks"],
        "review-claim": ["The deploy was decided.", "--cite", citation],
        "patch": [out / "fixes.patch"],
        "check": [corpus],
        "verify": [corpus, "--packets", out / "packets"],
        "export": [out / "tables"],
        "backup": [out / "backup.zip"],
    }
    for name, words in own.items():
        command = [MEMLENS, "--home", home, name, *words]
        started, ended = time.perf_counter(), subprocess.run(command, capture_output=True, text=True, check=False)
        if ended.returncode > 1:
            sys.exit(f"{name}: {ended.stderr}")
        yield f"memlens {name}", time.perf_counter() - started


def screens(client: httpx.Client) -> Timings:
    def linked(page: str, pattern: str) -> list[str]:
        return list(dict.fromkeys(re.findall(f'href="({pattern})"', client.get(page).text)))[:8]

    fixed = ("/fix", "/fix/patch", "/prompt", "/prompt/tidy", "/browse", "/data/map", "/conversations", "/passed-over")
    addresses = {path: [path] * 3 for path in fixed} | {
        "a decision": linked("/fix", r"/fix/g\w+") + linked("/fix?leads=1", r"/fix/g\w+"),
        "a search": [f"/search?{httpx.QueryParams(q=question)}" for question in QUESTIONS],
        "a source": linked("/search?q=travel", r"/source[^\"]+"),
        "a topic": linked("/browse", r"/browse/topic/\d+"),
        "a person": linked("/browse", r"/browse/entity/\w+"),
    }
    for name, own in addresses.items():
        if own:
            yield f"screen {name}", median(client.get(one).raise_for_status().elapsed.total_seconds() for one in own)


def hooks(home: Path, note: Path) -> Timings:
    write = {"tool_name": "Write", "tool_input": {"file_path": str(note), "content": f"{note.read_text()}- A line.\n"}}
    events = {"SessionStart": {}, "UserPromptSubmit": {"prompt": QUESTIONS[0]}, "PreToolUse": write}
    events |= {"PostToolUse": write, "Stop": {}}
    command = [sys.executable, "-P", "-m", "memlens.hosts.hook", "claude-code", "--home", home]
    for name, fields in events.items():
        event = json.dumps({"hook_event_name": name, "session_id": "timed", "cwd": str(note.parent), **fields})
        yield (
            f"hook {name}",
            seconds_of(
                lambda event=event: subprocess.run(command, input=event, text=True, capture_output=True, check=True)
            ),
        )


async def tools(home: Path, citation: str) -> list[tuple[str, float]]:
    given = {
        "search": {"query": QUESTIONS[0]},
        "get": {"citation": citation},
        "blame": {"citation": citation},
        "hints": {"message": QUESTIONS[1], "conversation_id": "tools"},
        "feedback": {"query": QUESTIONS[0], "chunk_id": citation, "rating": "good"},
        "review_claim": {"claim": "The deploy was decided.", "citations": [citation]},
        "knowledge": {"action": "entities"},
        "files": {"action": "list"},
    }
    timings, server = (
        [],
        StdioServerParameters(
            command=MEMLENS, args=["--home", str(home), "mcp", "--audience", "owner"], env=dict(os.environ)
        ),
    )
    async with Client(server) as client:
        for tool in (await client.list_tools()).tools:
            times = []
            for _ in range(3):
                started, result = time.perf_counter(), await client.call_tool(tool.name, given.get(tool.name, {}))
                times.append(time.perf_counter() - started)
                if result.is_error:
                    sys.exit(f"{tool.name}: {result.content}")
            timings.append((f"MCP {tool.name}", median(times)))
    return timings


def notebooks(home: Path) -> Timings:
    os.environ["MEMLENS_HOME"] = str(home)
    for entry in sorted(files("memlens.notebooks").iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".ipynb"):
            runner = NotebookClient(nbformat.reads(entry.read_text(), 4), timeout=600)
            yield f"notebook {entry.name}", seconds_of(lambda runner=runner: runner.execute(cwd=home.parent), 1)


def everything(home: Path, corpus: Path) -> Timings:
    memlens(home, "run", corpus)
    settings = tomlkit.parse((home / "memlens.toml").read_text())
    (home / "memlens.toml").write_text(tomlkit.dumps({**settings, "serve": {"watch": False}}))
    path, line = (
        Memory(home).sql("select path, start_line from chunks where path like '%memory/%.md' order by 1, 2").row(0)
    )
    yield from commands(home, corpus, f"{path}:{line}")
    yield from asyncio.run(tools(home, f"{path}:{line}"))
    yield from notebooks(home)
    server = ensure_server(home)
    try:
        headers = {"Authorization": f"Bearer {server.token}"}
        with httpx.Client(base_url=server.url, headers=headers, timeout=300, trust_env=False) as client:
            while not client.get("/v1/status").json()["is_warm"]:
                time.sleep(0.5)
            yield from screens(client)
        yield from hooks(home, corpus / path)
        yield "memlens search, with the server", memlens(home, "search", QUESTIONS[1]).seconds
    finally:
        call(server, "stop")


def corpus_of(options: Namespace, size: str) -> Path:
    if size == "small":
        return options.data / "zer0daylabs"
    write_sentence_notes(options.data, options.work / "notes-100000", 100_000)
    return options.work / "notes-100000"


if __name__ == "__main__":
    options = arguments(__doc__, "small", "large")
    report("imports", seconds=imports_seconds())
    for size in options.parts:
        corpus = corpus_of(options, size)
        for name, seconds in everything(options.work / f"{corpus.name}-home", corpus):
            report(f"{size}, {name}", seconds=seconds)
