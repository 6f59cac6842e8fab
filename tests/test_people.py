import json
import subprocess
import sys
from datetime import timedelta

import pytest
from helpers import START, Project, assistant, user

from memlens.analysis.people import matching
from memlens.analysis.people.senders import FIND_PEOPLE
from memlens.analysis.people.stage import PRIME_PEOPLE
from memlens.models.judges.attribution import Setting, excerpts_about
from memlens.quality.audits.judging import JUDGE_CHUNKS
from memlens.quality.audits.stage import AUDIT
from memlens.query import ConflictError, MemlensError, UsageError
from memlens.store.journal.senders import identity_id

STAGES = (FIND_PEOPLE, PRIME_PEOPLE)
BLURB = "Ana Ruiz is the finance director at Halden."
CITED = "notes:agents/main/sessions/dm.jsonl:2"


def sender(text, name, sender_id, channel="slack"):
    return user(text, **{"__openclaw": {"senderId": sender_id, "senderName": name, "transport": {"channel": channel}}})


def ana(text):
    return sender(text, "Ana Ruiz", "U1")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("people"))
    wren = assistant("Noted.", senderName="Wren")
    said = (
        "I am the finance director at Halden.",
        "I prefer short answers.",
        "I set you up and I'm your owner.",
        "Send the deck by noon.",
    )
    project.chat("dm", *(turn for text in said for turn in (ana(text), wren)), key="agent:main:main")
    project.chat(
        "phone", sender("Running late.", "Ana Ruiz", "555", "telegram"), sender("Hello there.", None, "777", "telegram")
    )
    team = (
        sender("I'm a nurse at St Mary's.", "Ben Ode", "U2"),
        ana("I live in Porto."),
        sender("I work as a pilot.", "Ana Ruiz", "U3"),
    )
    project.chat("team", *team, key="agent:main:slack:group:g")
    project.write(
        "2026-04-01.md",
        "- Ana Ruiz moved to Ghent and lives there now.\n- Ana Silva is the head chef at Marea.\n- Tomas Berg is a vet in Oslo.",
    )
    project.configure(hints={"corpora": [], "deadline_seconds": 60})
    project.build(later=STAGES)
    return project


@pytest.fixture
def copy(built, tmp_path):
    return built.copy(tmp_path)


ANA, NAMESAKE, PHONE = (
    identity_id({"corpus": "notes", "channel": channel, "account": None, "speaker_id": key, "speaker": None})
    for channel, key in (("slack", "U1"), ("slack", "U3"), ("telegram", "555"))
)


def save(project, **options):
    options = {"reason": "First.", "citations": [CITED], "verification": "She told me.", **options}
    return project.memory().people.save_dossier(ANA, options.pop("blurb", BLURB), **options)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Ask Ana. She lives in Rome. Ben cooks.", ["Ask Alex.", "Ask Alex. She lives in Rome."]),
        ("Ana Silva is a chef. Ben Ruiz is a vet.", []),
        ("Nita runs the lab with Alex.", ["Alex runs the lab with Sam."]),
    ],
)
def test_the_sentences_that_could_be_about_a_person(text, masked):
    assert [excerpt.masked for excerpt in excerpts_about(text, Setting(["Ana Ruiz", "Nita"], "agent"))] == masked


def test_the_primer_keeps_cited_evidence_and_leaves_out_preferences_tasks_and_others(built):
    query = f"select question, excerpt, superseded_by from person_evidence where person_id = '{ANA}' order by question desc, rank"
    assert built.rows(query) == [
        ("role", "I am the finance director at Halden.", None),
        ("relationship", "I set you up and I'm your owner.", None),
        ("background", "Ana Ruiz moved to Ghent and lives there now.", None),
        ("background", "I live in Porto.", "notes:2026-04-01.md:1"),
    ]
    held = built.memory().people.about(ANA)
    assert held["coverage"] == {"role": "evidence_found", "background": "uncertain", "relationship": "evidence_found"}
    assert held["draft"].startswith(BLURB) and "Wren's owner" in held["draft"] and "Porto" not in held["draft"]
    assert [row["excerpt"] for row in held["preferences"]] == ["I prefer short answers."] and held["dossier"] is None
    assert built.memory().people.prime("Ben")["coverage"]["background"] == "unknown"


def test_a_shared_audience_sees_only_shared_senders_and_evidence(built):
    people = built.memory(audience="shared").people
    assert PHONE not in people.list()["person_id"]
    assert "Halden" not in json.dumps(people.about(ANA), default=str) + str(people.list().rows())
    with pytest.raises(MemlensError, match="Only the owner"):
        people.pause(ANA)


