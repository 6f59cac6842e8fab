"""Run a job in this process, recorded in the home's Dagster history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from ..assets.extensions import failure_of
from ..assets.resources import HomeResource
from ..models.onnx.cluster import require_reachable
from ..operations.extensions import extension_entries
from ..operations.stages import is_up_to_date
from ..store.cleaning.redaction import redacted
from ..store.errors import MemlensError, UsageError, storage_fault
from ..store.home import Home
from ..store.interrupts import names_interrupt
from ..store.journal.database import Journal
from ..store.settings.file import load_settings
from .instance import COMMAND_LINE, close_dead_runs, open_instance
from .jobs import jobs
from .materialising import with_assets


@dataclass(frozen=True)
class RunResult:
    run_id: str
    metrics: dict[str, dict[str, Any]]
    """The metadata of each asset, by name."""


def run_job(
    home: Home, job: str = "all", confirm_deleted: Sequence[str] = (), rebuild: bool = False, refit_topics: bool = False
) -> RunResult:
    """Raises MemlensError with the cause if a step or a blocking check fails."""
    resource = HomeResource(
        path=str(home.root), confirm_deleted=list(confirm_deleted), rebuild=rebuild, refit_topics=refit_topics
    )
    settings = load_settings(home)
    chosen = jobs()[job]
    definition = with_assets(resource, settings, jobs=[chosen]).resolve_job_def(chosen.name)
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    require_reachable(settings.ray)
    with home.writer_lock(settings.run.lock_wait_seconds), open_instance(home) as instance:
        # The command line starts a run only under the lock, so any other of its runs was killed.
        close_dead_runs(instance, COMMAND_LINE)
        Journal(home).require_whole()
        # Recording an asset costs Dagster about 40 ms, so a run with nothing to do records only what publishes.
        is_forced = rebuild or confirm_deleted or refit_topics or job == "maintenance" or extension_entries()
        is_idle = not is_forced and is_up_to_date(home, job)
        outputs = ["snapshot", "report"] if job == "all" else ["snapshot"]
        if job == "all" and settings.vault.path:
            outputs.append("vault")
        if job == "all" and settings.alerts.enabled:
            outputs.append("alerts")
        selection = [dg.AssetKey(name) for name in outputs] if is_idle else None
        result = definition.execute_in_process(
            quiet, instance=instance, raise_on_error=False, asset_selection=selection, tags=COMMAND_LINE
        )
    if not result.success:
        raise _cause(result, " The last snapshot still serves." if home.snapshot_pointer.exists() else "")
    materialisations = [event.materialization for event in result.get_asset_materialization_events()]
    metrics = {
        item.asset_key.path[-1]: {name: entry.value for name, entry in item.metadata.items()}
        for item in materialisations
    }
    return RunResult(result.run_id, metrics)


def _cause(result: dg.ExecuteInProcessResult, comfort: str) -> BaseException:
    for check in result.get_asset_check_evaluations():
        if not check.passed and check.severity == dg.AssetCheckSeverity.ERROR:
            is_own = check.check_name in ("contract", "corpora_present", "gate_expectations")
            return MemlensError(
                check.description
                if is_own
                else failure_of(check.asset_key, check.check_name, check.description) + comfort
            )
    for event in result.all_events:
        if error := getattr(event.event_specific_data, "error", None):
            if _is_interrupt(error):
                return KeyboardInterrupt()
            while error.cause:
                error = error.cause
            message = error.message.partition(": ")[2].strip()
            if not error.message.startswith("memlens.") and (fault := storage_fault(error.message)):
                return MemlensError(fault + comfort)
            if error.message.startswith("memlens."):
                return (UsageError if error.cls_name == "UsageError" else MemlensError)(message)
            return MemlensError(
                f"Step {event.step_key} failed with {error.cls_name}: {redacted(message)[:500].rstrip('.')}."
                f"{comfort} `memlens ui` shows the details of run {result.run_id[:8]}."
            )
    return MemlensError(f"Run {result.run_id[:8]} failed. `memlens ui` shows the details.")


def _is_interrupt(error: Any) -> bool:
    """Of an error as Dagster records it."""
    return bool(error) and (
        names_interrupt(error.cls_name, error.message) or _is_interrupt(error.cause or error.context)
    )
