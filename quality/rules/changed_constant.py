import re
from collections.abc import Iterator

from ..code.hedges import is_hedged
from ..code.instructions import Instructions, in_commit
from . import AgentNotes, Edit, Finding, excerpt, rule

_NUMBER = r"\d[\d_,]*(?:\.\d+)?(?<![,_])"
_STATED = re.compile(
    r"`(?P<name>[A-Za-z_]\w{3,})(?:` ?(?:\(|is |= ?|: |\| |— |defaults to |is set to )(?:default:? |currently )?`?| ?[=:] ?)"
    rf"(?P<value>{_NUMBER})(?![\d-])"
)


@rule("contradiction", "sure", weight=8, action="repair", fix="review")
def changed_constant(memory: AgentNotes) -> Iterator[Finding]:
    """Instructions give a constant's value, and the one line of code that sets it has another.

    It is sure if the code had their value when they were written. Otherwise it is a lead, and one in other units is none.
    """
    for project in memory.references.instructions:
        for line in (line for line in project.lines if "`" in line.whole_raw and not line.note.is_skill):
            for match in _STATED.finditer(line.whole_raw):
                name, stated = match["name"], match["value"]
                places = [] if is_hedged(line, name) else project.code.definitions(name)
                value = _value(name, places[0].text) if len(places) == 1 else None
                if not value or _digits(value) == _digits(stated):
                    continue
                place = places[0]
                is_proved = _had(project, match, place.path)
                if is_proved or (name.isupper() and _digits(value).strip("0.") != _digits(stated).strip("0.")):
                    commit = project.last_change(place.text.strip(), place.path)
                    yield Finding(
                        cause=f"Values in {line.note.path} that the code has changed",
                        evidence=f"`{name}` is {value} at {place.path}:{place.number}, set {in_commit(commit)}.\n{excerpt(line.text, 160)}",
                        suggested_fix=f"Write {value}.",
                        lines=[line],
                        edits=[Edit("swap", [line], swaps=[(match[0], match[0].removesuffix(stated) + value)])],
                        about=name,
                        proved_by=[commit],
                        is_doubted=not is_proved,
                    )


def _value(name: str, code: str) -> str | None:
    found = re.search(rf"(?m)\b{name}\"?(?: *: *[\w\[\]]+ *=| +\w+ *=| *:?=| *:) *({_NUMBER}) *[;,]? *(?:$|#|//)", code)
    return found[1] if found else None


def _digits(number: str) -> str:
    return re.sub(r"[_,]|\.0+$", "", number)


def _had(project: Instructions, match: re.Match[str], path: str) -> bool:
    then = (
        project.repository.content(f"{commit}:{path}").decode(errors="replace")
        for commit in project.written_at(match[0])
    )
    return any(_digits(_value(match["name"], text) or "") == _digits(match["value"]) for text in then)
