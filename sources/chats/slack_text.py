"""The words of a Slack message, with mentions and links written out."""

import re
from collections.abc import Iterator, Mapping

from ..parsing.json_lines import Record, as_list, as_object, as_string, as_text

_MARKUP = re.compile(r"<([^<>|\s]+)(?:\|([^<>]*))?>")
_REFERENCES = {"user": ("@", "user_id"), "channel": ("#", "channel_id"), "broadcast": ("!", "range")}
_INLINE = ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
_NO_FALLBACK = "This content can't be displayed."


def text_of(message: Record, names: Mapping[str, str]) -> str:
    """`names` holds people and channels by id."""
    text = as_string(message.get("text"))
    text = "" if text == _NO_FALLBACK else text
    if not text or message.get("bot_id"):
        # An app's `text` is often only the line for notifications.
        text = max(text, _block_text(message.get("blocks")), key=len)
    written = "\n".join(filter(None, [text, *_attached(message)]))

    def spell(markup: re.Match[str]) -> str:
        target, label = markup[1], markup[2]
        if target[0] in "@#":
            return target[0] + (names.get(target[1:]) or label or target[1:]).lstrip("@")
        if target[0] == "!":
            return label or "@" + target[1:].partition("^")[0]
        # The address of an uploaded file can carry a token.
        target = target.partition("?")[0] if "files.slack.com/" in target else target
        return target if not label else label if target.endswith(label) else f"{label} ({target})"

    return _MARKUP.sub(spell, written).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def shared_in(message: Record) -> list[Record]:
    """Return the messages that it forwards, each with the fields of a message."""
    shared = [
        one
        for one in map(as_object, as_list(message.get("attachments")))
        if one.get("is_share") or one.get("is_msg_unfurl")
    ]
    blocks = (
        as_object(as_object(next(iter(as_list(one.get("message_blocks"))), None)).get("message")).get("blocks")
        for one in shared
    )
    return [{**one, "blocks": own} for one, own in zip(shared, blocks, strict=True)]


def _attached(message: Record) -> Iterator[str]:
    """Previews of links and of other messages are somebody else's words."""
    for attachment in map(as_object, as_list(message.get("attachments"))):
        if not any(map(attachment.get, ("from_url", "original_url", "is_share", "is_msg_unfurl"))):
            lines = [as_string(attachment.get(name)) for name in ("pretext", "title", "text")]
            for field in map(as_object, as_list(attachment.get("fields"))):
                lines.append(": ".join(filter(None, (as_text(field.get("title")), as_text(field.get("value"))))))
            lines.append(_block_text(attachment.get("blocks")))
            yield "\n".join(filter(None, lines)) or as_string(attachment.get("fallback"))


def _block_text(block: object, depth: int = 0) -> str:
    if depth > 20 or not isinstance(block, list | dict):
        return as_string(block)
    if isinstance(block, list):
        return "\n".join(filter(None, (_block_text(child, depth + 1) for child in block)))
    kind = as_string(block.get("type"))
    if kind in _REFERENCES:
        sign, key = _REFERENCES[kind]
        return f"<{sign}{as_string(block.get(key))}>"
    if kind in _INLINE:
        return "".join(_block_text(child, depth + 1) for child in as_list(block.get("elements")))
    if kind == "link":
        return f"<{as_string(block.get('url'))}|{as_string(block.get('text'))}>"
    if kind == "text":
        return as_string(block.get("text")).replace("&", "&amp;").replace("<", "&lt;")
    children = [block.get(key) for key in ("text", "fields", "elements")]
    return "" if kind == "actions" else _block_text(children, depth + 1)
