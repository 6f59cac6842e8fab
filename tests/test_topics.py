import random
from datetime import date, timedelta

import numpy as np
import pytest
from helpers import Project
from judge_servers import ModelServer, chat_reply

from memlens.analysis.topics import stage
from memlens.analysis.topics.identity import assign_ids, given_names
from memlens.analysis.topics.model import fit
from memlens.operations.stages import LATER_STAGES
from memlens.query import UsageError
from memlens.report.publishing import refresh_report
from memlens.store.journal.database import Journal
from memlens.store.settings.declared import Topics

SUBJECTS = {
    "garden": (
        "The tomatoes|The beans|The roses|The apple tree|The seedlings",
        "in the garden need compost|in the garden were pruned|in the garden got mulch|in the garden have aphids|in the garden are flowering",
    ),
    "invoice": (
        "The bakery|The dentist|The school|The printer|The hotel",
        "paid its invoice|disputed an invoice|lost the invoice|wants a new invoice|is late with an invoice",
    ),
    "violin": (
        "The teacher|My sister|The quartet|The orchestra|The examiner",
        "tuned the violin|praised the violin solo|lent a violin bow|chose a violin sonata|restrung the violin",
    ),
    "flood": (
        "The cellar|The street|The workshop|The car park|The kitchen",
        "is under flood water|was pumped after the flood|has flood damage|needs sandbags for the flood|dried out after the flood",
    ),
}
MONDAY = date(2026, 1, 5)


def lines(subject):
    starts, ends = (part.split("|") for part in SUBJECTS[subject])
    found = [f"{start} {end}.\n\n" for start in starts for end in ends]
    random.Random(0).shuffle(found)
    return found


def write_weeks(project, subject, weeks):
    for number, line in enumerate(lines(subject)):
        project.write(f"{MONDAY + timedelta(weeks=weeks[number % len(weeks)])}-{subject}-n{number}.md", line)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("topics"))
    project.configure(topics={"min_size": 15})
    for subject, weeks in (("garden", range(16)), ("invoice", range(12)), ("violin", range(13, 16)), ("flood", [5])):
        write_weeks(project, subject, weeks)
    project.write("MEMORY.md", "- The garden needs compost every spring.")
    project.write("repeats.md", lines("garden")[0] * 500)
    project.refresh()
    return project


@pytest.fixture
def copy(built, tmp_path):
    return built.copy(tmp_path)


def by_subject(frame):
    return {next(s for s in SUBJECTS if s in row["label"].lower()): row for row in frame.to_dicts()}


def test_each_subject_is_a_topic_and_repeats_drown_nothing(built):
    topics = by_subject(built.memory().topics.list())
    assert {subject: row["size"] for subject, row in topics.items()} == {
        "garden": 526,
        "invoice": 25,
        "violin": 25,
        "flood": 25,
    }
    assert topics["garden"]["distinct_texts"] == 26 and len(topics["flood"]["representative_ids"]) == 5


def test_themes_contain_topics_and_labels_are_distinct(demo):
    topics = demo.memory().topics.list()
    themes, finest = topics.filter(level="theme"), topics.filter(level="topic")
    assert 5 <= len(themes) < len(finest) and topics["label"].is_unique().all()
    assert finest.filter(finest["parent_id"].is_null())["label"].to_list() == ["Routine logs"]
    assert dict(finest.drop_nulls("parent_id").select("parent_id", "size").group_by("parent_id").sum().rows()) == dict(
        themes.select("topic_id", "size").rows()
    )
    assert len(demo.memory().topics.members(themes["topic_id"][0], limit=10_000)) == themes["size"][0]


