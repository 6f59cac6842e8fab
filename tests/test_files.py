"""Attachments, fetched pages, reports and Word documents."""

import asyncio
import io
import time

import docx
import pytest
from helpers import Project
from live import KEY
from loopback import website
from mcp.server.mcpserver.exceptions import ToolError

from memlens.operations import backups
from memlens.query import MemlensError, UsageError
from memlens.serving.mcp_server import build_server
from memlens.sources import web
from memlens.store.journal.database import Journal

HTML = {"Content-Type": "text/html; charset=utf-8"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("files"))
    project.write("MEMORY.md", "- The studio is in Ghent.\n")
    project.configure(hints={"deadline_seconds": 60})
    project.build()
    return project


@pytest.fixture
def studio(built, tmp_path):
    return built.copy(tmp_path)


def word_file(*paragraphs):
    document, stream = docx.Document(), io.BytesIO()
    document.add_heading("Lease", 1)
    for text in paragraphs:
        document.add_paragraph(text)
    row = document.add_table(1, 2).rows[0]
    row.cells[0].text, row.cells[1].text = "Rent", "900"
    document.save(stream)
    return stream.getvalue()


def originals(project):
    return len(Journal(project.home).rows("select sha256 from originals"))


def test_a_word_document_is_read_and_a_broken_one_is_named(project):
    project.write("lease.docx", word_file("The café pays monthly."))
    project.write("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(600))
    assert project.ingest("select text from documents") == [("# Lease\n\nThe café pays monthly.\n\nRent | 900",)]
    assert project.ingest("select reason from sources where status = 'failed'") == [("not_docx",)]


def test_a_whole_run_follows_kept_files_of_every_holder_and_state(studio, tmp_path):
    studio.configure(alerts={"enabled": True, "deliver": "manually"}, vault={"path": str(tmp_path / "vault")})
    memory = studio.memory()
    cards, entities, claims = [], [], []
    for name in ("Osei Lettings", "Tern Labs"):
        cards.append(memory.cards.remember(f"We pay {name} monthly.").card_id)
        entities.append(memory.knowledge.add_entity(name, "organisation").entity_id)
        claims.append(memory.knowledge.add_claim(name, f"{name} is in Ghent.", ["notes:MEMORY.md:1"]).claim_id)
    for holder in (*cards, *entities, *claims):
        memory.attachments.attach(holder, f"The lease of {holder}.".encode(), "lease.txt")
    memory.reports.save("sales", "Sales rose.")
    memory.cards.forget(cards[0])
    memory.knowledge.withdraw(claims[0])
    studio.run()
    assert studio.findings("dangling_link", "orphan") == []
    assert studio.memory().search("the lease")[0].path.startswith("attachments/")
    assert studio.memory().digest("week")


def test_an_attachment_from_first_to_last(studio, tmp_path):
    memory, content = studio.memory(), word_file("The quokka clause ends in June.")
    (tmp_path / "lease.docx").write_bytes(content)
    card = memory.cards.remember("We rent the studio.")
    memory.knowledge.add_entity("Osei Lettings", "organisation")
    file_id = studio.json("attachments", "attach", card.card_id, tmp_path / "lease.docx")["file_id"]
    twin = memory.attachments.attach("Osei Lettings", content, "copy.docx")
    assert originals(studio) == 1 and memory.attachments.original(file_id) == content
    assert memory.search("quokka clause")[0].path.startswith("attachments/")
    page = memory.attachments.read(file_id, max_characters=20)
    whole = page.text + memory.attachments.read(file_id, offset=page.next_offset).text
    assert "ends in June" in whole
    secret = memory.attachments.attach(card.card_id, word_file(f"Portal key {KEY}"), "portal.docx")
    assert originals(studio) == 1 and "Portal key [REDACTED" in memory.attachments.read(secret.file_id).text
    memory.attachments.remove(secret.file_id)
    memory.attachments.rename(file_id, "Lease 2026")
    memory.attachments.replace(twin.file_id, word_file("The wombat clause."))
    assert "quokka" in memory.attachments.read(twin.file_id, revision=1).text
    assert [file.name for file in memory.attachments.list(card.card_id)] == ["Lease 2026"]
    memory.attachments.remove(twin.file_id)
    assert "wombat" not in str(memory.search("wombat clause"))
    backups.back_up(studio.home, tmp_path / "saved.zip", journal_only=True)
    restored = Project(tmp_path / "elsewhere")
    backups.restore(restored.home, tmp_path / "saved.zip", replace=True)
    assert restored.memory().attachments.original(file_id) == content
    studio.build()
    memory.attachments.purge(twin.file_id)
    memory.cards.purge(card.card_id)
    assert originals(studio) == 0 and studio.files_holding("quokka") == []


def test_it_follows_its_holders_scope_and_trash(studio):
    memory, shared = studio.memory(), studio.memory(audience="shared")
    card = memory.cards.remember("The rota is pinned up.", scope="shared")
    file = memory.attachments.attach(card.card_id, b"Priya opens on Mondays.", "rota.txt")
    assert shared.attachments.read(file.file_id).text == "Priya opens on Mondays."
    with pytest.raises(MemlensError, match="Only the owner"):
        shared.attachments.original(file.file_id)
    memory.cards.forget(card.card_id)
    assert memory.attachments.list() == []
    memory.cards.restore(card.card_id)
    memory.cards.share(card.card_id, "private")
    assert len(memory.attachments.list()) == 1 and shared.attachments.list() == [] and shared.search("Priya") == []
    memory.cards.expunge("Priya")
    assert originals(studio) == 1 and studio.files_holding("Priya") == []
    assert "No reader" in memory.attachments.attach(card.card_id, b"\x89PNG\0\0", "photo.png").notice


def test_a_page_keeps_its_history_and_counts_as_third_party(studio):
    pages = iter(["The kiln fires at 1200 degrees.", "The kiln fires at 1260 degrees."])

    def answer(request):
        if request.path == "/old":
            return 301, {"Location": "/kiln"}, ""
        return 200, HTML, f"<title>Kilns</title><nav>Home</nav><p>{next(pages)}</p>"

    with website(answer) as address:
        first, second = (studio.json("fetch", f"{address}/old#top") for _ in range(2))
    memory = studio.memory()
    assert (first["file_id"], 2, f"{address}/old", "Kilns") == tuple(
        second[key] for key in ("file_id", "revision", "url", "name")
    )
    hit = memory.search("how hot does the kiln fire?")[0]
    assert "1260" in hit.text and hit.context.startswith("Third-party text from http")
    assert "1200" in memory.attachments.read(first["file_id"], revision=1).text
    assert memory.hints("At how many degrees does the kiln fire?", "c").text == ""


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ((200, HTML, "a" * 3000), "larger than"),
        ((302, {"Location": "/again"}, ""), "more than 5 redirects"),
        ((302, {"Location": "ftp://files.example/a"}, ""), "http or https"),
        ((404, HTML, "Gone"), "answered 404"),
        ((200, {"Content-Type": "image/png"}, "a"), "only pages"),
        (None, "did not finish"),
    ],
)
def test_a_fetch_has_limits(project, reply, complaint):
    project.configure(fetch={"max_megabytes": 0.002, "seconds": 30 if reply else 0.2})
    with (
        website(lambda _: reply or time.sleep(0.6) or (200, HTML, "")) as address,
        pytest.raises(MemlensError, match=complaint),
    ):
        project.memory().attachments.fetch(address)


