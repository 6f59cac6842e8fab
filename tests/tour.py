"""Every command that ends by itself, in an order in which each succeeds on a copy of the example agent's home."""

import json

from typer.testing import CliRunner

from memlens.cli.main import build_app


def _reading(project, memory, citation):
    topic = memory.topics.list().filter(level="topic")["topic_id"][0]
    yield "search", "rental deposit", "--explain", "--entities", "--related", 1
    yield "get", citation
    yield "sql", "select count(*) as chunks from chunks"
    yield "feedback", "rental deposit", citation, "good"
    yield "eval", project.root.parent / "questions.jsonl", "--mode", "keyword"
    yield ("status",)
    yield ("corpora",)
    yield ("topics",)
    yield "topics members", topic, "--offset", 1
    yield "topics review", topic, "--review"
    yield "topics name", topic, "--name", "Bikes"
    yield "topics trends", "--trends"
    yield "topics compare", "--compare", "2026-01-01..2026-03-31", "2026-04-01..2026-06-30"
    yield "topics suggest", "--suggest"
    yield "report", project.folder / "shared.html", "--audience", "shared"
    yield ("responses",)
    yield "responses list", "--list"
    yield "responses gaps", "--gaps"
    yield "responses trend", "--trend"
    yield "responses exchange", memory.responses.gaps()["exchange_id"][0]
    yield "responses annotate", "--annotate", "2026-04-01", "New prompt"
    yield "responses reset", "--reset-failures"


def _reviewing(project, memory, citation):
    yield ("findings",)
    yield "findings groups", "--groups"
    yield ("todos",)
    yield "blame", citation
    yield ("usage",)
    yield "usage events", "--events"
    yield "usage rules", "--rules"
    yield "findings baseline", "--save-baseline", project.folder / "baseline.json"
    yield "patch", project.folder / "fix.patch"
    yield ("rules",)
    yield "review", memory.findings.groups("junk")["group_id"][0], "defer"
    yield "review-claim", "There is a deposit.", "--cite", citation
    yield ("outbox",)


def _people(memory):
    yield ("people",)
    yield "people add", "Wendy Quill", "--scope", "shared"
    yield "people add", "W Quill", "--alias", "Wendy Quill"
    yield ("people proposals",)
    one, other = (memory.people.list().filter(name=name)["person_id"].item() for name in ("Wendy Quill", "W Quill"))
    yield "people merge", one, other
    yield "people unmerge", other
    yield "people reject", one, other
    yield "people rename", other, "Walter Quill"
    yield "people save-dossier", one, "Wendy Quill keeps bees.", "--reason", "New.", "--verification", "I asked her."
    yield "people history", one
    yield "people show", "Bea"
    yield "people prime", "Bea"
    yield "people delete-dossier", one, "--reason", "Old.", "--expected-revision", 1
    yield from ((f"people {action}", one) for action in ("pause", "resume", "delete", "restore"))
    yield ("people todos",)


def _curating(memory, citation):
    yield "cards remember", "The van is blue.", "--scope", "shared", "--cite", citation, "--idempotency-key", "k"
    card = memory.cards.list()["card_id"].item()
    yield "cards correct", card, "The van is red.", "--expected-revision", 1, "--reason", "Repainted."
    yield from ((f"cards {action}", card) for action in ("show", "share", "history", "forget", "restore"))
    yield ("cards",)
    yield ("cards proposals",)
    first, second = memory.cards.proposals()["proposal_id"][:2]
    yield "cards accept", first
    yield "cards reject", second
    yield ("cards empty-trash", "--yes")
    yield "knowledge add-entity", "Northgate", "organisation", "--property", "town=Leeds"
    yield "knowledge update-entity", "Northgate", "--alias", "Northgate Cycles"
    yield "knowledge relate", "Bea Carvalho", "works_at", "Northgate"
    yield "knowledge add-claim", "Northgate", "Northgate takes a deposit.", "--cite", citation
    claim = memory.knowledge.page("Northgate")["claims"][0].claim_id
    yield "knowledge correct", claim, "--valid-from", "2026-01-05"
    yield "knowledge show", "northgate"
    yield from ((f"knowledge {action}", claim) for action in ("share", "withdraw", "history", "forget"))
    yield "knowledge trash", "--trash"
    yield "knowledge restore", claim
    yield ("knowledge",)
    yield "knowledge challenge", "The rental deposit is £10."
    yield "knowledge connect", "Bea Carvalho", "Northgate"
    yield from (("knowledge emerge",), ("knowledge log",))
    yield "cards forget-chunk", citation


def _costly(project, memory):
    """These rewrite the stores, and have their own tests."""
    yield "hints", "What is the rental deposit?", "--conversation-id", "c"
    yield "run", "--job", "index"
    yield "run dry", "--dry-run"
    yield ("doctor",)
    yield "backup", project.folder / "backup.zip", "--journal-only"
    yield "restore", project.folder / "backup.zip", "--dry-run"
    yield "cards purge", memory.cards.list()["card_id"][0], "--yes"
    yield "people erase", "Walter Quill", "--yes"


def tour(project, as_json):
    """What each printed, by its name: the command, and a word more where its options change what it prints."""
    project.configure(hints={"deadline_seconds": 600})
    memory, printed = project.memory(), {}
    citation = memory.search("what is the rental deposit?")[0].citation
    parts = [_reading(project, memory, citation), _reviewing(project, memory, citation), _people(memory)]
    parts += [_curating(memory, citation), *[_costly(project, memory)] * as_json]
    for name, *arguments in (step for part in parts for step in part):
        has_subcommands = name.startswith(("people", "cards", "knowledge")) and name != "knowledge trash"
        command = ["--home", project.home.root, *name.split()[: 1 + has_subcommands], *arguments, *["--json"] * as_json]
        result = CliRunner().invoke(build_app(), list(map(str, command)), catch_exceptions=False)
        assert result.exit_code == 0, f"{name}: {result.output}"
        printed[name] = json.loads(result.stdout) if as_json else result.stdout
    return printed
