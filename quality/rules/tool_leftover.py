import re
from collections.abc import Iterator

from . import AgentNotes, Edit, Finding, Line, counted, excerpt, rule

_CLOSING_TAG = re.compile(
    r"</((?:\w+:)?(?:content|invoke|parameter|function_calls|tool_call|write_to_file|file_text))>"
)
_SYNTAX = re.compile(
    r"\*\*\* (?:(?:Begin|End) Patch|End of File|(?:Add|Update|Delete) File: \S+)|@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@.*"
    r"|\\ No newline at end of file|<(?:\w+:)?(?:invoke|parameter) name=\"[^\"]+\">|E(?:OF|OT)"
)
_DAMAGE = re.compile(r" {2,}[1-9]\d*→.*|.*\[(?:\.\.\. ?)?\d* ?(?:lines|chars|characters)? ?truncated[^\]]{0,60}\] *")
# What `echo` leaves of several lines when it is not told to expand escapes.
_ESCAPED_LINES = re.compile(r"\\n(?:- |#{1,4} )")


@rule("junk", "sure", weight=4, action="repair", fix="safe")
def tool_leftover(memory: AgentNotes) -> Iterator[Finding]:
    """A piece of a tool's own syntax was written into a prompt file or curated note, outside any code block.

    That is a patch's header, a stray tag of a tool call, the end of a here-document, a file reader's line numbers, a
    notice of truncation, or several lines joined by a literal `\\n`. The fix takes out the lines that hold nothing else.
    """
    for note in (note for note in memory.notes if note.is_standing):
        lines = [line for line in note.lines if line.shape != "code" and not line.turn]
        bare = [line for line in lines if _is_only_syntax(line)]
        found = sorted({*bare, *filter(_is_damaged, lines)}, key=lambda line: line.number)
        if found:
            yield Finding(
                cause=f"A tool's leftovers in {note.path}",
                evidence=f"{counted(len(found), 'line')}, such as {excerpt(found[0].raw, 120)}.",
                suggested_fix="Take the tool's syntax out, and check that the write which left it was whole.",
                lines=found,
                edits=[Edit("replace", [line]) for line in bare if not line.wrapped],
                about="leftover",
            )


def _is_only_syntax(line: Line) -> bool:
    text = line.raw.strip()
    if closing := _CLOSING_TAG.fullmatch(text):
        return f"<{closing[1]}>" not in line.note.text
    is_of_a_command = text in ("EOF", "EOT") and "<<" in line.note.text
    return bool(_SYNTAX.fullmatch(text)) and not is_of_a_command


def _is_damaged(line: Line) -> bool:
    if "`" in line.raw or not ("→" in line.raw or "truncated" in line.raw or "\\n" in line.raw):
        return False
    return bool(_DAMAGE.fullmatch(line.raw[:2000]) or _ESCAPED_LINES.search(line.raw))
