import os
import shutil
import signal
import subprocess
import sys
import time

import lancedb
import pytest
from helpers import EXAMPLE, MEMLENS, Project, assistant, indexed, jsonl, session, user, zstd
from hypothesis import given, settings
from hypothesis import strategies as st

from memlens.quality.audits.linting import Audit
from memlens.store.errors import MemlensError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def texts(project, query, **options):
    return [hit.text for hit in project.memory().search(query, **options)]


def stored_vectors(project):
    return [
        lancedb.connect(project.home.index).open_table(path.stem).count_rows()
        for path in project.home.index.glob("vectors_*")
    ]


def test_only_what_a_person_said_is_searchable(project):
    project.chat("s1", user("[OpenClaw heartbeat poll]"), assistant("All quiet here."), user("Book the dentist."))
    project.run()
    assert texts(project, "all quiet") == ["Book the dentist."]


def test_a_lone_compressed_reset_archive_is_found(project):
    project.write(
        "s1.jsonl.reset.2026-03-02T09-00-00.000Z.zst",
        zstd(jsonl(session("s1", user("The boat is named Petrel.")))),
    )
    project.run()
    assert texts(project, "name of the boat") == ["The boat is named Petrel."]


@pytest.mark.parametrize("count", [0, 1, 10])
def test_tiny_corpora_run_cleanly(project, count):
    project.write("a.md", "".join(f"Shelf {number} holds jam.\n\n" for number in range(count)))
    project.run()
    assert len(texts(project, "jam", k=20)) == count


@pytest.mark.parametrize("job", ["all", "index"])
def test_a_deletion_spreads_everywhere(project, job):
    for name, subject in (
        ("a", "The walrus ate {} clams"),
        ("b", "Invoice {} was paid"),
        ("c", "I ran {} laps"),
    ):
        project.write(f"{name}.md", "".join(f"{subject.format(number)}.\n\n" for number in range(12)))
    project.run()
    assert any("walrus" in label for label in project.column("select lower(label) from topics"))
    (project.root / "a.md").unlink()
    project.run(job)
    assert not any("walrus" in text for text in texts(project, "walrus clams"))
    assert stored_vectors(project) == [24]
    assert project.column("select count(*) from chunk_topics anti join chunks using (chunk_id)") == [0]
    assert not any("walrus" in label for label in project.column("select lower(label) from topics"))


@pytest.mark.slow
def test_repeated_edits_embed_only_the_change_and_disk_use_levels_off(project):
    sizes = []
    for number in range(20):
        project.write("2026-03-02.md", f"One stays.\n## A\n- Edit number {number}.\n- Its sibling.\n\nThree stays.\n")
        assert project.build()["embed"]["embedded"] == (1 if number else 3)
        sizes.append(sum(path.stat().st_size for path in project.home.index.rglob("*") if path.is_file()))
    assert stored_vectors(project) == [3]
    assert max(sizes[12:]) < 1.5 * max(sizes[4:12])
    assert len(list(project.home.snapshots.glob("*.duckdb"))) == 2


def test_a_new_model_of_the_same_size_never_mixes_with_the_old(project):
    project.write("a.md", "The boat is named Petrel.\n\nAna is allergic to sesame.")
    project.run("index")
    before = project.memory().search("food intolerance", mode="vector", rerank=False)
    project.configure(embedding={"model": MINILM})
    assert project.memory().search("food intolerance", mode="vector", rerank=False) == before
    assert project.run("index")["embeddings"]["embedded"] == 2
    assert project.column("select distinct model from embeddings") == [MINILM]
    assert texts(project, "food intolerance", mode="vector", rerank=False)[0] == "Ana is allergic to sesame."
    project.write("b.md", "More.")
    project.run("index")
    assert stored_vectors(project) == [3]


