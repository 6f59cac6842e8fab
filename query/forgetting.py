"""The one purge, which follows every kind of forgetting, whoever asked for it."""

from pathlib import Path

from ..store.cleaning.scrubbing import has_work
from ..store.errors import MemlensError, storage_fault
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.settings.file import load_settings, resolve_path
from .vault.publishing import publish_vault


def finish_forgetting(home: Home) -> None:
    """Rewrite the warehouse, the index, the snapshots and the vault without what the journal has just forgotten."""
    # It loads every stage.
    from ..operations.publication import purge_now

    if not has_work(home):
        return
    try:
        purge_now(home)
    except Exception as error:
        cause = str(error) if isinstance(error, MemlensError) else storage_fault(str(error))
        if not cause:
            raise
        raise MemlensError(
            f"What was forgotten is no longer served, but its bytes are still in the home. {cause} "
            f"The next run clears them, as does `{home.command} doctor --scrub`."
        ) from error
    publish_vault(home)


def out_of_reach(home: Home) -> list[str]:
    """Return a sentence for each place that may still hold what was forgotten."""
    backups = dict.fromkeys(row["path"] for row in Journal(home).rows("select path from backups order by at"))
    places = [
        f"The backup {path} holds what the home held when it was made." for path in backups if Path(path).exists()
    ]
    vault = load_settings(home).vault
    if vault.path and (root := resolve_path(home, vault.path)).exists() and (vault.git or (root / ".git").exists()):
        places.append(f"The Git history of the vault {root} holds its earlier text.")
    return places
