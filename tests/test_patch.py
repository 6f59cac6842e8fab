import shutil
import subprocess
from collections import Counter

import pytest
from helpers import EXAMPLE, Project

BEATS = "".join(f"## {hour}:00 Heartbeat\n\n- HEARTBEAT_OK\n\n" for hour in range(10, 14))


def apply(project, tool=("patch", "-p1", "--binary")):
    patch = project.memory().findings.patch()
    subprocess.run(tool, input=patch.diff, cwd=patch.root, check=True, capture_output=True)
    return patch


def all_lines(folder):
    """Without the marks that a patch adds."""
    texts = (file.read_text() for file in folder.rglob("*") if file.suffix in (".md", ".txt"))
    return Counter(line.split(" [outdated: ")[0] for text in texts for line in text.splitlines() if line.strip())


def test_on_the_demo_it_loses_no_line_and_leaves_fewer_findings_and_no_new_one(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "notes", ignore=shutil.ignore_patterns("sessions"))
    project = Project(tmp_path)
    project.audit()
    lines, before, todos = all_lines(project.root), project.findings(), project.column("select text from todos")
    patch = apply(project)
    assert patch.lines_archived > 100 and patch.lines_marked and not lines - all_lines(project.root)
    project.audit()
    assert {f["finding_id"] for f in project.findings()} < {f["finding_id"] for f in before}
    assert project.findings("junk", "duplicate", "contradiction", tier="sure") == []
    assert project.column("select text from todos") == todos and not project.memory().findings.patch().diff
    assert project.rows("from documents where path like '%archive%'") == []


@pytest.mark.parametrize("tool", [["patch", "-p1", "--binary", "-i"], ["git", "apply"]])
def test_it_keeps_a_files_encoding_shows_no_secret_and_its_what_if_is_true(project, tmp_path, tool):
    text = (
        f"# Log\n\n- The wifi password is Otter-4417x.\n- Zoë likes oat milk\n\n{BEATS}## Notes\n\n- The roof is slate."
    )
    note = project.write("my notes/2026-01-10 café.md", text.replace("\n", "\r\n").encode("cp1252"))
    project.audit()
    (tmp_path / "q.csv").write_text("question,expected\nWhat does Zoë drink?,oat milk\nheartbeat,HEARTBEAT_OK\n")
    result = project.json("patch", tmp_path / "fix.patch", "--questions", tmp_path / "q.csv")
    assert (result["chunks_removed"], result["recall_after"], result["lost_questions"]) == (4, 0.5, ["heartbeat"])
    assert b"Otter" not in (tmp_path / "fix.patch").read_bytes() and b"HEARTBEAT" in note.read_bytes()
    tokens = project.column("select sum(token_count) from chunks")[0]

    subprocess.run([*tool, tmp_path / "fix.patch"], cwd=result["root"], check=True, capture_output=True)
    assert note.read_bytes().decode("cp1252") == text.replace(BEATS, "").replace("\n", "\r\n")
    assert project.memory().findings.patch().skipped[-1].endswith("has changed since the last run.")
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


def test_the_last_copy_stays_when_the_one_to_keep_has_gone_since_the_run(project):
    rule = "- Never send an email without asking Ana first.\n"
    project.write("AGENTS.md", rule)
    project.write("SOUL.md", f"- Be brief.\n{rule}")
    project.audit()
    assert rule.encode() in project.memory().findings.patch().diff
    project.write("AGENTS.md", "- Be kind.\n")
    assert project.memory().findings.patch().diff == b""


def test_a_full_prompt_file_gives_up_detail_keeps_its_rules_and_gains_a_pointer(project):
    rules = "## Rules\n\n- Never fire the kiln overnight.\n\n"
    details = "".join(
        f"## Supplier {name}\n\n"
        + "".join(f"- {name} sells glaze number {n} in tubs of {n + 3} litres.\n" for n in range(20))
        + "\n"
        for name in ("Alder", "Birch", "Cedar")
    )
    project.write("openclaw.json", '{"agents": {"defaults": {"bootstrapMaxChars": 2500}}}')
    memory = project.write("workspace/MEMORY.md", f"# Memory\n\n{details}{rules}")
    project.audit()
    lines = all_lines(project.root)
    assert apply(project).lines_moved and not lines - all_lines(project.root)
    assert rules.strip() in memory.read_text() and "`memory/MEMORY-details.md`" in memory.read_text()
    project.audit()
    assert project.findings() == [] and project.rows("select lines_lost from prompt_files") == [(0,)]
    assert project.rows("select distinct scope from chunks where path like '%details.md'") == [("private",)]


def test_protected_paths_and_kinds_that_are_off(project):
    for path in ("journal/2026-01-10.md", "memory/2026-01-10.md"):
        project.write(path, f"See [[Gone]].\n\n{BEATS}")
    project.configure(audit={"protected_paths": ["journal/"], "off_kinds": ["broken_link"]})
    project.audit()
    assert [(f["kind"], f["path"]) for f in project.findings()] == [("junk", "memory/2026-01-10.md")]
    assert b"journal" not in project.memory().findings.patch().diff
