import io
import json
import random
import re
import unicodedata
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from helpers import assistant, jsonl, session, user
from hypothesis import given, settings
from hypothesis import strategies as st
from secret_samples import invent
from typer.testing import CliRunner

from memlens.cli.main import build_app
from memlens.pipelines.runner import RunResult
from memlens.sources import Source, UnreadableError, json_items, load_json, parse_time, plugins
from memlens.sources.finding import limits
from memlens.sources.finding.discovery import CorpusWalk
from memlens.sources.openclaw import transcript_files
from memlens.sources.parsing.json_lines import records
from memlens.sources.parsing.times import settle_date_order
from memlens.sources.writing import writer as writing
from memlens.store.cleaning.redaction import redact, redact_column
from memlens.store.decoding import decode_blocks
from memlens.store.settings.corpus import Corpus
from memlens.store.settings.file import forget_corpus, load_settings, remember_corpora

GROUP = "agent:main:telegram:group:-1"


class InMemory(Source):
    """Streams a few bytes at a time, so that blocks end inside everything."""

    def __init__(self, content, step=7):
        super().__init__(Path("a.json"), "a.json", Corpus(path="."), "main")
        self.content, self.step = content, step

    size = property(lambda self: len(self.content))

    def open(self):
        return io.BytesIO(self.content)

    def blocks(self):
        return (block.text for block in decode_blocks(self.open(), size=self.step))


def command(project, *arguments):
    result = CliRunner().invoke(build_app(), ["--home", str(project.home.root), *map(str, arguments), "--json"])
    assert result.exception is None, result.exception
    return json.loads(result.stdout)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_streamed_lines_are_the_lines_of_the_text(encoding, end):
    lines = ["A plain first line", "", "Zoë’s café", "last"]
    written = end.join(lines) if encoding == "cp1252" else unicodedata.normalize("NFD", end.join(lines))
    source = InMemory(written.encode(encoding), step=19)
    assert list(source.lines()) == source.text().split("\n") == lines


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=40),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=30)
@given(st.lists(VALUES, max_size=4), VALUES, st.integers(4, 40))
def test_json_items_come_with_their_lines(items, other, step):
    text = json.dumps({"about": other, "chats": {"name": other, "list": items, "after": 1}}, indent=1)
    beside = {}
    found = list(json_items(InMemory(text.encode(), step), "chats.list", beside))
    assert [item for _, item in found] == items and beside == {"name": other, "after": 1}
    for line, item in found:
        assert json.JSONDecoder().raw_decode("\n".join(text.split("\n")[line - 1 :]).lstrip())[0] == item


TRANSCRIPT = session("s", user("[Slack Ana 2026-03-02 09:00 UTC] Ana: Hi", "Ana"), assistant("Hello"))


@settings(max_examples=150)
@given(st.binary(max_size=8), st.integers(0, 500), st.integers(0, 500))
def test_json_in_any_state_is_read_or_refused(noise, start, end):
    def damaged(text):
        return text.encode()[:start] + noise + text.encode()[end:]

    assert all(isinstance(record, dict) for _, record in records(damaged(jsonl(TRANSCRIPT)), Counter()))
    source = InMemory(damaged(json.dumps(TRANSCRIPT)), step=64)
    try:
        whole = load_json(source)
        items = [item for _, item in json_items(source)]
    except UnreadableError as error:
        assert error.reason in ("bad_json", "binary")
    else:
        assert len(items) == (len(whole) if isinstance(whole, list) else 0)


@settings(max_examples=60)
@given(
    st.integers(0, 2),
    st.sampled_from(["type", "id", "parentId", "timestamp", "message", "role", "content", "__openclaw"]),
    VALUES,
)
def test_a_transcript_field_of_any_type_is_read(tmp_path_factory, at, key, value):
    events = json.loads(json.dumps(TRANSCRIPT))
    events[at][key] = value
    if key != "message" and at:
        events[at]["message"][key] = value
    file = tmp_path_factory.getbasetemp() / "s.jsonl"
    file.write_text(jsonl(events))
    (document,) = transcript_files.read(Source(file, file.name, Corpus(path="."), "main"))
    assert {entry.line for entry in document.entries} <= {2, 3}


