"""Search and hints on real workspaces, beside LanceDB's own hybrid search with the same chunks, vectors and reranker.

python benchmarks/note_search.py --data DIR --work DIR sealed     measure; and again after `verify` in WORK's homes
python benchmarks/note_search.py --data DIR --work DIR before     the same questions, put to commit ca2170d
python benchmarks/note_search.py --data DIR --work DIR tuning     the workspaces that ranking may be fitted on

data/questions.jsonl is model-labelled: a `question`, its `answers` as [path, line], and where a value changed, the lines of the `old` one.
"""

import json
from argparse import Namespace
from collections.abc import Sequence
from statistics import mean, median
from typing import Any

from harness import arguments, report
from real_memory import SEALED, TODAY, WORD_LISTS, WORKSPACES, Version, Workspace, labels

Row = dict[str, Any]
_ASK = """
import json, sys, time, uuid
from pathlib import Path
import pyarrow as pa
from lancedb.rerankers import Reranker as Base
from memlens.models.reranker import Reranker
from memlens.query import Memory

memory, questions = Memory(sys.argv[1]), json.loads(sys.argv[2])
memory.warm_up()
view = memory._reader.read(lambda view: view)
roots = dict(memory.sql("select corpus, root from corpora").rows())
chunks = {row["chunk_id"]: row for row in memory.sql("from chunks").to_dicts()}
in_prompt = {(c, p) for c, p in memory.sql("select corpus, path from prompt_files where loaded = 'every_turn'").rows()}

class SameModel(Base):
    def rerank_hybrid(self, query, vector_results, fts_results):
        rows = self.merge_results(vector_results, fts_results)
        scores = Reranker(view.home, view.settings).logits(query, rows["text"].to_pylist())
        return rows.append_column("_relevance_score", pa.array(scores, pa.float32())).sort_by([("_relevance_score", "descending")])

def place(row):
    return str(Path(roots[row["corpus"]], row["path"])), row["start_line"], row["end_line"], len(row["text"])

for one in questions:
    question, start = one["question"], time.perf_counter()
    one["memlens"] = [place(vars(hit)) for hit in memory.search(question, k=10)]
    one["seconds"] = time.perf_counter() - start
    peer = view.index.search(query_type="hybrid", vector_column_name="vector").vector(view.encoder.embed_queries([question])[0])
    found = peer.text(question).distance_type("dot").rerank(SameModel()).limit(20).to_list()
    one["peer"] = [place(chunks[row["chunk_id"]]) for row in found[:10]]
    one["hints"] = [place(vars(hit)) for hit in memory.hints(question, uuid.uuid4().hex).memories]
    files = {str(Path(roots[corpus], path)) for corpus, path in in_prompt}
    one["is_in_prompt"] = any(file.endswith(f"/{path}") for path, _ in one["answers"] for file in files)
print(json.dumps(questions))
"""


def rank_of(places: list[Any], hits: list[Any]) -> int:
    """From 0, and 99 when no hit holds any of the lines."""
    for rank, (found, first, last, _) in enumerate(hits):
        if any(found.endswith(f"/{path}") and first <= line <= last for path, line in places):
            return rank
    return 99


def figures(name: str, asked: list[Row]) -> None:
    answerable = [one for one in asked if one["answers"]]
    for engine in ("memlens", "peer"):
        ranks = [rank_of(one["answers"], one[engine]) for one in answerable]
        changed = [(rank, one) for rank, one in zip(ranks, answerable, strict=True) if one["old"]]
        # One passage can hold both values, and then neither is above.
        above = sum(rank < 99 and rank <= rank_of(one["old"], one[engine]) for rank, one in changed)
        report(
            f"{name}, {engine}",
            answerable=len(ranks),
            first=mean(rank == 0 for rank in ranks),
            top_5=mean(rank < 5 for rank in ranks),
            current_above_old=f"{above}/{len(changed)}",
            characters=mean(hit[3] for one in asked for hit in one[engine][:5]),
        )
    needed = [one for one in answerable if not one["is_in_prompt"]]
    report(
        f"{name}, hints",
        not_in_prompt=len(needed),
        hinted=mean(bool(one["hints"]) for one in needed),
        with_the_answer=mean(rank_of(one["answers"], one["hints"]) < 99 for one in needed),
        hinted_unanswerable=mean(bool(one["hints"]) for one in asked if not one["answers"]),
        search_ms=1000 * median(one["seconds"] for one in asked),
    )


def measure(options: Namespace, version: Version, workspaces: Sequence[Workspace]) -> None:
    asked: dict[Workspace, list[Row]] = {}
    for workspace in workspaces:
        if questions := labels("questions", workspace):
            home, _ = version.home(options.work, options.data / workspace.name, workspace)
            asked[workspace] = json.loads(version.python(_ASK, home, json.dumps(questions)))
    figures(version.name, [one for rows in asked.values() for one in rows])
    for language in dict.fromkeys(workspace.language for workspace in asked):
        figures(f"  {language}", [one for of, rows in asked.items() if of.language == language for one in rows])


def sealed(options: Namespace) -> None:
    measure(options, TODAY, SEALED)


def before(options: Namespace) -> None:
    measure(options, Version.at(WORD_LISTS, options.work), SEALED)


def tuning(options: Namespace) -> None:
    measure(options, TODAY, WORKSPACES)


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (sealed, before, tuning)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
