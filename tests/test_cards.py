import base64
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from helpers import Project, assistant, user
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from memlens.analysis.knowledge.stage import DERIVE_GRAPH
from memlens.analysis.knowledge.strength import strength
from memlens.query import ConflictError, MemlensError, Memory, UsageError
from memlens.store.access import Access
from memlens.store.journal import items
from memlens.store.journal.database import Journal, timestamp


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("cards"))
    project.write(
        "2026-03-02.md", "- The kiln is fired on Tuesdays.\n- The gate code is Marmalade-7741, by the side door."
    )
    project.chat("dm", user("I am allergic to peanuts and sesame.", "Ana"), assistant("Noted."), key="agent:main:main")
    project.refresh()
    return project


@pytest.fixture
def studio(built, tmp_path):
    return built.copy(tmp_path)


def texts(memory, query, **options):
    return [hit.text for hit in memory.search(query, 20, rerank=False, **options)]


def test_a_card_is_searchable_before_any_run_and_can_be_run_alone(tmp_path):
    memory = Memory(tmp_path)
    card = memory.cards.remember("The spare key hangs behind the boiler.")
    memory.cards.purge(memory.cards.remember("The walrus is called Pip.").card_id)
    for mode in ("hybrid", "vector", "keyword"):
        (hit,) = memory.search("where is the spare key?", mode=mode)
        assert (hit.item_id, hit.corpus, hit.text) == (card.card_id, "curated", card.text)
    assert memory.get(hit.citation).text == card.text
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"walrus" in path.read_bytes()]


def test_a_correction_supersedes_at_once_and_keeps_its_history(studio):
    memory = studio.memory()
    card = memory.cards.remember("The pottery class meets in room 4.", author="Ana")
    studio.build()
    memory.cards.correct(card.card_id, "The pottery class meets in room 9.", reason="It moved.")
    for _ in ("before a run", "after it"):
        found = " ".join(texts(memory, "pottery class room 4"))
        assert "room 9" in found and "room 4" not in found
        assert memory.sql("select text, revision from cards").rows() == [("The pottery class meets in room 9.", 2)]
        studio.build()
    assert [(v["revision"], v["author"], v["reason"], v["text"][-2]) for v in memory.cards.history(card.card_id)] == [
        (2, "owner", "It moved.", "9"),
        (1, "Ana", None, "4"),
    ]


def test_sharing_widens_the_text_but_not_its_evidence_or_history(studio):
    owner, shared = studio.memory(), studio.memory(audience="shared")
    card = owner.cards.remember("Ana cannot eat peanuts.", owner="Ana", citations="agents/main/sessions/dm.jsonl:2")
    assert card.scope == "private" and "sesame" in card.evidence[0].quote
    for call in (shared.cards.get, shared.cards.forget):
        with pytest.raises(UsageError, match="No card has the id"):
            call(card.card_id)
    owner.cards.share(card.card_id)
    assert texts(shared, "peanuts") == [card.text] and shared.cards.get(card.card_id).evidence == []
    with pytest.raises(MemlensError, match="Only the owner"):
        shared.cards.history(card.card_id)
    assert shared.cards.remember("The team lunch is on Fridays.").scope == "shared"
    assert studio.memory(audience="public").cards.list().is_empty()


def test_receipts_conflicts_and_retries(studio):
    cards = studio.memory().cards
    first, again = (cards.remember("The van is blue.", idempotency_key="k") for _ in range(2))
    assert (again.card_id, again.receipt.receipt_id) == (first.card_id, first.receipt.receipt_id)
    assert (first.receipt.is_replay, again.receipt.is_replay, len(cards.list())) == (False, True, 1)
    with pytest.raises(ConflictError, match="different write"):
        cards.remember("The van is red.", idempotency_key="k")
    for _ in range(2):
        assert cards.correct(first.card_id, "The van is green.", expected_revision=1, idempotency_key="c").revision == 2
    with pytest.raises(ConflictError, match="at revision 2, not 1"):
        cards.forget(first.card_id, expected_revision=1)


def test_bad_cards_are_refused_with_the_rule_and_nothing_is_written(studio):
    cards = studio.memory().cards
    for text, options, message in [
        ("a b " * 25_001, {}, "limit is 100,000"),
        (" ", {}, "is missing"),
        (base64.b64encode(random.Random(0).randbytes(600)).decode(), {}, "gate's rule `blob`"),
        ("The van is blue.", {"category": "prefrence"}, "Did you mean 'preference'"),
        ("The van is blue.", {"importance": 3}, "from 0 to 1"),
        ("The van is blue.", {"citations": ["gone.md:1"]}, "Nothing indexed matches"),
        ("The van is blue.", {"owner": "Anna"}, "Did you mean 'Ana'"),
        ("The van is blue.", {"expected_revison": 1}, "Did you mean 'expected_revision'"),
    ]:
        with pytest.raises(UsageError, match=message):
            cards.remember(text, **options)
    with pytest.raises(UsageError, match="Did you mean 'main'"):
        studio.memory(agent="mian").cards.remember("The van is blue.")
    assert cards.list().is_empty()
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    assert "[REDACTED" in cards.remember(f"The deploy token is {token} for now.").text and not studio.files_holding(
        token
    )


