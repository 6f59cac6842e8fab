"""The commands that a person types in a chat. No model takes part."""

import re
import time
from dataclasses import dataclass, replace
from typing import Any

from ...analysis.citations import cited_blocks
from ...analysis.search import RELEVANT_SCORE
from ...analysis.search.hits import citation_of, plain_hit
from ...analysis.search.ranking import Candidate, coverage
from ...models.words import content_words
from ...quality.linter.rule import counted, excerpt
from ...query import Hit, Memory
from ...query.memory import reader_of
from ...sources.writing.curated import curated_kind
from ...store.errors import MemlensError, UsageError
from ...store.serialising import day_of
from ...store.settings.declared import CURATED, Hosts
from .about_me import about_me
from .audience import Context
from .sessions import Caller, Chat, Sessions
from .turn import failing_search

_DESTRUCTIVE = ("forget", "correct")
_RATINGS = {"+": "good", "-": "bad", "~": "neutral"}
_HITS, _FINDINGS, _CONFIRM_WITHIN_MINUTES = 5, 3, 5


@dataclass(frozen=True)
class _Pending:
    command: str
    card_id: str | None
    blocks: list[dict[str, Any]]
    replacement: str | None
    shown_at: float


def run(sessions: Sessions, caller: Caller, context: Context, name: str, text: str) -> str:
    if name == "me":
        return about_me(sessions, caller, context, text)
    if refusal := _refusal(sessions.settings.hosts, context, name):
        return refusal
    memory, chat, text = sessions.memory_of(caller), sessions.chat(caller), text.strip()
    try:
        if name == "memory":
            return _search(memory, chat, text)
        if name == "mf":
            return _rate(memory, chat, text)
        if name == "memlens":
            return _status(sessions, caller)
        if text.lower() == "confirm":
            return _carry_out(sessions.memory(caller.agent, "owner"), chat, name)
        return _propose(memory, chat, name, text)
    except MemlensError as error:
        # An error can name the home's path, or a corpus that others may not know of.
        return (
            str(error)
            if caller.audience == "owner" or isinstance(error, _AskAgainError)
            else "memlens cannot do that here."
        )


class _AskAgainError(UsageError):
    """Its message tells only how to use a command, and so is for anybody."""


def _refusal(hosts: Hosts, context: Context, name: str) -> str | None:
    if hosts.command_allow_list:
        if context.is_sender_in(hosts.command_allow_list):
            return None
        if name not in _DESTRUCTIVE and context.is_chat_in(hosts.command_allow_list):
            return None
        return f"/{name} is refused: {context.channel}:{context.sender_id} is not in `hosts.command_allow_list`."
    if context.chat_type() != "direct":
        return f"/{name} is refused: it works only in a direct chat."
    if name in _DESTRUCTIVE and not context.is_owner(hosts):
        return f"/{name} is refused: only the owner may use it."
    return None


def _search(memory: Memory, chat: Chat, text: str) -> str:
    # Phones turn two hyphens into a dash.
    query, explains = re.subn(r"(?:^|\s)(?:--|—|–)explain\b", "", text)
    if not query.strip():
        raise _AskAgainError("Send /memory and what to look for. Add --explain to see why each hit ranks.")
    chat.query, chat.hits = query.strip(), []
    chat.hits = memory.search(chat.query, _HITS, min_score=RELEVANT_SCORE, explain=bool(explains))
    if not chat.hits:
        return "Nothing in memory fits that."
    listed = [_described(number, hit) for number, hit in enumerate(chat.hits, 1)]
    return "\n\n".join([*listed, "Rate the first with /mf + or /mf -, and another with its number: /mf + 2."])


def _described(number: int, hit: Hit) -> str:
    lines = [f"{number}. {excerpt(hit.text, 400)}", f"{hit.citation}, {day_of(vars(hit))}, score {hit.score:.2f}"]
    if hit.explanation:
        lines.append(", ".join(f"{part} {value:+.1f}" for part, value in hit.explanation.items() if abs(value) >= 0.05))
    return "\n".join(lines)


def _numbered(chat: Chat, number: str) -> Hit:
    if not 1 <= int(number) <= len(chat.hits):
        raise _AskAgainError(
            f"Your last /memory had {counted(len(chat.hits), 'hit')}. Search first, and then give a number."
        )
    return chat.hits[int(number) - 1]


def _rate(memory: Memory, chat: Chat, text: str) -> str:
    if not (match := re.fullmatch(r"([-+~])\s*(\d{1,2}\b)?\s*(.*)", text, re.DOTALL)):
        raise _AskAgainError("Send /mf + for a good hit, /mf - for a bad one or /mf ~ for neither, after a /memory.")
    hit = _numbered(chat, match[2] or "1")
    memory.feedback(chat.query, hit.chunk_id, _RATINGS[match[1]], match[3] or None)
    return f"Rated {hit.citation} as {_RATINGS[match[1]]}."


