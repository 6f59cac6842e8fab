"""Spread pure Python work over the processor's cores."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
# Less than this is done before the workers have started.
_SMALLEST_SHARED, _BATCHES_PER_CORE, _MOST_CORES = 150_000, 6, 8
_inherited: list[Any] = []


def on_all_cores(
    work: Callable[[Item], Result], items: Sequence[Item], sizes: Sequence[int]
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with its result, in order. `sizes` are in characters of text.

    Workers are forked, so that they need no imports and only results are copied. A process with threads cannot fork safely.
    """
    cores = min(len(os.sched_getaffinity(0)), _MOST_CORES) if sys.platform == "linux" else 1
    # One item that is most of the work gains more by sharing out its own parts. A worker starts no workers.
    is_worth_sharing = sum(sizes) - max(sizes, default=0) >= max(_SMALLEST_SHARED, sum(sizes) / 4)
    if cores < 2 or not is_worth_sharing or _inherited or _has_threads():
        yield from ((item, work(item)) for item in items)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    _inherited[:] = work, items
    pool = ProcessPoolExecutor(cores, get_context("fork"))
    try:
        batches = pool.map(_work_on, _batches(sizes, sum(sizes) // (cores * _BATCHES_PER_CORE)))
        yield from zip(items, (result for batch in batches for result in batch), strict=True)
    finally:
        pool.shutdown(cancel_futures=True)
        _inherited.clear()


def _has_threads() -> bool:
    return threading.active_count() > 1 or "polars" in sys.modules or "duckdb" in sys.modules


def _batches(sizes: Sequence[int], most: int) -> Iterator[range]:
    start = total = 0
    for at, size in enumerate(sizes, 1):
        total += size
        if total >= most or at == len(sizes):
            yield range(start, at)
            start, total = at, 0


def _work_on(batch: range) -> list[Any]:
    work, items = _inherited
    return [work(items[at]) for at in batch]