def test_trends_and_two_periods(built):
    topics = built.memory().topics
    assert {s: row["movement"] for s, row in by_subject(topics.trends()).items() if s != "garden"} == {
        "violin": "new",
        "invoice": "fading",
        "flood": "spiking",
    }
    assert by_subject(topics.trends())["flood"]["week"] == MONDAY + timedelta(weeks=5)
    compared = by_subject(topics.compare(("2026-01-01", "2026-03-29"), ("2026-03-30", "2026-04-30")))
    assert (compared["violin"]["first"], compared["violin"]["second"], compared["flood"]["second_share"]) == (0, 25, 0)
    assert topics.weekly()["chunks"].sum() == 100


def test_one_late_card_does_not_move_the_trends(built, tmp_path):
    copy = built.copy(tmp_path)
    copy.memory().cards.remember("The invoice for the roof is overdue.")
    copy.build(later=LATER_STAGES)
    before, after = (one.memory().topics.trends().drop("expected", "strength") for one in (built, copy))
    assert after.rows() == before.rows() and "new" in after["movement"]


def test_members_page_in_each_order(built):
    topics = built.memory().topics
    invoice = by_subject(topics.list())["invoice"]["topic_id"]
    pages = [topics.members(invoice, "date", offset, 10) for offset in (0, 10, 20)]
    times = [time for page in pages for time in page["event_time"]]
    assert len(times) == 25 and times == sorted(times, reverse=True)
    assert topics.members(invoice)["membership"][0] > topics.members(invoice, "score")["membership"][0]
    assert [row["chunk_id"] for row in built.json("topics", invoice, "--order", "date", "--offset", 20)] == pages[2][
        "chunk_id"
    ].to_list()
    with pytest.raises(UsageError, match="no topic 999"):
        topics.members(999)


def test_an_uncovered_theme_is_offered_once_a_day(demo, tmp_path):
    topics = demo.copy(tmp_path).memory().topics
    everything = topics.worth_writing_down(100, peek=True)["label"].to_list()
    assert any("school" in label for label in everything) and not any("Routine" in label for label in everything)
    assert topics.worth_writing_down(1)["label"].to_list() == everything[:1]
    assert topics.worth_writing_down(100)["label"].to_list() == everything[1:]
    assert topics.worth_writing_down().is_empty()


def test_a_review_reports_the_defect_that_members_share(demo, tmp_path):
    memory = demo.copy(tmp_path).memory()
    memory.findings.review(memory.findings.list("junk").filter(rule="stock_phrases")["finding_id"][0], "confirm")
    topics = memory.topics
    inbox = next(row for row in topics.list().filter(level="topic").to_dicts() if row["label"] == "Routine logs")
    review = topics.review(inbox["topic_id"])
    assert len(review["typical"]) == len(review["borderline"]) == 8
    assert review["shared_defects"][0]["cause"] == "Stock phrases of a heartbeat, day after day"


def test_trying_settings_or_a_slice_publishes_nothing(built):
    topics = built.memory().topics
    before, points = topics.list(), topics.points()
    chosen = points.filter(points["text"].str.contains("violin|flood"))["chunk_id"]
    tried, placed = topics.try_fit(chosen, min_size=12)
    assert by_subject(tried).keys() == {"violin", "flood"} and len(placed) == 50
    assert built.memory().topics.list().equals(before)
    with pytest.raises(UsageError, match="Did you mean 'min_size'"):
        topics.try_fit(minsize=3)


@pytest.mark.slow
def test_new_chunks_join_at_once_then_a_refit_keeps_ids_names_and_the_map(project):
    project.configure(topics={"min_size": 15})
    for subject in ("garden", "invoice", "violin"):
        project.write(f"{subject}.md", "".join(lines(subject)))
    project.refresh()
    topics, place = (
        project.memory().topics,
        "select avg(x), avg(y) from chunk_topics join chunks using (chunk_id) where path = 'violin.md'",
    )
    ids, before = {s: row["topic_id"] for s, row in by_subject(topics.list()).items()}, project.rows(place)
    topics.rename(ids["violin"], "My violin")

    project.write("more.md", "- The conductor tuned a violin.")
    assert not project.run()["topics"]["refitted"]
    assert project.rows("select label, size from topics order by size desc")[0] == ("My violin", 26)
    assert "1 have joined" in topics.status()["summary"]

    project.write("flood.md", "".join(lines("flood")))
    assert project.run()["topics"]["refitted"] and topics.status()["staleness"] == 0
    assert project.rows("select event from topic_events") == [("new",)]
    assert (
        np.linalg.norm(np.subtract(project.rows(place), before))
        < 0.25 * project.column("select max(x) - min(x) from chunk_topics")[0]
    )
    project.run(rebuild=True)
    after = by_subject(topics.list())
    assert {s: after[s]["topic_id"] for s in ids} == ids and after["violin"]["label"] == "My violin"


