"""Commands that run the pipeline."""

import os
import shutil
import socket
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from enum import StrEnum
from importlib.resources import files
from typing import Annotated, Any

import typer

from ..store.errors import UsageError
from ..store.home import Home
from ..store.journal import loss
from .options import Json, Scope
from .output import print_json, warn

app = typer.Typer()
_NO_CORPUS = "There is no corpus yet. Name one with `memlens run PATH`, or try `memlens demo`."


class Job(StrEnum):
    all = "all"
    index = "index"  # pyright: ignore[reportAssignmentType]


@app.command()
def run(
    context: typer.Context,
    paths: Annotated[list[str] | None, typer.Argument(help="Files, folders, ZIPs or quoted globs to add.")] = None,
    job: Annotated[Job, typer.Option(help="`index` stops after the search index and publishes.")] = Job.all,
    name: Annotated[str | None, typer.Option(help="The corpus's name. By default its folder's.")] = None,
    scope: Annotated[Scope | None, typer.Option(help="Who may see the notes and group chats of each PATH.")] = None,
    keyword: Annotated[
        list[str] | None, typer.Option(help="A word that finds each PATH's chunks in search. Can be repeated.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what is recognised, and write nothing.")] = False,
    confirm_deleted: Annotated[
        list[str] | None, typer.Option(metavar="CORPUS", help="Accept that this corpus's files were deleted.")
    ] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Derive every table afresh, reusing vectors.")] = False,
    refit_topics: Annotated[
        bool, typer.Option("--refit-topics", help="Fit topics again, however little has changed.")
    ] = False,
    accept_journal: Annotated[
        bool, typer.Option("--accept-journal", help="Go on with a journal that is empty or old, without what it lost.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Read every corpus, bring all tables up to date, and publish them."""
    if name and len(paths or ()) != 1:
        raise UsageError("--name goes with exactly one PATH.")
    corpus = {key: value for key, value in (("scope", scope and scope.value), ("keywords", keyword)) if value}
    if corpus and not paths:
        raise UsageError("--scope and --keyword go with a PATH.")
    if dry_run:
        _dry_run(Home.locate(context.obj), paths or (), name, corpus, as_json)
        return
    if accept_journal:
        loss.accept_journal(Home.locate(context.obj))
    _run(
        Home.locate(context.obj),
        paths or (),
        job,
        name,
        as_json,
        corpus,
        confirm_deleted=confirm_deleted or (),
        rebuild=rebuild,
        refit_topics=refit_topics,
    )


@app.command()
def demo(context: typer.Context, as_json: Json = False) -> None:
    """Run the pipeline on an invented agent, in a home of its own."""
    from ..store.settings.file import load_settings

    # Only --home moves the demo. MEMLENS_HOME is where real data lives.
    home = Home.locate(context.obj) if context.obj else Home.of_demo()
    if load_settings(home).corpora.keys() - {"demo"}:
        raise UsageError(f"{home.root} holds other corpora. Give the demo an empty folder with --home.")
    # A copy, so that a patch can be tried on it.
    if not (example := home.root / "example").exists():
        home.create()
        shutil.copytree(str(files("memlens.examples") / "openclaw"), example)
    # The history of a repository above the home is not the invented agent's.
    _run(home, [str(example)], Job.all, "demo", as_json, {"git": False}, is_demo=True)


@app.command()
def ui(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
) -> None:
    """Open the Dagster UI, with the daemon that runs the schedule and the sensor."""
    from filelock import FileLock, Timeout

    from ..pipelines.instance import close_dead_runs, open_instance
    from ..store.settings.file import load_settings

    home = Home.locate(context.obj)
    load_settings(home)
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise UsageError(f"Port {port} is in use. Choose another with --port.")
    home.require_known_format()
    with open_instance(home) as instance, suppress(Timeout), FileLock(home.lock, timeout=0):
        close_dead_runs(instance)
    environment = os.environ | {"DAGSTER_HOME": str(home.dagster), "MEMLENS_HOME": str(home.root)}
    warn(f"Dagster is starting at http://127.0.0.1:{port}. Ctrl-C stops it.")
    workspace = home.dagster / "workspace.yaml"
    arguments = ["dev", "-w", str(workspace), "--host", "127.0.0.1", "--port", str(port), "--log-level", "warning"]
    quiet = "ignore:Function `dev_command` is superseded"  # By `dg dev`, which wants a project folder of its own.
    os.chdir(home.dagster)
    os.execve(sys.executable, [sys.executable, "-W", quiet, "-m", "dagster", *arguments], environment)


def _dry_run(home: Home, paths: Sequence[str], name: str | None, corpus: Mapping[str, Any], as_json: bool) -> None:
    from ..store.settings.file import check_source_path, plan_corpora
    from .dry_run import print_survey, survey

    settings, named = plan_corpora(home, [check_source_path(path) for path in paths], name, **corpus)
    if not settings.corpora:
        raise UsageError(_NO_CORPUS)
    _report_broken_readers()
    (print_json if as_json else print_survey)(survey(home, settings, named or list(settings.corpora)))


def _report_broken_readers() -> None:
    from ..sources import plugins

    for problem in plugins.installed().problems:
        warn(problem)


def _run(
    home: Home,
    paths: Sequence[str],
    job: Job,
    name: str | None,
    as_json: bool,
    corpus: Mapping[str, Any],
    is_demo: bool = False,
    **options: Any,
) -> None:
    from ..store.journal.database import Journal
    from ..store.journal.items import last_change
    from ..store.settings.file import check_source_path, load_settings, remember_corpora

    started = time.perf_counter()
    checked = [check_source_path(path) for path in paths]
    settings = load_settings(home)
    if not (checked or settings.corpora or home.warehouse.exists() or last_change(Journal(home))):
        raise UsageError(_NO_CORPUS)
    marker = home.root / "demo"
    if checked and marker.exists() and not is_demo:
        raise UsageError(f"{home.root} is the demo's home. Use another home for real data.")
    from ..pipelines.runner import run_job
    from .summary import print_summary, summarise

    _report_broken_readers()
    # Libraries print too, as Ray does when a node dies, and stdout is for the result.
    with home.writer_lock(settings.run.lock_wait_seconds), redirect_stdout(sys.stderr):
        if is_demo:
            marker.write_text("This home belongs to `memlens demo`.\n")
        remember_corpora(home, checked, name, **corpus)
        result = run_job(home, job.value, **options)
        summary = {"run_id": result.run_id, **summarise(home, job.value, result.metrics)}
    if as_json:
        print_json(summary)
    else:
        print_summary(summary, home.command, time.perf_counter() - started)
