"""Commands for the explorer, topics, the report and the notebooks."""

import os
import re
import sys
from enum import StrEnum
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from ..store.errors import UsageError
from ..store.home import Home, write_atomically
from .options import Audience, ForAgent, ForAudience, Json, Limit, Offset, open_memory
from .output import print_json, print_result, print_rows, print_table, say, table_of, warn

app = typer.Typer()
_ALL = 10**9


class Order(StrEnum):
    typicality = "typicality"
    score = "score"
    date = "date"


@app.command()
def explore(
    context: typer.Context,
    browser: Annotated[bool, typer.Option(help="Open a browser. Without one, the address is only printed.")] = True,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
) -> None:
    """Read and fix the memory in a browser. It starts `memlens serve` if need be, and returns."""
    import webbrowser
    from urllib.parse import urlencode

    from ..serving.page_keys import page_key
    from ..store.access import Access
    from .hosting import started_server

    home = Home.locate(context.obj)
    if agent and home.snapshot_pointer.exists():
        open_memory(context, agent).status()  # It refuses an unknown agent.
    server = started_server(home)
    address = f"{server.url}/?{urlencode({'key': page_key(server.token, Access(agent, audience.value))})}"
    print(address)
    if browser:
        webbrowser.open(address)


@app.command()
def topics(
    context: typer.Context,
    topic_id: Annotated[int | None, typer.Argument(help="A topic or theme, to page through its members.")] = None,
    order: Annotated[Order, typer.Option(help="The order of members.")] = Order.typicality,
    offset: Offset = 0,
    limit: Limit = None,
    name: Annotated[str | None, typer.Option(help="Give the topic your own label.")] = None,
    review: Annotated[bool, typer.Option("--review", help="Sample the topic and report shared defects.")] = False,
    trends: Annotated[bool, typer.Option("--trends", help="List new, rising, fading and spiking topics.")] = False,
    use: Annotated[bool, typer.Option("--use", help="Compare what the agent is told with what comes up.")] = False,
    compare: Annotated[
        tuple[str, str] | None, typer.Option(metavar="FROM..TO FROM..TO", help="Compare two periods.")
    ] = None,
    suggest: Annotated[
        bool, typer.Option("--suggest", help="Offer topics worth writing down, each once a day.")
    ] = False,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """List themes and topics, or look into one."""
    if sum((topic_id is not None, trends, use, compare is not None, suggest)) > 1 or (
        topic_id is None and (review or name is not None)
    ):
        raise UsageError(
            "Choose one of a topic's id (with --name or --review), --trends, --use, --compare and --suggest."
        )
    found = open_memory(context, agent, audience).topics
    if topic_id is not None and name is not None:
        found.rename(topic_id, name)
        frame, empty = found.list().filter(topic_id=topic_id).select("topic_id", "label"), ""
    elif topic_id is not None and review:
        (print_json if as_json else _show_review)(found.review(topic_id))
        return
    elif topic_id is not None:
        frame, empty = found.members(topic_id, order.value, offset, _ALL), "There are no more members."
        frame = frame if as_json else frame.select("membership", "event_time", "text", "chunk_id")
    elif trends:
        frame, empty = found.trends(), "No topic is moving, or there are too few dated weeks to tell."
    elif use:
        frame, empty = found.use(), "There are no topics."
        if not as_json:
            shares = {
                name.removesuffix("_share"): frame[name].map_elements("{:.0%}".format)
                for name in frame.columns
                if "share" in name
            }
            frame = frame.select("topic_id", "label", **shares, gap="gap")
    elif compare:
        first, second = ((start, end) for start, _, end in (period.partition("..") for period in compare))
        frame, empty = found.compare(first, second), "Neither period has a dated chunk."
    elif suggest:
        frame, empty = found.worth_writing_down(limit or 20), "There is nothing more to suggest today."
    elif as_json:
        frame, empty = found.list(), ""
    else:
        _show_tree(found.list().to_dicts())
        say(found.status()["summary"], "dim")
        return
    print_rows(frame, table_of(empty=empty), limit, as_json)


def _show_tree(rows: list[dict]) -> None:
    for top in (row for row in rows if row["parent_id"] is None):
        say(f"{top['topic_id']:>5}  {top['label']} ({top['size']:,})", "bold" if top["level"] == "theme" else "")
        for child in (row for row in rows if row["parent_id"] == top["topic_id"]):
            say(f"{child['topic_id']:>9}  {child['label']} ({child['size']:,})")


def _show_review(review: dict) -> None:
    say(review["label"], "bold")
    for sample in ("typical", "borderline"):
        say(f"\n{sample.capitalize()} members", "bold")
        print_table(review[sample].to_dicts(), ("membership", "text"), empty="The topic is too small to have any.")
    say("\nShared defects", "bold")
    print_table(review["shared_defects"], empty="None.")


@app.command()
def report(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(help="Where to write it. By default in the home.")] = None,
    agent: ForAgent = None,
    audience: ForAudience = Audience.owner,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML report."""
    from ..report.page import GENERATOR, render_report

    home = Home.locate(context.obj)
    page = render_report(open_memory(context, agent, audience))
    readers = [re.sub(r"\W+", "-", agent)] if agent else []
    readers += [] if audience == Audience.owner else [audience.value]
    path = file or home.report.with_stem("-".join([home.report.stem, *readers]))
    try:
        if path.exists() and GENERATOR.encode() not in path.read_bytes()[:1000]:
            raise UsageError(f"{path} exists and is not a memlens report. Choose another name.")
        write_atomically(path, page)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    print_result({"path": path.resolve()}, str(path.resolve()), as_json)


@app.command()
def lab(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 8888,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
) -> None:
    """Open the notebooks in JupyterLab.

    They are copied into the home once, and your edits are kept.
    """
    home = Home.locate(context.obj)
    home.create()
    home.notebooks.mkdir(exist_ok=True)
    for notebook in files("memlens.notebooks").iterdir():
        if notebook.name.endswith(".ipynb") and not (home.notebooks / notebook.name).exists():
            write_atomically(home.notebooks / notebook.name, notebook.read_text(encoding="utf-8"))
    warn(f"The notebooks are in {home.notebooks}.")
    flags = [
        f"--ServerApp.root_dir={home.notebooks}",
        "--ip=127.0.0.1",
        f"--port={port}",
        # JupyterLab would otherwise ask the web for news, updates and extensions.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *([] if browser else ["--no-browser"]),
        *(["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    os.execve(
        sys.executable, [sys.executable, "-m", "jupyterlab", *flags], os.environ | {"MEMLENS_HOME": str(home.root)}
    )
