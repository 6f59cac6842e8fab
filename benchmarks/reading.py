"""Speed and memory of reading large invented files into the warehouse, beside only parsing their JSON.

Each is read at a tenth of its size too, to show whether time is linear. Times leave out imports. Reading uses a second
thread for the warehouse, so its CPU time is shown beside the time that passed. Run it on an idle machine.
"""

import argparse
import gc
import json
import random
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from harness import python, report

from memlens.store.cleaning.redaction import redacted

Record = dict[str, Any]
EXAMPLE = Path(__file__).parent.parent / "examples" / "openclaw" / "workspace"
START = 1_772_442_000


class Invented:
    """Prose is cut from the example agent's notes, and tool results from this project's code. One prompt in 100 has a secret."""

    def __init__(self) -> None:
        self._random, self._seconds = random.Random(0), count(START)
        notes = "\n".join(path.read_text() for path in sorted(EXAMPLE.glob("memory/*.md")))
        # Its planted secrets would otherwise be in one message of fifteen.
        self._prose = "\n".join(line for line in notes.split("\n") if redacted(line) == line) * 2
        self._code = "\n".join(path.read_text() for path in sorted(EXAMPLE.parents[2].glob("store/*.py")))

    def _cut(self, text: str, mean: int) -> str:
        start = self._random.randrange(len(text) // 2)
        return text[start : start + 20 + int(self._random.expovariate(1 / mean))]

    def prompt(self) -> str:
        secret = f" The password is {self.id()[:13]}" if self._random.random() < 0.01 else ""
        return self._cut(self._prose, 200) + secret

    def reply(self) -> str:
        return self._cut(self._prose, 1200)

    def result(self) -> str:
        return self._cut(self._code, 4000)

    def long_text(self, size: int) -> str:
        return (self._prose * (size // len(self._prose) + 1))[:size]

    def id(self) -> str:
        return str(uuid.UUID(int=self._random.getrandbits(128)))

    def seconds(self) -> int:
        return next(self._seconds)

    def stamp(self) -> str:
        return datetime.fromtimestamp(self.seconds(), UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


def openclaw(made: Invented, tools: int) -> Iterator[Record]:
    cost = {"input": 0.0012, "output": 0.0045, "cacheRead": 0.0009, "cacheWrite": 0, "total": 0.0066}
    usage = {"input": 412, "output": 301, "cacheRead": 9000, "cacheWrite": 0, "totalTokens": 9713, "cost": cost}
    model = {"role": "assistant", "api": "messages", "provider": "local", "model": "model-1", "usage": usage}

    def bodies() -> Iterator[Record]:
        while True:
            yield {"role": "user", "content": [{"type": "text", "text": made.prompt()}]}
            for _ in range(tools):
                call = {"type": "toolCall", "id": made.id(), "name": "read", "arguments": {"path": "notes/a.py"}}
                yield model | {"content": [call], "stopReason": "toolUse"}
                content = [{"type": "text", "text": made.result()}]
                yield {"role": "toolResult", "toolCallId": call["id"], "toolName": "read", "content": content}
            yield model | {"content": [{"type": "text", "text": made.reply()}], "stopReason": "stop"}

    yield {"type": "session", "version": 3, "id": made.id(), "timestamp": made.stamp()}
    for number, body in enumerate(bodies(), 1):
        links = {"id": f"{number:08x}", "parentId": f"{number - 1:08x}" if number > 1 else None}
        message = body | {"timestamp": made.seconds() * 1000}
        yield {"type": "message", **links, "timestamp": made.stamp(), "message": message}


def claude_code(made: Invented) -> Iterator[Record]:
    shared = {"isSidechain": False, "userType": "external", "cwd": "/home/ana/shop", "sessionId": made.id()}
    shared |= {"version": "2.1.0", "gitBranch": "main"}
    usage = {"input_tokens": 4, "cache_creation_input_tokens": 512, "cache_read_input_tokens": 9000, "output_tokens": 9}

    def reply(block: Record) -> Record:
        message = {"id": made.id(), "type": "message", "role": "assistant", "model": "model-1", "content": [block]}
        return {"type": "assistant", "message": message | {"stop_reason": None, "usage": usage}}

    def rows() -> Iterator[Record]:
        while True:
            yield {"type": "user", "message": {"role": "user", "content": made.prompt()}}
            for _ in range(3):
                call, text = made.id(), made.result()
                yield reply({"type": "tool_use", "id": call, "name": "Bash", "input": {"command": "cat a.py"}})
                message = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call, "content": text}]}
                yield {"type": "user", "message": message, "toolUseResult": {"stdout": text, "stderr": ""}}
            yield reply({"type": "text", "text": made.reply()})

    parent = None
    for row in rows():
        yield {"parentUuid": parent, **shared, **row, "uuid": (parent := made.id()), "timestamp": made.stamp()}


def chatgpt(made: Invented) -> Iterator[Record]:
    while True:
        ids = [made.id() for _ in range(21)]
        mapping = {ids[0]: {"id": ids[0], "message": None, "parent": None, "children": ids[1:2]}}
        for number, (parent, key) in enumerate(pairwise(ids)):
            role, text = ("assistant", made.reply()) if number % 2 else ("user", made.prompt())
            metadata = {"request_id": made.id(), "message_type": None, "timestamp_": "absolute"}
            if role == "assistant":
                metadata |= {"model_slug": "model-1", "citations": [], "content_references": [], "parent_id": parent}
                metadata |= {"finish_details": {"type": "stop", "stop_tokens": [200002]}, "is_complete": True}
            message = {"id": key, "author": {"role": role, "name": None, "metadata": {}}}
            message |= {"create_time": made.seconds() + 0.25, "update_time": None}
            message |= {"content": {"content_type": "text", "parts": [text]}, "status": "finished_successfully"}
            message |= {"end_turn": None, "weight": 1.0, "metadata": metadata, "recipient": "all", "channel": None}
            mapping[key] = {"id": key, "message": message, "parent": parent, "children": ids[number + 2 : number + 3]}
        chat = {"title": made.prompt()[:30], "create_time": made.seconds(), "mapping": mapping}
        yield chat | {"current_node": ids[-1], "conversation_id": made.id()}


def write_lines(records: Callable[[Invented], Iterator[Record]], file: Path, size: int) -> None:
    with file.open("wb") as out:
        for record in records(Invented()):
            out.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n")
            if out.tell() >= size:
                return


def write_export(file: Path, size: int) -> None:
    with file.open("wb") as out:
        for chat in chatgpt(Invented()):
            out.write((b", " if out.tell() else b"[") + json.dumps(chat).encode())
            if out.tell() >= size:
                break
        out.write(b"]")


def write_long_line(file: Path, size: int) -> None:
    def records(made: Invented) -> Iterator[Record]:
        yield {"type": "session", "id": made.id()}
        yield {"type": "message", "id": "1", "message": {"role": "user", "content": made.long_text(size)}}

    write_lines(records, file, size)


# Each part's file name, its size in MB, and its writer.
PARTS = {
    "openclaw": ("session.jsonl", 1000, partial(write_lines, partial(openclaw, tools=3))),
    "claude_code": ("session.jsonl", 1000, partial(write_lines, claude_code)),
    "all_messages": ("session.jsonl", 1000, partial(write_lines, partial(openclaw, tools=0))),
    "chatgpt": ("conversations.json", 500, write_export),
    "long_line": ("session.jsonl", 50, write_long_line),
}


def parse(file: Path) -> Record:
    """With the collector off, which is the parser at its fastest."""
    gc.disable()
    started, cpu = time.perf_counter(), time.process_time()
    with file.open(encoding="utf-8") as stream:
        for text in stream if file.suffix == ".jsonl" else [stream.read()]:
            json.loads(text)
    return {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu}


def read(file: Path) -> Record:
    from memlens.sources.ingest import INGEST
    from memlens.store.home import Home
    from memlens.store.settings.file import remember_corpora
    from memlens.store.stages import open_build

    gc.set_threshold(200_000, 20, 20)  # As the command line does.
    home = Home(file.parent / "home")
    home.create()
    remember_corpora(home, [file])
    with open_build(home) as build:
        started, cpu = time.perf_counter(), time.process_time()
        INGEST.run(build)
        build.warehouse.execute("checkpoint")
        figures = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - cpu}
        if not (messages := build.warehouse.value("select count(*) from messages")):
            sys.exit(f"Nothing was read: {build.warehouse.rows('select reason, detail from sources')}")
    return figures | {"messages": messages}