def test_an_agent_fetches_only_if_allowed_and_never_a_private_address(studio, monkeypatch):
    names = {"open.example": ["127.0.0.1"], "inner.example": ["127.0.0.2"], "mixed.example": ["127.0.0.1", "127.0.0.2"]}
    monkeypatch.setattr(web, "resolve", names.__getitem__)
    server, asked = build_server(studio.memory(), allow_writes=True), []

    def fetch(host, path="/"):
        return asyncio.run(
            server.call_tool("write_file", {"action": "fetch", "url": f"http://{host}:{port}{path}"})
        ).structured_content

    def answer(request):
        asked.append(request.headers["host"])
        return (
            (302, {"Location": f"http://inner.example:{port}/"}, "")
            if request.path == "/on"
            else (200, HTML, "<p>Clay is mud.</p>")
        )

    with website(answer) as address:
        port = address.rpartition(":")[2]
        with pytest.raises(ToolError, match="allow_agents"):
            fetch("open.example")
        studio.configure(fetch={"allow_agents": True})
        with pytest.raises(ToolError, match="private or local"):
            fetch("open.example")
        # From here on the test's own server stands for a public one.
        monkeypatch.setattr(web, "is_public", "127.0.0.1".__eq__)
        assert fetch("open.example")["characters"] == 12
        for host, path in (("open.example", "/on"), ("mixed.example", "/")):
            with pytest.raises(ToolError, match="private or local"):
                fetch(host, path)
    assert asked == [f"open.example:{port}"] * 2


def test_which_addresses_are_public():
    private = [
        "10.1.2.3",
        "169.254.7.7",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "fe80::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "224.0.0.1",
    ]
    assert not any(map(web.is_public, private)) and web.is_public("93.184.216.34") and web.is_public("2606:2800::1")


def test_an_agent_saves_reports_and_reads_the_latest(studio):
    server = build_server(studio.memory(agent="main"), allow_writes=True)
    for text in ("Sold 4 bowls.", "Sold 9 bowls."):
        asyncio.run(server.call_tool("write_file", {"action": "save_report", "name": "Weekly sales", "text": text}))
    latest = asyncio.run(server.call_tool("files", {"action": "latest_report", "target": "weekly sales"}))
    assert latest.structured_content["text"] == "Sold 9 bowls." and len(studio.json("reports")) == 2
    with pytest.raises(UsageError, match="Unknown report"):
        studio.memory(audience="shared").reports.latest("Weekly sales")
