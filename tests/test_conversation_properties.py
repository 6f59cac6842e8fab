import json
import time
import unicodedata
from contextlib import suppress

import pytest
from conversation_samples import ANSWERED, ASKED, SAMPLES, email, mbox, messages, read, spoken
from helpers import jsonl
from hypothesis import given, settings
from hypothesis import strategies as st

from memlens.store.decoding import UnreadableError, tidy

ODD_VALUES = (None, True, -1, 1e300, "", "\ud800", [], [None, [1]], {}, {"type": []})


def reads_or_refuses(folder, name, content):
    with suppress(UnreadableError):
        for message in messages(folder, name, content):
            assert message.role in ("user", "assistant", "system")
            assert isinstance(message.text, str) and isinstance(message.message_id, str)
            assert message.text or message.machine_reason
            assert message.line > 0 and (message.sent_at is None or message.sent_at.tzinfo)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_conversation_reads_the_same_however_it_was_saved(tmp_path, name):
    text = SAMPLES[name]
    forms = [text.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")]
    forms += [text.replace("\n", "\r\n"), unicodedata.normalize("NFD", text), f"\n{text}\n\n"]
    for saved in forms:
        assert [tidy(text) for _, text in spoken(tmp_path, name, saved)] == [ASKED, ANSWERED]


@pytest.mark.parametrize("name", SAMPLES)
def test_another_encoding_is_detected_or_given(tmp_path, name):
    asked = "Кафе сегодня открыто?"
    saved = SAMPLES[name].replace(ASKED, asked).encode("cp1251")
    assert [text for _, text in spoken(tmp_path, name, saved)] == [asked, ANSWERED]
    assert [text for _, text in spoken(tmp_path, name, saved, encoding="cp1251")] == [asked, ANSWERED]


@settings(max_examples=150)
@given(
    name=st.sampled_from(list(SAMPLES)),
    edits=st.lists(st.tuples(st.integers(0, 600), st.integers(0, 30), st.binary(max_size=8)), max_size=3),
    noise=st.binary(max_size=60),
)
def test_any_bytes_are_read_or_refused(tmp_path, name, edits, noise):
    content = bytearray(SAMPLES[name].encode())
    for start, length, inserted in edits:
        content[start % (len(content) + 1) : start % (len(content) + 1) + length] = inserted
    reads_or_refuses(tmp_path, name, bytes(content) if edits else noise)


def with_one_value_replaced(value):
    yield from ODD_VALUES
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for replacement in with_one_value_replaced(value[key]):
            changed = value.copy()
            changed[key] = replacement
            yield changed


@pytest.mark.parametrize("name", [name for name in SAMPLES if ".json" in name])
def test_a_field_of_any_type_is_read_or_refused(tmp_path, name):
    has_lines = name.endswith("l")
    sample = list(map(json.loads, SAMPLES[name].splitlines())) if has_lines else json.loads(SAMPLES[name])
    for changed in with_one_value_replaced(sample):
        rows = changed if has_lines and isinstance(changed, list) else [changed]
        reads_or_refuses(tmp_path, name, "\n".join(map(json.dumps, rows)))


@settings(max_examples=30)
@given(st.lists(st.lists(st.text("abé", min_size=1, max_size=5), min_size=1, max_size=3), min_size=1, max_size=4))
def test_a_message_is_cited_where_it_stands(tmp_path, said):
    texts = ["\n".join(lines) for lines in said]
    files = {
        "_chat.txt": "".join(f"[14/03/26, 09:00:00] Ana: {text}\n" for text in texts),
        "a.vtt": "WEBVTT\n\n" + "".join(f"00:01.000 --> 00:02.000\n<v P{n}>{t}\n\n" for n, t in enumerate(texts)),
        "a.mbox": mbox(*(email(number, "Ana", text) for number, text in enumerate(texts))),
        "a.jsonl": jsonl({"role": "user", "content": text} for text in texts),
    }
    for name, content in files.items():
        found = messages(tmp_path, name, content)
        assert len(found) == len(texts)
        for message, lines in zip(found, said, strict=True):
            cited = "\n".join(content.split("\n")[message.line - 1 : message.end_line or message.line])
            assert all(line in cited for line in lines)


@pytest.mark.parametrize("piece", ["<", "<!--", "<a ", "<v ", " ", "=?", "\n>", "<skill></skill>", "【1†", "\u200e<"])
def test_one_very_long_line_takes_no_long_time(tmp_path, piece):
    long = "x" + piece * (60_000 // len(piece))
    files = {
        name: text.replace(ANSWERED, json.dumps(long)[1:-1] if ".json" in name else long)
        for name, text in SAMPLES.items()
    }
    files["a.eml"] = email(1, "Mira", long, "Content-Type: text/html", subject=long.replace("\n", ""))
    started = time.process_time()
    for name, content in files.items():
        assert read(tmp_path, name, content)[1]
    assert time.process_time() - started < 3
