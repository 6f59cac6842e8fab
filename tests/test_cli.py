import json
import os
import re
import shutil
import subprocess
from importlib import import_module

import platformdirs
import pytest
from helpers import MEMLENS, user
from tour import tour

from memlens.cli.commands import COMMANDS
from memlens.operations.health import check_home
from memlens.operations.stages import LATER_STAGES


def test_a_first_run_then_search_get_and_sql(project, tmp_path):
    project.home.settings.unlink()
    project.write("boat.md", "# Boat\n\nThe boat is named [bold]Petrel\x1b[2J.\n\n***\n\n<br>")
    project.write("broken.md", b"\0\1\2\3" * 40)
    summary = project.spawn("run", project.root)
    assert summary.returncode == 0, summary.stderr
    for expected in ("1 chunk ready", "1 empty", "broken.md (failed, binary)", "search"):
        assert expected in summary.stdout
    assert project.home.root.stat().st_mode & 0o777 == 0o700
    assert project.json("run")["is_unchanged"]

    (hit,) = project.json("search", "what is the boat called?")
    assert (hit["citation"], hit["start_line"]) == ("notes:boat.md:3", 3)
    shown = project.cli("get", hit["citation"]).stdout
    assert "[bold]Petrel" in shown and "\x1b" not in shown
    assert project.json("sql", "select count(*) as n, sum(start_line) as s from chunks") == [{"n": 1, "s": 3}]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["run", "/no/such/place"], 2, "No such file or folder: /no/such/place"),
        (["run", "--name", "x"], 2, "exactly one PATH"),
        (["search", "boat"], 1, "Run `memlens run PATH` first"),
        (["cards", "--agent", "main", "proposals"], 2, "Put the options after `proposals`"),
        (["demo"], 2, "holds other corpora"),
    ],
)
def test_a_mistake_is_one_line(project, arguments, code, message):
    result = project.cli(*arguments)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (code, "", 1)
    assert message in result.stderr


@pytest.mark.slow
def test_every_command_prints_for_a_person(demo, tmp_path):
    printed = tour(demo.copy(tmp_path), as_json=False)
    assert [name for name, text in printed.items() if not text.strip() or "None}" in text or "{'" in text] == []
    assert "The van is red." in printed["cards show"] and "Repainted." in printed["cards history"]
    assert "Northgate takes a deposit." in printed["knowledge trash"]
    assert "Bea Carvalho works at Northgate" in printed["knowledge connect"]
    assert "workspace/MEMORY.md:6-11\n      undated · " in printed["search"]
    assert printed["responses list"].endswith("more. --limit shows them.\n")


def test_a_new_home_is_announced_and_can_be_named_after_the_command(tmp_path):
    command = [MEMLENS, "cards", "remember", "The van is blue.", "--home", tmp_path / "typo"]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    assert (first.stderr, second.stderr) == (f"Made a new home: {tmp_path / 'typo'}\n", "")


def test_an_empty_folder_does_not_pass_as_a_clean_one(project):
    project.build(later=LATER_STAGES)
    audit = project.cli("findings", "--fail-on", "secret")
    assert audit.returncode == 1 and "no file could be read" in audit.stderr
    assert "notes: no file could be read as memory." in [check.detail for check in check_home(project.home)]
    assert project.memory().search("boat").notices == ["There is nothing to search."]


def test_a_second_run_says_who_holds_the_lock(project):
    project.configure(run={"lock_wait_seconds": 0.2})
    with project.home.writer_lock(0):
        result = project.spawn("run")
    assert result.returncode == 1 and f"locked by process {os.getpid()}" in result.stderr


@pytest.mark.slow
def test_two_runs_at_once_take_turns(project):
    project.chat("s1", user("Hello."))
    command = [MEMLENS, "--home", project.home.root, "run", "--job", "index", "--json"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(json.loads(process.communicate()[0])["embedded"] for process in processes) == [0, 1]


@pytest.mark.slow
def test_the_demo_has_a_home_of_its_own(project, demo, tmp_path):
    environment = os.environ | {"MEMLENS_HOME": str(project.home.root)}
    # With the vectors and judgments of the same example at hand, it takes a third of the time.
    own = platformdirs.user_data_path("memlens-demo")
    for table in demo.home.index.glob("vectors_*"):
        shutil.copytree(table, own / "index" / table.name)
    shutil.copy(demo.home.judgments, own)
    summary = json.loads(subprocess.check_output([MEMLENS, "demo", "--json"], env=environment, cwd=tmp_path))
    assert summary["home"].endswith("memlens-demo") and not project.home.warehouse.exists()
    assert len(summary["topics"]) >= 5 and summary["secrets_redacted"] and len(summary["blocked"]) >= 4
    mixed = subprocess.run([MEMLENS, "--home", summary["home"], "run", project.root], capture_output=True, text=True)
    assert mixed.returncode == 2 and "demo's home" in mixed.stderr


@pytest.mark.parametrize(("typed", "offered"), [("fi", "findings"), ("findings --fail-on sec", "secret")])
def test_the_shell_completes(typed, offered):
    words = {"COMP_WORDS": f"memlens {typed}", "COMP_CWORD": str(len(typed.split()))}
    environment = os.environ | words | {"_MEMLENS_COMPLETE": "complete_bash"}
    assert (
        subprocess.run([MEMLENS], env=environment, capture_output=True, text=True, check=True).stdout == f"{offered}\n"
    )


def test_help_shows_the_way_in_and_help_all_shows_every_command(project):
    def listed(flag):
        return re.findall(r"(?m)^│ ([a-z][a-z-]+) ", project.spawn(flag).stdout)

    assert listed("--help")[:4] == ["check", "verify", "tidy", "apply"] and len(listed("--help")) <= 21
    assert listed("--help-all") == list(COMMANDS)
    assert not [name for name in COMMANDS if "<bool>" in project.cli(name, "--help").stdout]
    apps = (import_module(f"memlens.cli.{module}").app for module in {module for _, module in COMMANDS.values()})
    own = (one for app in apps if not app.registered_callback for one in app.registered_commands)
    assert {one.name or one.callback.__name__.replace("_", "-") for one in own} <= set(COMMANDS)
