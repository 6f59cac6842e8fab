"""Report the failures of libraries that read binary formats."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...store.decoding import UnreadableError


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """They raise errors of every type on a damaged file, in words that may quote it."""
    try:
        yield
    except (UnreadableError, PermissionError):
        raise
    except Exception:
        raise UnreadableError("malformed", f"It is damaged, or is not {what}. Export it again.") from None
