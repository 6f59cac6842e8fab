import ast
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = [
    "store",
    "sources",
    "models",
    "analysis",
    "quality",
    "curation",
    "operations",
    "query",
    "report",
    "assets",
    "pipelines",
    "serving",
    "hosts",
    "cli",
]


def imports(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = package[: len(package) - node.level + 1] if node.level else ()
            yield (*start, *(node.module or node.names[0].name).split("."))[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_imports_only_from_those_above_it(layer):
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], "memlens", "torch"}
    forbidden |= set() if layer in ("assets", "pipelines") else {"dagster"}
    found = {(path.name, name) for path in (ROOT / layer).rglob("*.py") for name in imports(path) if name in forbidden}
    assert found == set()


def test_no_files_import_each_other_in_a_circle():
    files = [path.relative_to(ROOT) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    modules = {path.with_suffix("").parts for path in files}
    needs = {module: set() for module in modules}
    for path in files:
        nodes = ast.walk(ast.parse((ROOT / path).read_text()))
        for node in (node for node in nodes if isinstance(node, ast.ImportFrom) and node.level):
            base = (*path.parts[: -node.level], *(node.module.split(".") if node.module else ()))
            for alias in node.names:
                choices = ((*base, alias.name), (*base, alias.name, "__init__"), base, (*base, "__init__"))
                needs[path.with_suffix("").parts].add(next(one for one in choices if one in modules))
    assert set(TopologicalSorter(needs).static_order()) == modules


def loaded_after(statement, *modules):
    script = f"import sys; {statement}; print(*[name for name in {modules} if name in sys.modules])"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_querying_loads_neither_dagster_nor_great_expectations(demo):
    statement = f"from memlens.query import Memory; Memory({str(demo.home.root)!r}).search('bike')"
    assert loaded_after(statement, "dagster", "great_expectations") == []


def test_the_command_line_starts_light():
    assert loaded_after("import memlens.cli.main", "dagster", "duckdb", "polars", "numpy", "pydantic") == []


def test_the_wheel_would_hold_every_package_under_one_name():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = (path.parent for layer in (*LAYERS, "notebooks", "examples") for path in (ROOT / layer).rglob("*.py"))
    # The example of another package is shipped as files, and is no part of this one.
    folders = (folder for folder in folders if "extension" not in folder.parts)
    assert set(listed) == {".".join(("memlens", *folder.relative_to(ROOT).parts)) for folder in folders}


def test_a_hook_imports_nothing_heavy():
    assert (
        loaded_after("import memlens.hosts.hook", "http", "subprocess", "typing", "pydantic", "filelock", "typer") == []
    )
