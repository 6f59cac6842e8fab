import os
import unicodedata

import pytest
from helpers import user

from memlens.sources.ingest import sources_are_unchanged
from memlens.store.errors import UsageError
from memlens.store.settings.file import check_source_path, load_settings, remember_corpora
from memlens.store.stages import open_build

NOTE = "# Café\n\nZoë’s crème brûlée costs €4.\n"


@pytest.mark.parametrize(
    "saved",
    [
        NOTE.encode("utf-8-sig"),
        NOTE.encode("utf-16"),
        NOTE.encode("utf-16-be"),
        NOTE.encode("cp1252"),
        NOTE.replace("\n", "\r\n").encode(),
        NOTE.replace("\n", "\r").encode(),
        unicodedata.normalize("NFD", NOTE).encode(),
        NOTE.encode() + b"\0" * 300,
    ],
)
def test_a_note_reads_the_same_however_it_was_saved(project, saved):
    project.write("a.md", saved)
    assert project.ingest("select text from documents") == [(NOTE,)]


def test_bad_files_are_listed_and_the_rest_goes_on(project, tmp_path):
    project.write("binary.md", bytes(range(256)) * 4)
    project.write("cut.md", "Good start, 日本".encode()[:-1])
    project.write("empty.json", "")
    project.write("empty.md", " \n")
    project.write("good.md", "Fine.")
    project.write("japanese.md", "猫の名前はタマです。".encode("shift_jis"))
    (project.root / "link-broken.md").symlink_to(tmp_path / "nothing")
    (tmp_path / "outside.md").write_text("Outside.")
    (project.root / "link-out.md").symlink_to(tmp_path / "outside.md")
    (project.root / "loop").symlink_to(project.root)
    project.write("photo.png", b"\x89PNG")
    os.mkfifo(project.root / "pipe.md")
    assert project.ingest("select status, reason from sources order by path") == [
        ("failed", "binary"),
        ("read", "damaged_bytes"),
        ("skipped", "empty"),
        ("skipped", "empty"),
        ("read", None),
        ("read", None),
        ("skipped", "broken_link"),
        ("skipped", "link_leaves_corpus"),
        ("skipped", "link_to_sibling"),
        ("skipped", "unsupported_format"),
        ("skipped", "not_a_file"),
    ]
    project.configure(corpora={"notes": {"follow_symlinks": True}})
    assert {("猫の名前はタマです。",), ("Outside.",)} <= set(project.ingest("select text from documents"))


def test_odd_file_names(project):
    for name in ("it's [1] #x.md", os.fsdecode(b"caf\xe9.md"), "e\u0301.md", "\u00e9.md"):
        project.write(name, "Text.")
    assert len(set(project.ingest("select path from documents"))) == 4
    with open_build(project.home) as build:
        assert sources_are_unchanged(project.home, build.settings, build.warehouse)


