"""What the report and the explorer both show."""

from typing import Any

import polars as pl

from ..analysis.view import View
from ..query import Memory

_MOST_REASONS = 60


def prompts_by_host(memory: Memory) -> list[dict[str, Any]]:
    """For each agent and host: its files, and their tokens together."""
    files = memory.findings.prompt_files().with_columns(share=pl.col("size") / pl.col("size_limit").clip(1))
    return [
        {"agent": agent, "host": host, "tokens": rows["tokens"].sum(), "files": rows.to_dicts()}
        for (agent, host), rows in files.partition_by("agent", "host", as_dict=True).items()
    ]


def set_aside(view: View) -> dict[str, Any]:
    """Return the chunks that were `blocked` and the files that are `unread`, counted by reason."""
    return {
        "blocked": view.rows(
            "select reason, count(*) as chunks from (select unnest(reasons) as reason from quarantine) group by 1 order by 2 desc, 1"
        ),
        "blocked_count": view.frame("select count(*) from quarantine").item(),
        "unread": view.rows(
            f"""select status, reason, min(detail) as detail, count(*) as files, min(path, 3) as examples
            from sources where reason is not null group by all order by status, files desc, reason limit {_MOST_REASONS}"""
        ),
    }
