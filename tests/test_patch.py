"""Patches: what goes into one, applying it, and taking it back."""

import json
import shutil
import stat
import subprocess
from collections import Counter

import pytest
from helpers import EXAMPLE, Project
from hypothesis import given, settings
from hypothesis import strategies as st

from memlens.quality.fixes.applying import apply_patch, undo_last
from memlens.query import MemlensError

BEATS = "".join(f"## {hour}:00 Heartbeat\n\n- HEARTBEAT_OK\n\n" for hour in range(10, 14))
RULE = "- Never send an email without asking Ana first.\n"
DREAM = "- Candidate: User: hi confidence: 0.00\n"


def apply(project, **options):
    patch = project.memory().findings.patch(**options)
    apply_patch(project.home, patch.diff)
    return patch


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def all_lines(folder):
    texts = (file.read_text() for file in folder.rglob("*") if file.suffix in (".md", ".txt"))
    return Counter(line for text in texts for line in text.splitlines() if line.strip())


def test_on_the_demo_it_loses_no_line_leaves_the_prompt_alone_and_can_be_undone(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "notes", ignore=shutil.ignore_patterns("sessions"))
    project = Project(tmp_path)
    project.audit()
    files, lines, before = contents(project.root), all_lines(project.root), project.findings()
    assert apply(project).lines_archived and not lines - all_lines(project.root)
    assert all(path.read_bytes() == files[path] for path in project.root.glob("workspace/*.md"))
    project.audit()
    assert {f["finding_id"] for f in project.findings()} < {f["finding_id"] for f in before}
    assert (
        not project.memory().findings.patch().diff and project.rows("from documents where path like '%archive%'") == []
    )
    assert project.cli("apply", "--undo").returncode == 0 and contents(project.root) == files
    assert project.cli("apply", "--undo").returncode == 2


@pytest.mark.parametrize("tool", ["memlens", "git"])
def test_it_keeps_a_files_encoding_shows_no_secret_and_its_what_if_is_true(project, tmp_path, tool):
    text = (
        f"# Log\n\n- Zoë likes oat milk\n- The wifi password is Otter-4417x.\n{BEATS}## Notes\n\n- The roof is slate."
    )
    note = project.write("my notes/2026-01-10 café.md", text.replace("\n", "\r\n").encode("cp1252"))
    project.audit()
    (tmp_path / "q.csv").write_text("question,expected\nWhat does Zoë drink?,oat milk\nheartbeat,HEARTBEAT_OK\n")
    result = project.json("patch", tmp_path / "fix.patch", "--questions", tmp_path / "q.csv")
    assert (result["chunks_removed"], result["recall_after"], result["lost_questions"]) == (4, 0.5, ["heartbeat"])
    assert b"Otter" not in (tmp_path / "fix.patch").read_bytes() and b"HEARTBEAT" in note.read_bytes()
    tokens = project.column("select sum(token_count) from chunks")[0]

    if tool == "git":
        subprocess.run(["git", "apply", tmp_path / "fix.patch"], cwd=result["root"], check=True, capture_output=True)
    else:
        project.json("apply", tmp_path / "fix.patch", "--yes")
    assert note.read_bytes().decode("cp1252") == text.replace(BEATS, "\n").replace("\n", "\r\n")
    assert not project.memory().findings.patch().diff
    project.audit()
    assert project.column("select sum(token_count) from chunks") == [tokens - result["tokens_saved"]]


def test_todos_numbered_lists_tables_and_another_tools_block_stay_whole(project):
    kept = (
        "## 14:00 Heartbeat\n\n- HEARTBEAT_OK\n  - [ ] Ask Ben about the van\n\n"
        "## Steps\n\n1. Wedge the clay on the bench.\n2. Let it rest.\n3. Wedge the clay on the bench.\n\n"
        "| Job | State |\n|---|---|\n| Backup | no changes |\n| Backup | no changes |\n\n"
        f"<claude-mem-context>\n\n{BEATS}- Ana has the spare key.\n\n</claude-mem-context>\n"
    )
    note = project.write("memory/2026-01-10.md", f"# Log\n\n{BEATS}{kept}")
    project.audit()
    apply(project)
    assert note.read_text() == f"# Log\n\n{kept}"


