"""What an expunged string matches, and what happens when its purge cannot be done."""

import errno
import hashlib
import io
import unicodedata
import zipfile

import polars as pl
import pytest
from helpers import assistant, user

from memlens.operations import backups
from memlens.operations.health import check_home
from memlens.operations.publication import purge_now
from memlens.query import MemlensError
from memlens.store.cleaning import expunged, scrubbing
from memlens.store.cleaning.expunged import Expunged, entry_for
from memlens.store.journal.database import Journal
from memlens.store.journal.loss import automatic_copies
from memlens.store.journal.purges import request_purge

NAME = "Ysolde Brackenthorpe"
KEY = "ghp_" + "Z9y8X7w6v" * 4


@pytest.mark.parametrize(
    ("string", "written", "left"),
    [
        (NAME, "Ask Ysolde\nBrackenthorpe now.", "Ask [EXPUNGED]\n now."),
        (NAME, "> a  b Ysolde  \n> Brackenthorpe!", "> a  b [EXPUNGED]\n!"),
        (NAME, "**a** **Ysolde** _Brackenthorpe_ b", "**a** **[EXPUNGED]_ b"),
        (NAME, "ﬁ ß YSOLDE\xa0Bracken\xadthorpe é", "ﬁ ß [EXPUNGED] é"),
        (NAME, "Ｙｓｏｌｄｅ\t<b>Bracken\u200bthorpe</b>", "[EXPUNGED]</b>"),
        (NAME, "people/ysolde_brackenthorpe.md", "people/[EXPUNGED].md"),
        ("**Ysolde**  Brackenthorpe", f"{NAME}, {NAME}", "[EXPUNGED], [EXPUNGED]"),
        ("Zoë O'Neil", unicodedata.normalize("NFD", "é Zoë O\u2019Neil."), "e\u0301 [EXPUNGED]."),
        ("Hauptstraße 5", "HAUPTSTRASSE 5", "[EXPUNGED]"),
        ("山田 太郎", "私は山田太\n郎です", "私は[EXPUNGED]\nです"),
        ("sun*shine", "sunshine, sun*shine", "sunshine, [EXPUNGED]"),
        ("Anna", "plan name, plan_name", "plan name, plan_name"),
        ("Rene", "René", "René"),
    ],
)
def test_it_matches_as_a_reader_would_and_keeps_the_lines(string, written, left):
    strings = Expunged([entry_for(string)])
    assert strings.text(written) == left
    assert strings.column(pl.Series(["ß Ysolde", "Brackenthorpe", None, written])).to_list()[2:] == [None, left]


def test_an_entry_of_an_earlier_release_goes_on_matching(project):
    folded = "a*b  straße"
    hint, proof = int(expunged._window_hashes(folded, len(folded))[0]), hashlib.sha256(f"s{folded}".encode())
    entry = {"length": len(folded), "hint": hint, "salt": "s", "proof": proof.hexdigest(), "at": "2026-01-01"}
    Journal(project.home).add("expunged", entry)
    assert Expunged.load(Journal(project.home)).text("x A*b  Straße y") == "x [EXPUNGED] y"


def fill_the_disk(monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(scrubbing, "rewrite_index", fail)


def test_on_a_full_disk_it_is_no_longer_served_and_doctor_says_what_is_left(project, monkeypatch, tmp_path):
    project.write("MEMORY.md", "The kiln came from Ysolde\nBrackenthorpe in May.\n\n# Van\n\nThe van is red.\n")
    project.refresh()
    memory = project.memory()
    memory.cards.remember(f"{NAME} has the key.")
    project.refresh()
    assert "Ysolde" in memory.search("kiln")[0].text
    fill_the_disk(monkeypatch)
    with pytest.raises(MemlensError, match=r"no longer served.*disk is full.*doctor --scrub"):
        memory.cards.expunge(NAME)
    assert "[EXPUNGED]\n in May" in memory.search("kiln")[0].text
    assert "Ysolde" not in str([memory.search(NAME), memory.get("notes:MEMORY.md"), memory.cards.list().rows()])
    for reader in (memory, project.memory(agent="main")):
        for table in ("documents", "chunks", "candidate_chunks", "cards", "topics", "findings"):
            assert "ysolde" not in str(reader.sql(f"from {table}").rows()).lower()
    assert [check.status for check in check_home(project.home) if check.name == "forgetting"] == ["problem"]
    assert not backups.back_up(project.home, tmp_path / "saved.zip").has_snapshot
    monkeypatch.undo()
    project.build()
    assert project.files_holding("Brackenthorpe") == []
    assert project.rows("select start_line from chunks where text like '%van is red%'")[0][0] >= 4


def test_an_erased_person_is_not_served_while_the_purge_waits(project, monkeypatch):
    project.write("MEMORY.md", "The van is red.")
    project.chat("s", user("My kiln is called Marmalade.", "Ana"), assistant("Noted."))
    project.refresh()
    fill_the_disk(monkeypatch)
    with pytest.raises(MemlensError, match="disk is full"):
        project.memory().people.erase("Ana")
    assert [hit.text for hit in project.memory().search("Marmalade kiln")] in ([], ["The van is red."])
    assert project.rows("from messages") == []


def zipped(text):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("settings.env", text)
    return stream.getvalue()


def copies_holding(project, text):
    return [
        copy for copy in automatic_copies(project.home) if text.encode() in zipfile.ZipFile(copy).read("journal.sqlite")
    ]


def test_an_original_is_stored_without_its_secrets(project):
    memory = project.memory()
    card = memory.cards.remember("We rent the studio.").card_id
    for name, encoding in (("a.txt", "utf-8"), ("a.unknown", "utf-8"), ("wide.txt", "utf-16")):
        file = memory.attachments.attach(card, f"Café key {KEY}\nEnd\n".encode(encoding), name)
        kept = memory.attachments.original(file.file_id).decode()
        assert kept.startswith("Café key [REDACTED:") and kept.endswith("]\nEnd\n")
    for name, content in (("a.zip", zipped(KEY)), ("a.png", b"\x89PNG\0\0 " + KEY.encode())):
        file = memory.attachments.attach(card, content, name)
        assert "not kept" in file.notice
        with pytest.raises(MemlensError, match="no original"):
            memory.attachments.original(file.file_id)
    clean = zipped("Nothing to hide.")
    assert memory.attachments.original(memory.attachments.attach(card, clean, "b.zip").file_id) == clean
    assert project.files_holding(KEY) == [] and copies_holding(project, KEY) == []


def test_a_purge_redacts_what_an_earlier_detector_let_into_the_journal(project):
    project.write("MEMORY.md", "The van is red.")
    memory = project.memory()
    card = memory.cards.remember("The portal opens with PLACE.").card_id
    file = memory.attachments.attach(card, b"It opens with PLACE.", "a.txt")
    with Journal(project.home).writing() as connection:
        connection.execute("update item_changes set body = replace(body, 'PLACE', ?)", [KEY])
        connection.execute("update originals set content = ?", [f"It opens with {KEY}.".encode()])
    memory.cards.remember("The shed is green.")
    project.refresh()
    assert copies_holding(project, KEY)
    with Journal(project.home).writing() as connection:
        request_purge(connection)
    purge_now(project.home)
    assert project.files_holding(KEY) == [] and copies_holding(project, KEY) == [] and automatic_copies(project.home)
    assert memory.attachments.original(file.file_id).startswith(b"It opens with [REDACTED:")
