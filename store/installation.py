"""Tell the light install, which only checks notes, from the whole product."""

from importlib.util import find_spec

HOW_TO_INSTALL = "Install the whole of memlens: `pip install .` in its folder, without `--no-deps`."


def is_whole() -> bool:
    return bool(find_spec("duckdb") and find_spec("polars"))
