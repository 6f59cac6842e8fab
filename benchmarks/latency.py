"""Warm search latency at 100,000 chunks beside LanceDB's own hybrid query, and the approximate index's recall."""

import time
from collections.abc import Callable, Sequence
from statistics import mean, median

from harness import arguments, memlens, report
from public_chats import longmemeval
from sentence_notes import write_sentence_notes

from memlens.analysis.search.candidates import nearest
from memlens.analysis.search.filters import build_filters
from memlens.query import Memory
from memlens.query.memory import reader_of
from memlens.store.warehouse.index import load_vectors


def median_ms(call: Callable[[str], object], questions: Sequence[str]) -> float:
    times = []
    for question in [*questions, *questions]:
        started = time.perf_counter()
        call(question)
        times.append(time.perf_counter() - started)
    return 1000 * median(times[len(questions) :])


def main() -> None:
    options = arguments(__doc__)
    write_sentence_notes(options.data, options.work / "notes-100000", 100_000)
    home = options.work / "notes-100000-home"
    memlens(home, "run", options.work / "notes-100000", "--job", "index")
    questions = [
        item["question"] for name in ("s_sample", "knowledge_updates") for item in longmemeval(options.data, name)
    ]
    memory = Memory(home)
    view = reader_of(memory).view()

    def peer(question: str) -> object:
        vector = view.encoder.embed_queries([question])[0]
        return (
            view.index.search(query_type="hybrid")
            .vector(vector)
            .text(question)
            .distance_type("dot")
            .limit(5)
            .to_arrow()
        )

    baseline = median_ms(peer, questions)
    fused = median_ms(lambda question: memory.search(question, rerank=False), questions)
    reranked = median_ms(memory.search, questions)
    report("latency", chunks=view.index_size, lancedb_ms=baseline, fused_ms=fused, reranked_ms=reranked)
    report("ratio", fused=fused / baseline, reranked=reranked / baseline)

    vectors = view.encoder.embed_queries(questions)
    everything = build_filters(view)
    for name, filters in {
        "no filter": everything,
        "ten agents": everything.only(agent=[f"a{n}" for n in range(10)]),
        "one agent": everything.only(agent=["a7"]),
        "one day": build_filters(view, since="2023-05-25", until="2023-05-25"),
    }.items():
        share, kept = view.count(filters.sql) / view.index_size, []
        chunk_ids = view.frame(f"select chunk_id from chunks where {filters.sql}")["chunk_id"]
        passing = load_vectors(view.index, chunk_ids.to_list())
        for vector in vectors:
            exact = set(chunk_ids.gather((passing @ vector).argsort()[-10:]))
            found = {
                row["chunk_id"] for row in nearest(view.index, vector, filters, 100, view.index_size, len(passing))[:10]
            }
            kept.append(len(exact & found) / len(exact))
        report(f"index recall, {name}", share_of_index=share, top_10_kept=mean(kept))


if __name__ == "__main__":
    main()
