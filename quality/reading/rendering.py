"""A packet's text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from importlib.resources import files

from ..notes.budget import estimate_tokens
from ..notes.model import Line
from .places import COMMITS, Passage

_LONGEST_EVIDENCE, _LONGEST_STATEMENT = 600, 6000
_ROLES = {"prompt": "loaded into every prompt", "curated": "a standing note", "history": "a dated record", "other": ""}


@cache
def _task() -> str:
    return (files("memlens.quality.reading") / "task.md").read_text("utf-8")


def task(now: datetime) -> str:
    return _task().replace("{today}", f"{now:%Y-%m-%d}")


def with_context(passage: Passage) -> list[Passage]:
    """A line means little without its heading and the items that it is nested under."""
    found, line = [passage], passage.line
    heading = line.section.heading if line else None
    while line and (line := line.parent):
        found.append(Passage.of(line))
    return found + ([Passage.of(heading)] if heading and heading is not passage.line else [])


def is_too_long(line: Line) -> bool:
    """Such a line is data. It is shown cut short, and so stays unread."""
    return len(Passage.of(line).text) > _LONGEST_STATEMENT


def numbered(passage: Passage, is_evidence: bool) -> str:
    """Each line starts with its number, so that no text of a note can pass for the packet's own."""
    limit = _LONGEST_EVIDENCE if is_evidence else _LONGEST_STATEMENT
    text = passage.text if len(passage.text) <= limit else f"{passage.text[:limit]}…"
    line = passage.line
    numbers = [one.number for one in (line, *line.wrapped)] if line else [passage.number]
    parts = text.split("\n") if line else [text]
    return "\n".join(f"{at}|{' '.join(part.splitlines()).rstrip()}" for at, part in zip(numbers, parts, strict=False))


def tokens_of(passage: Passage, is_evidence: bool) -> int:
    """With a share of the dates between the lines."""
    return estimate_tokens(numbered(passage, is_evidence)) + 2


def render(
    now: datetime, checked: Iterable[Passage], evidence: Iterable[Passage], facts: Callable[[Line], Sequence[str]]
) -> str:
    def dated(own: list[Passage]) -> tuple[str, str]:
        return str(own[0].written), own[0].path

    parts = [task(now), "# Lines to check"]
    parts += ["\n".join(_file(own, False, facts)) for own in _by_file(checked)]
    if shown := sorted(_by_file(evidence), key=dated):
        parts += ["# Evidence", *("\n".join(_file(own, True, lambda line: ())) for own in shown)]
    return "\n\n".join([*parts, "# End of the notes\n\nAnswer with the JSON object that the task describes.\n"])


def _by_file(passages: Iterable[Passage]) -> list[list[Passage]]:
    found: dict[tuple[str, str], list[Passage]] = {}
    for passage in passages:
        found.setdefault((passage.corpus, passage.path), []).append(passage)
    return [sorted(own, key=lambda passage: passage.number) for own in found.values()]


def _file(passages: Sequence[Passage], is_evidence: bool, facts: Callable[[Line], Sequence[str]]) -> Iterator[str]:
    first = passages[0]
    if first.line:
        what = _ROLES[first.line.note.role]
    else:
        what = (
            "commit subjects"
            if first.path == COMMITS
            else "said to the agent"
            if first.written.moment
            else "as it is now"
        )
    yield f"## {' '.join(first.path.splitlines())}{f' ({what})' if what else ''}"
    date = "undated"
    for passage in passages:
        if str(passage.written) != date:
            date = str(passage.written)
            yield f"@ {date}"
        yield numbered(passage, is_evidence)
        yield from (f"(( {fact} ))" for fact in (facts(passage.line) if passage.line else ()))