def test_splits_and_merges_are_recorded_and_a_name_follows(project):
    journal, members = Journal(project.home), [f"text-{number:02}" for number in range(30)]
    assert assign_ids(journal, "topic", {0: members}) == {0: 1}
    assert assign_ids(journal, "topic", {0: members[:10], 1: members[10:]}) == {0: 2, 1: 1}
    journal.add("topic_names", {"at": "", "topic_id": 2, "name": "Mine"})
    assert assign_ids(journal, "topic", {5: members}) == {5: 1}
    events = [tuple(row.values()) for row in journal.rows("select event, topic_id, other_topic_id from topic_events")]
    assert events == [("split", 2, 1), ("merged", 2, 1)] and given_names(journal)[1] == "Mine"


def test_a_failed_refit_keeps_the_old_result(copy, monkeypatch):
    before = copy.rows("from chunk_topics order by all")
    with monkeypatch.context() as patch:
        patch.setattr(stage, "fit_chunks", lambda *_: np.linalg.inv(np.zeros((2, 2))))
        copy.run(refit_topics=True)
    assert "LinAlgError" in copy.memory().topics.status()["summary"]
    copy.configure(topics={"min_size": 90})
    copy.refresh()
    assert "Every chunk is an outlier" in copy.memory().topics.status()["summary"]
    assert copy.rows("from chunk_topics order by all") == before


@pytest.mark.parametrize(
    ("text", "sentence"),
    [("- One.\n- Two.", "too few different chunks"), ("- The same.\n" * 60, "too few different chunks")],
)
def test_too_little_gives_a_sentence(project, text, sentence):
    project.write("a.md", text)
    project.refresh()
    refresh_report(project.home)
    assert sentence in project.memory().topics.status()["summary"] and project.memory().topics.trends().is_empty()
    page = project.home.report.read_text()
    assert sentence in page and "No chunk has a date" in page and "<canvas" not in page


@pytest.mark.parametrize(("groups", "size"), [(4, 12), (20, 150)])
def test_the_defaults_find_planted_groups_and_a_seed_repeats(groups, size):
    random = np.random.default_rng(0)
    vectors = (
        np.repeat(random.normal(size=(groups, 96)), size, axis=0) + random.normal(size=(groups * size, 96))
    ).astype("f4")
    first, second = (fit(vectors, [None] * len(vectors), Topics())[1] for _ in range(2))
    assert first.equals(second)
    assert all(len(set(np.flatnonzero(first["topic"] == topic) // size)) == 1 for topic in first["topic"].unique())


def test_an_approved_model_words_the_labels(copy):
    server = ModelServer()
    server.script = [(200, {}, chat_reply(title)) for title in ('"Gardening"', "Gardening", "x" * 200)]
    server.script += [(400, {}, {})] * 2  # A refused call is made once more, with no temperature.
    copy.configure(judge={"kind": "openai", "url": f"{server.url}/v1", "model": "m"}, remote={"topics": ["notes"]})
    assert len(copy.json("outbox")) == 4 and server.requests == []
    copy.refresh()
    labels = copy.column("select label from topics order by size desc")
    assert labels[0] == "Gardening" and len(set(labels)) == 4 and len(server.requests) == 5
    server.shutdown()
