import re
from collections.abc import Iterator

from ..code.hedges import is_hedged
from ..code.instructions import Instructions, in_commit
from ..code.manifests import TOOLCHAINS
from . import AgentNotes, Edit, Finding, Line, excerpt, rule

_VERSIONED = re.compile(
    r"(?<![\w./-])(?P<name>[A-Za-z][\w.-]*\w)[*`:]{0,4} (?:version |>= ?|v)?"
    r"(?P<version>\d+(?:\.\d+)*)(?:\.x)?(?![\w%:/-]|\.\d)(?P<more>\+?)"
)
_PINNED = re.compile(r"[\^~=v ]*(\d+(?:\.\d+)*)")


@rule("contradiction", "sure", weight=8, action="repair", fix="review")
def wrong_version(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions give a version of a language or a package, and the manifest or the toolchain file asks for a later one.

    The manifest must once have had the version that they give. Otherwise they may be telling of something else, and it is a lead.
    """
    for project in memory.references.instructions:
        for line in (line for line in project.lines if not line.note.is_skill and line.shape != "code"):
            for match in {one["name"]: one for one in _VERSIONED.finditer(line.whole_raw)}.values():
                asked, given = _asked(project, line, match["name"]), match["version"]
                if not asked or is_hedged(line, match[0]) or not all(_is_older(given, one) for one in asked):
                    continue
                version, (path, declaration) = next(iter(asked.items()))
                right = ".".join(version.split(".")[: given.count(".") + 1])
                commit, is_proved = project.last_change(declaration, path), _was_asked(project, match, path)
                if is_proved or match["name"].lower() not in project.dependencies:
                    yield Finding(
                        cause=f"Versions in {line.note.path} that the project has left behind",
                        evidence=f"{path} has `{declaration}`, set {in_commit(commit)}.\n{excerpt(line.text, 160)}",
                        suggested_fix=f"Write {match['name']} {right}.",
                        lines=[line],
                        edits=[Edit("swap", [line], swaps=[(match[0], match[0].replace(given, right))])],
                        about=match[0],
                        proved_by=[commit],
                        is_doubted=not is_proved,
                    )


def _asked(project: Instructions, line: Line, name: str) -> dict[str, tuple[str, str]]:
    """Return each version that the project asks of this tool, with the file and the words that do."""
    for toolchain in (one for one in TOOLCHAINS.values() if re.fullmatch(one.pattern, name)):
        sources = ((path, pattern) for file, pattern in toolchain.sources if (path := project.nearest(line, file)))
        matches = ((path, re.search(pattern, project.text(path), re.MULTILINE)) for path, pattern in sources)
        return {match[1]: (path, match[0]) for path, match in matches if match}
    declared = project.dependencies.get(name.lower()) or project.dependencies.get(name.lower().removesuffix(".js"), [])
    pins = [(path, _PINNED.fullmatch(version)) for path, version in declared]
    return {pin[1]: (path, pin[0]) for path, pin in pins if pin} if all(pin for _, pin in pins) else {}


def _is_older(given: str, asked: str) -> bool:
    """A patch release is not worth a finding."""
    ours, theirs = ([int(part) for part in version.split(".")[:2]] for version in (given, asked))
    return ours[: len(theirs)] < theirs[: len(ours)]


def _was_asked(project: Instructions, match: re.Match[str], path: str) -> bool:
    name, given = re.escape(match["name"].removesuffix(".js")), re.escape(match["version"])
    then = (
        project.repository.content(f"{commit}:{path}").decode(errors="replace")
        for commit in project.written_at(match[0])
    )
    return any(re.search(rf"(?im)(?:{name}[^\n\d]{{0,20}}|^v?){given}(?!\d)", text) for text in then)
