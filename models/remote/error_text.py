"""What a model's server or program said of a failure, made safe to show."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...store.cleaning.redaction import redacted

_MAX_CHARACTERS = 300
_QUOTATION_WORDS = 3
_WORD = re.compile(r"[^\W_]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")


def explanation(body: str, sent: Iterable[str], key: str | None = None) -> str:
    """Return a sentence to append to an error, or nothing. It stops where the body starts to quote the request."""
    message = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else " ", message_in(body))
    message = " ".join("".join(letter if letter.isprintable() else " " for letter in message).split())
    if key:
        # A server may also show only a key's two ends.
        message = re.sub(rf"\S*(?:{re.escape(key[:6])}|{re.escape(key[-4:])})\S*", "[key]", message)
    message = redacted(message)
    end = min(_start_of_quotation(message, sent), _MAX_CHARACTERS)
    if not (shown := message[:end].rstrip(" .")):
        return ""
    return f' It said: "{shown}{" …" if end < len(message) else ""}".'


def message_in(body: str) -> str:
    """Return the message of a JSON error in any of the usual shapes, or a plain body. A web page has none."""
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        return "" if body.lstrip().startswith(("<", "{", "[")) else body
    while not isinstance(value, str):
        match value:
            case [first, *_]:
                value = first
            case dict():
                value = next((value[name] for name in ("error", "message", "detail", "msg") if value.get(name)), "")
            case _:
                value = ""
    return value


def texts_in(request: Any) -> Iterator[str]:
    """Yield the texts in the body of a chat or embedding request."""
    yield from request.get("input", [])
    for message in request.get("messages", []):
        yield message["content"]


def _start_of_quotation(message: str, sent: Iterable[str]) -> int:
    """Find the first run of words, long word or quoted word that a sent text also holds."""
    texts = [f" {' '.join(_WORD.findall(_ESCAPE.sub(' ', text).casefold()))} " for text in sent]
    words = list(_WORD.finditer(message))
    for number, word in enumerate(words):
        run = [other[0].casefold() for other in words[number : number + _QUOTATION_WORDS]]
        is_quoted = word.start() > 0 and message[word.start() - 1] in "\"'`“"
        is_rare = len(word[0]) > 12 or not word[0].isascii() or not (word[0].isalpha() or word[0].isdigit())
        for text in texts:
            has_run = len(run) > 1 and f" {' '.join(run)} " in text
            is_whole_text = bool(text.strip()) and f" {' '.join(run)} ".startswith(text)
            if has_run or is_whole_text or (is_quoted and f" {run[0]} " in text) or (is_rare and run[0] in text):
                return word.start()
    return len(message)