def test_a_fix_that_needs_review_waits_until_it_is_accepted(project):
    note = project.write("MEMORY.md", f"- The boat is named Petrel.\n{DREAM}")
    project.audit()
    assert "1 more finding" in project.cli("patch", project.folder / "fix.patch").stdout
    assert not (project.folder / "fix.patch").exists()
    project.memory().findings.review(project.findings()[0]["finding_id"], "resolve")
    apply(project)
    assert note.read_text() == "- The boat is named Petrel.\n"


def test_modes_are_kept_and_the_patch_is_private(project):
    note, file = project.write("MEMORY.md", RULE * 2), project.folder / "fix.patch"
    note.chmod(0o640)
    project.audit()
    project.cli("patch", file)
    assert project.spawn("apply", file, input="n\n").returncode == 1 and note.read_text() == RULE * 2
    assert project.spawn("apply", file, input="y\n").returncode == 0 and note.read_text() == RULE
    modes = [stat.S_IMODE(one.stat().st_mode) for one in (file, note, project.root / ".memlens-archive/MEMORY.md.txt")]
    assert modes == [0o600, 0o640, 0o640]
    assert all(b"email" not in record.read_bytes() for record in project.home.applied.iterdir())


def test_a_patch_is_never_written_over_by_nothing_nor_applied_twice(project):
    project.write("MEMORY.md", RULE * 2)
    project.audit()
    project.cli("patch", file := project.folder / "fix.patch")
    written = file.read_bytes()
    project.json("apply", file, "--yes")
    assert "nothing to patch" in project.cli("patch", file).stdout and file.read_bytes() == written
    again = project.cli("apply", file, "--yes")
    assert again.returncode == 1 and "applied already" in again.stderr


def test_it_is_refused_whole_when_the_copy_that_was_to_stay_has_changed(project):
    project.write("AGENTS.md", RULE)
    project.write("SOUL.md", f"- Be brief.\n{RULE}")
    project.write("memory/2026-01-10.md", f"# Log\n\n{BEATS}")
    project.audit()
    project.cli("patch", file := project.folder / "fix.patch")
    project.write("AGENTS.md", "- Be kind.\n")
    files, result = contents(project.root), project.cli("apply", file, "--yes")
    assert result.returncode == 1 and "AGENTS.md has changed" in result.stderr and contents(project.root) == files
    assert RULE.encode() not in project.memory().findings.patch().diff


@pytest.mark.parametrize(
    ("damage", "error"),
    [
        (lambda diff: diff[:-60], "cut short"),
        (lambda diff: diff.replace(b"+- Never", b"+- Always"), "edited or damaged"),
        (lambda diff: diff.replace(b'".memlens-archive/', b'"../'), "outside"),
        (lambda diff: diff.partition(b"\n")[2], "not a patch that memlens wrote"),
    ],
)
def test_a_damaged_or_foreign_patch_changes_nothing(project, damage, error):
    project.write("MEMORY.md", RULE * 2)
    (file := project.folder / "fix.patch").write_bytes(
        damage(project.cli("check", project.root, "--diff").stdout.encode())
    )
    files, result = contents(project.root), project.cli("apply", file, "--yes")
    assert result.returncode == 2 and error in result.stderr and contents(project.root) == files


def test_a_file_that_cannot_be_written_leaves_the_others_as_they_were(project):
    project.write("MEMORY.md", RULE * 2)
    project.write("memory/2026-01-10.md", f"# Log\n\n{BEATS}")
    project.audit()
    diff = project.memory().findings.patch().diff
    (project.root / ".memlens-archive").mkdir()
    (project.root / ".memlens-archive/memory").symlink_to("nowhere")
    files = contents(project.root)
    with pytest.raises(MemlensError, match="Nothing was changed"):
        apply_patch(project.home, diff)
    assert contents(project.root) == files and not list(project.home.applied.glob("*.json"))


