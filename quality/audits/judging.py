"""The stage that asks the judge about each chunk, once."""

from collections.abc import Iterator
from typing import Any

from ...models.encoder import Encoder
from ...models.judges.interface import Answers, Case
from ...models.judges.local import Lesson
from ...models.judges.panel import Panel
from ...models.judges.questions import ABOUT_A_PASSAGE
from ...store.errors import MemlensError
from ...store.journal.database import Journal
from ...store.journal.decisions import standing_decisions
from ...store.progress import progress
from ...store.stages import Build, Metrics, Stage
from ...store.tables.audits import CHUNK_JUDGMENTS

_CHUNKS_PER_BATCH = 20_000
_MAX_LESSONS = 500
_TAUGHT = ("health", "money", "birthday", "contact")


def _lessons(build: Build) -> list[Lesson]:
    """A dismissed `sensitive` finding says that the judge was wrong. The journal keeps no text, so a lesson lasts as long as its chunk."""
    journal = Journal(build.home)
    if journal.mark("decisions") == [None]:
        return []
    dismissed = (
        standing_decisions(journal).filter(kind="sensitive", decided="dismissed")["chunk_id"].to_list()[-_MAX_LESSONS:]
    )
    query = """select embedded_text from (from candidate_chunks union by name from chunks)
        where chunk_id in (select unnest(?::varchar[])) group by all order by all"""
    return [
        Lesson(question, text, False) for (text,) in build.warehouse.rows(query, [dismissed]) for question in _TAUGHT
    ]


def passage_panel(build: Build) -> Panel:
    return Panel(build.home, build.settings, "audit", _lessons(build))


def judge_chunks(build: Build, panel: Panel, where: str = "true") -> Iterator[list[dict[str, Any]]]:
    """Batches of rows for `chunk_judgments`. Notes come first, so that a remote budget is spent on them."""
    from ...store.warehouse.index import load_vectors, open_version

    warehouse = build.warehouse
    pending = warehouse.frame(
        f"select chunk_id from chunks where kind != 'skill' and {where} order by kind desc, chunk_id"
    )
    index = open_version(build.home, *warehouse.rows("select table_name, version from search_index")[0])
    with progress("Judging", len(pending)) as advance:
        for batch in pending.with_row_index("place").iter_slices(_CHUNKS_PER_BATCH):
            with warehouse.lend(batch=batch):
                chunks = warehouse.frame(
                    "select chunk_id, text_hash, corpus, embedded_text from chunks join batch using (chunk_id) order by place"
                )
            distinct = chunks.unique(["text_hash", "corpus"], maintain_order=True)
            vectors = (
                load_vectors(index, distinct["chunk_id"].to_list())
                if _shares_vectors(build, panel)
                else [None] * len(distinct)
            )
            cases = [
                Case({"passage": text}, frozenset([corpus]), vector)
                for text, corpus, vector in zip(distinct["embedded_text"], distinct["corpus"], vectors, strict=True)
            ]
            found = dict(
                zip(
                    distinct.select("text_hash", "corpus").rows(),
                    map(_columns, panel.ask(ABOUT_A_PASSAGE, cases)),
                    strict=True,
                )
            )
            keys = chunks.select("chunk_id", "text_hash", "corpus").rows()
            yield [
                {"chunk_id": chunk_id, "text_hash": text_hash, **found[text_hash, corpus]}
                for chunk_id, text_hash, corpus in keys
            ]
            advance(len(batch))


def _shares_vectors(build: Build, panel: Panel) -> bool:
    try:
        return Encoder.from_settings(build.home, build.settings).space == panel.local.encoder.space
    except MemlensError:  # The judge's model cannot be fetched, which the panel will report.
        return False


def _columns(answers: Answers) -> dict[str, Any]:
    noise = answers["noise"]
    if noise.status == "abstained" and len(set(noise.probabilities.values())) == 1:
        # The judge could not read it, which is not the same as an even chance.
        return {"status": noise.status, "problem": noise.problem, "judge": noise.judge}
    values = {
        q.name: answers[q.name].probabilities.get("yes") if q.kind == "yes_no" else answers[q.name].likeliest
        for q in ABOUT_A_PASSAGE
    }
    return values | {"status": noise.status, "problem": noise.problem, "judge": noise.judge}


def _update(build: Build) -> Metrics:
    build.warehouse.execute(
        """delete from chunk_judgments
        where problem is not null or chunk_id || text_hash not in (select chunk_id || text_hash from chunks)"""
    )
    panel = passage_panel(build)
    for rows in judge_chunks(build, panel, "chunk_id not in (select chunk_id from chunk_judgments)"):
        build.warehouse.insert(CHUNK_JUDGMENTS, rows)
    return {**panel.counts, "is_unfinished": panel.is_unfinished}


JUDGE_CHUNKS = Stage(
    "judge_chunks",
    (CHUNK_JUDGMENTS,),
    _update,
    group="5_audit",
    kinds=("duckdb", "scikitlearn"),
    reads=("chunks", "search_index"),
    recipe=lambda build: passage_panel(build).version(ABOUT_A_PASSAGE),
)
