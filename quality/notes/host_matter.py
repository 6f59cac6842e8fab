"""Front matter as hosts read it, which is more forgiving than YAML."""

import json
import re
from typing import Any

from ...sources.parsing.markdown import front_matter
from .model import Note

_BLOCK = re.compile(r"---[ \t]*\n.*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_BARE_VALUE = re.compile(r"(?m)^([\w-]+): +([^\s\"'|>\[].*)$")
_MEANT_AS_A_BLOCK = re.compile(r"\s*---[ \t]*\n[\w-]+:")


def host_fields(note: Note) -> dict[str, Any]:
    """By key, in lower case. A value with a colon or a star needs no quotes, but the block must open the file."""
    if not (block := _BLOCK.match(note.text)):
        return {}
    quoted = _BARE_VALUE.sub(lambda match: f"{match[1]}: {json.dumps(match[2].strip())}", block[0])
    return front_matter(block[0]).fields or front_matter(quoted).fields


def why_ignored(note: Note) -> str | None:
    """Say why a host makes nothing of front matter that is there."""
    if (
        host_fields(note)
        or not _MEANT_AS_A_BLOCK.match(note.text)
        or (front_matter(note.text.lstrip()).end and _BLOCK.match(note.text))
    ):
        return None
    if not note.text.startswith("---"):
        return "Its front matter does not start on the first line."
    return "Its front matter is not valid YAML." if _BLOCK.match(note.text) else "Its front matter is never closed."


def globs_of(fields: dict[str, Any], key: str) -> list[str]:
    """They are a list, or one text with commas outside its braces."""
    given = fields.get(key, [])
    texts = (text for text in (given if isinstance(given, list) else [given]) if isinstance(text, str))
    return [glob for text in texts for part in re.split(r",(?![^{]*})", text) if (glob := part.strip(" \"'[]"))]
