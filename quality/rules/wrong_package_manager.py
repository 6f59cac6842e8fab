import re
from collections.abc import Iterator

from ..code.hedges import is_hedged
from ..code.instructions import Instructions
from ..code.manifests import LOCK_FILES
from . import AgentNotes, Finding, Line, excerpt, rule

_MANAGER = "|".join(name for family in LOCK_FILES for name in family)
# Installing one tool for the whole machine says nothing of the project.
_ORDERED = re.compile(
    rf"\b[Uu]s(?:e|es|ing) [`*]*({_MANAGER})\b(?! (?:run|version|link|publish|audit|\w+ -g))"
    rf"|(?:^|`|&& )({_MANAGER}) (?:install|ci|sync)(?: *(?:$|`|#|&&| --))"
)


@rule("contradiction", "sure", weight=8, action="repair")
def wrong_package_manager(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions say to install with one package manager, and the project has only another's lock file."""
    for project in memory.references.instructions:
        for line in (line for line in project.lines if not line.note.is_skill):
            named = {"".join(groups) for groups in _ORDERED.findall(line.whole_raw.strip())}
            for name in sorted(name for name in named if not is_hedged(line, name)):
                if locked := _other_lock(project, line, name):
                    manager, path = locked
                    yield Finding(
                        cause=f"{line.note.path} names the wrong package manager",
                        evidence=f"The project has {path}, and no lock file of {name}.\n{excerpt(line.text, 160)}",
                        suggested_fix=f"Write {manager}.",
                        lines=[line],
                        about=name,
                        proved_by=project.repository.commits_touching(path)[-1:] or [None],
                    )


def _other_lock(project: Instructions, line: Line, name: str) -> tuple[str, str] | None:
    family = next(family for family in LOCK_FILES if name in family)
    if any(path.rpartition("/")[2] in family[name] for path in project.repository.listed):
        return None
    locks = [
        (other, path) for other, files in family.items() for file in files if (path := project.nearest(line, file))
    ]
    return locks[0] if len(locks) == 1 and not re.search(rf"\b{locks[0][0]}\b", line.whole_raw) else None
