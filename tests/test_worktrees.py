import re
import shutil
import subprocess

import pytest

from memlens.analysis.search.projects import is_of_project, is_read_in
from memlens.sources.finding.nearby_memory import host_folder


def memory_of(folder):
    return host_folder("claude_code") / "projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(folder)) / "memory/MEMORY.md"


@pytest.fixture
def main(tmp_path):
    main = tmp_path / "shop"
    main.mkdir()
    (main / "CLAUDE.md").write_text("Be brief.\n")
    git = ["git", "-C", main, "-c", "user.name=Noor", "-c", "user.email=noor@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"], ["worktree", "add", tmp_path / "fix"]):
        subprocess.run([*git, *arguments], capture_output=True, check=True)
    return main


def test_a_worktree_has_the_memory_and_notes_of_its_project(main):
    folder = main.parent / "fix/src"
    assert is_of_project(memory_of(main), folder) and is_of_project(main / "CLAUDE.md", folder)
    assert not is_of_project(memory_of(main.parent / "blog"), folder)


def test_a_worktrees_own_file_is_not_set_against_its_twin(main):
    assert not is_read_in(main / "CLAUDE.md", main.parent / "fix")
    assert is_read_in(main / "CLAUDE.local.md", main.parent / "fix") and is_read_in(main / "CLAUDE.md", main)


def test_a_folder_that_only_claims_to_be_a_worktree_gets_nothing(main):
    copy = shutil.copytree(main.parent / "fix", main.parent / "download")
    assert not is_of_project(memory_of(main), copy)
