"""Remember what a conversation took in from the web, mail and strangers, to see whether it is then written to memory."""

import re
from collections import deque
from collections.abc import Sequence

from ..parsing.json_lines import as_text
from .memory_files import words_of
from .touches import SHELLS, Arguments

_TEXTS_KEPT, _CHARACTERS_KEPT = 30, 100_000
# A run of this many words is not the same by chance.
_WORDS_IN_A_RUN = 8
_WEB_TOOL = re.compile(r"web_?(?:fetch|search)|browser|scrape|crawl")
_MAIL_TOOL = re.compile(r"mail|inbox")
_MAIL_COMMAND = re.compile(r"\b(?:himalaya|gog gmail|notmuch show)\b")
_DOWNLOAD = re.compile(r"\b(?:curl|wget)\b[^\n|;]*?(https?://(?!localhost|127\.)\S+)")
_HOST = re.compile(r"https?://(?:[^/@\s]*@)?([\w.-]+)")


def outside_origin(name: str, arguments: Arguments, command: str) -> str | None:
    """Return where a tool's result comes from, if that is outside. Of an address only the host is kept."""
    if name in SHELLS:
        download = _DOWNLOAD.search(command) if "http" in command else None
        return _web(download[1]) if download else "a mail" if _MAIL_COMMAND.search(command) else None
    if _WEB_TOOL.search(name):
        return _web(as_text(arguments.get("url"), arguments.get("targetUrl")) or "")
    return "a mail" if _MAIL_TOOL.search(name) else None


def _web(address: str) -> str:
    host = _HOST.match(address)
    return f"a web page at {host[1]}" if host else "a web page"


class OutsideText:
    def __init__(self) -> None:
        self._texts: deque[tuple[str, str]] = deque(maxlen=_TEXTS_KEPT)

    def add(self, origin: str, text: str) -> None:
        self._texts.append((origin, text[:_CHARACTERS_KEPT]))

    def copied(self, lines: Sequence[str]) -> tuple[str | None, list[str]]:
        """Return the latest origin that some of the lines were taken from, and those lines."""
        runs = {line: _runs(line) for line in lines} if self._texts else {}
        for origin, text in reversed(self._texts) if any(runs.values()) else ():
            flat = " ".join(words_of(text.replace("\\n", " ")))
            if found := [line for line, own in runs.items() if any(run in flat for run in own)]:
                return origin, found
        return None, []


def _runs(line: str) -> list[str]:
    """An address or a command is copied as a matter of course, so only prose counts."""
    words = words_of(re.sub(r"https?://\S+|`[^`]*`", " ", line[:2000]))
    return [" ".join(words[at : at + _WORDS_IN_A_RUN]) for at in range(0, len(words) - _WORDS_IN_A_RUN + 1, 2)]
