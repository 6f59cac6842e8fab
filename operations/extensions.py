"""Which packages add Dagster assets and checks. Asking does not import Dagster."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points


@cache
def extension_entries() -> list[EntryPoint]:
    """While there are any, every publication goes through Dagster, so that their checks are run."""
    return sorted(entry_points(group="memlens.definitions"), key=lambda entry: entry.name)