def test_only_people_whose_evidence_changed_are_primed_again(copy):
    person_id = copy.memory().people.add("Tomas Berg")
    assert copy.memory().people.prime("Tomas")["evidence"][0]["excerpt"] == "Tomas Berg is a vet in Oslo."
    assert copy.build(later=STAGES)["prime_people"]["primed"] == 1
    assert copy.rows(f"select basis from person_evidence where person_id = '{person_id}' and question = 'role'") == [
        ("reported",)
    ]


def test_proposals_merges_and_their_undoing(copy):
    people = copy.memory().people
    pairs = {frozenset(pair) for pair in people.proposals().select("person_id", "other_id").rows()}
    assert pairs == {frozenset((ANA, PHONE)), frozenset((NAMESAKE, PHONE))}
    with pytest.raises(UsageError, match="3 people are called"):
        people.prime("Ana Ruiz")
    people.reject(NAMESAKE, PHONE)
    people.merge(ANA, PHONE)
    assert people.proposals().is_empty() and people.about(PHONE)["channels"] == ["slack", "telegram"]
    assert copy.rows(f"select count(*) from people where person_id = '{PHONE}'") == [(0,)]
    people.unmerge(PHONE)
    assert people.about(PHONE)["channels"] == ["telegram"]


def test_a_bare_name_holds_only_in_its_corpus():
    ids = [
        identity_id({"corpus": c, "channel": "sms", "account": None, "speaker_id": None, "speaker": n})
        for c, n in (("a", "Ana"), ("a", "ANA"), ("b", "Ana"))
    ]
    assert ids[0] == ids[1] != ids[2]


def test_todos_are_capped_and_close_when_done(copy, monkeypatch):
    people = copy.memory().people
    (todo,) = people.todos()["open"]
    with monkeypatch.context() as patch:
        patch.setattr(matching, "MAX_OPEN_TODOS", 0)
        assert people.todos() == {"open": [], "overflow": 1}
    closed = copy.copy(copy.folder / "closed")
    people.rename(todo["person_id"], "Cy Lund")
    assert closed.json("people", "close-todo", todo["todo_id"]) == {"done": True}
    assert people.todos() == closed.memory().people.todos() == {"open": [], "overflow": 0}


def test_a_dossier_needs_claim_review_or_a_manual_verification(copy):
    people = copy.memory().people
    with pytest.raises(MemlensError, match="did not pass claim review"):
        save(copy, blurb="Ana Ruiz is a surgeon at Marea.", verification=None)
    assert people.dossier(ANA) is None
    claim = {"kind": "role", "text": BLURB, "basis": "observed", "citations": [CITED]}
    first = save(copy, verification=None, claims=[claim])
    assert first.verification["method"] == "claim_review" and first.verification["confidence"] >= 0.9
    with pytest.raises(ConflictError, match="revision 1"):
        save(copy)
    assert save(copy, blurb="Ana runs finance.", expected_revision=1).verification == {
        "method": "manual",
        "note": "She told me.",
    }
    people.delete_dossier(ANA, "Asked to.")
    changes = [
        (c["revision"], *(c[side] and c[side]["blurb"] for side in ("before", "after")))
        for c in people.history(ANA, 0, 2)
    ]
    assert changes == [(3, "Ana runs finance.", None), (2, BLURB, "Ana runs finance.")]
    assert [change["reason"] for change in people.history(ANA, 2)] == ["First."]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"blurb": "word " * 71}, "71 words"),
        ({"blurb": "x" * 1201}, "1,201 characters"),
        ({"reason": " "}, "reason is missing"),
        ({"citations": ["gone.md:1"]}, "Nothing indexed"),
        ({"citations": [CITED] * 4}, "1 to 3 citations"),
        ({"citations": []}, "1 to 3 citations"),
        ({"claims": [{"kind": "hobby"}]}, "kind of claim"),
        ({"claims": [{"kind": "role", "basis": "observed", "text": "x" * 1000, "citations": [CITED]}] * 70}, "65,536"),
        ({"corpora": ["other"]}, "does not approve"),
    ],
)
def test_bad_input_saves_and_sends_nothing(copy, server, options, message):
    options = dict(options)
    judge = {"kind": "openai", "url": server.url + "/v1", "model": "m"}
    copy.configure(
        judge=judge,
        remote={"claims": ["*"], "every_case": ["claims"]},
        people={"corpora": options.pop("corpora", ["*"])},
    )
    with pytest.raises(UsageError, match=message):
        save(copy, verification=None, **options)
    assert server.requests == [] and copy.memory().people.history(ANA) == []