def test_an_idle_run_loads_nothing_heavy(project):
    project.write("a.md", "Hello.")
    project.run()
    script = (
        "import sys; from pathlib import Path; from memlens.store.home import Home;"
        "from memlens.pipelines.runner import run_job;"
        "assert run_job(Home(Path(sys.argv[1]))).metrics['snapshot']['up_to_date'];"
        "print([m for m in ('onnxruntime', 'tokenizers', 'lancedb', 'great_expectations', 'sklearn') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, project.home.root], text=True).strip() == "[]"


@pytest.mark.parametrize("vanish", [shutil.rmtree, lambda root: [path.unlink() for path in root.iterdir()]])
def test_a_vanished_corpus_is_not_a_deletion_until_confirmed(project, vanish):
    project.write("a.md", "One.")
    project.write("b.md", "Two.")
    project.run("index")
    vanish(project.root)
    for _ in range(2):
        with pytest.raises(MemlensError, match="--confirm-deleted notes"):
            project.run("index")
    assert stored_vectors(project) == [2] and len(texts(project, "one")) == 2
    project.run("index", confirm_deleted=["notes"])
    project.run("index")
    assert project.column("select count(*) from chunks") == [0]


def test_a_corpus_that_comes_back_costs_nothing(project, tmp_path):
    project.write("a.md", "One.")
    project.run("index")
    project.root.rename(tmp_path / "away")
    with pytest.raises(MemlensError, match="vanished"):
        project.run("index")
    (tmp_path / "away").rename(project.root)
    assert project.run("index")["embeddings"]["up_to_date"]


@pytest.mark.slow
def test_a_killed_run_resumes_its_embedding(project):
    project.write("a.md", "".join(f"Crate {n} holds {'spare parts and ' * 3}bolts.\n\n" for n in range(1100)))
    with subprocess.Popen([MEMLENS, "--home", project.home.root, "run", "--job", "index"]) as process:
        while len(list(project.home.index.glob("vectors_*/_versions/*.manifest"))) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    assert 0 < project.run("index")["embeddings"]["embedded"] < 1100
    assert stored_vectors(project) == [1100]


def test_a_deleted_index_is_built_again(project):
    project.write("a.md", "Hello there.")
    project.run("index")
    shutil.rmtree(project.home.index)
    project.run("index")
    assert texts(project, "hello") == ["Hello there."]


def test_an_open_reader_blocks_no_run_and_sees_the_next_snapshot(project):
    project.write("a.md", "Version 0.")
    project.build()
    memory = project.memory()
    for number in range(1, 4):
        assert memory.search("version")[0].text == f"Version {number - 1}."
        project.write("a.md", f"Version {number}.")
        project.build()


LINES = [
    "- The boat is named Petrel.",
    "- Ana lives in Ghent.",
    "# Heading",
    "***",
    "A paragraph.",
    "\ufffd\ufffd",
]
NAMES = ["a.md", "2026-03-02.md", "sub/b.md", "s1.jsonl", "s1.jsonl.reset.2026-03-02T09-00-00Z", "s2.jsonl"]
STEP = st.tuples(
    st.sampled_from(["write", "write", "rename", "delete"]),
    st.sampled_from(NAMES),
    st.sampled_from(NAMES),
    st.lists(st.sampled_from(LINES), max_size=4),
)


@settings(max_examples=4)
@given(st.lists(st.lists(STEP, min_size=1, max_size=4), min_size=3, max_size=5))
@pytest.mark.slow
def test_any_series_of_changes_ends_equal_to_a_rebuild(tmp_path_factory, rounds):
    project = Project(tmp_path_factory.mktemp("incremental"))
    project.write("anchor.md", "Always here.")
    for steps in rounds:
        for action, name, other, lines in steps:
            path = project.root / name
            if action == "write":
                project.write(
                    name,
                    "\n".join(lines) if name.endswith(".md") else jsonl(session(name[:2], *map(user, lines))),
                )
            elif path.exists() and action == "rename":
                os.renames(path, project.root / other)
            else:
                path.unlink(missing_ok=True)
        project.build()
    rebuilt = Project(tmp_path_factory.mktemp("rebuilt"), project.root)
    rebuilt.build()
    for table in ("sources", "documents", "messages", "chunks", "quarantine", "embeddings"):
        query = f"select columns(lambda name: name != 'fingerprint') from {table} order by all"
        assert project.rows(query) == rebuilt.rows(query)
    assert indexed(project) == indexed(rebuilt)


def test_redoing_only_the_changed_agent_ends_in_what_a_rebuild_gives(project, tmp_path, monkeypatch):
    shutil.copytree(
        EXAMPLE, project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("2026-0[1-4]-*", "*.jsonl")
    )
    project.refresh()
    memory = project.root / "workspace-books/MEMORY.md"
    memory.write_text(f"{memory.read_text()}\n## People\n\n- Ida Brandt is the auditor. See [her terms](terms.md).\n")
    (project.root / "workspace/memory/2026-05-14.md").unlink()
    project.refresh()
    memory.write_text(f"{memory.read_text()}- Ida Brandt visits in March.\n")
    audited, run = [], Audit.run
    monkeypatch.setattr(Audit, "run", lambda self, agents: (audited.extend(agents), run(self, agents)))
    project.refresh()
    assert audited == ["books"]
    rebuilt = Project(tmp_path / "rebuilt", project.root)
    shutil.copy(project.home.judgments, rebuilt.home.root)
    rebuilt.refresh()
    for query in (
        "select finding_id, citations, evidence, edit_ids from findings",
        "from prompt_files",
        "from todos",
        "from standing_lines",
        "select person_id, name, aliases from people",
        "select person_id, question, excerpt from person_evidence",
        "from entity_mentions",
    ):
        assert project.rows(f"{query} order by all") == rebuilt.rows(f"{query} order by all") != [], query