def test_strength_halves_in_a_half_life_and_grows_with_use(studio):
    memory = studio.memory()
    card = memory.cards.remember("Order more clay from the Stoke depot.", category="task", importance=0.8)
    item, later = items.item(Journal(studio.home), Access(), "card", card.card_id), datetime.now(UTC) + timedelta(60)
    assert strength(item, (0, None), later) == pytest.approx(0.4, abs=0.001)
    for _ in range(2):
        memory.search("where do we order clay?")
    used = memory.cards.get(card.card_id)
    assert used.uses == 1 and used.strength > card.strength


def test_the_trash_is_emptied_only_on_request_and_only_after_30_days(studio):
    cards = studio.memory().cards
    old, recent = (cards.forget(cards.remember(f"The {name} is in the loft.").card_id) for name in ("harp", "lute"))
    with Journal(studio.home).writing() as connection:
        connection.execute(
            "update item_changes set at = ? where item_id = ?",
            (timestamp(datetime.now(UTC) - timedelta(31)), old.card_id),
        )
    studio.build()
    assert len(cards.list("trashed")) == 2
    assert [receipt.item_id for receipt in cards.empty_trash()] == [old.card_id]
    assert cards.restore(recent.card_id).status == "active"


def test_purging_and_expunging_leave_no_bytes_and_hold_across_runs(studio):
    memory = studio.memory()
    card = memory.cards.remember("The walrus is called Pip.")
    kept = memory.cards.remember("Use MARMALADE-7741 at the gate.", citations="2026-03-02.md:2")
    memory.cards.correct(card.card_id, "The walrus is called Pod.")
    studio.refresh()
    assert studio.files_holding("walrus") and studio.files_holding("Marmalade")
    memory.cards.purge(card.card_id)
    assert not studio.files_holding("walrus")
    assert memory.cards.expunge("marmalade-7741") == 1
    assert memory.cards.get(kept.card_id).text == "Use [EXPUNGED] at the gate."
    assert not studio.files_holding("armalade") and not studio.files_holding("ARMALADE")
    studio.run("index", rebuild=True)
    assert memory.cards.remember("It was Marmalade-7741 once.").text == "It was [EXPUNGED] once."
    assert "The gate code is [EXPUNGED], by the side door." in "\n".join(texts(memory, "gate code"))
    assert not studio.files_holding("armalade")


def test_a_forgotten_chunk_stays_forgotten_when_its_file_is_renamed(project):
    note = project.write("a.md", "- The ferry leaves at noon.\n- The bus leaves at one.")
    project.build()
    memory = project.memory()
    assert memory.cards.forget_chunk("a.md:1") == 1
    assert texts(memory, "ferry") == ["The bus leaves at one."]
    note.rename(note.with_name("b.md"))
    project.build()
    assert texts(memory, "ferry") == ["The bus leaves at one."] and "ferry" not in memory.get("b.md").text
    memory.findings.review("b.md:1", "release")
    project.build()
    assert "The ferry leaves at noon." in texts(memory, "ferry")[0]


def test_proposals_come_from_unsaved_facts_and_a_rejected_one_never_returns(studio):
    cards = studio.memory().cards
    (proposal,) = cards.proposals().to_dicts()
    assert (proposal["origin"], proposal["text"]) == ("chat", "Ana is allergic to peanuts and sesame.")
    assert cards.list().is_empty()
    other = studio.copy(studio.folder / "other").memory().cards
    card = other.accept(proposal["proposal_id"])
    assert card.owner == studio.column("select person_id from people")[0] and card.evidence
    assert other.proposals().is_empty()
    cards.reject(proposal["proposal_id"])
    studio.run(rebuild=True)
    assert studio.rows("from card_proposals") == []


def test_the_command_line(studio):
    card = studio.json("cards", "remember", "The [bold]van[/bold] is blue.", "--idempotency-key", "k")
    assert "[bold]van[/bold]" in studio.cli("cards").stdout
    stale = studio.cli("cards", "correct", card["card_id"], "The van is red.", "--expected-revision", 5)
    assert stale.returncode == 1 and "not 5" in stale.stderr
    assert studio.cli("cards", "purge", card["card_id"], input="n\n").returncode == 1
    assert "trashed" in studio.cli("cards", "forget", card["card_id"]).stdout


WRITER = """
import sys
from memlens.query import Memory
cards = Memory(sys.argv[1]).cards
for number in range(250):
    print(cards.remember(f"Writer {sys.argv[2]} made {number} pots.", idempotency_key=f"{sys.argv[2]}-{number}").card_id, flush=True)
"""