def test_files_past_a_limit_are_refused_by_name(project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LINE_BYTES", 20_000)
    monkeypatch.setattr(limits, "MAX_NOTE_BYTES", 20_000)
    project.chat("long", user("x" * 20_000))
    project.write("agents/main/sessions/nested.jsonl", "[" * 9000 + "]" * 9000)
    project.write("skills/" + "a/" * 110 + "deep.md", "Deep.")
    assert project.ingest("select status, reason from sources order by path") == [
        ("failed", "too_large"),
        ("failed", "too_deep"),
        ("failed", "too_deep"),
    ]
    long = InMemory(b'["' + b"x" * 30_000 + b'"]', step=1000)
    for read in (long.text, lambda: list(long.lines()), lambda: list(json_items(long))):
        with pytest.raises(UnreadableError, match="MB"):
            read()
    with pytest.raises(UnreadableError, match="nested"):
        list(json_items(InMemory(b"[" * 200_000, step=19_000)))


@pytest.mark.parametrize(
    "written",
    [
        "2026-03-14T22:02:00+01:00",
        "2026/03/14 21:02",
        "14.03.2026 21:02:00",
        "3/14/26, 9:02\u202fpm",
        "14-Mar-26 21:02",
        "March 14th, 2026 at 9:02 PM",
        "Sat, 14 Mar 2026 16:02:00 -0500",
        "Sat Mar 14 21:02:00 UTC 2026",
        "2026年3月14日 21:02",
        "20260314210200",
        "1773522120",
        1773522120000,
        1773522120000000,
        46095.876388889,
        datetime(2026, 3, 14, 21, 2),
    ],
)
def test_dates_however_they_are_spelt(written):
    assert parse_time(written) == datetime(2026, 3, 14, 21, 2, tzinfo=UTC)


def test_day_or_month_first_is_never_guessed():
    assert parse_time("01/02/2026") is None
    assert [parse_time("01/02/2026", order=order).month for order in ("day_first", "month_first")] == [2, 1]
    assert settle_date_order(["01/02/2026", "13/02/2026"], None) == "day_first"
    assert settle_date_order(["01/02/2026"], "month_first") == "month_first"
    for dates in (["01/02/2026"], ["01/02/2026", "13/02/2026", "02/13/2026"]):
        with pytest.raises(UnreadableError, match="date_order"):
            settle_date_order(dates, None)


def test_the_screens_let_no_secret_by():
    texts = [text for seed in range(10) for text, _ in invent(random.Random(seed)).values()]
    texts += [change(text) for text in texts for change in (str.upper, str.lower, str.title, json.dumps)]
    assert redact_column(pl.Series(texts))[0].to_list() == [redact(text)[0] for text in texts]


def test_a_long_transcript_streams_to_the_same_rows(project, monkeypatch):
    token = invent(random.Random(1))["github_token"][0]
    turns = [user(f"[Telegram Studio id:-100 2026-03-02 09:00 UTC] Tom (88): {token} {n}") for n in range(9)]
    events = session("s", *turns, {"role": "toolResult"}, assistant("Rewound."), assistant("Kept."))
    events[-1]["parentId"] = "m10"
    project.write("s.jsonl", jsonl(events))
    query = """select d.scope as whole, d.revision, d.left_out, m.*, (select list(scope || line order by line) from redactions)
        from messages m join documents d using (document_id) order by position"""
    held = project.ingest(query)
    assert len(held) == 10 and held[0][0] == "shared"
    project.home.warehouse.unlink()
    monkeypatch.setattr(transcript_files, "_LARGEST_HELD", 0)
    monkeypatch.setattr(writing, "_ENTRIES_PER_STEP", 2)
    monkeypatch.setattr(writing, "_ROWS_PER_WRITE", 3)
    assert project.ingest(query) == held


def test_overlapping_exports_add_nothing_twice_and_the_narrowest_scope_wins(project, tmp_path):
    project.chat("s1", user("One."), user("Two."), user("Three."), key=GROUP)
    older = project.copy(tmp_path / "older")
    older.root = tmp_path / "older/export"
    older.chat("s1", user("One."), user("Two."), key=GROUP)
    remember_corpora(project.home, [older.root], "older")
    query = "select text, corpus, scope from messages order by position"
    fuller = [(text, "notes", "shared") for text in ("One.", "Two.", "Three.")]
    assert project.ingest(query) == fuller
    remember_corpora(project.home, [older.root], scope="private")
    assert project.ingest(query) == [("One.", "older", "private"), ("Two.", "older", "private"), fuller[2]]
    forget_corpus(project.home, "older")
    assert project.ingest(query) == fuller


def test_unrelated_files_of_one_name_are_not_copies(project):
    for folder in "ab":
        project.write(f"{folder}/chat.jsonl", jsonl([{"type": "message", "message": user(f"From {folder}.")}]))
    assert project.ingest("select text from messages order by 1") == [("From a.",), ("From b.",)]


def test_agent_speakers_and_keywords(project):
    project.chat("s1", user("Hi.", "Ana"), user("Hello.", "Wren"))
    project.configure(corpora={"notes": {"agent_speakers": ["WREN"], "keywords": ["kiln"], "scope": "public"}})
    query = """select role, d.keywords, c.keywords as listed, c.scope
        from messages join documents d using (document_id), corpora c order by position"""
    assert project.ingest(query) == [(role, ["kiln"], ["kiln"], "public") for role in ("user", "assistant")]


def test_a_state_folder_leads_to_its_memory_stores(project):
    project.write("openclaw.json", '{"plugins": {"entries": {"memory-lancedb": {"config": {"dbPath": "moved"}}}}}')
    for folder in ("memory/lancedb", "memory/lancedb-namespaced/books", "moved"):
        project.write(f"{folder}/memories.lance/_versions/1.manifest", "")
    project.write("memory/main.sqlite", "")
    walk = CorpusWalk(project.home, load_settings(project.home), "notes")
    assert sorted((source.path, source.agent, bool(source.skipped)) for source in walk) == [
        ("memory/lancedb-namespaced/books/memories.lance", "books", False),
        ("memory/lancedb/memories.lance", "main", False),
        ("memory/main.sqlite", "main", True),
        ("moved/memories.lance", "main", False),
        ("openclaw.json", "main", True),
    ]


def test_a_dry_run_counts_and_writes_nothing(project, tmp_path):
    project.write("a.md", "A note.")
    project.write("b.md", bytes(range(256)))
    project.write("s.jsonl", jsonl(TRANSCRIPT))
    project.home = type(project.home)(tmp_path / "new-home")
    found = command(project, "run", project.root, "--dry-run", "--scope", "shared", "--keyword", "kiln")
    assert [(row["format"], row["files"], row["messages"]) for row in found["formats"]] == [
        ("markdown", 1, 0),
        ("openclaw_jsonl", 1, 2),
    ]
    assert [(row["example"], row["reason"]) for row in found["not_read"]] == [("b.md", "binary")]
    assert not project.home.root.exists()


def test_corpora_are_added_listed_and_removed(project, tmp_path, monkeypatch):
    def without_dagster(*_, **__):
        project.build()
        return RunResult("run", {"snapshot": {"up_to_date": False}})

    monkeypatch.setattr("memlens.pipelines.runner.run_job", without_dagster)
    (tmp_path / "kiln.md").write_text("The kiln fires on Friday.")
    project.write("a.md", "The bus leaves at nine.")
    command(project, "run", tmp_path / "kiln.md", "--job", "index", "--scope", "public", "--keyword", "pottery")
    assert [(row["corpus"], row["scope"], row["keywords"], row["chunks"]) for row in command(project, "corpora")] == [
        ("notes", None, [], 1),
        ("kiln", "public", ["pottery"], 1),
    ]
    assert command(project, "corpora", "remove", "kiln")["corpora"] == ["notes"]
    assert project.column("select text from chunks") == ["The bus leaves at nine."]
    command(project, "corpora", "remove", "notes")
    assert project.column("select text from chunks") == [] and (tmp_path / "kiln.md").exists()


FAULTY = """
from memlens.sources import Document, Message, Reader

def read(source):
    yield Document("note", "private", part="first", text="Taken back.")
    entries = [Message("1", "user", "Hi", "one"), Message("1", "robot", "Hi", 1), "text"]
    yield Document("conversation", "private", entries=[entries[int(source.text())]])

READER = Reader("faulty", lambda source: source.suffix == ".bad", read)
NOSY = Reader("nosy", lambda source: source.suffix == ".odd" and 1 / 0, read)
"""


def test_the_documented_plugin_works_beside_broken_ones(project, tmp_path, monkeypatch, request):
    project.write("a.diary", "2026-03-02 Fired the kiln.\n2026-03-03 Glazed.\n")
    project.write("b.md", "A note.")
    project.write("c.odd", "x")
    for number in range(4):
        project.write(f"d{number}.bad", str(number))
    assert project.ingest("select count(*) from documents") == [(1,)]

    page = (Path(__file__).parent.parent / "docs/extending.md").read_text()
    site = tmp_path / "site"
    (site / "extra-1.0.dist-info").mkdir(parents=True)
    (site / "extra-1.0.dist-info/METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (site / "extra-1.0.dist-info/entry_points.txt").write_text(
        "[memlens.readers]\ndiary = memlens_diary:READER\nfaulty = memlens_faulty:READER\nnosy = memlens_faulty:NOSY\n"
        "gone = memlens_gone:READER\nwrong = memlens_faulty:read\n"
    )
    (site / "memlens_diary.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    (site / "memlens_faulty.py").write_text(FAULTY)
    monkeypatch.syspath_prepend(site)
    plugins.installed.cache_clear()
    request.addfinalizer(plugins.installed.cache_clear)

    assert project.ingest("select text, day(written_at) from records order by line") == [
        ("Fired the kiln.", 2),
        ("Glazed.", 3),
    ]
    assert project.ingest("select reason from sources order by path") == [(None,)] * 2 + [("broken_reader",)] * 5
    assert project.ingest("select path from documents order by 1") == [("a.diary",), ("b.md",)]
    problems = command(project, "run", "--dry-run")["broken_readers"]
    assert [problem.split("'")[1] for problem in problems] == ["gone", "wrong"]
