import random
import time

import polars as pl
import pytest
from helpers import assistant, user
from secret_samples import invent

from memlens.store.cleaning.redaction import redact, redact_column


@pytest.mark.parametrize("seed", range(25))
def test_every_kind_is_caught_and_named_and_lines_are_kept(seed):
    for kind, (text, secret) in invent(random.Random(seed)).items():
        cleaned, found = redact(f"First line.\n{text}\nLast line.")
        assert secret not in cleaned, kind
        assert found == [(kind, 1)]
        assert cleaned.count("\n") == text.count("\n") + 2 and cleaned.endswith("Last line.")


@pytest.mark.parametrize(
    "text",
    [
        "Fixed in commit 3f786850e387550fdab836ed7e6dc881de23001b.",
        "Session 123e4567-e89b-12d3-a456-426614174000 was reset.",
        "sk-learn-pipeline-notes-for-the-team and task-0123456789012345678901234",
        "The password is stored in 1Password. The password was changed yesterday.",
        "**Password Protection:** use a password manager: Tools like KeePass help.",
        "password = os.environ['DB_PASSWORD']; api_key = ${OPENAI_API_KEY}; token: <your-token>",
        "password: required\nmax_tokens = 4096\ntoken = get_access_token()",
        "postgres://app:${PASSWORD}@localhost:5432/shop and https://example.com:8080/a@b",
        "The secret is consistency. Key takeaway: well-documented-processes.",
        "[REDACTED:password] and password: [REDACTED:password]",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == (text, [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[32mghp_" + "aB3dE6gH9" * 4 + "\x1b[0m.", "\x1b[32m[REDACTED:github_token]\x1b[0m."),
        ("\x1b[01;31mpassword\x1b[m\x1b[K=hunter22", "\x1b[01;31mpassword\x1b[m\x1b[K=[REDACTED:password]"),
        ("My\xa0password\xa0is\xa0hunter22", "My\xa0password\xa0is\xa0[REDACTED:password]"),
        ("Bearer\xa0aB3dE6gH9aB3dE6gH9", "Bearer\xa0[REDACTED:authorization_header]"),
    ],
)
def test_a_secret_copied_from_a_terminal_or_a_page_is_caught(text, expected):
    assert redact(text)[0] == expected
    assert redact_column(pl.Series([None, text]))[0].to_list() == [None, expected]


@pytest.mark.parametrize("unit", ["sk-", "eyJ", "password ", "://a:", "token=", "-----BEGIN PRIVATE KEY-----", "M."])
def test_repetitive_text_takes_no_quadratic_time(unit):
    started = time.process_time()
    redact(unit * (200_000 // len(unit)))
    assert time.process_time() - started < 10


def test_no_secret_reaches_any_file_in_the_home(project):
    in_notes, in_chats = (invent(random.Random(seed)) for seed in (1, 2))
    token = in_notes["github_token"]
    project.write(
        "a.md",
        f"---\ntitle: '{token[0]}'\n---\n"
        + "\n\n".join(f"# {t}\n\n{t}" for t, _ in in_notes.values() if "\n" not in t),
    )
    project.write("key.md", in_notes["private_key"][0])
    project.write("broken.jsonl", '{"type": "session", "id": "x"}\n' + token[0])
    project.chat("s1", *(turn(text) for text, _ in in_chats.values() for turn in (user, assistant)))
    project.configure(search={"log_queries": True})
    project.run()
    hit = project.memory().search(token[0])[0]
    project.memory().feedback(token[0], hit.chunk_id, "bad", note=token[0])
    project.run()
    for kind, (_, secret) in [*in_notes.items(), *in_chats.items()]:
        assert project.files_holding(secret) == [], kind
    assert set(project.column("select secret_kind from redactions")) == set(in_notes)
