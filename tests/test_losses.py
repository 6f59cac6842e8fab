"""Nothing is lost, and no one document stops a run."""

import csv
import io
import re
import shutil
from datetime import timedelta

import lancedb
import pytest
from helpers import Project, assistant, jsonl, user
from hypothesis import given, settings
from hypothesis import strategies as st

from memlens.analysis.chunking.note_blocks import note_blocks
from memlens.models.remote.chat import chat
from memlens.models.remote.embeddings import embed_remotely
from memlens.operations import backups
from memlens.operations.health import check_home
from memlens.operations.stages import LATER_STAGES
from memlens.query import MemlensError
from memlens.store.journal.loss import accept_journal, automatic_copies
from memlens.store.settings.declared import Endpoint, Settings
from memlens.store.warehouse import snapshots
from memlens.store.warehouse.index import open_version


@pytest.mark.parametrize("fault", ["deleted", "emptied", "older"])
def test_a_lost_journal_is_noticed_and_an_automatic_copy_brings_it_back(project, fault):
    project.write("a.md", "The kiln is blue.")
    project.memory().cards.remember("The van is red.")
    older = project.home.journal.read_bytes()
    project.memory().cards.remember("The shed is green.")
    project.build()
    project.home.journal.unlink()
    if fault != "deleted":
        project.home.journal.write_bytes(older if fault == "older" else b"")
    assert [check.status for check in check_home(project.home) if check.name == "journal"] == ["problem"]
    for refused in (project.build, lambda: backups.back_up(project.home, project.folder / "b.zip")):
        with pytest.raises(MemlensError, match=r"memlens restore .*--accept-journal"):
            refused()
    afresh = project.copy(project.folder / "afresh")
    accept_journal(afresh.home)
    afresh.build()
    assert len(afresh.memory().cards.list()) == (fault == "older")
    backups.restore(project.home, automatic_copies(project.home)[0], replace=True)
    project.build()
    assert len(project.memory().cards.list()) == 2


def test_cards_written_since_the_last_run_are_missed_and_can_be_restored(project):
    project.write("a.md", "The kiln is blue.")
    project.build()
    for text in ("The van is red.", "The shed is green."):
        project.memory().cards.remember(text)
    project.home.journal.unlink()
    listed, copy = project.cli("cards"), automatic_copies(project.home)[0]
    assert listed.returncode == 1 and copy.name in listed.stderr
    backups.restore(project.home, copy, replace=True)
    assert len(project.memory().cards.list()) == 2


ODD_TIMES = [
    "0001-01-01T00:00:00Z",
    "9999-12-31T23:59:59Z",
    "1601-01-01",
    "2026-02-30",
    -1,
    1e17,
    1e300,
    "",
    None,
    "1900-01-01T00:00:00Z",
]
ODD_TEXTS = [
    "No, that's wrong.",
    "Remember that I am Ana.",
    "\x00\x1b[31m",
    "'); drop table x; --",
    "\ud83d",
    "(" * 300,
    "# \n---",
]


@settings(max_examples=2)
@given(st.lists(st.tuples(st.sampled_from(ODD_TIMES), st.sampled_from(ODD_TEXTS)), min_size=30, max_size=30))
def test_odd_values_pass_through_the_whole_pipeline(tmp_path_factory, said):
    project = Project(tmp_path_factory.mktemp("odd"))
    project.configure(timezone="America/New_York")
    rows = [
        {"role": ("user", "assistant")[n % 2], "content": text, "timestamp": at, "name": text}
        for n, (at, text) in enumerate(said)
    ]
    project.write("chat.jsonl", jsonl(rows).encode(errors="replace"))
    project.write(
        "note.md", "".join(f"## {at}\n- {text} <!-- observed: {at} -->\n" for at, text in said).encode(errors="replace")
    )
    project.write("first.jsonl", jsonl([{"role": "user", "content": "The kiln is blue.", "timestamp": ODD_TIMES[0]}]))
    project.build(later=LATER_STAGES)
    assert project.rows("select reason from sources where path = 'first.jsonl'") == [("implausible_date",)]
    assert project.rows("from chunks where year(event_time) not between 1899 and 2200") == []
    assert project.memory().search("kiln", until="9999-12-31")[0].text == "The kiln is blue."


