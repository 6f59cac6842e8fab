"""The Dagster instance inside a home, which the command line and the UI share."""

import dagster as dg

from ..store.home import Home, write_atomically
from .event_log import KeptOpenEventLog

_CONFIG = """\
telemetry:
  enabled: false
nux:
  enabled: false
python_logs:
  python_log_level: WARNING
concurrency:
  runs:
    tag_concurrency_limits:
      - {key: memlens, value: "true", limit: 1}
"""
_WORKSPACE = """\
load_from:
  - python_module:
      module_name: memlens.pipelines.definitions
      location_name: memlens
"""


# Not the value that the queue counts, so that a killed command cannot hold the UI's runs up.
COMMAND_LINE = {"memlens": "command"}
_UNDER_WAY = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def close_dead_runs(instance: dg.DagsterInstance, tags: dict[str, str] | None = None) -> None:
    """For a caller who knows that none of these runs is alive."""
    for run in instance.get_runs(dg.RunsFilter(tags=tags, statuses=_UNDER_WAY)):
        instance.report_run_failed(run, "Its process was stopped. The next run went on from where it had got to.")


def open_instance(home: Home) -> dg.DagsterInstance:
    """The two files are written once, and are the user's to edit after that."""
    home.create()
    home.dagster.mkdir(exist_ok=True)
    for name, text in (("dagster.yaml", _CONFIG), ("workspace.yaml", _WORKSPACE)):
        if not (home.dagster / name).exists():
            write_atomically(home.dagster / name, text)
    if "storage" in (home.dagster / "dagster.yaml").read_text():  # The user has chosen where events go.
        return dg.DagsterInstance.from_config(str(home.dagster))
    folder = {"base_dir": str(home.dagster / "history" / "runs")}
    events = {"module": KeptOpenEventLog.__module__, "class": KeptOpenEventLog.__name__, "config": folder}
    return dg.DagsterInstance.local_temp(str(home.dagster), {"event_log_storage": events})
