"""Tell from a tool's result whether the call worked, and keep one short line of why not."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...store.cleaning.redaction import redacted
from ...store.decoding import tidy, without_colours
from ..parsing.json_lines import as_object, as_text, parse_record

_MAX_ERROR_CHARACTERS, _SEARCHED_CHARACTERS, _LONGEST_REPORT = 200, 40_000, 20_000
# The statuses by which OpenClaw's tools report a fault without the error flag.
_FAILED = {"error", "failed", "failure", "timeout", "timed_out", "unavailable", "disabled", "killed", "invalid"}
_REFUSED = {"blocked", "denied", "forbidden", "approval-unavailable"}
_DENIAL = re.compile(
    r"The user doesn't want to (?:proceed|take this action)|Permission (?:for this tool use|to use \S+).{0,300}denied"
    r"|\[Request interrupted by user|(?:exec command |patch )?rejected by user|Exec denied|Claude requested permissions to"
    r"|PreToolUse:\S+ hook ",
    re.DOTALL,
)
_NEVER_RAN = re.compile(r"(?:<tool_use_error>)?(?:Sibling tool call errored|Cancelled: parallel tool call)|aborted\b")
_EXIT_LINE = re.compile(
    r"^(?:Exit code:? |Process exited with code |\(?Command exited with code )(-?\d+)\)?$", re.MULTILINE
)
_SAYS_WHAT_FAILED = re.compile(
    r"(?i)\b(?:error|fatal|fail(?:ed|ure)?|not (?:found|allowed|permitted|available|installed|supported|a \w+)|no such|denied|cannot"
    r"|can't|could not|couldn't|unable|invalid|unknown|unrecognized|missing|required|refused|timed out|aborting)\b|\w(?:Error|Exception)\b"
)
_VARIES = re.compile(r"\b(?=[a-f-]*\d)[0-9a-f-]{7,}\b|\b(?:toolu|call|req|msg)_\w+|\d+(?:[.,:]\d+)*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Result:
    """What a tool returned. It is never stored."""

    text: str
    is_flagged: bool = False
    """Whether the host marked it as an error."""
    details: Mapping[str, Any] = field(default_factory=dict)

    def report(self) -> Mapping[str, Any]:
        """What the tool says of itself. Many return that as JSON text."""
        if len(self.text) < _LONGEST_REPORT and self.text.startswith("{"):
            return {**(parse_record(self.text) or {}), **self.details}
        return self.details


def outcome_of(result: Result, returns_any_text: bool) -> tuple[str, str | None]:
    """Return the outcome and the error. What a shell or a file reader prints is no report on the call itself."""
    report = result.details if returns_any_text else result.report()
    if not (result.is_flagged or report):
        return "ok", None
    status = str(report.get("status", "")).lower()
    is_reported = status in _FAILED | _REFUSED or any(report.get(key) for key in ("error", "disabled", "unavailable"))
    is_refuted = report.get("ok") is False or report.get("success") is False
    exit_code = report.get("exitCode")
    if not (result.is_flagged or is_reported or is_refuted or (type(exit_code) is int and exit_code)):
        return "unknown" if status in ("running", "approval-pending") else "ok", None
    if _NEVER_RAN.match(result.text):
        return "unknown", None
    if status in _REFUSED or _DENIAL.match(result.text):
        return "denied", None
    error = report.get("error")
    stated = as_text(error, as_object(error).get("message"), report.get("warning"), report.get("message"))
    if not stated and report.get("disabled"):
        stated = "The tool reports that it is disabled."
    return "failed", _error_line(stated or result.text, exit_code)


def _error_line(text: str, exit_code: object) -> str:
    """A command's output is a result, so of that only a line that names a fault is kept."""
    clean = re.sub(r"</?tool_use_error>", "", without_colours(text[:_SEARCHED_CHARACTERS]))
    if exited := _EXIT_LINE.search(clean):
        exit_code = exited[1]
    lines = [line for line in clean.split("\n") if line.strip()]
    if exit_code is not None:
        # Python names the fault last, and most other programs first.
        ordered = reversed(lines) if "Traceback (most recent" in clean else lines
        lines = [next((line for line in ordered if _SAYS_WHAT_FAILED.search(line[:500])), f"Exit code {exit_code}")]
    elif len(lines) > 1 and lines[0].endswith(":"):
        lines = [f"{lines[0]} {lines[1]}"]
    # Redacted before it is cut, since half a secret no longer matches its pattern.
    line = redacted(tidy((lines or ["No reason was given."])[0][:4000]))
    return " ".join(line.split())[:_MAX_ERROR_CHARACTERS]


def signature_of(error: str) -> str:
    """Return the error with its ids and numbers masked, so that it is equal each time that the fault recurs."""
    return _VARIES.sub("#", error)
