"""Clear deleted text from the home at once, for the commands that promise it."""

import sys
from contextlib import redirect_stdout

from ..store.home import Home


def scrub_home(home: Home) -> None:
    """Read what has changed, purge every store, and draw again the report and the vault if there were any."""
    from ..pipelines.runner import run_job
    from ..query.forgetting import finish_forgetting
    from ..query.vault.publishing import publish_vault
    from ..report.publishing import refresh_report
    from ..store.journal.database import Journal
    from ..store.journal.purges import request_purge
    from ..store.settings.file import load_settings

    with home.writer_lock(load_settings(home).run.lock_wait_seconds), redirect_stdout(sys.stderr):
        had_report = home.report.exists()
        with Journal(home).writing() as connection:
            request_purge(connection)
        try:
            if home.warehouse.exists():
                run_job(home, "index")
                publish_vault(home)
        finally:
            # A corpus that is away stops the run, but not the purge of what is known to be deleted.
            finish_forgetting(home)
        if had_report:
            refresh_report(home)