def test_a_state_folder_keeps_agents_and_skills_apart(project, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    (elsewhere / "MEMORY.md").write_text("Ops.")
    project.write(
        "openclaw.json",
        f"// JSON5\n{{agents: {{list: [{{id: 'main'}}, {{id: 'ops', workspace: '{elsewhere}'}},]}}}}",
    )
    project.write("workspace/IDENTITY.md", "- **Name:** Wren")
    project.write("workspace/DREAMS.md", "A dream.")
    project.write("workspace/memory/dreaming/rem/2026-03-02.md", "A dream.")
    project.write("workspace/skills/tides/SKILL.md", "Tides.")
    project.write("workspace-books/MEMORY.md", "Books.")
    project.write("skills/maps/SKILL.md", "Maps.")
    project.write("credentials/notes.md", "Never read.")
    project.chat("s1", {"role": "assistant", "content": "Hello."})
    project.chat("s1", user("Same ids, another agent."), agent="books")
    assert project.ingest("select corpus, agent, coalesce(text, 'chat') from documents order by all") == [
        ("notes", "books", "Books."),
        ("notes", "books", "chat"),
        ("notes", "main", "- **Name:** Wren"),
        ("notes", "main", "chat"),
        ("notes", "ops", "Ops."),
        ("notes-skills", "main", "Maps."),
        ("notes-skills", "main", "Tides."),
    ]
    assert project.ingest("select agent, speaker from messages order by 1") == [
        ("books", None),
        ("main", "Wren"),
    ]


def test_a_persons_own_dream_diary_is_a_note(project):
    project.write("dreams.md", "I flew.")
    assert project.ingest("select text from documents") == [("I flew.",)]


def test_globs_files_and_overlaps(project, tmp_path):
    for name in ("a.md", "deep/b.md", "deep/c.md", "drafts/d.md"):
        project.write(name, name)
    project.configure(
        corpora={"notes": {"exclude": ["drafts", ".*"]}, "one": {"path": str(project.root / "deep/c.md")}}
    )
    (tmp_path / "other/x").mkdir(parents=True)
    (tmp_path / "other/x/keep-1.md").write_text("kept")
    (tmp_path / "other/x/skip.md").write_text("not matched")
    remember_corpora(project.home, [check_source_path(f"{tmp_path}/other/**/keep-*.md")])
    assert project.ingest("select corpus, path from documents order by all") == [
        ("notes", "a.md"),
        ("notes", "deep/b.md"),
        ("one", "c.md"),
        ("other", "x/keep-1.md"),
    ]


def test_a_glob_heeds_the_folders_above_its_matches(project):
    left_out = ("drafts/a.md", "app/node_modules/x/a.md", "app/node_modules/y/a.md", ".trash/a.md")
    in_workspace = ("MEMORY.md", "memory/dreaming/rem/a.md", "skills/tides/SKILL.md", "skills/tides/more.md")
    for name in (*left_out, *(f"workspace-books/{name}" for name in in_workspace), "app/.notes/a.md"):
        project.write(name, "Text.")
    project.configure(corpora={"notes": {"path": f"{project.root}/**/*.md", "exclude": ["drafts"]}})
    assert project.ingest("select path, corpus, agent, reason from sources order by path") == [
        (".trash", "notes", "main", "hidden"),
        ("app/.notes", "notes", "main", "hidden"),
        ("app/node_modules", "notes", "main", "hidden"),
        ("drafts", "notes", "main", "excluded"),
        ("workspace-books/MEMORY.md", "notes", "books", None),
        ("workspace-books/memory/dreaming", "notes", "books", "machine_text"),
        ("workspace-books/skills/tides/SKILL.md", "notes-skills", "books", None),
        ("workspace-books/skills/tides/more.md", "notes-skills", "books", None),
    ]
    project.configure(corpora={"notes": {"path": f"{project.root}/*/.notes/*.md"}})
    assert project.ingest("select path from documents") == [("app/.notes/a.md",)]


def test_curated_files_stay_private_in_a_shared_corpus(project):
    project.configure(corpora={"notes": {"scope": "public"}})
    project.write("MEMORY.md", "x")
    project.write("faq.md", "x")
    assert project.ingest("select path, scope from documents order by 2") == [
        ("MEMORY.md", "private"),
        ("faq.md", "public"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[embedding]\nmodle = 'x'", "Did you mean 'embedding.model'"),
        ("[corpora.a]\npth = 'x'", "Did you mean 'corpora.a.path'"),
        ("[chunking]\nmax_tokens = 3", "chunking.max_tokens"),
        ("timezone = 'Mars/Olympus'", "timezone"),
        ("[schedule]\ncron = 'often'", "schedule.cron"),
        ("[corpora", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(project, text, message):
    project.home.settings.write_text(text)
    with pytest.raises(UsageError, match=message):
        load_settings(project.home)


def test_remembering_a_corpus_keeps_comments_and_finds_a_free_name(project, tmp_path):
    project.home.settings.write_bytes(("# mine\r\n" + project.home.settings.read_text()).encode("utf-16"))
    (tmp_path / "again/notes").mkdir(parents=True)
    remember_corpora(project.home, [project.root, tmp_path / "again/notes"])
    assert list(load_settings(project.home).corpora) == ["notes", "notes-2"]
    assert project.home.settings.read_text().startswith("# mine")


def test_a_folder_that_a_build_tool_marked_as_its_cache_is_passed_over(project):
    project.write("target/CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55")
    project.write("target/doc/index.html", "<p>Generated reference.</p>")
    project.write("MEMORY.md", "The boat is named Petrel.")
    assert project.ingest("select path, reason from sources order by 1") == [("MEMORY.md", None), ("target", "hidden")]
