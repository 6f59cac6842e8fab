"""A marker goes through every public way to write, is forgotten, and is then looked for in every byte."""

import pytest
from helpers import Project, assistant, user

from memlens.operations import backups

MARKER = "Quokkafeld"


def write_everywhere(memory):
    said = f"about {MARKER} today"
    card = memory.cards.remember(f"The shed key is with {said}.", reason=said, author=MARKER)
    memory.cards.correct(card.card_id, f"The shed key was with {said}.", reason=said)
    memory.search(f"zebra {said}")
    memory.feedback(f"where {said}", "notes:MEMORY.md:1", "bad", note=said)
    memory.findings.review(memory.sql("select min(finding_id) from findings").item(), "defer", note=said)
    memory.responses.annotate("2026-03-02", said)
    standing = memory.people.dossier("Ana")
    revision = standing.revision if standing else 0
    memory.people.save_dossier("Ana", f"Ana knows {said}.", reason=said, verification=said, expected_revision=revision)
    memory.people.rename("Ana", "Ana", [MARKER])
    memory.hints(said, "thread", turn_id=MARKER, sender_id=memory.people.about("Ana")["person_id"])


def holders(project):
    files = [
        file for folder in (project.home.root, project.folder / "vault") for file in folder.rglob("*") if file.is_file()
    ]
    return [file.name for file in files if MARKER.lower().encode() in file.read_bytes().lower()]


@pytest.fixture(scope="module")
def forgotten(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("forgetting"))
    project.write(
        "MEMORY.md",
        f"- The kiln came from {MARKER}.\n" + "".join(f"- Key {n}: ghp_{f'a1B2c3D4{n}' * 4}\n" for n in range(4)),
    )
    project.chat("s", user(f"Remember that I always order from {MARKER}.", "Ana"), assistant("Noted."))
    project.configure(
        search={"log_queries": True},
        vault={"path": str(project.folder / "vault"), "git": False},
        hints={"deadline_seconds": 60},
    )
    project.run()
    write_everywhere(project.memory())
    project.run()
    backups.back_up(project.home, project.folder / "before.zip")
    assert {"journal.sqlite", "warehouse.duckdb"} <= set(holders(project)) and any(
        name.endswith(".md") for name in holders(project)
    )
    project.memory().cards.expunge(MARKER)
    return project


def test_it_is_gone_and_cannot_be_written_again(forgotten):
    assert holders(forgotten) == []
    assert "before.zip" in forgotten.memory().cards.out_of_reach()[0]
    forgotten.run()
    write_everywhere(forgotten.memory())
    forgotten.run()
    assert holders(forgotten) == []
    assert "where about [EXPUNGED] today" in forgotten.column("select question from unanswered_questions")


def test_a_restore_forgets_it_again(forgotten):
    backups.restore(forgotten.home, forgotten.folder / "before.zip", replace=True)
    assert holders(forgotten) == [] and "[EXPUNGED]" in forgotten.memory().cards.list()["text"][0]


def test_a_secret_reaches_no_column_of_the_journal(forgotten):
    key = "ghp_" + "Z9y8X7w6v" * 4
    forgotten.memory().responses.annotate("2026-03-02", f"rotated {key}")
    forgotten.memory().feedback(f"is it {key}", "notes:MEMORY.md:1", "bad", note=key)
    assert forgotten.files_holding(key) == []
