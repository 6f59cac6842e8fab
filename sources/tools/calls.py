"""Pair each tool call of a conversation with its result, which comes in a later row."""

import json
import posixpath
import re
import shlex
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ..parsing.json_lines import as_list, as_object, as_string, as_text
from ..records import ToolCall
from ..writing.rows import label
from .memory_files import clean_lines, fingerprints
from .outcomes import Result, outcome_of, signature_of
from .outside_text import OutsideText, outside_origin
from .shell import by_shell
from .touches import FILE_READERS, SHELLS, Arguments, Touch, by_tool, path_in

Entry = TypeVar("Entry")
_ENTRIES_HELD = 300
_MAX_PATH_CHARACTERS, _MAX_ATTEMPT_CHARACTERS, _CALLS_AFTER_A_FAILURE = 500, 200, 3
_LINE_NUMBER = re.compile(r"^ *\d+[→\t]", re.MULTILINE)
_PLACE_OF_A_MATCH = re.compile(r"(?m)^(?:\S+\.\w+:)?(?:\d+:)?")
_MOST_RETURNED_CHARACTERS = 20_000
_NO_MATCHES = re.compile(r"\s*(?:No (?:matches|files|relevant memories|results)\b.*)?\s*", re.IGNORECASE)


@dataclass(slots=True)
class _Open:
    call: ToolCall
    name: str
    arguments: Arguments
    command: str
    touches: list[Touch]


class CallLog:
    """A reader tells it of calls and results, and passes its entries through `settled`."""

    def __init__(self) -> None:
        self.folder: str | None = None
        """Where the conversation's relative paths start."""
        self.outside = OutsideText()
        self._open: dict[str, _Open] = {}
        self._calls_to_note: dict[str, int] = {}
        self._known_lines: dict[str, list[str]] = {}

    def begin(self, call_id: str | None, call: ToolCall, arguments: Arguments) -> None:
        name, path = call.name.lower(), path_in(arguments)
        command = _command(arguments) if name in SHELLS else ""
        touches = list(by_shell(command) if command else by_tool(name, arguments, path))
        path = path or next((touch.path for touch in touches), None)
        call.path = path and self._absolute(path)
        if touches:
            call.details = json.dumps([self._event(touch, None, "unknown") for touch in touches])
        if call_id:
            self._open[call_id] = _Open(call, name, arguments, command, touches)

    def end(self, call_id: str | None, result: Result) -> None:
        if not (opened := self._open.pop(call_id or "", None)):
            return
        call = opened.call
        call.outcome, call.error = outcome_of(result, opened.name in SHELLS or opened.name in FILE_READERS)
        if call.error:
            call.signature = signature_of(call.error)
            self._calls_to_note[opened.name] = _CALLS_AFTER_A_FAILURE + 1
        if self._calls_to_note.get(opened.name):
            self._calls_to_note[opened.name] -= 1
            call.attempt = _attempt(opened)
        if opened.touches:
            call.details = json.dumps([self._event(touch, result, call.outcome) for touch in opened.touches])
        elif call.outcome == "ok" and (origin := outside_origin(opened.name, opened.arguments, opened.command)):
            self.outside.add(origin, result.text)

    def name_of(self, call_id: str | None) -> str | None:
        opened = self._open.get(call_id or "")
        return opened.name if opened else None

    def settled(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        """Hold entries back while a call awaits its result. The last one is held too, so that it can still be added to."""
        held: deque[Entry] = deque()
        for entry in entries:
            held.append(entry)
            while len(held) > 1:
                if self._open and held[0] is next(iter(self._open.values())).call:
                    if len(held) <= _ENTRIES_HELD:
                        break
                    del self._open[next(iter(self._open))]
                yield held.popleft()
        yield from held

    def _absolute(self, path: str) -> str:
        if self.folder and not re.match(r"[/~$]|[A-Za-z]:[\\/]", path):
            path = posixpath.normpath(posixpath.join(self.folder.replace("\\", "/"), path))
        return _safe(path, _MAX_PATH_CHARACTERS)

    def _event(self, touch: Touch, result: Result | None, outcome: str) -> dict[str, Any]:
        """Return the fields of a row of `memory_events`."""
        path = touch.path and self._absolute(touch.path)
        event: dict[str, Any] = {"action": touch.action, "via": touch.via, "path": path}
        if touch.action in ("write", "edit"):
            return event | self._change(touch, path or "", result, outcome)
        if result and outcome == "ok" and touch.action == "search":
            event["hit_count"] = _hit_count(result)
            event["lines_returned"] = fingerprints(clean_lines(_returned(result)))
        elif result and outcome == "ok" and path and touch.via == "file_tool":
            self._known_lines[path] = fingerprints(clean_lines(_LINE_NUMBER.sub("", result.text)))
        return event

    def _change(self, touch: Touch, path: str, result: Result | None, outcome: str) -> dict[str, Any]:
        lines = clean_lines(touch.added)
        new, old = fingerprints(lines), fingerprints(clean_lines(touch.removed))
        if touch.action == "write" and touch.added:
            # Claude Code returns the file as it was. Otherwise it is known only from an earlier read.
            original = as_string(result.details.get("originalFile")) if result else ""
            old = fingerprints(clean_lines(original)) if original else self._known_lines.get(path, [])
            if outcome == "ok":
                self._known_lines[path] = new
        stayed = set(old).intersection(new)
        origin, copied = self.outside.copied(lines) if result else (None, [])
        return {
            "lines_written": [one for one in new if one not in stayed],
            "lines_removed": [one for one in old if one not in stayed],
            "is_new_file": bool(result and result.text.startswith("File created successfully")),
            "copied_from": label(origin),
            "lines_copied": [one for one in fingerprints(copied) if one not in stayed],
        }


def _command(arguments: Arguments) -> str:
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):  # Codex passes `bash -lc SCRIPT` as a list.
        words = list(map(as_string, command))
        return words[-1] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(words)
    return as_text(command) or ""


def _attempt(opened: _Open) -> str:
    """Describe a call by its command's first line, or by the names of its arguments. Their values may be a file's body."""
    first_line = opened.command.strip().partition("\n")[0]
    return _safe(first_line or ", ".join(sorted(opened.arguments)), _MAX_ATTEMPT_CHARACTERS)


def _safe(text: str, most: int) -> str:
    """It is redacted before it is cut, since half a secret no longer matches its pattern."""
    return (label(text[: 10 * most]) or "")[:most]


def _returned(result: Result) -> str:
    hits = map(as_object, as_list(result.report().get("results")))
    snippets = [as_text(hit.get("snippet"), hit.get("text")) or "" for hit in hits]
    return ("\n".join(snippets) or _PLACE_OF_A_MATCH.sub("", result.text))[:_MOST_RETURNED_CHARACTERS]


def _hit_count(result: Result) -> int | None:
    report = result.report()
    for key in ("results", "hits", "memories", "count", "numLines", "numFiles"):
        if isinstance(value := report.get(key), list):
            return len(value)
        if type(value) is int and (value or key == "count"):
            return value
    if _NO_MATCHES.fullmatch(result.text[:500]):
        return 0
    return None if result.text.startswith("{") else result.text.strip().count("\n") + 1
