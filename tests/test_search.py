import json
import math
from datetime import UTC, date, datetime

import pytest
from helpers import Project, assistant, user

from memlens.analysis.search.time_phrases import find_period
from memlens.models.sameness import is_repeat
from memlens.query import MemlensError, UsageError

COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"
LONG_REPLY = " ".join(f"Step {n} of the tandem overhaul is to grease bearing {n}." for n in range(25))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("search"))
    project.write("workspace/MEMORY.md", "- The shed padlock is brass.\n- Ana is allergic to sesame.")
    project.write(
        "workspace/memory/2026-01-10.md",
        f"- Will owns the boat.\n- The fix is in commit {COMMIT}.\n- Ports are set in config.yaml.\n"
        "- 猫の名前はタマです。\n- 我们明天去北京开会。\n- A red fox and a quick dog.\n- A quick red dog and a fox.\n"
        "- The shed padlock is steel.\n***\n- Budget meeting: we chose oak.\n",
    )
    project.write(
        "workspace/memory/2026-02-10.md",
        "- Budget meeting: we chose pine.\n" + "- User likes oat milk\n" * 300,
    )
    project.write(
        "workspace/memory/2026-03-10.md",
        "Budget meeting: we chose ash.\n\nThe user likes oat milk.\n\nUser drinks no cow milk.",
    )
    project.write(
        "workspace/skills/tides/SKILL.md",
        "---\nname: tides\ndescription: Look up tide tables.\n---\nUse the almanac.",
    )
    project.chat(
        "dm",
        user("Which ferry did you book?", "Ana"),
        assistant("The 07:40 from Harwich."),
        user("How do I overhaul it?", "Ana"),
        assistant(LONG_REPLY),
        key="agent:main:main",
    )
    project.chat(
        "team",
        user("The ferry is late again.", "O'Neil"),
        user("My ferry was fine.", "Ben"),
        key="agent:main:slack:channel:c1",
    )
    project.run("index")
    return project


@pytest.fixture(scope="module")
def memory(built):
    return built.memory()


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Will", "Will owns"),
        (COMMIT, COMMIT),
        (COMMIT[:8], COMMIT),
        ("config.yaml", "config.yaml"),
        ("yaml", "config.yaml"),
        ("名前", "タマ"),
        ("北京", "北京"),
        ('"quick red dog"', "quick red dog"),
        ('"red fox"', "red fox"),
    ],
)
def test_names_identifiers_phrases_and_cjk_are_found(memory, mode, query, expected):
    assert expected in memory.search(query, mode=mode)[0].text


def test_meaning_is_found_without_shared_words(memory):
    assert "boat" in memory.search("who has a sailing vessel", mode="vector")[0].text
    assert memory.search("sailing vessel", mode="keyword") == []


@pytest.mark.parametrize(
    ("phrase", "start", "end"),
    [
        ("last month", "2026-02-01", "2026-03-01"),
        ("3 days ago", "2026-03-15", "2026-03-16"),
        ("Q2 2025", "2025-04-01", "2025-07-01"),
        ("yesterday", "2026-03-17", "2026-03-18"),
        ("last week", "2026-03-09", "2026-03-16"),
        ("in the past two weeks", "2026-03-04", "2026-03-19"),
        ("last 3 days", "2026-03-15", "2026-03-19"),
        ("last Friday", "2026-03-13", "2026-03-14"),
        ("last weekend", "2026-03-14", "2026-03-16"),
        ("in June", "2025-06-01", "2025-07-01"),
        ("May 2024", "2024-05-01", "2024-06-01"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-09"),
        ("on March 2nd", "2026-03-02", "2026-03-03"),
        ("since January", "2026-01-01", "2026-03-19"),
        ("in 2025", "2025-01-01", "2026-01-01"),
    ],
)
def test_time_phrases(phrase, start, end):
    period = find_period(f"what happened {phrase}?", datetime(2026, 3, 18, 15, tzinfo=UTC))
    assert (period.start.date().isoformat(), period.end.date().isoformat()) == (start, end)


@pytest.mark.parametrize("query", ["May I march on?", "port 2024", "the last mile", "February 30"])
def test_words_that_only_look_like_times(query):
    assert find_period(query, datetime(2026, 3, 18, tzinfo=UTC)) is None


@pytest.mark.parametrize(
    ("phrase", "wood"), [("last month", "pine"), ("in January 2026", "oak"), ("5 days ago", "ash")]
)
def test_a_time_phrase_picks_its_period(memory, phrase, wood):
    hits = memory.search(f"what did we choose at the budget meeting {phrase}?", as_of="2026-03-15")
    assert wood in hits[0].text and "was read as" in hits.notices[0]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"speaker": "o'neil"}, {"The ferry is late again."}),
        ({"speaker": "x' or '1'='1"}, set()),
        ({"channel": "slack"}, {"The ferry is late again.", "My ferry was fine."}),
        ({"chat_type": "channel", "conversation_id": "team", "speaker": "Ben"}, {"My ferry was fine."}),
        (
            {"since": date(2026, 3, 10), "until": "2026-03-10"},
            {"Budget meeting: we chose ash.", "The user likes oat milk.", "User drinks no cow milk."},
        ),
        ({"as_of": "2026-03-02T09:01", "conversation_id": "dm"}, {"Which ferry did you book?"}),
        (
            {"corpora": ["notes-skills"]},
            {"name: tides\ndescription: Look up tide tables.", "Use the almanac."},
        ),
    ],
)
def test_filters_apply_before_ranking(memory, filters, expected):
    assert {hit.text for hit in memory.search("oat milk ferry", **filters)} == expected


