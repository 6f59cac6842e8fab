import shutil
import subprocess

import pytest
from helpers import Project, user

from memlens.analysis.knowledge.maintenance import MAINTAIN
from memlens.analysis.knowledge.stage import DERIVE_GRAPH
from memlens.analysis.people.senders import FIND_PEOPLE
from memlens.query import UsageError
from memlens.query.vault.publishing import publish_vault
from memlens.report.page import render_report

SUPPLY = "Northgate delivers the clay to the studio every Monday morning."
GRAPH = (FIND_PEOPLE, DERIVE_GRAPH)


def fill(project):
    project.write(
        "2026-03-02.md", f"- {SUPPLY}\n- The kiln holds 40 mugs in a single firing.\n- The wheel needs a new belt."
    )
    project.write(
        "Glazes.md", "---\ntags: [StudioWork/glazes]\n---\nAsk [[Northgate Ltd]], and see [[2026-03-02]]. #studio_work"
    )
    project.chat("dm", user("I run the evening class at the studio.", "Ana"), key="agent:main:main")
    return project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = fill(Project(tmp_path_factory.mktemp("knowledge")))
    project.build(GRAPH)
    known = project.memory().knowledge
    known.add_entity("Northgate", "company", aliases=["Northgate Ltd"])
    known.add_entity("Studio", "organisation")
    known.add_entity("Evening class", "project", parent="Studio")
    known.relate("Northgate", "supplies", "Studio")
    known.relate("Ana", "works for", "Studio")
    project.build(GRAPH)
    return project


@pytest.fixture
def studio(built, tmp_path):
    return built.copy(tmp_path)


def test_lookup_pages_dependents_and_linked_entities(studio):
    memory = studio.memory()
    known = memory.knowledge
    assert [(one.name, one.type) for one in known.lookup("northgate  LTD")] == [("Northgate", "organisation")]
    assert known.lookup("North") == [] and known.lookup("Ana")[0].entity_id == memory.people.list()["person_id"][0]
    known.add_claim(
        "Northgate", "Northgate came on Fridays.", "2026-03-02.md:1", valid_from="2025-01-01", valid_until="2025-12-31"
    )
    base = known.add_claim("Northgate", "Northgate comes on Mondays.", "2026-03-02.md:1", valid_from="2026-01-01")
    second = known.add_claim("Studio", "Somebody must be in on Mondays.", depends_on=[base.claim_id])
    third = known.add_claim("Ana", "Ana opens up on Mondays.", depends_on=[second.claim_id])
    page = known.page("Northgate")
    assert [(claim.text, claim.evidence[0].quote) for claim in page["claims"]] == [(base.text, SUPPLY)]
    assert [event["event"] for event in page["timeline"]] == ["began", "ended", "began", "claimed", "claimed"]
    assert [(row["relation"], row["name"]) for row in page["relations"]] == [("supplies", "Studio")]
    assert known.withdraw(base.claim_id).dependents == [second.claim_id, third.claim_id]
    assert known.page("Northgate")["claims"] == []
    (hit,) = memory.search("who delivers the clay?", 1, "notes", entities=True)
    assert [entity["name"] for entity in hit.entities] == ["Northgate"]
    bea = known.add_entity("Bea Lindqvist", "person")
    assert memory.people.about("Bea")["person_id"] == bea.entity_id
    assert studio.memory(audience="shared").knowledge.lookup("Northgate") == []


