"""Choose the detail to move out of a prompt file that is too long."""

import re
from collections.abc import Collection, Iterator, Mapping

from .moving import movable, wholes
from .notes import Line, Note, Section
from .statements import RULE_WORDS

# A moved line leaves its folder, and a secret must not be copied into a patch.
_MUST_STAY = re.compile(r"\[REDACTED:|(?<!\S)@[\w~./-]+\.md\b")
_RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:|#)")
_ABOUT_CONDUCT = re.compile(
    r"\b(?:rules?|polic(?:y|ies)|safety|security|critical|important|boundaries|preferences?|identity|who i am|user|human)\b",
    re.IGNORECASE,
)
_SHARE_OF_RULES = 0.25


def details_path(note: Note) -> str:
    """From the note's folder. OpenClaw searches what lies under `memory/`."""
    name = f"{note.name.removesuffix('.md')}-details.md"
    return f"memory/{name}" if "openclaw" in note.hosts else name


def lines_to_move(note: Note, sizes: Mapping[int, int], excess: float, taken: Collection[Line]) -> list[Line]:
    """Whole sections where there are some, dated and bulky ones first. Rules of conduct and open to-dos stay."""
    changes_folder = "/" in details_path(note)
    free = {
        line
        for line in note.lines
        if line not in taken
        and not line.marked_block
        and line.shape != "front_matter"
        and not _MUST_STAY.search(line.raw)
        and not (changes_folder and _RELATIVE_LINK.search(line.raw))
    }
    free = set(movable(note, free))
    sections = sorted(_sections(note.sections[0], free), key=_most_like_detail)
    moved: dict[Line, None] = {}
    for part in (*sections, *_last_lines(note, free)):
        if excess <= 0:
            break
        excess -= sum(sizes.get(line.number, 0) for line in part if line not in moved)
        moved |= dict.fromkeys(part)
    return list(moved)


def _sections(section: Section, free: set[Line]) -> Iterator[list[Line]]:
    """The largest that can go whole. One that is most of the file is a title, so its parts go instead."""
    for subsection in section.subsections:
        lines = list(subsection.lines())
        is_title = 2 * len(lines) > len(lines[0].note.lines)
        if not is_title and free.issuperset(lines) and not _holds_conduct(lines):
            yield lines
        elif is_title or not _ABOUT_CONDUCT.search(lines[0].text):
            yield from _sections(subsection, free)


def _holds_conduct(lines: list[Line]) -> bool:
    rules = sum(bool(RULE_WORDS.search(line.text)) for line in lines if line.is_prose)
    titles = (line.text for line in lines if line.shape == "heading")
    return rules > _SHARE_OF_RULES * len(lines) or any(map(_ABOUT_CONDUCT.search, titles))


def _most_like_detail(lines: list[Line]) -> tuple[bool, bool, int]:
    has_rule = any(RULE_WORDS.search(line.text) for line in lines)
    return has_rule, not lines[-1].is_dated_entry, -sum(len(line.raw) for line in lines)


def _last_lines(note: Note, free: set[Line]) -> Iterator[list[Line]]:
    """For a file that is one long list: its items, from the end."""
    for run in reversed(list(wholes(note))):
        is_conduct = any(map(_ABOUT_CONDUCT.search, run[0].context()[:1])) and run[0].section.level > 1
        is_rule = is_conduct or any(RULE_WORDS.search(line.text) for line in run)
        if run[0].shape != "heading" and free.issuperset(run) and not is_rule:
            yield run
