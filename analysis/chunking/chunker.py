"""Cut one document into candidate chunks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, tzinfo
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from ...store.hashing import digest
from .note_blocks import COMMENT, Block, code_blocks, note_blocks, undated
from .note_links import aliases, has_facts
from .splitting import Tokenizer, count_tokens, split

if TYPE_CHECKING:
    from ...models.encoder import Encoder

Row = dict[str, Any]
_FROM_DOCUMENT = (
    "document_id",
    "corpus",
    "agent",
    "scope",
    "kind",
    "path",
    "conversation_id",
    "chat_type",
    "channel",
)
_WEAKER_THAN_GIT = ("mtime", "last_updated")
# Search and the audits know one word for a memory that no longer holds.
_NO_LONGER_CURRENT = ("archived", "expired", "deleted", "outdated", "obsolete", "invalidated")


class Chunker:
    def __init__(self, tokenizer: Tokenizer, max_tokens: int, zone: tzinfo, passage_prefix: str = "") -> None:
        self._tokenizer, self._zone = tokenizer, zone
        self._overhead = len(tokenizer.encode(passage_prefix))
        self._budget = max_tokens - self._overhead
        self._prefix = lru_cache(maxsize=1024)(self._measure_prefix)

    @classmethod
    def for_encoder(cls, encoder: "Encoder", max_tokens: int, zone: tzinfo) -> "Chunker":
        return cls(encoder.tokenizer(), min(max_tokens, encoder.max_tokens), zone, encoder.passage_prefix)

    def chunks(self, document: Mapping[str, Any], entries: Iterable[Mapping[str, Any]] = ()) -> Iterator[Row]:
        """`entries` are a conversation's messages or a table's records."""
        for row in self.placed(document, entries):
            row["text_hash"] = digest(row["embedded_text"])
            row["row_hash"] = digest(row)
            yield row

    def placed(self, document: Mapping[str, Any], entries: Iterable[Mapping[str, Any]] = ()) -> Iterator[Row]:
        """As `chunks`, without the hashes by which a warehouse tells what has changed."""
        keywords = tuple(document.get("keywords") or ())
        if document["kind"] == "conversation":
            pieces = self._of_messages(entries, keywords)
        elif document["text"] is None:
            pieces = self._of_records(entries, keywords)
        else:
            pieces = self._of_note(document, keywords)
        shared = {name: document[name] for name in (*_FROM_DOCUMENT, "event_time", "event_time_basis")}
        commit_times = {
            line: run["committed_at"]
            for run in document.get("line_dates") or ()
            for line in range(run["start_line"], run["end_line"] + 1)
        }
        repeats = Counter[str]()
        for position, piece in enumerate(pieces):
            # Neither lines nor headings are in the id, and a message or record keeps its id when its file is renamed.
            identity = digest(piece.pop("entry_key", document["document_id"]), piece["text"])
            repeats[identity] += 1
            row = shared | piece | {"chunk_id": digest(identity, repeats[identity]), "position": position}
            if row["event_time_basis"] in _WEAKER_THAN_GIT and (committed := _committed_at(row, commit_times)):
                row |= {"event_time": committed, "event_time_basis": "git"}
            yield row

    def _of_messages(self, messages: Iterable[Mapping[str, Any]], keywords: tuple[str, ...]) -> Iterator[Row]:
        turn = -1
        for message in messages:
            speaker = message["speaker"]
            turn = message["position"] if message["role"] == "user" else turn
            details = {
                "entry_key": message["message_key"],
                "block": "message",
                "context": speaker or message["role"],
                "start_line": message["line"],
                "end_line": message["end_line"] or message["line"],
                "message_ids": [message["message_id"]],
                "message_position": message["position"],
                "turn": turn,
                **{name: message[name] for name in ("role", "speaker", "channel")},
            }
            if message["sent_at"]:
                details |= {"event_time": message["sent_at"], "event_time_basis": "message"}
            for _, piece in self._pieces(message["text"], speaker or "", keywords):
                yield details | piece

    def _of_records(self, records: Iterable[Mapping[str, Any]], keywords: tuple[str, ...]) -> Iterator[Row]:
        for record in records:
            context = record["title"] or record["speaker"] or ""
            details = {
                "entry_key": record["record_key"],
                "block": "record",
                "context": context,
                "start_line": record["line"],
                "message_ids": [],
                "message_position": record["position"],
                "status": "superseded" if record["status"] in _NO_LONGER_CURRENT else record["status"],
                **{name: record[name] for name in ("end_line", "agent", "scope", "speaker", "importance")},
            }
            if record["written_at"]:
                details |= {"event_time": record["written_at"], "event_time_basis": "record"}
            for _, piece in self._pieces(record["text"], context, keywords):
                yield details | piece

    def _of_note(self, document: Mapping[str, Any], keywords: tuple[str, ...]) -> Iterator[Row]:
        text, body_line, syntax = document["text"], document["body_line"], document.get("syntax", "markdown")
        file_day = None if document["event_time_basis"] in _WEAKER_THAN_GIT else document["event_time"]
        if syntax == "code":
            blocks = list(code_blocks(text, PurePosixPath(document["path"]).suffix.lower()))
        else:
            blocks = list(note_blocks(text, body_line, file_day, self._zone, is_markdown=syntax == "markdown"))
        if body_line > 1:
            keywords += aliases(text)
            if document["description"] or not blocks or has_facts(text):
                blocks.insert(0, _front_matter_block(text, body_line))
        title = (document["title"][:300],) if document["title"] else ()
        for block in blocks:
            headings = block.headings if block.headings[:1] == title else title + block.headings
            details = {
                "block": block.shape,
                "context": " > ".join(headings),
                "message_ids": [],
                "importance": _importance(block.fields.get("importance")),
                "status": block.fields.get("status"),
                "machine_reason": block.machine_reason,
            }
            if block.event_time:
                details |= {"event_time": block.event_time, "event_time_basis": block.event_time_basis}
            context = " > ".join(filter(None, map(undated, headings)))
            line, counted = block.line, 0
            for start, piece in self._pieces(block.text, context, keywords, has_comments=block.shape != "code"):
                line, counted = line + block.text.count("\n", counted, start), start
                yield details | piece | {"start_line": line, "end_line": line + piece["text"].count("\n")}

    def _pieces(
        self, text: str, context: str, keywords: tuple[str, ...], has_comments: bool = False
    ) -> Iterator[tuple[int, Row]]:
        prefix, prefix_tokens = self._prefix(context, keywords)
        # One token spare: byte-pair tokenizers can count a piece differently after a space.
        pieces = list(split(self._tokenizer, text, self._budget - prefix_tokens - 1)) or [(0, 0, 0)]
        for (start, end, count), previous_end in zip(
            pieces, [pieces[0][0], *(end for _, end, _ in pieces)], strict=False
        ):
            body = text[start:end]
            if has_comments and "<!--" in body:
                body = COMMENT.sub("", body).strip()
                count = count_tokens(self._tokenizer, body)
            piece = {
                "text": text[start:end],
                "embedded_text": prefix + body,
                "token_count": self._overhead + prefix_tokens + count,
            }
            yield start, piece | {"piece_count": len(pieces), "leading_space": text[previous_end:start]}

    def _measure_prefix(self, context: str, keywords: tuple[str, ...]) -> tuple[str, int]:
        """The keywords that fit an eighth of a chunk, and the nearest headings that fit a quarter."""
        room, parts = self._budget // 4, []
        if listed := ", ".join(keywords).strip():
            parts.append(f"({self._opening(listed, room // 2)})")
        if context.strip():
            while " > " in context and count_tokens(self._tokenizer, context) > room:
                context = context.partition(" > ")[2]
            parts.append(self._opening(context + ":", room).removesuffix(":") + ":")
        prefix = " ".join(parts)
        return (prefix + " ", count_tokens(self._tokenizer, prefix)) if parts else ("", 0)

    def _opening(self, text: str, tokens: int) -> str:
        start, end, _ = next(split(self._tokenizer, text, max(tokens, 1)))
        return text[start:end]


def _committed_at(chunk: Row, commit_times: Mapping[int, datetime | None]) -> datetime | None:
    """When its newest line was committed. Unknown if one is not committed yet, or all came with an import."""
    lines = range(chunk["start_line"], chunk["end_line"] + 1) if commit_times else ()
    times = [commit_times[line] for line in lines if line in commit_times]
    return max(filter(None, times)) if times and all(times) else None


def _front_matter_block(text: str, body_line: int) -> Block:
    lines = text.split("\n", body_line)[: body_line - 1]
    content = [number for number, line in enumerate(lines) if line.strip("-. \t")] or [0]
    return Block("front_matter", "\n".join(lines[content[0] : content[-1] + 1]), content[0] + 1)


def _importance(written: str | None) -> float | None:
    return min(int(written), 10) / 10 if written and re.fullmatch(r"[0-9]{1,2}", written) else None
