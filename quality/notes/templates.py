"""The lines of OpenClaw's own templates, known by their hashes."""

import re
from functools import cache
from importlib.resources import files

from ...store.hashing import digest

_WORDS_TO_KNOW_A_LINE = 3


def line_hash(text: str) -> str | None:
    """Of its words alone, since the punctuation of a template changes between releases."""
    words = re.findall(r"\w+", text.lower())
    return digest(words)[:10] if len(words) >= _WORDS_TO_KNOW_A_LINE else None


@cache
def template_lines() -> frozenset[str]:
    """The guidance and examples in USER.md, IDENTITY.md and TOOLS.md. `training/templates.py` writes them."""
    return frozenset((files("memlens.quality.notes") / "template_lines.txt").read_text(encoding="ascii").split())
