"""Keep the home's own report in step with its snapshot."""

import time
from typing import Any

from ..store.home import Home, write_atomically
from ..store.warehouse import snapshots


def refresh_report(home: Home) -> dict[str, Any]:
    started, snapshot = time.perf_counter(), home.snapshots / snapshots.current(home).file
    is_current = home.report.exists() and home.report.stat().st_mtime_ns >= snapshot.stat().st_mtime_ns
    if not is_current:
        from ..query import Memory
        from .page import render_report

        write_atomically(home.report, render_report(Memory(home.root)))
    seconds = round(time.perf_counter() - started, 3)
    return {
        "path": str(home.report),
        "size_bytes": home.report.stat().st_size,
        "up_to_date": is_current,
        "seconds": seconds,
    }
