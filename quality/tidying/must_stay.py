"""What may leave the prompt only if the owner says so, and what no tidying may touch."""

import re
from collections.abc import Collection

from ...sources.finding.host_folders import IMPORT
from ..notes.model import Line, Note
from ..notes.runs import fences
from ..reading.rendering import is_too_long
from ..reading.statements import is_withheld
from .survival import claims_of

_ABOUT_WHO = ("USER.md", "IDENTITY.md", "SOUL.md")
# These words never license anything. A match only keeps a line where it is.
_RULE = re.compile(
    r"(?<![\w/.-])(?:must|never|always|do not|don['’]t|ask (?:first|before|for)|approv\w+|permission|forbidden"
    r"|confirm (?:with|before|first)|only (?:if|when|with|after)|prefers?|nunca|sempre|siempre"
    r"|jamais|toujours|immer|niemals|deve|debe|proibido|всегда|никогда|нельзя|обязательно)\b(?![/-])"
    r"|必须|必須|务必|不要|不得|不能|禁止|严禁|始终|批准|授权|偏好|必ず|반드시|금지",
    re.IGNORECASE,
)
_TITLE_OF_RULES = re.compile(
    r"\b(?:rules|red lines?|boundaries|safety|guardrails|preferences|feedback|owner|about (?:me|the user|my human)|my human)\b"
    r"|铁律|红线|守则|偏好",
    re.IGNORECASE,
)
_OWNERS_FIELD = re.compile(r"(?i)(?:user|owner|human|name|time ?zone|pronouns|用户|时区)")


def must_stay(line: Line) -> list[str]:
    """Return the pieces of a statement that say who the owner is, or how the agent is to behave."""
    if line.shape in ("heading", "code"):
        return []
    claims, field = claims_of(line), line.key_and_value
    above = line.context()[: 2 if line.parent else 1]
    is_under_rules = any(_TITLE_OF_RULES.search(text) or (len(text) < 40 and _RULE.search(text)) for text in above)
    if line.note.name in _ABOUT_WHO or is_under_rules or (field and _OWNERS_FIELD.fullmatch(field[0])):
        return claims
    return [claim for claim in claims if _RULE.search(claim)]


def fixed_lines(note: Note, hidden: Collection[int]) -> set[int]:
    """Return the numbers of the lines that come through byte for byte. `hidden` are those with a redacted value."""
    # A patch needs the line after each change, and must not show a hidden one.
    fixed = {number - back for number in hidden for back in (0, 1)}
    for line in note.lines:
        imports = (
            "claude_code" in note.hosts and line.shape != "code" and IMPORT.search(re.sub("`[^`]*`", "", line.raw))
        )
        is_for_a_tool = (
            line.marked_block or line.shape == "front_matter" or "<!--" in line.raw or "[REDACTED" in line.raw
        )
        if is_for_a_tool or imports or is_withheld(line) or is_too_long(line):
            fixed.add(line.number)
    for whole in (*fences(note), *([line, *line.wrapped] for line in note.lines if line.wrapped)):
        if any(line.number in fixed for line in whole):
            fixed.update(range(whole[0].number, whole[-1].number + 1))
    return fixed
