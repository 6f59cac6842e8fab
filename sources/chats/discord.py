"""A channel that DiscordChatExporter saved as JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from ..conversations import conversation, forwarded
from ..parsing.json_files import json_items
from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text
from ..parsing.times import parse_time
from ..records import Document, Message, Reader, Source

_OPENING = re.compile(r'\s*\{\s*"guild"\s*:\s*\{')
_CHAT_TYPES = {"DirectTextChat": "direct", "DirectGroupTextChat": "group"}
_SPOKEN = ("Default", "Reply", "20", "23")  # The last two answer a command.


def recognises(source: Source) -> bool:
    return source.suffix == ".json" and bool(_OPENING.match(source.head)) and '"channel"' in source.head


def _messages(source: Source, items: Iterable[tuple[int, Any]], left_out: Counter[str]) -> Iterator[Message]:
    for line, item in items:
        fields = as_object(item)
        author, text = as_object(fields.get("author")), as_string(fields.get("content")).strip()
        if as_text(fields.get("type"), "Default") not in _SPOKEN or not fields.get("id"):
            left_out["service_notice"] += 1
            continue
        if author.get("isBot"):  # A person's embeds are previews of their links.
            embeds = map(as_object, as_list(fields.get("embeds")))
            text = "\n".join(
                filter(None, [text, *(as_string(one.get(key)) for one in embeds for key in ("title", "description"))])
            )
        left_out["attachment"] += len(as_list(fields.get("attachments")))
        yield (
            message := Message(
                str(fields["id"]),
                "user",
                text,
                line,
                parse_time(fields.get("timestamp"), source.timezone),
                speaker=as_text(author.get("nickname"), author.get("name")),
                speaker_id=as_text(author.get("id")),
                is_bot=author.get("isBot") is True,
                machine_reason=None if text else "no_text",
            )
        )
        # Discord does not say who wrote a forwarded message.
        if passed_on := as_string(as_object(fields.get("forwardedMessage")).get("content")).strip():
            yield forwarded(message, passed_on, None)


def read(source: Source) -> Iterator[Document]:
    beside: Record = {}
    items, left_out = json_items(source, "messages", beside), Counter[str]()
    first = list(islice(items, 1))  # By then the fields above the messages have been read.
    channel = as_object(beside.get("channel"))
    chat_type = _CHAT_TYPES.get(as_string(channel.get("type")), "channel")
    # The export does not say who could read a channel, so only the setting shares it.
    yield conversation(
        source,
        _messages(source, chain(first, items), left_out),
        left_out,
        "private" if chat_type == "direct" else source.corpus.scope or "private",
        title=as_text(channel.get("name")),
        conversation_id=f"discord:{as_text(channel.get('id')) or source.path}",
        chat_type=chat_type,
        channel="discord",
    )


READER = Reader("discord", recognises, read)
