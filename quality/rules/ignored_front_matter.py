from collections.abc import Iterator

from ...sources.finding.agent_files import HOST_NAMES, kinds_of
from ..notes.host_matter import host_fields, why_ignored
from . import AgentNotes, Finding, at_lines, rule


@rule("front_matter", "sure", weight=15, action="repair")
def ignored_front_matter(memory: AgentNotes) -> Iterator[Finding]:
    """A host drops a skill or a subagent, or loads a rule at the wrong times, because of its front matter.

    A colon in a description needs no quotes: Claude Code, Codex and OpenClaw all take that.
    """
    workspaces = {one.note.location.parent for one in memory.prompts if one.host == "openclaw"}
    for note in (note for note in memory.notes if note.root and note.text):
        kinds = (kind for kind, project in kinds_of(note.location) if kind.host != "openclaw" or project in workspaces)
        if not (kind := next((kind for kind in kinds if kind.form != "instructions"), None)):
            continue
        fields, fault = host_fields(note), why_ignored(note)
        missing = [key for key in kind.needs if key not in fields]
        # A folder of subagents may also hold their docs.
        if not (fault or (missing and (fields or note.is_skill))):
            continue
        effect = (
            "never offers it"
            if missing
            else "ignores when it is to load"
            if kind.form == "rule"
            else "ignores its description"
        )
        yield Finding(
            cause="Front matter that the host cannot use",
            evidence=f"{fault or f'Its front matter has no `{missing[0]}`.'} So {HOST_NAMES[kind.host]} {effect}.",
            suggested_fix="Open the file with one block of valid YAML"
            + (f" that has `{'` and `'.join(kind.needs)}`." if missing else "."),
            place=at_lines(note, 1),
            about=note.path,
        )
