"""A corpus and a home in a temporary folder, and builders for OpenClaw's formats."""

import io
import itertools
import json
import os
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import tomlkit
import zstandard

from memlens.analysis.usage.stage import TRACE_USAGE
from memlens.cli.main import run_command
from memlens.operations.publication import publish
from memlens.operations.stages import INDEX_STAGES, LATER_STAGES
from memlens.pipelines.instance import open_instance
from memlens.pipelines.runner import run_job
from memlens.quality.audits.stage import AUDIT
from memlens.quality.gate.data_docs import DOCUMENT_GATE
from memlens.query import Memory
from memlens.sources.ingest import INGEST
from memlens.store.home import Home
from memlens.store.settings.file import remember_corpora
from memlens.store.stages import open_build, run_stages
from memlens.store.warehouse import snapshots
from memlens.store.warehouse.index import open_version, vectors_of

START = datetime(2026, 3, 2, 9, tzinfo=UTC)
EXAMPLE = Path(str(files("memlens.examples") / "openclaw"))
_CALL_NUMBERS = itertools.count(1)
MEMLENS = str(Path(sys.executable).with_name("memlens"))


class Project:
    def __init__(self, folder, corpus=None):
        self.folder = folder
        self.root = corpus or folder / "notes"
        self.root.mkdir(parents=True, exist_ok=True)
        self.home = Home(folder / "home")
        self.home.create()
        remember_corpora(self.home, [self.root], "notes", **({"git": False} if corpus == EXAMPLE else {}))

    def copy(self, folder):
        shutil.copytree(self.home.root, folder / "home")
        return Project(folder, self.root)

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def chat(self, session_id, *turns, agent="main", key=None, start=START):
        folder = f"agents/{agent}/sessions"
        if key:
            index = self.root / folder / "sessions.json"
            entries = json.loads(index.read_text()) if index.exists() else {}
            self.write(f"{folder}/sessions.json", json.dumps(entries | {key: {"sessionId": session_id}}))
        return self.write(f"{folder}/{session_id}.jsonl", jsonl(session(session_id, *turns, start=start)))

    def configure(self, **sections):
        def merge(target, changes):
            for key, value in changes.items():
                if isinstance(value, dict):
                    merge(target.setdefault(key, {}), value)
                else:
                    target[key] = value

        settings = tomlkit.parse(self.home.settings.read_text()).unwrap()
        merge(settings, sections)
        self.home.settings.write_text(tomlkit.dumps(settings))

    def run(self, job="all", **options):
        """A real Dagster run."""
        return run_job(self.home, job, **options).metrics

    def scheduled(self):
        """The index job as Dagster itself launches it, in a process of its own."""
        open_instance(self.home).dispose()
        environment = os.environ | {"DAGSTER_HOME": str(self.home.dagster), "MEMLENS_HOME": str(self.home.root)}
        command = ["job", "execute", "-m", "memlens.pipelines.definitions", "-j", "index"]
        subprocess.run([sys.executable, "-m", "dagster", *command], env=environment, check=True, cwd=self.folder)

    def build(self, later=()):
        """The same stages without Dagster's bookkeeping, for tests that run them many times."""
        with open_build(self.home) as build:
            metrics = run_stages(build, (*INDEX_STAGES, *later))
            publish(build)
        return metrics

    def refresh(self):
        """Every table, at half the cost of a Dagster run."""
        return self.build(later=[stage for stage in LATER_STAGES if stage is not DOCUMENT_GATE])

    def audit(self):
        """Only the audits that need no judge."""
        self.build(later=[TRACE_USAGE, AUDIT])

    def findings(self, *kinds, agent=None, **options):
        return self.memory(agent=agent).findings.list(kinds, **options).sort("path", "start_line").to_dicts()

    def git(self, *arguments, day="2026-01-05"):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z")
        command = ["git", "-C", self.root, "-c", "user.name=Ana", "-c", "user.email=ana@example.com", *arguments]
        return subprocess.check_output(command, env=os.environ | dates, text=True).strip()

    def commit(self, day):
        self.git("init", "--quiet")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "Notes", day=day)
        return self.git("rev-parse", "HEAD")

    def ingest(self, query):
        with open_build(self.home) as build:
            INGEST.run(build)
            return build.warehouse.frame(query).rows()

    def memory(self, **options):
        return Memory(self.home.root, **options)

    def rows(self, query):
        return self.memory().sql(query).rows()

    def column(self, query):
        return [row[0] for row in self.rows(query)]

    def spawn(self, *arguments, **options):
        """The installed command, in a process of its own."""
        command = [MEMLENS, "--home", self.home.root, *arguments]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)

    def cli(self, *arguments, **options):
        """The same command in this process, which spares seconds of imports. With `options` it needs its own."""
        if options or arguments[0] == "hints":
            return self.spawn(*arguments, **options)
        command = list(map(str, [MEMLENS, "--home", self.home.root, *arguments]))
        with (
            patch.multiple(sys, argv=command, stdin=io.StringIO()),
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(io.StringIO()) as err,
        ):
            try:
                run_command(command[1:])
            except SystemExit as end:
                return subprocess.CompletedProcess(command, end.code or 0, out.getvalue(), err.getvalue())

    @contextmanager
    def serving(self, *arguments, **options):
        """The address of a command that listens on --port."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        command = [MEMLENS, "--home", self.home.root, *arguments, "--port", str(port)]
        with subprocess.Popen(command, **options) as server:
            try:
                while socket.socket().connect_ex(("127.0.0.1", port)):
                    assert server.poll() is None
                    time.sleep(0.2)
                yield f"http://127.0.0.1:{port}"
            finally:
                server.terminate()

    def json(self, *arguments):
        result = self.cli(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def files_holding(self, text):
        return [
            path.name for path in self.home.root.rglob("*") if path.is_file() and text.encode() in path.read_bytes()
        ]


def days_ago(count):
    return f"{datetime.now(UTC) - timedelta(count):%Y-%m-%d}"


def indexed(project):
    latest = snapshots.current(project.home)
    rows = open_version(project.home, latest.index_table, latest.index_version).to_arrow().sort_by("chunk_id")
    return rows.drop_columns("vector").to_pylist(), vectors_of(rows["vector"]).tolist()


def overwrite(path):
    """Fill all but the start of a file with noise."""
    content = path.read_bytes()
    kept = min(len(content) // 8, 20_000)
    path.write_bytes(content[:kept] + random.Random(0).randbytes(len(content) - kept))


def user(text, name=None, **fields):
    sender = {"__openclaw": {"senderId": name.lower(), "senderName": name}} if name else {}
    return {"role": "user", "content": text, **sender, **fields}


def assistant(text, **fields):
    return {"role": "assistant", "content": [{"type": "text", "text": text}], **fields}


def tool(name, arguments, result="Done.", **fields):
    """A call and its result, as two turns."""
    call_id = f"call-{next(_CALL_NUMBERS)}"
    call = {"role": "assistant", "content": [{"type": "toolCall", "id": call_id, "name": name, "arguments": arguments}]}
    text = result if isinstance(result, str) else json.dumps(result)
    reply = {"role": "toolResult", "toolCallId": call_id, "toolName": name, "content": [{"type": "text", "text": text}]}
    return call, reply | {"isError": False} | fields


def session(session_id, *turns, start=START, **header):
    events = [{"type": "session", "version": 3, "id": session_id, "timestamp": start.isoformat(), **header}]
    for number, turn in enumerate(turns, 1):
        events.append(
            {
                "type": "message",
                "id": f"m{number}",
                "parentId": f"m{number - 1}" if number > 1 else None,
                "timestamp": (start + timedelta(minutes=number)).isoformat(),
                "message": turn,
            }
        )
    return events


def jsonl(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


def zstd(text):
    return zstandard.compress(text.encode())


class AgentDatabase:
    """A live OpenClaw agent database, held open in WAL mode as the gateway would."""

    def __init__(self, project):
        self.path = project.write("agents/main/agent/openclaw-agent.sqlite", b"")
        self.connection = sqlite3.connect(self.path, isolation_level=None)
        self.connection.executescript(
            """pragma journal_mode = wal;
            create table auth_profile_store (value text);
            create table session_windows (session_id text primary key, session_key text, chat_type text, channel text);
            create table transcript_events (session_id text, seq integer, created_at integer, event_json text,
                event_zstd blob, event_utf8_bytes integer, primary key (session_id, seq)) strict;
            create table session_transcript_active_events (session_id text, active_position integer, event_seq integer);
            create table session_transcript_index_state (session_id text, indexed_seq integer, needs_rebuild integer);
            create table transcript_rewrite_watermarks (session_id text primary key, generation text);
            create table session_transcript_archives (session_id text, generation text, session_key text, reason text,
                encoding text, archive_blob blob, archive_name text);
            create table session_transcript_cold_archives (session_id text, archive_name text, archive_sha256 text,
                storage text, archive_blob blob, last_seq integer);
            create table memory_session_tombstones (session_id text, reason text);"""
        )

    def insert(self, table, *values):
        self.connection.execute(f"insert or replace into {table} values ({', '.join('?' * len(values))})", values)

    def add(self, session_id, *turns, chat_type=None, generation="g1"):
        self.insert("session_windows", session_id, f"agent:main:other:{session_id}", chat_type, "slack")
        self.insert("transcript_rewrite_watermarks", session_id, generation)
        for seq, event in enumerate(session(session_id, *turns)):
            text = json.dumps(event)
            stored = (None, zstd(text), len(text)) if len(text) > 1024 else (text, None, None)
            self.insert("transcript_events", session_id, seq, 1772442000000, *stored)
