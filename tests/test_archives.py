import io
import zipfile
from collections import Counter
from datetime import UTC
from importlib.resources import files
from pathlib import Path

import pytest
from helpers import AgentDatabase, Project, jsonl, session, user, zstd
from hypothesis import given, settings
from hypothesis import strategies as st

from memlens.sources import Source, UnreadableError
from memlens.sources.finding import archives, limits
from memlens.sources.finding.discovery import CorpusWalk
from memlens.sources.parsing.json_lines import records
from memlens.store.settings.corpus import Corpus
from memlens.store.settings.file import load_settings, remember_corpora

OUTCOMES = "select path, status, reason from sources order by path"


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_zipped_state_folder_reads_as_the_folder_does(tmp_path):
    example = Path(str(files("memlens.examples") / "openclaw"))
    members = {f"copy/{path.relative_to(example)}": path.read_bytes() for path in example.rglob("*") if path.is_file()}
    project = Project(tmp_path / "zipped")
    remember_corpora(project.home, [project.write("state.zip", zipped(members))], "notes")
    query = """select corpus, agent, scope, text from documents union all
        select corpus, agent, scope, concat(speaker, text) from messages order by all"""
    rows = project.ingest(query)
    assert len(rows) > 300 and rows == Project(tmp_path / "plain", example).ingest(query)
    assert [path.name for path in project.root.iterdir()] == ["state.zip"]


def test_names_in_an_archive_are_only_labels(project, tmp_path):
    link = zipfile.ZipInfo("link.md")
    link.external_attr = 0o120777 << 16
    members = {"../up.md": "Up.", "up.md": "Same name.", "/root.md": "Root.", "win\\café.md": "Windows.", link: "up.md"}
    project.write("a.zip", zipped(members | {"__MACOSX/._up.md": "x", "inner.ZIP": zipped({"deep.md": "Deep."})}))
    assert project.ingest("select path, text from documents order by path") == [
        ("a.zip/inner.ZIP/deep.md", "Deep."),
        ("a.zip/root.md", "Root."),
        ("a.zip/up.md", "Up."),
        ("a.zip/up~1.md", "Same name."),
        ("a.zip/win/café.md", "Windows."),
    ]
    assert ("a.zip/link.md", "skipped", "link_in_archive") in project.ingest(OUTCOMES)
    assert not list(tmp_path.rglob("*.md"))


def test_an_archive_reaches_nothing_outside_itself(project):
    note = project.write("elsewhere/MEMORY.md", "Outside.")
    config = f'{{"agents": {{"defaults": {{"workspace": "{note.parent}"}}}}}}'
    archive = project.write("a.zip", zipped({"openclaw.json": config, "a.md": "A.", "b.md": "B."}))
    remember_corpora(project.home, [archive], "notes")
    assert project.ingest("select text from documents order by 1") == [("A.",), ("B.",)]
    source = next(s for s in CorpusWalk(project.home, load_settings(project.home), "notes") if s.name == "a.md")
    assert source.nearby("b.md").text() == "B."
    assert source.nearby("../elsewhere/MEMORY.md") is None


def test_a_changed_member_is_read_again(project):
    for text in ("One.", "Two."):
        project.write("a.zip", zipped({zipfile.ZipInfo("a.md"): text}))
        assert project.ingest("select text from documents") == [(text,)]


def test_archives_past_a_limit_are_refused_by_name(project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 10)
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 20)
    nested = zipped({"a.md": "Too deep."})
    for _ in range(3):
        nested = zipped({"n.zip": nested})
    locked = bytearray(zipped({"a.md": "Locked."}))
    locked[locked.index(b"PK\x01\x02") + 8] |= 1
    database = AgentDatabase(project)
    database.connection.close()
    half = zipped({"a.png": "a" * 700_000})
    for name, content in {
        "bzip": zipped({"a.md": "Other method."}, zipfile.ZIP_BZIP2),
        "cut": zipped({"a.md": "Cut."})[:-30],
        "database": zipped({database.path.name: database.path.read_bytes()}),
        "empty": zipped({}),
        "expands": zipped({"a.md": "a" * 2_000_000}),
        "flipped": zipped({"a.md": "Flipped."}, zipfile.ZIP_STORED).replace(b"Flipped", b"Flopped"),
        "folders": zipped({"a/" * 200 + "a.md": "Deep."}),
        "good": zipped({"a.md": "Good."}),
        "halves": zipped({"1.zip": half, "2.zip": half}),
        "locked": bytes(locked),
        "many": zipped({f"{number}.md": "x" for number in range(11)}),
        "nested": nested,
    }.items():
        project.write(f"{name}.zip", content)
    database.path.unlink()
    assert project.ingest(OUTCOMES) == [
        ("bzip.zip/a.md", "failed", "unsupported_compression"),
        ("cut.zip", "failed", "bad_archive"),
        ("database.zip/openclaw-agent.sqlite", "failed", "in_archive"),
        ("empty.zip", "skipped", "empty"),
        ("expands.zip", "failed", "expands_too_far"),
        ("flipped.zip/a.md", "failed", "bad_archive"),
        ("folders.zip", "failed", "too_deep"),
        ("good.zip/a.md", "read", None),
        ("halves.zip/1.zip/a.png", "skipped", "unsupported_format"),
        ("halves.zip/2.zip", "failed", "expands_too_far"),
        ("locked.zip/a.md", "failed", "encrypted"),
        ("many.zip", "failed", "too_many_files"),
        ("nested.zip/n.zip/n.zip/n.zip", "failed", "too_deep"),
    ]


def test_members_are_counted_before_they_are_listed(project, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 2)
    file = project.write("a.zip", zipped(dict.fromkeys("abcde", "x")))
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBERS", 4)
    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(UnreadableError, match="may hold 4 files"):
        archives.enter(file, UTC)


def test_zstandard_may_not_expand_without_bound(monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(UnreadableError, match="expands"):
        list(records(zstd((" " * 9999 + "\n") * 500), Counter()))


def test_a_member_can_be_read_out_of_order(project):
    content = bytes(range(256)) * 2000
    with (archives.enter(project.write("a.zip", zipped({"a.bin": content})), UTC) / "a.bin").open() as stream:
        for at in (0, 500_000, 70_001, 0, 300_003):
            stream.seek(at)
            assert stream.read(9) == content[at : at + 9]
        assert stream.seek(-4, 2) == len(content) - 4


SAMPLE = zipped({"a/b.md": "Some text. " * 9, "s.jsonl": jsonl(session("s", user("Hi")))})


@settings(max_examples=150)
@given(st.dictionaries(st.integers(0, len(SAMPLE) - 1), st.integers(0, 255), max_size=4))
def test_a_damaged_archive_is_read_or_refused(tmp_path_factory, changes):
    file = tmp_path_factory.getbasetemp() / "damaged.zip"
    file.write_bytes(bytes(changes.get(at, byte) for at, byte in enumerate(SAMPLE)))
    try:
        root = archives.enter(file, UTC)
        members = [path for path in (*root.glob("*"), *root.glob("*/*")) if path.is_file()]
        texts = {Source(path, path.name, Corpus(path="."), "main").text() for path in members}
    except UnreadableError as error:
        assert changes and error.reason
    else:
        assert texts <= {"Some text. " * 9, jsonl(session("s", user("Hi"))), ""}