@given(
    st.lists(
        st.sampled_from(["word{}", "- word{}", "# word{}", "---", "===", "", "> word{}", "word{} " + "long " * 50]),
        max_size=25,
    )
)
def test_every_line_is_in_a_block_or_a_short_heading(shapes):
    text = "\n".join(shape.format(f"{number}x") for number, shape in enumerate(shapes))
    blocks = list(note_blocks(text, 1, None, None))
    kept = " ".join(part for block in blocks for part in (block.text, *block.headings))
    assert all(f"word{number}x" in kept for number, shape in enumerate(shapes) if "word" in shape)
    assert all(len(heading) <= 160 and "\n" not in heading for block in blocks for heading in block.headings)


def test_an_emptied_subfolder_is_treated_like_a_vanished_corpus(project):
    for name in ("top", "disk/a", "disk/b", "disk/deep/c"):
        project.write(f"{name}.md", f"The note called {name}.")
    project.build()
    shutil.rmtree(project.root / "disk")
    (project.root / "disk").mkdir()
    with pytest.raises(MemlensError, match="held 3 of its files and is now empty"):
        project.build()
    (project.root / "disk").rmdir()
    project.build()
    assert project.column("select path from chunks") == ["top.md"]


def test_no_clean_up_can_delete_a_version_that_a_snapshot_names(project):
    for text in ("One kiln.", "Two kilns."):
        project.write("a.md", text)
        project.build()
    older = snapshots.published(project.home)[1]
    lancedb.connect(project.home.index).open_table(older.index_table).optimize(cleanup_older_than=timedelta(0))
    assert open_version(project.home, older.index_table, older.index_version).count_rows() == 1


def test_a_patch_reaches_an_oddly_named_file_and_keeps_its_byte_order_mark(project):
    line = "- The kiln must be cold before anybody opens its door.\n"
    file = project.write("memory/cafe\u0301.md", f"\ufeff{line}{line}- The van is red.\n")
    project.audit()
    assert project.cli("patch", project.folder / "fix.patch").returncode == 0
    project.git("apply", project.folder / "fix.patch")
    assert file.read_text() == f"\ufeff{line}- The van is red.\n"


def test_csv_keeps_a_formula_as_text_and_a_dry_run_estimates(project):
    project.chat("s", user("=1+1 is what the sheet says"), assistant("Two."))
    assert project.json("run", "--dry-run")["estimated_chunks"] == 2
    project.build()
    printed = project.cli("sql", "select text, -1 as n from chunks order by 1", "--csv").stdout
    assert list(csv.reader(io.StringIO(printed))) == [
        ["text", "n"],
        ["'=1+1 is what the sheet says", "-1"],
        ["Two.", "-1"],
    ]


def test_data_docs_load_nothing_from_the_web(demo):
    pages = [page.read_text() for page in demo.home.data_docs.rglob("*.html")]
    assert pages and not [
        found for page in pages for found in re.findall(r"<(?:script|link|img)[^>]*https?://[^>]*", page)
    ]


def test_a_server_may_refuse_a_temperature_or_a_large_batch_and_omit_indexes(server, tmp_path):
    judge = Settings(judge={"kind": "openai", "url": f"{server.url}/v1", "model": "thinker"}).judge
    server.script = [(400, {}, {}), (200, {}, {"n": 1}), (200, {}, {"n": 2})]
    assert [chat(judge, {}, None)["n"] for _ in range(2)] == [1, 2]
    assert ["temperature" in request["body"] for request in server.requests] == [True, False, False]
    server.script = [(413, {}, {}), *((200, {}, {"data": [{"embedding": [n, 1]}]}) for n in (5, 6))]
    assert embed_remotely(Endpoint(url=f"{server.url}/v1"), "m", ["a", "b"], tmp_path).tolist() == [[5, 1], [6, 1]]