def test_undo_keeps_what_was_appended_and_refuses_other_changes(project):
    note = project.write("MEMORY.md", RULE * 2)
    project.audit()
    apply(project)
    note.write_text("- The van is red.\n" + RULE)
    with pytest.raises(MemlensError, match="Nothing was taken back"):
        undo_last(project.home)
    note.write_text(RULE + "- The van is red.\n")
    undo_last(project.home)
    assert note.read_text() == RULE * 2 + "- The van is red.\n"


def test_accepted_edits_follow_their_text_between_the_index_and_the_audit(project):
    facts = "- The van is red.\n- The kiln is blue.\n"
    note = project.write("MEMORY.md", f"{facts}{DREAM}- See [the list](prices.md).\n")
    project.audit()
    junk, link = project.findings()
    project.memory().findings.review(junk["finding_id"], "resolve")
    project.memory().findings.review(link["finding_id"], "edit", text="- Prices are on the door.")
    new = "- Ana keeps bees.\n- Ben has the key.\n- Ida throws jugs.\n"
    note.write_text(new + note.read_text())
    project.build()
    assert [f["start_line"] for f in project.findings(status="resolved")] == [6, 7]
    apply(project, accepted=True)
    assert note.read_text() == f"{new}{facts}- Prices are on the door.\n"
    for _ in range(2):
        assert not project.memory().findings.patch(accepted=True).diff
        project.build()


def test_an_edit_whose_line_has_changed_or_gained_a_child_waits_and_says_so(project):
    note = project.write("MEMORY.md", f"- The van is red.\n{DREAM}")
    project.audit()
    project.memory().findings.review(project.findings()[0]["finding_id"], "resolve")
    for text, why in (
        (DREAM.replace("hi", "hi, Ben has the key"), "wait for the next run"),
        (DREAM + "  - Ben has the key.\n", "MEMORY.md:2 stays"),
    ):
        note.write_text(f"- The van is red.\n{text}")
        project.build()
        patch = project.memory().findings.patch()
        assert not patch.diff and why in patch.skipped[0]


def test_an_edit_belongs_to_the_lines_that_were_shown(project):
    notes = [project.write(f"memory/2026-01-{day}.md", f"- Swept room {day}.\n{DREAM}") for day in range(10, 14)]
    project.audit()
    (finding,) = project.findings()
    project.memory().findings.review(finding["finding_id"], "edit", text="- Ana said hello.")
    apply(project)
    project.audit()
    assert [one.read_text().count("hello") for one in notes] == [1, 0, 0, 0]
    assert [len(f["citations"]) for f in project.findings()] == [3] and not project.memory().findings.patch().diff


def test_accepting_a_pattern_does_not_accept_what_is_written_later(project):
    project.write("memory/2026-01-10.md", f"- Swept.\n{DREAM}")
    project.audit()
    project.memory().findings.review(project.findings()[0]["finding_id"], "resolve")
    later = project.write("memory/2026-01-11.md", f"- Mopped.\n{DREAM}")
    project.audit()
    assert apply(project).lines_archived == 1 and DREAM in later.read_text() and len(project.findings()) == 1


def test_a_file_with_an_expunged_string_is_patched_without_showing_it(project):
    note = project.write("MEMORY.md", f"- Ysolde rents the annex.\n{RULE}{RULE}")
    project.audit()
    project.memory().cards.expunge("Ysolde")
    project.audit()
    assert b"Ysolde" not in apply(project).diff and note.read_text() == f"- Ysolde rents the annex.\n{RULE}"