def test_skills_are_outside_ordinary_search(memory):
    assert all(hit.corpus == "notes" for hit in memory.search("tide tables almanac", k=20))


def test_repeats_collapse_and_do_not_crowd_out_the_rest(memory):
    hits = memory.search("user likes oat milk")
    assert len(hits) == 5 and sum("oat milk" in hit.text for hit in hits) == 1
    assert len(hits[0].also_in) == 20 and hits[1].text == "User drinks no cow milk."


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("the van is due at the depot with Ana on dock 4 at noon sharp!", True),
        ("The van is due at the depot with Ana on dock 4 at noon", True),
        ("The van is due at the depot with Ana on dock 5 at noon sharp.", False),
        ("The van is due at the depot with Ben on dock 4 at noon sharp.", False),
        ("The van isn't due at the depot with Ana on dock 4 at noon sharp.", False),
        ("The van is due at the depot with Ana on dock 4 at dusk sharp.", False),
    ],
)
def test_a_changed_word_is_not_a_repeat(other, expected):
    assert is_repeat("The van is due at the depot with Ana on dock 4 at noon sharp.", other) is expected


def test_a_curated_file_wins_a_near_tie_and_explain_adds_up(memory):
    first, second, *_ = memory.search("shed padlock", explain=True)
    assert (first.path, second.path) == ("workspace/MEMORY.md", "workspace/memory/2026-01-10.md")
    assert {"vector", "keyword", "reranker", "curated"} <= first.explanation.keys()
    assert first.score == pytest.approx(1 / (1 + math.exp(-sum(first.explanation.values()))), abs=1e-5)


def test_a_chat_hit_grows_to_its_turn_or_its_whole_message(memory):
    hit = memory.search("Harwich", mode="keyword")[0]
    assert hit.text == "Ana: Which ferry did you book?\n\nassistant: The 07:40 from Harwich."
    assert (hit.message_ids, hit.start_line, hit.end_line) == (["m2"], 2, 3)
    assert sum(LONG_REPLY in hit.text for hit in memory.search("grease bearing")) == 1


def test_min_score_can_say_nothing_relevant(memory):
    assert memory.search("what is Ana allergic to?", min_score=0.5)[0].score > 0.9
    hits = memory.search("who won the chess olympiad?", min_score=0.3)
    assert hits == [] and "Nothing relevant" in hits.notices[0]


def test_a_poor_result_is_refined_once(memory):
    hits = memory.search("alergc sesme")
    assert "sesame" in hits[0].text and hits.notices == [
        "The first result was poor, so the search was for: allergic sesame"
    ]


def test_a_budget_keeps_whole_hits_and_names_the_rest(memory):
    everything = memory.search("tandem overhaul")
    hits = memory.search("tandem overhaul", max_characters=200)
    assert sum(len(hit.text) for hit in hits) <= 200 and all(hit in everything for hit in hits)
    assert everything[0].citation in hits.notices[0]


def test_a_slow_reranker_falls_back_to_the_fused_order(built, tmp_path):
    project = built.copy(tmp_path)
    project.configure(search={"rerank_seconds": 1e-6})
    hits = project.memory().search("ferry")
    assert hits == project.memory().search("ferry", rerank=False) and "fused order" in hits.notices[0]


def test_related_chunks_share_the_topic_and_are_marked(demo):
    memory = demo.memory()
    hits = memory.search("how deep was the flood water?", k=2, related=2)
    assert [hit.is_related for hit in hits] == [False, False, True, True]
    ids = [hits[0].chunk_id, hits[2].chunk_id, hits[3].chunk_id]
    assert len(memory.sql("select distinct topic_id from chunk_topics where chunk_id in ?", [ids])) == 1