@pytest.mark.slow
def test_four_writers_during_a_run_lose_and_repeat_nothing_when_killed(studio):
    def write(name):
        acknowledged = set()
        for limit in (40 * name, None) if name % 2 else (None,):
            with subprocess.Popen(
                [sys.executable, "-c", WRITER, studio.home.root, str(name)], stdout=subprocess.PIPE, text=True
            ) as process:
                for count, line in enumerate(process.stdout):
                    acknowledged.add(line.strip())
                    if count == limit:
                        process.kill()
        return acknowledged

    with ThreadPoolExecutor(4) as pool:
        results = pool.map(write, range(4))
        studio.memory().cards.remember("The run has something to do.")
        studio.run("index")
        acknowledged = set().union(*results)
    stored = studio.rows("select card_id, text from cards where text like 'Writer%'")
    assert len(acknowledged) == len({text for _, text in stored}) == len(stored) == 1000
    assert {card_id for card_id, _ in stored} == acknowledged


@pytest.mark.slow
def test_random_writes_and_runs_agree_with_a_simple_model(built, tmp_path_factory):
    done = set()

    class Curation(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.project = built.copy(tmp_path_factory.mktemp("machine"))
            self.memory, self.shared = self.project.memory(), self.project.memory(audience="shared")
            self.memory.knowledge.add_entity("Studio", "organisation")
            self.model, self.purged, self.count = {}, [], 0

        def new_text(self):
            self.count += 1
            return f"The quokka{self.count}x sleeps in the shed."

        def choose(self, pick, *statuses, kind=""):
            fitting = [key for key, state in self.model.items() if state["status"] in statuses and key.startswith(kind)]
            key = fitting[pick % len(fitting)]
            return key, self.model[key], self.memory.cards if key.startswith("c") else self.memory.knowledge

        def has(self, *statuses, kind=""):
            return any(state["status"] in statuses and key.startswith(kind) for key, state in self.model.items())

        def changed(self, state, written, **changes):
            state.update(changes, revision=state["revision"] + 1)
            assert (written.status, written.revision) == (state["status"], state["revision"])
            done.add(written.receipt.action)

        @rule(is_card=st.booleans(), scope=st.sampled_from(["private", "shared"]))
        def write(self, is_card, scope):
            text, cards, known = self.new_text(), self.memory.cards, self.memory.knowledge
            written = (
                cards.remember(text, scope=scope)
                if is_card
                else known.add_claim("Studio", text, "2026-03-02.md:1", scope=scope)
            )
            self.model[written.receipt.item_id] = {"texts": [text], "scope": scope, "status": "active", "revision": 1}

        @precondition(lambda self: self.has("active"))
        @rule(pick=st.integers(0, 9))
        def correct(self, pick):
            key, state, part = self.choose(pick, "active")
            text = self.new_text()
            self.changed(
                state, part.correct(key, text, expected_revision=state["revision"]), texts=[*state["texts"], text]
            )

        @precondition(lambda self: self.has("active", kind="k"))
        @rule(pick=st.integers(0, 9))
        def withdraw(self, pick):
            key, state, part = self.choose(pick, "active", kind="k")
            self.changed(state, part.withdraw(key), status="withdrawn")

        @precondition(lambda self: self.has("active", "withdrawn"))
        @rule(pick=st.integers(0, 9))
        def forget(self, pick):
            key, state, part = self.choose(pick, "active", "withdrawn")
            self.changed(state, part.forget(key), status="trashed", was=state["status"])

        @precondition(lambda self: self.has("trashed"))
        @rule(pick=st.integers(0, 9))
        def restore(self, pick):
            key, state, part = self.choose(pick, "trashed")
            self.changed(state, part.restore(key), status=state["was"])

        @precondition(lambda self: len(self.model) > 1 and not self.purged)
        @rule(pick=st.integers(0, 9))
        def purge(self, pick):
            key, _, part = self.choose(pick, "active", "withdrawn", "trashed")
            done.add(part.purge(key).action)
            self.purged += self.model.pop(key)["texts"]
            assert not [name for text in self.purged for name in self.project.files_holding(text.split()[1])]

        @precondition(lambda self: self.model)
        @rule()
        def run(self):
            self.project.build([DERIVE_GRAPH])
            done.add("run")

        @invariant()
        def only_current_things_are_served(self):
            for memory, scopes in ((self.memory, ("private", "shared")), (self.shared, ("shared",))):
                active = (state for state in self.model.values() if state["status"] == "active")
                expected = sorted(state["texts"][-1] for state in active if state["scope"] in scopes)
                hits = memory.search("who sleeps in the shed?", 50, "curated", rerank=False)
                assert sorted(hit.text for hit in hits) == expected
            listed = [
                *self.memory.cards.list()["text"],
                *(claim.text for claim in self.memory.knowledge.page("Studio")["claims"]),
            ]
            assert sorted(listed) == sorted(
                state["texts"][-1] for state in self.model.values() if state["status"] == "active"
            )

    run_state_machine_as_test(
        Curation, settings=settings(max_examples=5, stateful_step_count=16, phases=[Phase.generate])
    )
    assert done == {"correct", "withdraw", "forget", "restore", "purge", "run"}
