import re
from collections.abc import Iterator
from urllib.parse import unquote

from ..code.mentions import CODE_SPAN
from . import AgentNotes, Finding, excerpt, in_file, rule

_LINK = re.compile(r"(?P<path>[\w./-]+\.md)#(?P<anchor>(?!L\d)[^\s#]+)")
# A title may be underlined, and any element may have an id.
_TARGETS = re.compile(r"(?m)^ {0,3}#{1,6} .*|^.+(?=\r?\n(?:===|---))|(?:id|name)=[\"'][^\"']+")


@rule("broken_link", "sure", action="repair")
def missing_section(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions link to a section of one of the repository's Markdown files, and it has no such heading."""
    for project in memory.references.instructions:
        for line in (line for line in project.lines if ".md#" in line.whole_raw and line.shape != "code"):
            for link in filter(None, (_LINK.fullmatch(target) for _, target in CODE_SPAN.findall(line.whole_raw))):
                file, top = (line.note.location.parent / link["path"]).resolve(), project.repository.folder
                if not (file.is_relative_to(top) and file.is_file()):
                    continue
                # Sites differ in how they make an anchor of a title, and all keep its letters.
                wanted = _letters(re.sub(r"-\d$", "", unquote(link["anchor"])))
                titles = (
                    re.sub(r"\]\([^)]*\)", "", one) for one in _TARGETS.findall(file.read_text("utf-8-sig", "replace"))
                )
                if not any(wanted in _letters(title) for title in titles):
                    yield Finding(
                        cause=f"Links in {in_file(line.note)} to sections that do not exist",
                        evidence=f"{link['path']} has no section `#{link['anchor']}`.\n{excerpt(line.text, 160)}",
                        suggested_fix="Link to the section that took its place.",
                        lines=[line],
                        about=link[0],
                        proved_by=project.repository.commits_touching(file.relative_to(top).as_posix())[:1],
                    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
