"""A built wheel, installed outside the checkout: the whole product, and the light install."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import EXAMPLE

ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    # setuptools writes beside the source, and would take stale files from an earlier build.
    made = shutil.ignore_patterns(".venv", ".git", ".hosts", "node_modules", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, folder / "source", ignore=made)
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, folder / "source"], check=True)
    return next(folder.glob("*.whl"))


def installed(folder, *requirements):
    """Return a function that runs that installation's command."""
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder / "venv"], check=True)
    install = [UV, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder / "venv/bin/python"]
    subprocess.run([*install, *requirements], check=True)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def memlens(*arguments):
        command = [folder / "venv/bin/memlens", "--home", folder / "home", *arguments]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return memlens


def test_the_whole_product_runs_the_demo(wheel, tmp_path):
    memlens = installed(tmp_path, "--constraint", ROOT / "constraints.txt", wheel)
    demo = memlens("demo", "--json")
    assert demo.returncode == 0, demo.stderr
    assert json.loads(demo.stdout)["open_findings"]["secret"] == 3
    assert "Beatriz" in memlens("search", "who runs the rental desk?").stdout
    assert "conversation" in memlens("blame", "MEMORY.md:17", "--json").stdout
    assert "Secrets in source files" in (tmp_path / "home/report.html").read_text()
    shipped = {path.name for path in (tmp_path / "venv").glob("lib/*/site-packages/memlens/**/*")}
    assert {"drafts.js", "fix.html", "hooks.json", "index.js", "2-topics.ipynb"} <= shipped


def test_the_light_install_is_small_checks_notes_and_says_what_else_needs(wheel, tmp_path, project):
    memlens = installed(tmp_path, "--no-deps", "--requirement", ROOT / "requirements-check.txt", wheel)
    assert sum(path.stat().st_size for path in (tmp_path / "venv/lib").rglob("*") if path.is_file()) < 60e6
    notes = shutil.copytree(EXAMPLE / "workspace", tmp_path / "workspace")

    def places(result):
        return [(row["rule"], row["path"], row["start_line"]) for row in json.loads(result.stdout)]

    light = places(memlens("check", notes, "--leads", "--json"))
    assert light == places(project.cli("check", notes, "--leads", "--json")) and len(light) > 5
    (tmp_path / "safe.patch").write_text(memlens("check", notes, "--diff").stdout)
    assert memlens("apply", "safe.patch", "--yes").returncode == memlens("apply", "--undo").returncode == 0
    assert "dead_import" in memlens("rules").stdout
    assert "pip install" in memlens("check", EXAMPLE).stderr
    refused = memlens("run", notes)
    assert refused.returncode == 2 and "pip install" in refused.stderr and "Traceback" not in refused.stderr