@pytest.mark.parametrize(
    "query", ["'; drop table chunks; --", 'unbalanced " quote', "a AND (b OR", "%_\\*", "?!", "\0", "\ud83d"]
)
def test_any_query_is_just_text(memory, query):
    assert len(memory.search(query)) == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.search("  "), "query is empty"),
        (lambda m: m.search("x" * 5000), "limit is 4,000"),
        (lambda m: m.search("x", corpora=["note"]), "Did you mean 'notes'"),
        (lambda m: m.search("x", k=0), "k must be"),
        (lambda m: m.search("x", mode="vectors"), "Did you mean 'vector'"),
        (lambda m: m.search("x", since="soon"), "since must be a date"),
        (lambda m: m.search("x", since="2026-03-02", until="2026-03-01"), "ends before it starts"),
        (lambda m: m.get("/etc/passwd"), "Nothing indexed matches"),
        (lambda m: m.get("../memlens.toml"), "Nothing indexed matches"),
        (lambda m: m.get("workspace/MEMORY.md:90"), "whose last is 2"),
        (lambda m: m.feedback("x", "workspace/MEMORY.md:1", "great"), "Unknown rating"),
        (lambda m: m.sql("select nope from chunks"), "nope"),
    ],
)
def test_wrong_usage_names_the_cause(memory, call, message):
    with pytest.raises(UsageError, match=message):
        call(memory)


@pytest.mark.parametrize(
    "statement",
    [
        "delete from chunks",
        "select 1; drop table chunks",
        "copy chunks to '{0}/x.csv'",
        "attach '{0}/x.db'",
        "set enable_external_access = true",
        "from read_text('{0}/memlens.toml')",
        "from glob('{0}/*')",
    ],
)
def test_sql_can_only_read_the_tables(built, memory, statement):
    with pytest.raises(MemlensError):
        memory.sql(statement.format(built.home.root))
    assert not list(built.home.root.glob("x.*")) and len(memory.sql("show tables")) > 5


def test_get_reads_the_indexed_copy_in_pages(project):
    text = "".join(f"Line {number}.\n\n" for number in range(30)).strip()
    project.write("a:b.md", text)
    project.build()
    project.write("a:b.md", "Changed since.")
    memory, pages, offset = project.memory(), [], 0
    while offset is not None:
        page = memory.get("notes:a:b.md", offset=offset, max_characters=100)
        pages, offset = [*pages, page.text], page.next_offset
    assert "".join(pages) == text and len(pages) == 3
    hit = memory.search("Line 7", mode="keyword")[0]
    assert memory.get(hit.citation).text == memory.get(hit.chunk_id).text == "Line 7."
    assert memory.get(hit.citation, context_lines=2).text == "Line 6.\n\nLine 7.\n\nLine 8."


def test_feedback_and_the_opt_in_log_become_tables(built, tmp_path):
    project = built.copy(tmp_path)
    memory = project.memory()
    memory.search("who won the rowing regatta?")
    project.configure(search={"log_queries": True})
    for _ in range(2):
        memory.search("Who won the chess olympiad?")
    hit = memory.search("what is Ana allergic to?")[0]
    memory.feedback("what is Ana allergic to?", hit.chunk_id, "bad")
    memory.feedback("what is Ana allergic to?", hit.citation, "good")
    memory.feedback("Ana's shoe size", hit.chunk_id, "bad")
    memory.feedback("Ana", hit.chunk_id, "neutral")
    project.run(rebuild=True)
    assert project.rows("select good, bad, neutral, precision from search_precision") == [(1, 1, 1, 0.5)]
    assert project.rows("select question, reason, times_asked from unanswered_questions order by 1") == [
        ("Ana's shoe size", "rated_bad", 1),
        ("Who won the chess olympiad?", "nothing_relevant", 2),
    ]


def test_eval_reads_json_lines_and_spreadsheets_alike(built, tmp_path):
    rows = [
        ("What is Ana allergic to?", "sesame"),
        ("shed padlock", "workspace/memory/2026-01-10.md"),
        ("ferry", "absent"),
    ]
    (tmp_path / "q.jsonl").write_text("".join(json.dumps({"question": q, "expected": e}) + "\n" for q, e in rows))
    (tmp_path / "q.csv").write_text(
        "My questions\n\nQuestion;Expected\n" + "".join(f"{q};{e}\r\n" for q, e in rows), "utf-16"
    )
    result = built.json("eval", tmp_path / "q.jsonl")
    assert [row["rank"] for row in result["questions"]] == [1, 2, None]
    assert (result["recall"], result["mrr"]) == (pytest.approx(2 / 3), 0.5)
    assert built.memory().evaluate(tmp_path / "q.csv").questions == result["questions"]
    (tmp_path / "bad.jsonl").write_text('{"question": "a", "expected": "b"}\n{"question": "c"}')
    with pytest.raises(UsageError, match="line 2: needs a `question`"):
        built.memory().evaluate(tmp_path / "bad.jsonl")
