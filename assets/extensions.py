"""Assets and checks from other packages."""

from functools import cache

import dagster as dg

from ..operations.extensions import extension_entries
from ..store import tables
from ..store.errors import MemlensError


@cache
def extensions() -> list[dg.Definitions]:
    """One that cannot be loaded stops the run, since it may hold a blocking check."""
    found = []
    for entry in extension_entries():
        try:
            definitions = entry.load()
            if not isinstance(definitions, dg.Definitions):
                raise TypeError("it is not a dagster.Definitions")
        except Exception as error:
            raise MemlensError(
                f"The extension {entry.name!r} ({entry.value}) cannot be loaded: {error}. Mend or uninstall its package."
            ) from error
        found.append(definitions)
    return found


def require_checks_passed(context: dg.AssetExecutionContext) -> None:
    """Dagster honours a blocking check only in a run that includes it, so its last result is looked up."""
    instance = context.instance
    holders = (holder for one in extensions() for holder in (*(one.assets or ()), *(one.asset_checks or ())))
    specs = (spec for holder in holders for spec in getattr(holder, "check_specs", ()))
    for key in (spec.key for spec in specs if spec.blocking and spec.asset_key.to_user_string() in tables.ALL):
        built = instance.fetch_materializations(key.asset_key, limit=1).records
        record = instance.get_latest_asset_check_evaluation_record(key)
        result = record and record.event and record.event.asset_check_evaluation
        if result and not result.passed and result.severity == dg.AssetCheckSeverity.ERROR:
            raise MemlensError(failure_of(result.asset_key, result.check_name, result.description))
        checked = result and result.target_materialization_data
        if built and not (checked and checked.storage_id == built[0].storage_id):
            raise MemlensError(f"The check {key.to_user_string()} has not seen the latest rows. Run `memlens run`.")


def failure_of(asset: dg.AssetKey, check: str, description: str | None) -> str:
    return f"The check {check} on {asset.to_user_string()} failed. {description or ''}".strip()