def measure(part: str, scale: float, work: Path) -> None:
    name, megabytes, _ = PARTS[part]
    runs = []
    for share in (0.1, 1):
        shutil.rmtree(work / part, ignore_errors=True)
        (file := work / part / name).parent.mkdir(parents=True)
        # In a process of its own, since a child's peak memory starts at its parent's.
        python(__file__, "--step", "write", file, part, int(megabytes * 1e6 * scale * share))
        runs.append(python(__file__, "--step", "read", file))
    tenth, whole = (run.json for run in runs)
    parsing = python(__file__, "--step", "parse", file).json
    report(
        part,
        megabytes=round(file.stat().st_size / 1e6),
        **whole,
        parsing_seconds=parsing["seconds"],
        share_of_parsing_speed=parsing["seconds"] / whole["seconds"],
        share_by_cpu=parsing["cpu_seconds"] / whole["cpu_seconds"],
        peak_gb=runs[1].peak_gb,
        cpu_over_a_tenth=whole["cpu_seconds"] / tenth["cpu_seconds"],
    )
    shutil.rmtree(work / part)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size; at 1, transcripts are 1 GB")
    parser.add_argument("--work", type=Path, help="where to write the files, which need 3 GB")
    parser.add_argument("--step", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    match options.step:
        case ["write", file, part, size]:
            PARTS[part][2](Path(file), int(size))
        case [step, file]:
            print(json.dumps({"read": read, "parse": parse}[step](Path(file))))
        case _:
            with tempfile.TemporaryDirectory(prefix="memlens-benchmark-", dir=options.work) as work:
                for part in options.parts or PARTS:
                    measure(part, options.scale, Path(work).resolve())


if __name__ == "__main__":
    main()
