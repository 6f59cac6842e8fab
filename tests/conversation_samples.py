"""Invented exports of assistants and chat services, and a way to read one without a warehouse."""

import json
from datetime import timedelta

from helpers import START, jsonl

from memlens.sources.readers import reader_for
from memlens.sources.records import Message, Source
from memlens.store.settings.corpus import Corpus

EPOCH = int(START.timestamp())


def at(minute):
    return (START + timedelta(minutes=minute)).isoformat()


def read(folder, name, content, **settings):
    """The source, and its documents with their entries in lists."""
    file = folder / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    source = Source(file, name, Corpus(path=str(folder), **settings), "main", root=folder)
    reader = reader_for(source)
    documents = []
    for document in reader.read(source) if reader else ():
        document.entries = list(document.entries)
        documents.append(document)
    return source, documents


def messages(folder, name, content, **settings):
    entries = [entry for document in read(folder, name, content, **settings)[1] for entry in document.entries]
    return [entry for entry in entries if isinstance(entry, Message) and entry.is_active]


def spoken(folder, name, content, **settings):
    found = messages(folder, name, content, **settings)
    return [(message.speaker or message.role, message.text) for message in found if not message.machine_reason]


def code_row(number, role, content, parent=None, session="c1", **fields):
    link = {"uuid": f"u{number}", "parentUuid": f"u{parent or number - 1}", "sessionId": session}
    return {"type": role, **link, "timestamp": at(number), "message": {"role": role, "content": content}, **fields}


def codex_row(kind, **payload):
    return {"timestamp": at(0), "type": kind, "payload": payload}


def codex_says(role, text):
    block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
    return codex_row("response_item", type="message", role=role, content=[block])


def gpt_node(parent, role, *parts, minute=0, content=None, **fields):
    content = content or {"content_type": "text", "parts": parts}
    message = {"author": {"role": role}, "create_time": EPOCH + 60 * minute, "content": content, **fields}
    return {"parent": parent, "message": message}


def gpt_export(nodes, **fields):
    mapping = {"root": {"parent": None, "message": None}, **nodes}
    return json.dumps([{"id": "g1", "title": "Kiln", "mapping": mapping, **fields}], ensure_ascii=False)


def claude_says(number, sender, text, parent=0, **fields):
    link = {"uuid": f"m{number}", "parent_message_uuid": f"m{parent}"}
    return {**link, "sender": sender, "created_at": at(number), "content": [{"type": "text", "text": text}], **fields}


def claude_export(*said):
    return json.dumps([{"uuid": "k1", "name": "Kiln", "chat_messages": said}], ensure_ascii=False)


def slack_post(minute, user, text, thread=None, **fields):
    reply = {} if thread is None else {"thread_ts": f"{EPOCH + 60 * thread}.000100"}
    return {"type": "message", "user": user, "ts": f"{EPOCH + 60 * minute}.000100", "text": text, **reply, **fields}


def telegram_says(number, name, sender, text, **fields):
    sent = {"date_unixtime": str(EPOCH + number), "from": name, "from_id": f"user{sender}"}
    return {"id": number, "type": "message", **sent, "text": text, **fields}


def email(number, sender, body, *headers, subject="Glaze"):
    head = [
        f"From: {sender} <{sender.lower()}@example.org>",
        f"Subject: {subject}",
        f"Message-ID: <{number}@example.org>",
    ]
    return "\n".join([*head, f"Date: Mon, 2 Mar 2026 10:{number:02}:00 +0100", *headers, "", body, ""])


def mbox(*mails):
    return "".join(f"From someone@example.org Mon Mar  2 09:00:00 2026\n{mail}\n" for mail in mails)


ASKED, ANSWERED = "Is Zoë’s café open?", "Yes, until six."
_CHAT = [{"role": "user", "content": ASKED, "timestamp": at(1)}, {"role": "assistant", "content": ANSWERED}]
_TELEGRAM = [telegram_says(1, "Mira", 7, ASKED), telegram_says(2, "Tomas", 8, [ANSWERED])]
SAMPLES = {
    "c1.jsonl": jsonl([code_row(1, "user", ASKED), code_row(2, "assistant", [{"type": "text", "text": ANSWERED}])]),
    "rollout-1.jsonl": jsonl(
        [codex_row("session_meta", id="t1"), codex_says("user", ASKED), codex_says("assistant", ANSWERED)]
    ),
    "chatgpt.json": gpt_export({"a": gpt_node("root", "user", ASKED), "b": gpt_node("a", "assistant", ANSWERED)}),
    "claude.json": claude_export(claude_says(1, "human", ASKED), claude_says(2, "assistant", ANSWERED, 1)),
    "chat.json": json.dumps({"messages": _CHAT}, ensure_ascii=False),
    "chat.jsonl": jsonl(_CHAT),
    "2026-03-02.json": json.dumps([slack_post(1, "U1", ASKED), slack_post(2, "U2", ANSWERED)], ensure_ascii=False),
    "result.json": json.dumps({"type": "private_group", "id": 5, "messages": _TELEGRAM}, ensure_ascii=False),
    "_chat.txt": f"[14/03/2026, 09:00:05] Mira: {ASKED}\n[14/03/2026, 09:01:00] Tomas: {ANSWERED}\n",
    "call.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n<v Mira>{ASKED}</v>\n\n00:03.000 --> 00:04.000\n<v Tomas>{ANSWERED}\n",
    "call.srt": f"1\n00:00:01,000 --> 00:00:02,000\nMira: {ASKED}\n\n2\n00:00:03,000 --> 00:00:04,000\nTomas: {ANSWERED}\n",
    "mail.mbox": mbox(
        email(1, "Mira", ASKED, subject=""),
        email(2, "Tomas", f"{ANSWERED}\n\n> {ASKED}", "In-Reply-To: <1@example.org>"),
    ),
}
