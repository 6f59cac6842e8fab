"""Assemble the Dagster definitions for one home."""

import dagster as dg

from ..assets.extensions import extensions
from ..assets.graph import ASSETS
from ..assets.partitions import daily_assets
from ..assets.resources import HomeResource
from ..assets.tables_io import tables_io
from ..store.home import Home
from ..store.settings.file import load_settings
from .automation import schedules, sources_sensor
from .jobs import jobs
from .reading import reading_job


def build_definitions(resource: HomeResource) -> dg.Definitions:
    home = Home.locate(resource.path)
    settings = load_settings(home)
    defined = jobs() | ({"reading": reading_job(home)} if settings.reading.reader != "none" else {})
    own = dg.Definitions(
        assets=[*ASSETS, *daily_assets(settings)],
        jobs=list(defined.values()),
        schedules=schedules(settings, defined),
        sensors=[sources_sensor(home, settings, defined["index"])],
        resources={"home": resource, "io_manager": tables_io},
        # DuckDB has one writer, so steps share a process and its lock.
        executor=dg.in_process_executor,
    )
    return dg.Definitions.merge(own, *extensions()) if extensions() else own
