import re
from collections.abc import Collection, Iterator

from wcmatch import glob

from ...sources.finding.agent_files import HOST_NAMES, kinds_of
from ..notes.host_matter import globs_of, host_fields
from ..notes.project_hosts import GLOBS
from . import AgentNotes, Finding, at_lines, rule


@rule("not_loaded", "sure", weight=15, action="repair")
def unmatched_glob(memory: AgentNotes) -> Iterator[Finding]:
    """A rule loads only for some files, and its globs match none in the repository. Files that Git ignores are allowed for."""
    for prompt in (one for one in memory.loaded if one.loaded == "on_demand"):
        note, project = prompt.note, memory.references.project_of(prompt.note)
        if not (project and project.repository):
            continue
        for kind in (kind for kind, _ in kinds_of(note.location) if kind.host == prompt.host):
            globs = globs_of(host_fields(note), kind.globs_key)
            # An example of what each would match.
            samples = [re.sub(r"\*\*/|[{}]|,[^}]*", "", one).replace("*", "a").lstrip("/") for one in globs]
            if not globs or _matching(globs, project.repository.listed) or project.repository.ignored(samples):
                continue
            yield Finding(
                cause="Rules that never load",
                evidence=f"No file matches {', '.join(f'`{one}`' for one in globs)}, so {HOST_NAMES[prompt.host]} never loads {note.path}.",
                suggested_fix="Correct its globs, or delete the rule.",
                place=at_lines(note, 1),
                about=globs,
                proved_by=project.deletion_of(
                    project.folder / path for path in _matching(globs, project.repository.deleted)
                ),
            )


def _matching(globs: list[str], paths: Collection[str]) -> list[str]:
    """Hosts differ, so a glob may match at any depth, and may name a folder."""
    bare = [one.removeprefix("./").strip("/") for one in globs]
    patterns = [form for one in bare for form in (f"**/{one}", f"**/{one}/**")]
    return (
        glob.globfilter(list(paths), patterns, flags=GLOBS, limit=0)
        if sum(one.count(",") for one in bare) < 50
        else list(paths)
    )
