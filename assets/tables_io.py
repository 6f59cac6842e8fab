"""How other people's assets and checks are given memlens's tables, and where their own results are kept."""

from pathlib import Path

import dagster as dg
import duckdb
import polars as pl

from ..store import tables
from ..store.errors import MemlensError
from ..store.stages import Build

Rows = pl.DataFrame | duckdb.DuckDBPyRelation


class TablesIO(dg.IOManager):
    """An input is the rows that this run is building: a Polars frame, or a DuckDB relation if it is annotated as one."""

    def __init__(self, build: Build) -> None:
        self._build = build

    def load_input(self, context: dg.InputContext) -> Rows:
        name, connection = context.asset_key.to_user_string(), self._build.warehouse.connection
        if table := tables.ALL.get(name):
            rows = connection.table(name).select(*(column.name for column in table.public_columns))
        elif (file := self._file(context.asset_key)).exists():
            rows = connection.read_parquet(str(file))
        else:
            raise MemlensError(f"The asset {name} has no rows to pass on. Materialise it, or name it in `deps`.")
        return rows if context.dagster_type.typing_type is duckdb.DuckDBPyRelation else rows.pl()

    def handle_output(self, context: dg.OutputContext, obj: object) -> None:
        if obj is None or not context.has_asset_key:
            return
        if not isinstance(obj, Rows):
            raise MemlensError(
                f"The asset {context.asset_key.to_user_string()} returned a {type(obj).__name__}. "
                "Return a Polars frame, a DuckDB relation or nothing, or give it an `io_manager_key` of your own."
            )
        file = self._file(context.asset_key)
        file.parent.mkdir(parents=True, exist_ok=True)
        obj.write_parquet(str(draft := file.with_suffix(".draft")))
        draft.replace(file)
        context.add_output_metadata({"path": str(file)})

    def _file(self, key: dg.AssetKey) -> Path:
        return self._build.home.outputs / f"{key.to_user_string()}.parquet"


@dg.io_manager(required_resource_keys={"home"})
def tables_io(context: dg.InitResourceContext) -> TablesIO:
    return TablesIO(context.resources.home)