def test_bad_writes_name_the_rule_and_the_nearest_choice(studio):
    known = studio.memory().knowledge
    studio.home.ontology.write_text(
        '[types.kiln]\nrequired = ["fuel"]\nforbidden = ["price"]\nsynonyms = ["oven"]\n[relations.fires]\nfrom = ["person"]\nto = ["kiln"]'
    )
    before = known.entities(), known.relations()
    for call, message in [
        (lambda: known.add_entity("X", "projekt"), "Did you mean 'project'"),
        (lambda: known.add_entity("Big Bertha", "oven"), "requires the property 'fuel'"),
        (
            lambda: known.add_entity("Big Bertha", "kiln", properties={"Fuel": "gas", "price": 9}),
            "forbids the property 'price'",
        ),
        (lambda: known.add_entity("NORTHGATE LTD", "org"), "there already"),
        (lambda: known.update_entity("Studio", parent="Evening class"), "under itself"),
        (lambda: known.relate("Studio", "works_at", "Ana"), "Swap the two ends"),
        (lambda: known.relate("Ana", "fires", "Studio"), "Between those, use: works_at"),
        (lambda: known.relate("Ana", "work_at", "Studio"), "Did you mean 'works_at'"),
        (lambda: known.add_claim("Nortgate", "It is late.", "2026-03-02.md:1"), "Did you mean 'Northgate'"),
        (lambda: known.add_claim("Northgate", "It is late."), "needs a citation"),
        (lambda: known.add_claim("Northgate", "It is late.", "2026-03-02.md:99"), "No such chunk"),
        (
            lambda: known.add_claim(
                "Northgate", "It is late.", "2026-03-02.md:1", valid_from="2026-05-01", valid_until="2026-04-01"
            ),
            "earliest valid_until is 2026-05-01",
        ),
    ]:
        with pytest.raises(UsageError, match=message):
            call()
    assert known.entities().equals(before[0]) and known.relations().equals(before[1])
    known.add_entity("Big Bertha", "oven", properties={"fuel": "gas"})
    assert known.relate("Ana", "fires", "Big Bertha").relation == "fires"


def test_mentions_backlinks_and_tags(built):
    mentions = "select path, how from entity_mentions join entities using (entity_id) join chunks using (chunk_id) where name = 'Northgate'"
    assert sorted(built.rows(mentions)) == [("2026-03-02.md", "name"), ("Glazes.md", "link")]
    assert built.rows("select path, target_path from backlinks") == [("Glazes.md", "2026-03-02.md")]
    assert built.column("select distinct tag from tags order by 1") == ["studio-work", "studio-work/glazes"]


def test_maintenance_relinks_evidence_and_raises_findings(project):
    fill(project).build()
    known = project.memory().knowledge
    _, _, doomed, _ = (known.add_entity(name, "concept") for name in ("Northgate", "Kiln", "Wheel", "Loneliness"))
    moved = known.add_claim("Northgate", "Northgate delivers clay on Mondays.", "2026-03-02.md:1")
    changed = known.add_claim("Kiln", "The kiln holds 40 mugs.", "2026-03-02.md:2")
    gone = known.add_claim("Wheel", "The wheel needs a belt.", "2026-03-02.md:3")
    known.forget(doomed.entity_id)
    project.write("2026-03-02.md", "- The kiln holds 12 mugs in a single firing.")
    project.write("2099-01-01.md", f"# Suppliers\n\n- {SUPPLY}")
    project.run("maintenance")
    assert dict(project.rows("select claim_id, state from claim_evidence")) == {
        moved.claim_id: "moved",
        changed.claim_id: "unsupported",
        gone.claim_id: "gone",
    }
    assert known.get(moved.claim_id).evidence[0].citation == "notes:2099-01-01.md:3"
    assert known.get(changed.claim_id).evidence[0].quote == "The kiln holds 40 mugs in a single firing."
    faults = "select kind, count(*) from findings where kind in ('orphan', 'dangling_link', 'unsupported_claim', 'outdated_page') group by 1"
    assert dict(project.rows(faults)) == {"orphan": 1, "dangling_link": 1, "unsupported_claim": 2, "outdated_page": 1}
    known.withdraw(changed.claim_id)
    assert dict(project.rows(faults))["unsupported_claim"] == 1
    project.build([*GRAPH, MAINTAIN])
    first, second = project.column("select summary from maintenance_runs order by ran_at")
    assert "relinked: 1, gone: 1, no longer supporting: 1" in first and "relinked: 0" in second


def test_challenge_connect_and_emerge(studio, demo, tmp_path):
    known = studio.memory().knowledge
    best = known.challenge("The kiln holds 90 mugs in a single firing.")[0]
    assert "40 mugs" in best.text and best.score > 0.5
    assert all(hit.score < 0.5 for hit in known.challenge("The kiln holds 40 mugs in a single firing."))
    assert [tuple(step.values()) for step in known.connect("Northgate", "Ana")["path"]] == [
        ("Northgate", "supplies", "Studio"),
        ("Ana", "works_at", "Studio"),
    ]
    known = demo.copy(tmp_path / "demo").memory().knowledge
    name, topic_id = known.emerge(1).select("name", "topic_id").row(0)
    known.add_entity(name, "concept")
    assert topic_id not in known.emerge(50)["topic_id"]


