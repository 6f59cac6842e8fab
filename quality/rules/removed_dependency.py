import re
from collections.abc import Iterator

from ..code.hedges import is_hedged
from ..code.instructions import Instructions, in_commit
from . import AgentNotes, Finding, Line, excerpt, rule


@rule("contradiction", "sure", weight=8, action="repair")
def removed_dependency(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions name a package that a manifest asked for when they were written, and that none asks for now.

    If other code or settings still have the word, it may be installed in another way, and the finding is a lead.
    """
    for project in memory.references.instructions:
        lower = {line: line.whole_raw.lower() for line in project.lines}
        everything = "\n".join(lower.values())
        for name, manifest in project.dropped_dependencies.items():
            # Of a Go module, prose gives the last part.
            word = re.sub(r"/v\d+$", "", name).rpartition("/")[2] if manifest.endswith("go.mod") else name
            if word not in everything:
                continue
            pattern = re.compile(rf"(?i)(?<![\w./@-]){re.escape(word)}(?![\w/-]|\.\w)")
            named = {
                line: found[0]
                for line in project.lines
                if word in lower[line] and (found := pattern.search(line.whole_raw))
            }
            if lines := [line for line, written in named.items() if _means_the_package(project, line, written, name)]:
                commit, is_mentioned = project.last_change(name, manifest), project.code.mentions(word)
                for line in (line for line in lines if not is_mentioned or f"`{named[line]}`" in line.whole_raw):
                    yield Finding(
                        cause=f"{line.note.path} names packages that the project no longer has",
                        evidence=f"`{name}` left {manifest} {in_commit(commit)}.\n{excerpt(line.text, 160)}",
                        suggested_fix="Name what took its place, or take the line out.",
                        lines=[line],
                        about=name,
                        proved_by=[commit],
                        is_doubted=is_mentioned,
                    )


def _means_the_package(project: Instructions, line: Line, written: str, name: str) -> bool:
    if line.note.is_skill or is_hedged(line, written):
        return False
    return any(name in project.dependencies_at(commit) for commit in project.written_at(written))
