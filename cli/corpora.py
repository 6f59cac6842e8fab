"""List the corpora, and remove one."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..store.home import Home
from .options import Json, has_subcommand
from .output import print_json, print_table, say
from .scrubbing import scrub_home

if TYPE_CHECKING:
    from ..store.settings.corpus import Corpus

app = typer.Typer()


@app.callback(invoke_without_command=True)
def corpora(context: typer.Context, as_json: Json = False) -> None:
    """List the corpora with what the last run read from each, or remove one."""
    if has_subcommand(context):
        return
    from ..store.settings.file import load_settings

    home = Home.locate(context.obj)
    counts = _counts(home)
    rows = [_row(name, corpus, counts.get(name)) for name, corpus in load_settings(home).corpora.items()]
    if as_json:
        print_json(rows)
    else:
        print_table(rows, empty="There is no corpus yet. Name one with `memlens run PATH`.")


@app.command()
def remove(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="As `memlens corpora` lists it.")],
    as_json: Json = False,
) -> None:
    """Forget a corpus, and clear its text from the home. Its files are not touched."""
    from ..store.errors import require_choice
    from ..store.settings.file import forget_corpus, load_settings

    home = Home.locate(context.obj)
    settings = load_settings(home)
    require_choice("corpus", name, settings.corpora)
    with home.writer_lock(settings.run.lock_wait_seconds):
        was_read = name in _counts(home)
        forget_corpus(home, name)
        # A run that failed may have stored its text without publishing it.
        if was_read or _is_in_warehouse(home, name):
            scrub_home(home)
    if as_json:
        print_json({"removed": name, "corpora": list(load_settings(home).corpora)})
    else:
        say(f"Removed {name}. Its files were not touched.")
        if was_read and len(settings.corpora) > 1:
            say("`memlens run` brings topics and audits up to date.")


def _is_in_warehouse(home: Home, name: str) -> bool:
    from ..store.stages import open_build

    if not home.warehouse.exists():
        return False
    with open_build(home) as build:
        return bool(build.warehouse.rows("from corpora where corpus = ?", [name]))


def _row(name: str, corpus: "Corpus", counts: list[int] | None) -> dict[str, Any]:
    row = {"corpus": name, "path": corpus.path, "scope": corpus.scope, "keywords": corpus.keywords}
    return row | dict(zip(("files", "failed", "chunks"), counts or [None] * 3, strict=True))


def _counts(home: Home) -> dict[str, list[int]]:
    """For each corpus in the last snapshot, with its skills."""
    from ..store.warehouse import snapshots

    if not snapshots.published(home):
        return {}
    database = snapshots.connect(home, snapshots.current(home))
    try:
        rows = database.rows(
            """select corpus,
                (select count(*) from sources where configured_corpus = c.corpus and status = 'read'),
                (select count(*) from sources where configured_corpus = c.corpus and status = 'failed'),
                (select count(*) from chunks where corpus in (
                    select corpus from sources where configured_corpus = c.corpus))
            from corpora c"""
        )
    finally:
        database.close()
    return {name: counts for name, *counts in rows}
