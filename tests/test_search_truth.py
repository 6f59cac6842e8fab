"""Search serves what holds now, finds names in any spelling, and picks its models by language."""

import json
from datetime import UTC, date, datetime

import pytest
from helpers import assistant, user

from memlens.analysis.languages import MULTILINGUAL
from memlens.operations.verifying import find_due, hand_out, take_answers
from memlens.store.settings.file import load_settings

BROKEN = "The scheduler is broken, so start each job by hand."
MENDED = "Odile swapped the cron daemon, and all is well again."
QUESTION = "Is the scheduler broken?"


def outdate(project, path="MEMORY.md", later="memory/2026-06-05.md"):
    project.write(
        path, f"Last updated: 2026-05-01\n\n## Systems\n\n- {BROKEN}\n- The van is parked behind the bakery.\n"
    )
    project.write(later, f"- {MENDED}\n")
    for number in range(70):
        project.write(f"memory/2026-01-01-{number}.md", f"The scheduler ran job {number} of the glaze list.\n")
    project.run()
    packets = find_due(project.home, (), 60_000, None, roles=("prompt", "curated")).packets
    hand_out(project.home, packets)
    evidence = [{"path": later, "line": 1, "quote": "swapped the cron daemon"}]
    verdict = {"path": path, "line": 5, "quote": "scheduler is broken", "verdict": "outdated", "confidence": "high"}
    answer = json.dumps({"reader": "a test", "verdicts": [verdict | {"why": "Mended.", "evidence": evidence}]})
    take_answers(project.home, dict.fromkeys(packets, answer))
    project.run()


def test_an_outdated_line_gives_way_to_a_replacement_that_shares_no_word_with_the_question(project):
    outdate(project)
    memory = project.memory()
    first, second = memory.search(QUESTION)[:2]
    assert (first.text, first.outdated) == (MENDED, []) and first.score > second.score
    assert [tuple(vars(old).values()) for old in second.outdated] == [
        ("notes:MEMORY.md:5", BROKEN, "notes:memory/2026-06-05.md:1", MENDED)
    ]
    assert f"Replaced by notes:memory/2026-06-05.md:1: {MENDED}" in project.cli("search", QUESTION).stdout
    hint = memory.hints(QUESTION, "one").text
    assert f'replaces="notes:MEMORY.md:5">{MENDED}' in hint and BROKEN not in hint

    then = memory.search(QUESTION, as_of="2026-05-20")[0]
    assert BROKEN in then.text and not then.outdated
    beside = memory.search("Where is the van parked?")[0]
    assert "bakery" in beside.text and beside.superseded_by == "notes:memory/2026-06-05.md:1"

    memory.findings.review(project.findings("contradiction")[0]["finding_id"], "dismiss")
    again = project.memory().search(QUESTION)[0]
    assert BROKEN in again.text and not again.outdated


def test_a_wrong_line_is_counted_from_the_note_that_overtook_it(project):
    project.chat("s1", user("Run the jobs."), assistant("Done."), start=datetime(2026, 7, 1, tzinfo=UTC))
    project.chat("s0", user("Run the jobs again."), assistant("Done."), start=datetime(2026, 5, 2, tzinfo=UTC))
    outdate(project)
    (wrong,) = project.memory().history.wrong_lines().to_dicts()
    assert (wrong["line"], wrong["wrong_since"].date(), wrong["turns"]) == (5, date(2026, 6, 5), 1)


def test_a_group_is_told_that_a_line_is_outdated_but_not_the_private_line_that_replaced_it(project):
    project.cli("run", project.root, "--scope", "shared", "--job", "index")
    outdate(project, "AGENTS.md", "MEMORY.md")
    hits = project.memory(audience="shared").search(QUESTION)
    assert [(old.text, old.replaced_by, old.replacement) for old in hits[0].outdated] == [(BROKEN, None, None)]
    assert MENDED not in str(hits) and not project.memory(audience="shared").hints(QUESTION, "one").memories


def test_of_notes_that_answer_equally_well_the_latest_is_first(project):
    for day, rate in (("03-02", 60), ("03-09", 71), ("03-11", 86), ("03-04", 55)):
        project.write(f"memory/2026-{day}.md", f"- The nightly tests have a pass rate of {rate}%.\n")
    project.run(job="index")
    assert "86%" in project.memory().search("What is the pass rate of the nightly tests?")[0].text
    assert "55%" in project.memory().search("What was the pass rate of the nightly tests on 4 March 2026?")[0].text


def test_a_hint_is_not_spent_on_the_prompt(project):
    project.write("AGENTS.md", "- The deposit for a tandem is 200 pounds.\n")
    project.write("memory/2026-01-02.md", "- The deposit for a tandem is 200 pounds.\n")
    project.write("memory/2026-01-03.md", "- The helmets are kept in the loft.\n")
    project.run()
    memory = project.memory()
    assert memory.search("How much is the deposit for a tandem?")[0].score > 0.5
    assert not memory.hints("How much is the deposit for a tandem?", "one").memories
    assert [hit.path for hit in memory.hints("Where are the helmets kept?", "two").memories] == ["memory/2026-01-03.md"]


@pytest.mark.parametrize(
    ("written", "asked"), [("tool-x", "tool-x"), ("ToolX", "tool-x"), ("tool_x", "ToolX"), ("Tool X", "tool_x")]
)
def test_a_rare_name_is_found_in_any_usual_spelling(project, written, asked):
    project.write("decided.md", f"- Decided against {written}: too slow.\n")
    for number in range(120):
        project.write(
            f"n{number}.md", f"We didn't go with the {number} mm tool, and chose to go with a 2 x {number} one.\n"
        )
    project.run(job="index")
    assert project.memory().search(f"Why didn't we go with {asked}?")[0].path == "decided.md"


def test_a_first_run_on_korean_picks_multilingual_models_and_finds_words_without_their_endings(project):
    project.write("kiln.md", "가마는 매주 화요일 아침에 점검한다. 온도계도 함께 확인한다.\n")
    project.write("orders.md", "주문 목록은 Trello에서 관리한다. 새 주문은 매일 저녁에 정리한다.\n")
    assert "multilingual models" in project.cli("run", "--job", "index").stdout
    settings, memory = load_settings(project.home), project.memory()
    assert settings.search.reranker == MULTILINGUAL["search"]["reranker"]
    assert memory.sql("select model from search_index").item() == MULTILINGUAL["embedding"]["model"]
    for word, path in (("가마", "kiln.md"), ("Trello", "orders.md")):
        assert [hit.path for hit in memory.search(word, mode="keyword")] == [path] == [memory.search(word)[0].path]
    assert memory.search("고양이 예방접종은 언제인가")[0].score < 0.3


def test_an_existing_home_keeps_its_models_and_doctor_suggests_the_change(project):
    project.write("a.md", "The kiln is checked on Tuesdays.\n")
    project.run(job="index")
    project.write("b.md", "Печь проверяют каждый вторник утром, а заказы разбирают вечером.\n")
    assert "multilingual" not in project.cli("run", "--job", "index").stdout
    assert project.memory().sql("select model from search_index").item() == "intfloat/e5-small-v2"
    assert MULTILINGUAL["embedding"]["model"] in "".join(project.cli("doctor").stdout.split())
