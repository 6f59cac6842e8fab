import itertools
import re

import pytest
from helpers import Project, assistant, user
from hypothesis import given, settings
from hypothesis import strategies as st

from memlens.query import MemlensError, UsageError
from memlens.query.memory import reader_of
from memlens.report.page import render_report
from memlens.store.access import AUDIENCES
from memlens.store.serialising import jsonable

AGENTS = ("main", "books")
SUBJECTS = ["salary and payroll figures", "the garden pond and its frogs", "train tickets to Ghent"]


def mark(agent, scope):
    return f"zq{agent}{scope}"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Every text and path carries a mark that names its agent and scope."""
    project = Project(tmp_path_factory.mktemp("access"))
    for agent, scope in itertools.product(AGENTS, AUDIENCES["owner"]):
        name = mark(agent, scope)
        folder = project.folder / name
        (folder / "skill").mkdir(parents=True)
        lines = (f"Note {n} on {subject}, {name}.\n\n" for subject in SUBJECTS for n in range(4))
        (folder / f"2026-03-01-{name}.md").write_text("".join(lines) + "The same line stands everywhere.\n")
        (folder / "USER.md").write_text(f"- Name: Zed {name.title()}\n- Token: ghp_{'a1B2c3D4e' * 4}\n")
        (folder / "skill/SKILL.md").write_text(f"---\nname: {name}\ndescription: Book {SUBJECTS[2]}.\n---\n")
        project.configure(corpora={name: {"path": str(folder), "agent": agent, "scope": scope}})
    for agent in AGENTS:
        for chat, scope, key in (
            ("dm", "private", "main"),
            ("lost", "private", None),
            ("team", "shared", "slack:group:g"),
        ):
            said = "My salary is 61k" if scope == "private" else "Lunch is at one"
            turns = user(f"{said}, {mark(agent, scope)}.", "Ana"), assistant(f"Noted, {mark(agent, scope)}.")
            project.chat(chat, *turns, agent=agent, key=key and f"agent:{agent}:{key}")
    project.configure(hints={"deadline_seconds": 60, "cooldown_turns": 0})
    project.refresh()
    return project


def test_a_direct_or_unknown_chat_never_reaches_a_shared_audience(built):
    assert "61k" in built.memory().search("salary 61k")[0].text
    assert not any("61k" in hit.text for hit in built.memory(audience="shared").search("salary 61k", k=100))
    assert built.memory(audience="shared").search("61k", mode="keyword") == []


def test_only_the_owner_has_sql_and_it_keeps_to_the_agent(built):
    with pytest.raises(MemlensError, match="Only the owner"):
        built.memory(audience="shared").sql("select 1")
    assert built.memory(agent="books").sql("select distinct agent from messages").rows() == [("books",)]
    query = (
        "with own as (from chunks) select count(*) from own, range(1) where path != 'main.py' and text != 'snapshot.x'"
    )
    assert 0 < built.memory(agent="books").sql(query).item() < built.memory().sql(query).item()


@pytest.mark.parametrize(
    "query",
    [
        "from snapshot.messages",
        "from snapshot    .messages",
        'from "snapshot"/* */."messages"',
        "from query_table('snap' || 'shot.messages')",
        "from histogram_values('snapshot.messages', agent)",
        "select (select max(agent) from snapshot.messages)",
        "summarize snapshot.messages",
        "with stages as (from stages) from stages",
    ],
)
def test_sql_cannot_reach_behind_an_agents_views(built, query):
    assert len(built.memory().sql(query))
    with pytest.raises(UsageError, match="only the tables"):
        built.memory(agent="books").sql(query)


def test_what_a_view_shows_does_not_depend_on_what_was_asked_before(built):
    assert reader_of(built.memory(agent="books", audience="shared")).view().rows("from people where name = 'Ana'")


def marks(reply):
    return set(re.findall(r"zq(?:main|books)(?:private|shared|public)", str(jsonable(reply))))


CALLS = {
    "search": lambda memory: memory.search("zqmainprivate", k=100),
    "get": lambda memory: memory.get("zqmainprivate:2026-03-01-zqmainprivate.md").text,
    "hints": lambda memory: (
        memory.hints(f"Note on {SUBJECTS[0]}, zqmainprivate, to be read again", "dm", compacted=True).resume
        + memory.hints("What is zqmainprivate in Note 1 on salary?", "other").memories
    ),
    "status": lambda memory: memory.status(),
    "points": lambda memory: memory.topics.points(),
    "report": render_report,
    "person": lambda memory: memory.people.about("Zed Zqmainprivate")["name"].lower(),
    "findings": lambda memory: memory.findings.list(),
}


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("narrower", [{"audience": "shared"}, {"agent": "books"}])
def test_the_owner_sees_what_a_narrower_reader_does_not(built, name, narrower):
    assert "zqmainprivate" in marks(CALLS[name](built.memory()))
    if name in ("get", "person"):
        with pytest.raises(UsageError):
            CALLS[name](built.memory(**narrower))
    else:
        assert "zqmainprivate" not in marks(CALLS[name](built.memory(**narrower)))


def test_an_unknown_agent_or_audience_is_an_error(built):
    with pytest.raises(UsageError, match="Did you mean 'books'"):
        built.memory(agent="book").search("x")
    with pytest.raises(UsageError, match="Unknown audience"):
        built.memory(audience="everyone")


@pytest.fixture(scope="module")
def memories(built):
    return {key: built.memory(agent=key[0], audience=key[1]) for key in itertools.product((None, *AGENTS), AUDIENCES)}


@settings(max_examples=15)
@given(st.data())
def test_no_reply_or_error_names_anything_outside_its_agent_and_audience(built, memories, data):
    agent, audience = data.draw(st.sampled_from(list(memories)))
    memory = memories[agent, audience]
    chunk_id, corpus, path = data.draw(
        st.sampled_from(built.rows("select chunk_id, corpus, path from chunks order by 1"))
    )
    query = data.draw(st.sampled_from([*SUBJECTS, "my salry", "the same line", "zqmainprivat", "notes in March 2026"]))
    options = data.draw(
        st.fixed_dictionaries(
            {"mode": st.sampled_from(["hybrid", "vector", "keyword"]), "related": st.sampled_from([0, 5])},
            optional={
                "corpora": st.just([corpus]),
                "conversation_id": st.just("dm"),
                "speaker": st.just("Ana"),
            },
        )
    )
    calls = [
        lambda: (hits := memory.search(query, k=20, **options), hits.notices),
        lambda: memory.get(chunk_id, context_lines=50),
        lambda: memory.get(f"{corpus}:{path}"),
        lambda: memory.hints(query, "dm", compacted=True),
        memory.status,
        memory.topics.list,
        memory.topics.points,
        memory.topics.trends,
        lambda: memory.topics.worth_writing_down(peek=True),
        lambda: memory.topics.review(data.draw(st.integers(1, 6))),
        lambda: render_report(memory),
        memory.people.list,
        lambda: memory.people.about("Ana"),
        memory.findings.list,
        memory.findings.groups,
    ]
    allowed = {mark(a, s) for a in ([agent] if agent else AGENTS) for s in AUDIENCES[audience]}
    for call in calls:
        try:
            reply = str(jsonable(call()))
        except UsageError as error:
            reply = str(error).replace(path, "").replace(corpus, "")
        assert set(re.findall(r"zq(?:main|books)(?:private|shared|public)", reply)) <= allowed
