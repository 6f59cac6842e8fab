"""The schedules and the sensor."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import dagster as dg

from ..sources.finding.discovery import sources_digest
from ..store.cleaning.deletions import is_scrub_due
from ..store.errors import UsageError
from ..store.home import Home
from ..store.journal.database import Journal
from ..store.journal.items import last_change
from ..store.settings.declared import Settings
from ..store.settings.file import load_settings

_SECONDS_BETWEEN_LOOKS = 60


def schedules(settings: Settings, jobs: Mapping[str, Any]) -> list[dg.ScheduleDefinition]:
    wanted = (
        ("refresh", "all", "schedule.cron", settings.schedule.cron, None, "Runs everything."),
        (
            "daily_responses",
            "responses",
            "responses.cron",
            settings.responses.cron,
            _day_before,
            "Audits the day before.",
        ),
        (
            "daily_maintenance",
            "maintenance",
            "schedule.maintenance_cron",
            settings.schedule.maintenance_cron,
            None,
            "Maintains the curated layer.",
        ),
        ("nightly_reading", "reading", "reading.cron", settings.reading.cron, None, "Has what changed read."),
    )
    found = []
    for name, job, setting, cron, request, purpose in wanted:
        if not cron or job not in jobs:
            continue
        try:
            schedule = dg.ScheduleDefinition(
                name=name,
                job=jobs[job],
                cron_schedule=cron,
                execution_fn=request,
                execution_timezone=settings.timezone,
                default_status=dg.DefaultScheduleStatus.RUNNING,
                description=f"{purpose} `{setting}` in memlens.toml sets it or turns it off.",
            )
        except dg.DagsterInvalidDefinitionError:
            raise UsageError(f"Bad setting {setting}: {cron!r} is not a valid schedule.") from None
        found.append(schedule)
    return found


def _day_before(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
    return dg.RunRequest(partition_key=(context.scheduled_execution_time.date() - timedelta(1)).isoformat())


def sources_sensor(home: Home, settings: Settings, index_job: Any) -> dg.SensorDefinition:
    @dg.sensor(
        job=index_job,
        description="Indexes again when a source file, a card or a claim changes. `schedule.watch` in memlens.toml turns it off.",
        minimum_interval_seconds=_SECONDS_BETWEEN_LOOKS,
        default_status=dg.DefaultSensorStatus.RUNNING if settings.schedule.watch else dg.DefaultSensorStatus.STOPPED,
    )
    def changed_sources(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        current = load_settings(home)
        state = f"{sources_digest(home, current)} {last_change(Journal(home))}"
        if is_scrub_due(home):
            state += " scrub"
        if not current.corpora or state == context.cursor:
            return dg.SkipReason("No source has changed.")
        if context.instance.get_runs_count(dg.RunsFilter(statuses=[dg.DagsterRunStatus.QUEUED])):
            return dg.SkipReason("A run is already waiting.")
        context.update_cursor(state)
        return dg.RunRequest()

    return changed_sources
