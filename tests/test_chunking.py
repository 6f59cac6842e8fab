from datetime import UTC, datetime

import pytest
from helpers import START, user
from hypothesis import given, settings
from hypothesis import strategies as st

from memlens.analysis.chunking.chunker import Chunker
from memlens.models.encoder import Encoder
from memlens.store.home import Home
from memlens.store.settings.declared import Settings

NOTE = """\
---
title: Studio
---
# Kiln

First line,
second line.

Glazes:
- celadon
  - from the March batch
- tenmoku <!-- importance: 7 -->

<!-- observed: 2026-01-05 | status: superseded -->
- shino

## 14:30 Firing

```sh
# not a heading

fire --cone 6
```

## Ana moved to Ghent
"""


@pytest.fixture(scope="module")
def encoder():
    return Encoder.from_settings(Home.locate(), Settings())


def chunks_of(encoder, text, max_tokens=64):
    document = dict.fromkeys(
        (
            "corpus",
            "agent",
            "scope",
            "path",
            "conversation_id",
            "chat_type",
            "channel",
            "title",
            "description",
        )
    )
    document |= {
        "document_id": "d",
        "kind": "note",
        "text": text,
        "body_line": 1,
        "event_time": START,
        "event_time_basis": "mtime",
    }
    return list(Chunker.for_encoder(encoder, max_tokens, UTC).chunks(document))


def test_a_note_is_cut_by_its_structure(project):
    project.write("2026-03-02.md", NOTE)
    project.build()
    assert project.rows("select start_line, end_line, context, text from candidate_chunks order by position") == [
        (6, 7, "Studio > Kiln", "First line,\nsecond line."),
        (9, 9, "Studio > Kiln", "Glazes:"),
        (10, 11, "Studio > Kiln > Glazes", "celadon\n  - from the March batch"),
        (12, 12, "Studio > Kiln > Glazes", "tenmoku"),
        (15, 15, "Studio > Kiln > Glazes", "shino"),
        (19, 23, "Studio > Kiln > 14:30 Firing", "```sh\n# not a heading\n\nfire --cone 6\n```"),
        (25, 25, "Studio > Kiln", "Ana moved to Ghent"),
    ]
    assert project.rows(
        "select importance, status, event_time, event_time_basis from candidate_chunks order by position"
    )[3:6] == [
        (0.7, None, datetime(2026, 3, 2, tzinfo=UTC), "file_name"),
        (None, "superseded", datetime(2026, 1, 5, tzinfo=UTC), "comment"),
        (None, None, datetime(2026, 3, 2, 14, 30, tzinfo=UTC), "heading"),
    ]


def test_event_times_and_their_basis(project):
    project.configure(timezone="Europe/Helsinki")
    project.write("a.md", "---\ndate: 2026-03-02\n---\nFront matter.")
    project.write("b.md", "## 2 March 2026\nHeading.\n\n## Later\nUndated.")
    project.write("2026-03-02-1100.md", "## Plan for 2026-08-01\nName.")
    project.chat("s1", user("Message."))
    (project.root / "agents/main/sessions/s1.jsonl").rename(project.root / "s1.jsonl")
    (project.root / "agents/main/sessions").rmdir()
    project.build()
    found = {
        text: rest
        for text, *rest in project.rows(
            "select text, event_time_basis, strftime(event_time, '%m-%d %H:%M') from chunks"
        )
    }
    assert found.pop("Undated.")[0] == "mtime"
    assert found == {
        "Front matter.": ["front_matter", "03-01 22:00"],
        "Heading.": ["heading", "03-01 22:00"],
        "Name.": ["file_name", "03-02 09:00"],
        "Message.": ["message", "03-02 09:01"],
    }


def test_ids_survive_edits_elsewhere(encoder):
    before = {c["text"]: c["chunk_id"] for c in chunks_of(encoder, "# A\n\n- one\n- two\n")}
    after = {c["text"]: c["chunk_id"] for c in chunks_of(encoder, "# Renamed\n\nNew.\n\n- one!\n- two\n")}
    assert before["two"] == after["two"]


FRAGMENTS = [
    "\n",
    "\n\n",
    "\n- ",
    "\n# ",
    "\n```\n",
    "\n> ",
    "\n1. ",
    " ",
    ". ",
    "word ",
    "antidisestablishment",
    "日本語",
    "é",
    "🙂",
    "x" * 300,
    "a,b;" * 30,
    "<!-- c -->",
    "\n| a | b |\n|-|-|\n",
]


@settings(max_examples=120)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join))
@pytest.mark.slow
def test_every_chunk_fits_the_model_and_lies_at_its_lines(encoder, text):
    tokenizer, lines = encoder.tokenizer(), text.split("\n")
    chunks = chunks_of(encoder, text)
    for chunk in chunks:
        assert chunk["token_count"] == len(tokenizer.encode(encoder.passage_prefix + chunk["embedded_text"])) <= 64
        assert chunk["text"] in "\n".join(lines[chunk["start_line"] - 1 : chunk["end_line"]])
    assert len({chunk["chunk_id"] for chunk in chunks}) == len(chunks)
    if "#" not in text:
        assert sum(chunk["text"].count(letter) for chunk in chunks for letter in "x語🙂") == sum(
            map(text.count, "x語🙂")
        )
