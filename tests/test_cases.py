"""What a reader is asked about conversations, causes, people and topics. The answers are the tests' own, so they show no accuracy."""

import json
import re
from datetime import timedelta

import pytest
from helpers import START, assistant, user
from judge_servers import chat_reply

from memlens.operations.verifying import find_due, hand_out, take_answers
from memlens.quality.fixes.applying import apply_patch
from memlens.store.journal.database import Journal

MEMORY = "# Memory\n\n- The rent is paid to Halden Lettings.\n- Ida Brandt used to keep the books.\n"


@pytest.fixture
def studio(project):
    project.write("MEMORY.md", MEMORY)
    project.commit("2026-01-05")
    rent = (
        user("Where do I send the rent?", "Ana"),
        assistant("To Halden Lettings."),
        user("Brightwell, these days.", "Ana"),
    )
    project.chat("rent", *rent, assistant("Right."))
    for day in (1, 2):
        turns = (
            user("Send the quote.", "Ana"),
            assistant("Sent as a scan."),
            user(f"Quotes go out as PDF, take {day}.", "Ana"),
        )
        project.chat(f"quote{day}", *turns, assistant("Right."), start=START + timedelta(day))
    project.refresh()
    return project


def packet(project, subject):
    packets = find_due(project.home, (), 60_000, None, roles=(subject,)).packets
    hand_out(project.home, packets)
    return next(((name, one.text) for name, one in packets.items()), (None, ""))


def case_with(text, words):
    return next(int(part.split("\n")[0]) for part in text.split("### Case ")[1:] if words in part)


def answer(project, subject, *verdicts, **fields):
    name, text = packet(project, subject)
    numbered = [{"case": case_with(text, one["quote"])} | one for one in verdicts]
    (outcome,) = take_answers(project.home, {name: json.dumps({"reader": "big", "verdicts": numbered, **fields})})
    return [one["reason"] for one in outcome.rejections]


RENT = {"quote": "Brightwell, these days", "is_correction": True, "fact": "The rent goes to Brightwell."}
PDF = {"is_correction": True, "rule": "Send quotes as PDF."}


def test_a_reading_finds_corrections_and_their_cause_which_ends_in_a_fix_and_outlives_it(studio):
    assert studio.memory().responses.unread() == (3, 3)
    assert not answer(studio, "chats", RENT) and not packet(studio, "chats")[0]
    studio.refresh()
    assert studio.rows("select conversation_id, fact from response_audits where feedback = 'correction'") == [
        ("rent", RENT["fact"])
    ]
    assert studio.memory().responses.unread() == (0, 3)
    line = int(re.search(r"(\d), note[^|]*\|[^\n]*Halden", packet(studio, "causes")[1])[1])
    cause = {"quote": "paid to Halden", "cause": "stale", "line": line, "fix": "- The rent is paid to Brightwell."}
    assert not answer(studio, "causes", cause)
    studio.refresh()
    (gap,) = studio.json("responses", "--gaps")
    assert (gap["kind"], gap["given"], gap["judge"]) == ("stale", "prompt", "big") and cause["fix"] in gap["suggestion"]
    (finding,) = studio.findings("contradiction")
    studio.memory().findings.review(finding["finding_id"], "resolve")
    apply_patch(studio.home, studio.memory().findings.patch().diff)
    assert (studio.root / "MEMORY.md").read_text() == MEMORY.replace("Halden Lettings", "Brightwell")
    studio.refresh()
    (gap,) = studio.json("responses", "--gaps")
    assert (gap["kind"], gap["has_changed"], gap["evidence"]) == ("stale", True, None) and not packet(studio, "causes")[
        0
    ]
    assert gap["old_text"] == "- The rent is paid to Halden Lettings."


def test_a_rule_that_was_given_twice_becomes_a_line_and_then_stops_coming_up(studio):
    assert not answer(studio, "chats", PDF | {"quote": "take 1"}, PDF | {"quote": "take 2"})
    studio.refresh()
    (finding,) = studio.findings("unsaved_instruction")
    studio.memory().findings.review(finding["finding_id"], "resolve")
    apply_patch(studio.home, studio.memory().findings.patch().diff)
    studio.commit("2026-04-01")
    studio.chat("later", user("Send the quote.", "Ana"), assistant("Sent as PDF."), start=START + timedelta(60))
    studio.refresh()
    (rule,) = studio.json("usage", "--rules")
    assert (rule["text"], rule["times_before"], rule["has_stopped"]) == ("Send quotes as PDF.", 2, True)


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [
        ({"fact": "The rent goes to Marlow."}, "`Marlow`"),
        ({"rule": "Pay it <!-- now -->"}, "hidden"),
        ({"is_correction": "perhaps"}, "malformed"),
        ({"quote": "To Halden Lettings."}, "quotation is not in"),
    ],
)
def test_a_rejected_verdict_leaves_its_case_unread_and_no_other(studio, wrong, reason):
    (said,) = answer(studio, "chats", RENT | wrong)
    assert reason in said and packet(studio, "chats")[1].count("### Case") == 1


def test_a_partial_answer_reads_only_what_it_speaks_of(studio):
    answer(studio, "chats", RENT, complete=False)
    assert packet(studio, "chats")[1].count("### Case") == 5


def test_a_reading_goes_when_its_message_does(studio):
    answer(studio, "chats", RENT)
    studio.refresh()
    studio.chat("rent", user("Hello.", "Ana"), assistant("Hello."))
    studio.build()
    assert "Brightwell" not in str(Journal(studio.home).rows("select * from case_readings"))


