"""Whether a write adds a secret to memory. It needs no server, model or snapshot."""

from collections.abc import Iterator
from pathlib import Path

from ...sources.parsing.json_lines import as_text
from ...sources.tools.shell import by_shell
from ...sources.tools.touches import SHELLS, Arguments, Touch, by_tool, path_in
from ...store.cleaning.redaction import Secret, redact
from .changes import read_note, resolved, text_after


def secrets_to_refuse(before: str, after: str) -> list[Secret]:
    """Return the secrets for which a write that turns `before` into `after` is refused."""
    return [secret for secret in added_secrets(before, after) if secret.is_sure]


def added_secrets(before: str, after: str) -> list[Secret]:
    """A secret that the file already held is not added by moving it, or by rewording its line."""
    found = _with_values(after)
    known = {value for _, value in _with_values(before)} if found else set()
    return [secret for secret, value in found if value not in known]


def _with_values(text: str) -> list[tuple[Secret, str]]:
    """Pair each secret with what redaction hid, from its line to that of the next secret."""
    cleaned, secrets = redact(text)
    lines = list(zip(text.split("\n"), cleaned.split("\n"), strict=False))
    starts = sorted({secret.line_offset for secret in secrets})
    values = {
        start: "".join(_hidden_part(*pair) for pair in lines[start:end])
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)
    }
    return [(secret, values[secret.line_offset]) for secret in secrets]


def _hidden_part(line: str, cleaned: str) -> str:
    if line == cleaned:
        return ""
    start = _shared_length(line, cleaned)
    end = len(line) - _shared_length(line[start:][::-1], cleaned[start:][::-1])
    return line[start:end].strip()


def _shared_length(one: str, other: str) -> int:
    differences = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differences, min(len(one), len(other)))


def refused_secrets(tool: str, arguments: Arguments, folder: Path | None) -> Iterator[tuple[str, Secret]]:
    """Yield each secret that a tool call must not write, after the name of the file or the tool that it would go to."""
    for touch in _touches(tool.lower(), arguments, folder):
        if touch.action not in ("write", "edit") or not touch.added:
            continue
        # A file that cannot be read is taken for empty, so that the new text is still checked.
        before = (read_note(resolved(folder, touch.path)) if folder and touch.path else None) or ""
        for secret in secrets_to_refuse(before, text_after(before, touch, arguments)):
            yield Path(touch.path).name if touch.path else tool, secret


def _touches(tool: str, arguments: Arguments, folder: Path | None) -> list[Touch]:
    if tool in SHELLS:
        return list(by_shell(as_text(arguments.get("command"), arguments.get("cmd")) or ""))
    path = path_in(arguments)
    if not (path and folder):
        return list(by_tool(tool, arguments, path))
    # Either a link's own name or that of its target can make it memory.
    return list(by_tool(tool, arguments, str(folder / path))) or list(
        by_tool(tool, arguments, str(resolved(folder, path)))
    )