def test_erasing_a_person_takes_their_claims_and_quotations(studio):
    memory = studio.memory()
    about_her = memory.knowledge.add_claim("Ana", "Ana teaches at night.", "agents/main/sessions/dm.jsonl:2")
    quoting = memory.knowledge.add_claim("Studio", "The studio has classes.", "agents/main/sessions/dm.jsonl:2")
    memory.people.erase("Ana")
    assert memory.knowledge.get(quoting.claim_id).evidence[0].quote == "[ERASED]"
    with pytest.raises(UsageError, match="has the id"):
        memory.knowledge.get(about_her.claim_id)
    assert not studio.files_holding("I run the evening") and not studio.files_holding("teaches at night")


def test_the_report_has_entity_pages_and_keeps_text_as_text(studio):
    memory = studio.memory()
    memory.knowledge.update_entity("Northgate", name="North<script>gate")
    memory.knowledge.add_claim("Northgate Ltd", "They bring <img src=x> clay.", "2026-03-02.md:1")
    page = render_report(memory)
    assert "They bring &lt;img src=x&gt; clay." in page and SUPPLY in page and "North<script>" not in page
    assert "clay" not in render_report(studio.memory(audience="shared"))


def git(folder, *arguments):
    return subprocess.check_output(
        ["git", "-c", "user.name=t", "-c", "user.email=t@localhost", *arguments], cwd=folder, text=True
    )


def test_the_vault_keeps_what_people_wrote_and_commits_only_its_own(studio):
    vault, cards = studio.folder / "vault", studio.memory().cards
    studio.configure(vault={"path": str(vault)})
    one, two, three = (cards.remember(f"Shelf {n} <!-- memlens:end --> holds [[jugs]].") for n in range(3))
    assert publish_vault(studio.home).commit
    assert (
        "supplies [[Entities/Studio|Studio]]" in (vault / "Entities/Northgate.md").read_text()
        and (vault / "People/Ana.md").exists()
    )
    notes = [vault / f"Cards/{card.card_id}.md" for card in (one, two, three)]
    assert "\\[\\[jugs\\]\\]" in notes[0].read_text() and publish_vault(studio.home).written == 0

    renamed = notes[0].rename(vault / "My shelf.md")
    renamed.write_bytes(("Mine.\n" + renamed.read_text() + "Mine too.\n").replace("\n", "\r\n").encode())
    notes[1].write_text(edited := notes[1].read_text().replace("Shelf", "Cupboard"))
    (vault / "diary.md").write_text("Unrelated.")
    git(vault, "add", "diary.md")
    (hook := vault / ".git/hooks/pre-commit").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    for card in (one, two):
        cards.correct(card.card_id, "The shelf holds bowls.")
    cards.forget(three.card_id)
    (lock := vault / ".git/index.lock").touch()
    problems = publish_vault(studio.home).problems
    assert "edited inside its marked block" in problems[0] and "not committed" in problems[1]
    text = renamed.read_text()
    assert text.startswith("Mine.\n") and text.endswith("Mine too.\n") and "bowls" in text and "jugs" not in text
    assert notes[1].read_text() == edited and not notes[2].exists() and not notes[0].exists()

    lock.unlink()
    assert publish_vault(studio.home).commit and git(vault, "rev-list", "--count", "HEAD") == "2\n"
    assert set(git(vault, "show", "--name-only", "--no-renames", "--format=").splitlines()) == {
        "Memory.md",
        "My shelf.md",
        f"Cards/{three.card_id}.md",
    }
    assert "A  diary.md" in git(vault, "status", "--porcelain")


def test_a_vault_is_never_read_back(project):
    fill(project).configure(vault={"path": str(project.root / "vault"), "git": False})
    project.memory().cards.remember("The van is blue.")
    project.build()
    publish_vault(project.home)
    shutil.copytree(project.root / "vault", project.folder / "copy")
    project.configure(
        corpora={
            "inner": {"path": str(project.folder / "copy/Cards")},
            "glob": {"path": str(project.folder / "copy/**/*.md")},
        }
    )
    assert project.ingest("select corpus from documents where text like '%van%'") == [("curated",)]
    assert not (project.root / "vault/.git").exists()
    project.configure(vault={"path": str(project.root)})
    with pytest.raises(UsageError, match="a folder of its own"):
        publish_vault(project.home)