def test_two_processes_saving_one_dossier(copy):
    script = f"""
import sys
from memlens.query import ConflictError, Memory
people = Memory(sys.argv[1]).people
people.list(); print(flush=True); input()
try:
    print(people.save_dossier({ANA!r}, "Ana.", reason="Race.", verification="Seen.").revision)
except ConflictError:
    print("conflict")"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", script, copy.home.root], **pipes) for _ in range(2)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    assert sorted(racer.communicate()[0].strip() for racer in racers) == ["1", "conflict"]


def test_a_blurb_is_given_once_per_thread(copy):
    def hint(thread, turn="t1", sender_id="U1", **options):
        return copy.memory(**options).hints("Hello", thread, turn_id=turn, sender_id=sender_id, channel="slack")

    assert hint("a").person == ""
    save(copy, blurb="Ana runs <finance>.")
    assert "<person>Ana runs &lt;finance&gt;.</person>" in hint("a").text
    save(copy, expected_revision=1)
    assert (hint("a").person, hint("a", "t2").person, hint("b").person) == ("Ana runs <finance>.", "", BLURB)
    assert [hint("c", sender_id=key).person for key in ("U3", "nobody", "Ana Ruiz")] == ["", "", ""]
    assert hint("d", audience="shared").person == ""
    save(copy, expected_revision=2, scope="shared")
    assert (
        hint("d", audience="shared").person == BLURB
        and copy.memory(audience="shared").people.dossier(ANA).citations == []
    )
    people = copy.memory().people
    for number, (change, expected) in enumerate(
        ((people.pause, ""), (people.resume, BLURB), (people.delete, ""), (people.restore, ""), (people.resume, BLURB))
    ):
        change(ANA)
        assert hint(f"thread{number}").person == expected


def test_a_dossier_whose_evidence_is_contradicted_or_gone_is_a_finding(project):
    def causes():
        project.build(later=(JUDGE_CHUNKS, *STAGES, AUDIT))
        return project.memory().findings.list("dossier")["cause"].to_list()

    project.chat("dm", ana("I am the finance director at Halden."))
    project.build(later=STAGES)
    save(project)
    assert causes() == []
    later = project.chat("later", ana("I now work as a controller at Brightwell."), start=START + timedelta(40))
    assert causes() == ["Dossiers that newer evidence contradicts"]
    later.unlink()
    project.chat("dm", ana("Hello."))
    assert causes() == ["Dossiers whose evidence is gone"]


def test_after_an_erasure_no_byte_of_their_text_is_left_and_it_stays_out(project):
    texts = ["I am the zymurgist at Quorvane.", "No, that's wrong, my axolotl is called Fizzwick."]
    ben = sender("The kiln is hot.", "Ben Ode", "U2")
    project.chat("dm", ana(texts[0]), assistant("Is it a newt?"), ana(texts[1]), assistant("Sorry."), ben)
    project.write(
        "2026-03-01.md", "- Ana Ruiz has the spare key.\n" + "".join(f"- Shelf {n} holds jam.\n" for n in range(30))
    )
    project.refresh()
    save(project, blurb="Ana brews at Quorvane.")
    project.memory().hints("Hello", "dm", sender_id="U1")
    marks = ("zymurg", "Quorvane", "quorvan", "Fizzwick", "fizzwick")
    assert all(map(project.files_holding, marks[:2]))
    result = project.json("people", "erase", "Ana", "--yes")
    assert {(file["path"], file["holds"]) for file in result["source_files"]} == {
        ("2026-03-01.md", "mentions"),
        ("agents/main/sessions/dm.jsonl", "messages"),
    }
    for _ in range(2):
        assert [project.files_holding(mark) for mark in marks] == [[]] * len(marks)
        assert project.column("select name from people") == ["Ben Ode"]
        assert project.memory().search("kiln")[0].text == "The kiln is hot."
        project.chat("new", ana(texts[0]))
        project.build(later=STAGES)


def test_a_note_gives_a_role_in_the_present_tense_and_a_log_gives_none(project):
    project.write("memory/2026-03-02.md", "- Ida Brandt repairs kilns for Tern Labs.\n")
    project.write("memory/2026-03-03.md", "- Ida Brandt repaired the docs for Tern Labs.\n")
    project.build()
    people = project.memory().people
    people.add("Ida Brandt")
    roles = [row["excerpt"] for row in people.prime("Ida Brandt")["evidence"] if row["question"] == "role"]
    assert roles == ["Ida Brandt repairs kilns for Tern Labs."]
