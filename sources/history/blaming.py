"""Say which commit wrote each line of a note as it is now."""

import difflib
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from ...store.cleaning.redaction import redacted
from ...store.decoding import UnreadableError, decode
from .git import Commit, Repository


def is_dated_by_git(document: Mapping[str, Any]) -> bool:
    """Whether it is a whole file of prose whose name gives no date."""
    is_prose = document["kind"] == "note" and document["syntax"] != "code" and "#" not in document["path"]
    return is_prose and document["event_time_basis"] != "file_name"


def dated_runs(repository: Repository, path: str, text: str, encoding: str | None) -> Iterator[dict[str, Any]]:
    """Yield each run of lines that one commit wrote, with the columns that `line_dates` has for it."""
    start = 1
    for commit, lines in groupby(commit_of_each_line(text, repository.blame(path), encoding)):
        end = start + len(list(lines)) - 1
        yield {
            "start_line": start,
            "end_line": end,
            "commit_id": commit and commit.id,
            "committed_at": commit and commit.time,
            "is_imported": bool(commit and commit.id in repository.imports),
        }
        start = end + 1


def commit_of_each_line(text: str, blame: list[tuple[Commit, bytes]], encoding: str | None) -> list[Commit | None]:
    """None for a line that was written since the last commit. Empty when the committed file cannot be compared."""
    try:
        written = decode(b"".join(line + b"\n" for _, line in blame), encoding).text
    except UnreadableError:
        return []
    # A text that equals the stored one has nothing to redact.
    committed = (written if written == text else redacted(written)).split("\n")[:-1]
    if not blame or len(committed) != len(blame):
        return []
    lines = text.removesuffix("\n").split("\n")
    commits: list[Commit | None] = [None] * len(lines)
    matches = [(0, 0, len(lines))] if lines == committed else _matching(committed, lines)
    for old, new, count in matches:
        commits[new : new + count] = [commit for commit, _ in blame[old : old + count]]
    return commits


def _matching(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    return [(a, b, size) for a, b, size in difflib.SequenceMatcher(None, old, new).get_matching_blocks()]