def _status(sessions: Sessions, caller: Caller) -> str:
    memory = sessions.memory_of(caller)
    status = memory.status()
    chunks = sum(corpus["chunks"] for corpus in status["corpora"])
    lines = [f"{counted(chunks, 'passage')} of memory, last read on {status['published_at']:%Y-%m-%d at %H:%M} UTC."]
    # A finding quotes what should not be there, such as a salary in a shared note.
    if caller.audience == "owner":
        groups = memory.findings.groups(tier="sure")
        lines += filter(None, [failing_search(sessions, caller)])
        lines.append(
            f"{counted(len(groups), 'decision')} to make" + (", the most harmful first:" if len(groups) else ".")
        )
        lines += [f"- {row['cause']} ({row['example']})" for row in groups.head(_FINDINGS).to_dicts()]
    return "\n".join(lines)


def _propose(memory: Memory, chat: Chat, command: str, text: str) -> str:
    chat.pending, replacement = None, None
    if command == "correct":
        if not (match := re.fullmatch(r"(.+?)\s*(?:->|=>|→)\s*(.+)|(\d{1,2})\s+(.+)", text, re.DOTALL)):
            raise _AskAgainError("Send /correct OLD WORDS -> NEW TEXT, or after a /memory: /correct 1 NEW TEXT.")
        text, replacement = match[1] or match[3], match[2] or match[4]
    if not text:
        raise _AskAgainError("Send /forget and what to forget, or after a /memory a hit's number.")
    if re.fullmatch(r"\d{1,2}", text):
        hit, query = _numbered(chat, text), chat.query
    elif cited := _cited(memory, text):
        hit, query = cited, ""
    elif found := memory.search(text, 1, min_score=RELEVANT_SCORE):
        hit, query = found[0], text
    else:
        return "Nothing in memory fits that."
    blocks = _meant(cited_blocks(reader_of(memory).view(), hit.citation), query)
    # Of a long attachment, only the lines that were shown go.
    item_id = hit.item_id if curated_kind(vars(hit)) in ("card", "claim") else None
    chat.pending = _Pending(command, item_id, blocks, replacement, time.monotonic())
    lines = ["This will no longer be served:", *(f"{excerpt(row['text'], 600)} ({citation_of(row)})" for row in blocks)]
    lines += [f"A card will say instead: {excerpt(replacement, 600)}"] if replacement else []
    return "\n".join([*lines, f"Send /{command} confirm within {_CONFIRM_WITHIN_MINUTES} minutes to do it."])


def _cited(memory: Memory, text: str) -> Hit | None:
    """An alert names a card by its id, and a line by its citation."""
    citation = f"{CURATED}:cards/{text}" if re.fullmatch(r"c[\da-f]{15}", text) else text
    try:
        blocks = cited_blocks(reader_of(memory).view(), citation) if re.search(r":\d|^curated:", citation) else []
    except UsageError:
        return None
    return replace(plain_hit(Candidate(blocks[0], 0, 0, 0), explain=False), citation=citation) if blocks else None


def _meant(blocks: list[dict[str, Any]], query: str) -> list[dict[str, Any]]:
    """A hit comes with its neighbours, which are not to go with it."""
    shares = [coverage(content_words(query), block["text"]) for block in blocks]
    return [block for block, share in zip(blocks, shares, strict=True) if share == max(shares)]


def _carry_out(memory: Memory, chat: Chat, command: str) -> str:
    pending, chat.pending = chat.pending, None
    if not pending or pending.command != command or time.monotonic() - pending.shown_at > 60 * _CONFIRM_WITHIN_MINUTES:
        raise _AskAgainError(f"Nothing is waiting to be confirmed. Send /{command} again.")
    reason = f"/{command} in a chat"
    if pending.card_id:
        if pending.replacement:
            memory.cards.correct(pending.card_id, pending.replacement, reason=reason)
            return "Corrected."
        memory.knowledge.forget(pending.card_id, reason=reason)
        return f"Forgotten. `memlens cards restore {pending.card_id}` brings it back."
    # The card comes first, so that a refused one leaves the old text in place.
    if pending.replacement:
        memory.cards.remember(pending.replacement, scope=pending.blocks[0]["scope"], reason=reason)
    for block in pending.blocks:
        memory.cards.forget_chunk(block["chunk_id"], reason)
    done = "Corrected" if pending.replacement else "Forgotten"
    return f"{done}. memlens never edits a source, so {pending.blocks[0]['path']} still has the old text, and the agent may read it there."
