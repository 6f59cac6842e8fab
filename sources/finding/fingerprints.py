"""Tell that a source needs reading again, without opening it."""

from collections.abc import Iterator
from pathlib import Path

from ...store.hashing import digest
from .. import plugins
from ..readers import readers_to_ask
from ..records import Source
from ..tables.lance import is_lance_table


def fingerprint(source: Source) -> str:
    """Changes with the file, and with anything that changes how it reads."""
    states: list[object] = []
    if not source.skipped:
        for path in _watched(source):
            try:
                state = path.stat()
            except OSError:
                continue
            # The change time catches an edit that restores the size and the modification time.
            states.append((state.st_size, state.st_mtime_ns, state.st_ctime_ns if path == source.location else 0))
    context = (source.corpus, source.agent, source.timezone, source.is_skill, source.is_workspace_file)
    readers = [
        reader.format for reader in (() if source.skipped else readers_to_ask(source))
    ] + plugins.installed().versions
    return digest(states, context, source.facts, source.skipped, readers)


def _watched(source: Source) -> Iterator[Path]:
    yield source.location
    yield source.location.with_name(source.location.name + "-wal")
    if is_lance_table(source.location):
        yield from sorted(source.location.glob("_versions/*"))
    for reader in readers_to_ask(source):
        names = reader.depends_on(source) if reader.depends_on else ()
        yield from (other.location for other in map(source.nearby, names) if other)
