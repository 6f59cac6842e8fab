"""Errors whose message is meant for the user: one line with the cause and the fix."""

import difflib
import re
from collections.abc import Iterable


class MemlensError(Exception):
    """Something could not be done. The command line exits with 1."""


class UsageError(MemlensError, ValueError):
    """A wrong argument or setting. The command line exits with 2."""


class ConflictError(MemlensError):
    """Somebody else changed it first, and nothing was written. Read it again and retry."""


def storage_fault(message: str) -> str | None:
    """The cause and the fix, if an error from any library comes of a full or read-only disk, or of a warehouse that is in use."""
    if re.search(r"Could not set lock on file|same database file with a different configuration", message):
        holder = re.search(r"\(PID \d+\)", message)
        return (
            f"Another connection{f' {holder[0]}' if holder else ''} has warehouse.duckdb open, and even one that only reads keeps "
            "memlens from writing. Close it, and open latest.duckdb in the same folder, which never blocks a run."
        )
    if re.search(r"(?i)no space left|disk is full|quota exceeded|file too large", message):
        return "The disk is full. Free some space and try again. Nothing that was saved is lost."
    if "disk I/O error" in message:
        return "The disk is full or failing. Check it with `memlens doctor`, and try again."
    if re.search(r"(?i)read-only file system|permission denied|readonly database|unable to open database", message):
        place = re.search(r"""['"](/[^'"]+)""", message)
        return f"Cannot write to {place[1] if place else 'the home'}. Make it writable, and try again."
    return None


def unknown_choice(what: str, given: str, choices: Iterable[str]) -> UsageError:
    known = sorted(choices)
    nearest = difflib.get_close_matches(given, known, n=1, cutoff=0.5)
    if nearest:
        return UsageError(f"Unknown {what} {given!r}. Did you mean {nearest[0]!r}?")
    return UsageError(f"Unknown {what} {given!r}. Choose from: {', '.join(known[:20]) or '(none yet)'}.")


def require_choice(what: str, given: str, choices: Iterable[str]) -> None:
    known = list(choices)
    if given not in known:
        raise unknown_choice(what, str(given), known)