def test_a_reader_finds_a_person_in_prose_and_shows_the_job_as_ended(studio):
    ida = {"quote": "used to keep the books", "name": "Ida Brandt", "tells": "role", "has_ended": True}
    assert "No passage has" in answer(studio, "people", ida | {"name": "Ida Bergman"})[0]
    assert not answer(studio, "people", ida | {"statement": "Ida Brandt kept the books."})
    studio.refresh()
    roles = {row["name"]: row["role"] for row in studio.json("people")}
    assert roles["Ida Brandt"] == "Ended: Ida Brandt kept the books."


def test_one_command_reads_the_conversations_and_then_their_causes(studio, server):
    answer(studio, "people")
    chats = {"verdicts": [RENT | {"case": case_with(packet(studio, "chats")[1], RENT["quote"])}]}
    missing = {"verdicts": [{"case": 1, "quote": "Brightwell", "cause": "never_recorded", "fix": "- Rent: Brightwell"}]}
    server.script = [(200, {}, chat_reply(json.dumps(reply))) for reply in ({"verdicts": []}, chats, missing)]
    assert studio.json("verify", "--with", f"{server.url}/v1", "--model", "small")["accepted"] == 2
    assert studio.rows("select kind, fix from memory_gaps") == [("never_recorded", "- Rent: Brightwell")]


def test_other_chats_are_sent_only_if_their_corpus_is_approved(project):
    turns = [{"role": "user", "content": "My zither is out of tune."}, {"role": "assistant", "content": "Tune it."}]
    project.write("export.json", json.dumps({"messages": turns}))
    project.refresh()
    assert "zither" not in packet(project, "chats")[1]
    project.configure(remote={"reading": ["notes"]})
    assert "zither" in packet(project, "chats")[1]


def test_topics_get_a_readers_names_and_show_their_use(demo, tmp_path):
    project = demo.copy(tmp_path)
    quote = re.search(r"### Case 2\n[^|]*\|(.{20})", packet(project, "topics")[1])[1]
    assert not answer(project, "topics", {"case": 2, "quote": quote, "name": "The family"})
    project.refresh()
    assert "The family" in [row["label"] for row in project.json("topics")]
    use = project.memory().topics.use()
    assert {"told, seldom raised", "raised, not told"} <= set(use["gap"]) and use[
        "prompt_share"
    ].sum() == pytest.approx(1)
    assert "prompt" in project.cli("topics", "--use").stdout


def test_the_demos_plain_corrections_each_have_their_cause(demo):
    gaps = demo.memory().responses.gaps().to_dicts()
    found = {
        word: next(gap for gap in gaps if word in gap["reaction"]) for word in ("£150", "Quince", "Northgate", "excess")
    }
    assert [gap["kind"] for gap in found.values()] == ["stale", "stale", "stale", "unused"]
    assert found["£150"]["given"] == "search"


def test_people_are_found_by_structure_under_any_header_and_not_in_a_copied_library(project):
    table = "| Wer | Macht |\n|---|---|\n| Marta Keller | die Buchhaltung |\n| Piet / Jonas | Lieferungen |\n"
    others = "## Suppliers\n\n- Odile Marchand: boxes\n- Yusuf Demir – clay\n\n## Team\n\n- Monday Standup: at nine\n"
    project.write(
        "MEMORY.md", f"{table}\n{others}\n| Tool | Does |\n|---|---|\n| Docker | runs it |\n| Grafana | graphs |\n"
    )
    project.write("libs/glaze/LICENSE", "Free.\n")
    project.write("libs/glaze/TEAM.md", "- Carl Sandberg: maintainer\n")
    project.refresh()
    assert {row["name"]: row["role"] for row in project.json("people")} == {
        "Marta Keller": "Marta Keller: die Buchhaltung.",
        "Piet": "Piet: Lieferungen.",
        "Jonas": "Jonas: Lieferungen.",
        "Odile Marchand": "Odile Marchand: boxes.",
        "Yusuf Demir": "Yusuf Demir: clay.",
    }


def test_a_forwarded_message_keeps_its_text_and_its_author(project):
    shared = {"is_share": True, "author_id": "U9", "author_name": "Imre", "text": "The kiln arrives on Monday."}
    project.write(
        "general/2026-03-02.json",
        json.dumps(
            [{"type": "message", "user": "U1", "ts": "1772445600.000100", "text": "FYI", "attachments": [shared]}]
        ),
    )
    message = {
        "id": "1",
        "type": "Default",
        "content": "",
        "author": {"id": "5", "name": "Ana"},
        "forwardedMessage": {"content": "The clay is late."},
    }
    project.write("discord.json", json.dumps({"guild": {"id": "1"}, "channel": {"id": "2"}, "messages": [message]}))
    project.refresh()
    assert sorted(project.rows("select speaker, text from messages where list_contains(wrappers, 'forwarded')")) == [
        ("Imre", shared["text"]),
        ("somebody else", "The clay is late."),
    ]
    assert project.memory().search("when does the kiln arrive?")[0].context == "Imre"


def test_a_rule_in_a_forwarded_message_is_not_the_senders(project):
    context = 'Forwarded message context: ⟦openclaw:ctx⟧\n```json\n{"from": "Odile"}\n```\n\nAlways ship on Fridays.'
    project.chat("dm", user(context, "Ana"), assistant("Seen."))
    project.refresh()
    assert project.rows("select speaker from messages where role = 'user'") == [("Odile",)] and not project.rows(
        "from standing_instructions"
    )


def test_a_first_digest_tells_what_was_found_and_not_what_broke(studio):
    text = studio.cli("digest").stdout
    assert "First read:" in text and "Broke" not in text and "Gained" not in text
