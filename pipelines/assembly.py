"""Assemble the Dagster definitions for one home."""

import dagster as dg

from ..assets.resources import HomeResource
from ..store.home import Home
from ..store.settings.file import load_settings
from .automation import schedules, sources_sensor
from .jobs import jobs
from .materialising import with_assets
from .reading import reading_job


def build_definitions(resource: HomeResource) -> dg.Definitions:
    home = Home.locate(resource.path)
    settings = load_settings(home)
    defined = jobs() | ({"reading": reading_job(home)} if settings.reading.reader != "none" else {})
    return with_assets(
        resource,
        settings,
        jobs=list(defined.values()),
        schedules=schedules(settings, defined),
        sensors=[sources_sensor(home, settings, defined["index"])],
    )
