"""Assemble the Dagster definitions for one home."""

import dagster as dg

from ..assets.graph import ASSETS
from ..assets.resources import HomeResource
from ..store.home import Home
from ..store.settings.file import load_settings
from .automation import schedules, sources_sensor
from .jobs import jobs
from .reading import reading_job


def build_definitions(resource: HomeResource) -> dg.Definitions:
    home = Home.locate(resource.path)
    settings = load_settings(home)
    defined = jobs(settings) | ({"reading": reading_job(home)} if settings.reading.reader != "none" else {})
    return dg.Definitions(
        assets=ASSETS,
        jobs=list(defined.values()),
        schedules=schedules(settings, defined),
        sensors=[sources_sensor(home, settings, defined["index"])],
        # Assets pass nothing to each other but tables, so nothing needs pickling.
        resources={"home": resource, "io_manager": dg.InMemoryIOManager()},
        # DuckDB has one writer, so steps share a process and its lock.
        executor=dg.in_process_executor,
    )