def test_blocking_one_line_and_expunging_from_another_keeps_the_packs_other_findings(project):
    project.write("MEMORY.md", f"- The van is red.\n- Ysolde rents the annex.\n- See [the list](prices.md).\n{DREAM}")
    project.audit()
    before = [f["finding_id"] for f in project.findings()]
    project.memory().findings.review("MEMORY.md:1", "block")
    project.memory().cards.expunge("Ysolde")
    assert [f["finding_id"] for f in project.findings()] == before and len(before) == 2
    served = set(project.column("select chunk_id from chunks"))
    assert all(served.issuperset(f["chunk_ids"]) for f in project.findings())


def test_protected_paths_and_kinds_that_are_off(project):
    for path in ("journal/2026-01-10.md", "memory/2026-01-10.md"):
        project.write(path, f"See [[Gone]].\n\n{BEATS}")
    project.configure(audit={"protected_paths": ["journal/"], "ignore": ["broken_link"]})
    project.audit()
    assert [(f["kind"], f["path"]) for f in project.findings()] == [("junk", "memory/2026-01-10.md")]
    assert b"journal" not in project.memory().findings.patch().diff


SOURCES = {
    "AGENTS.md": f"# Agents\n{RULE}- Be kind.\n",
    "MEMORY.md": f"# Memory\n{RULE}- The van is red.\n{DREAM}\n## Kiln\n- It fires at cone six.\n- It fires at cone six.\n- See [it](gone.md).",
    "memory/2026-01-10.md": f"# Log\n\n{BEATS}## Notes\n- The roof is slate.\n{DREAM}",
}
CHANGES = st.lists(
    st.tuples(
        st.sampled_from(list(SOURCES)), st.sampled_from(["add", "child", "drop", "reword", "copy"]), st.integers(0, 40)
    ),
    max_size=3,
)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("audited"))
    for path, text in SOURCES.items():
        project.write(path, text)
    project.audit()
    return project


def change(project, changes):
    for path, action, place in changes:
        lines = (project.root / path).read_text().split("\n")
        at = place % len(lines)
        new = {"add": [lines[at], f"- Fact {place}."], "child": [lines[at], f"  - Detail {place}."], "drop": []}
        lines[at : at + 1] = (new | {"reword": [f"{lines[at]} Not so."], "copy": [lines[at]] * 2})[action]
        project.write(path, "\n".join(lines) or "Empty.")


@settings(max_examples=60)
@given(CHANGES, CHANGES, CHANGES, st.sets(st.integers(0, 5)))
def test_whatever_changes_meanwhile_only_shown_lines_are_touched_and_undo_restores_every_byte(
    audited, first, second, third, chosen
):
    for path, text in SOURCES.items():
        audited.write(path, text)
    queue, findings = audited.memory().findings, audited.findings(status="all")
    change(audited, first)
    shown = Counter()
    for at, finding in enumerate(findings):
        queue.review(finding["finding_id"], "resolve" if at in chosen else "reopen")
        for citation in finding["citations"] if at in chosen or finding["fix"] == "safe" else ():
            _, path, numbers = citation.split(":")
            start, _, end = numbers.partition("-")
            shown.update((path, line) for line in SOURCES[path].split("\n")[int(start) - 1 : int(end or start)])
    change(audited, second)
    diff, drafted = queue.patch().diff, contents(audited.root)
    change(audited, third)
    files = contents(audited.root)
    rests_on = [audited.root / name for name, *_ in json.loads(diff.split(b"\n")[0][17:] or '{"files": []}')["files"]]
    if not diff or any(files.get(path) != drafted.get(path) for path in rests_on):
        with pytest.raises(MemlensError):
            apply_patch(audited.home, diff)
    else:
        apply_patch(audited.home, diff)
        before, after = (
            Counter(
                (path, line) for path in SOURCES for line in state[audited.root / path].decode().split("\n") if line
            )
            for state in (files, contents(audited.root))
        )
        assert not after - before and not (before - after) - shown
        for said in (RULE.strip(), "- It fires at cone six."):
            assert any(line == said for _, line in after) == any(line == said for _, line in before)
        undo_last(audited.home)
    assert contents(audited.root) == files
