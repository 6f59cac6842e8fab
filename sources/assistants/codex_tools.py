"""The arguments and results of Codex's tool calls."""

import json
import re
from contextlib import suppress

from ..parsing.json_lines import Record, as_object, as_string, parse_record, text_in
from ..tools.outcomes import Result

_EXIT_CODE = re.compile(r"^(?:Exit code: |Process exited with code )(-?\d+)$", re.MULTILINE)
_FAILURE = re.compile(
    r"Script failed|apply_patch verification failed|failed to parse function arguments|unsupported call|execution error"
    r"|(?:exec command |patch )?rejected by user|aborted\b|exec_command failed|failed in sandbox"
)
_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMAND_OR_PATCH = re.compile(rf'\bcmd"?: ?({_STRING})|((?="\*\*\* Begin Patch){_STRING})')


def arguments_of(item: Record) -> Record:
    if "input" not in item:
        return parse_record(as_string(item.get("arguments"))) or as_object(item.get("action"))
    script = as_string(item["input"])
    if item.get("name") != "exec":
        return {"input": script}
    # Here the model writes JavaScript that calls the tools. Its literal commands and patches are what it runs.
    literals = []
    for match in _COMMAND_OR_PATCH.finditer(script):
        with suppress(ValueError):
            literals.append(json.loads(match[1] or match[2]))
    return {"cmd": "\n".join(literals)}


def result_of(item: Record) -> Result:
    """Codex has no error flag. The exit code stands in JSON around the output, or in lines above it."""
    text = text_in(item.get("output"))
    if text.startswith('{"output"') and (wrapped := parse_record(text)):
        exit_code = as_object(wrapped.get("metadata")).get("exit_code")
        return Result(as_string(wrapped.get("output")), details={"exitCode": exit_code})
    header, marker, output = text.partition("Output:\n")
    if marker and (exited := _EXIT_CODE.search(header)):
        return Result(output, details={"exitCode": int(exited[1])})
    return Result(text, is_flagged=bool(_FAILURE.match(text)))
