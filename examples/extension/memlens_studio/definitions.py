"""A downstream asset, and a check that stops publication."""

import dagster as dg
import duckdb
import polars as pl


@dg.asset(group_name="studio")
def chunks_per_file(chunks: pl.DataFrame) -> pl.DataFrame:
    """How many chunks each file gave."""
    return chunks.group_by("path").len().sort("path")


@dg.asset_check(asset="chunks", blocking=True)
def no_customer_numbers(chunks: duckdb.DuckDBPyRelation) -> dg.AssetCheckResult:
    """Customers' numbers belong in the shop's database."""
    paths = sorted(chunks.filter(r"regexp_matches(text, 'CUST-\d+')").select("path").distinct().pl()["path"])
    return dg.AssetCheckResult(
        passed=not paths, description=f"Customers' numbers are in {', '.join(paths) or 'no file'}."
    )


defs = dg.Definitions(assets=[chunks_per_file], asset_checks=[no_customer_numbers])
