"""Topic quality beside UMAP + HDBSCAN, the stability of ids, and scale. Needs the `benchmarks` extra."""

import csv
import json
import random
import shutil
import sys
import time
from argparse import Namespace
from pathlib import Path

import numpy as np
from harness import arguments, memlens, python, report

from memlens.query.memory import reader_of


def ours(vectors: np.ndarray) -> np.ndarray:
    from memlens.analysis.topics.model import fit
    from memlens.store.settings.declared import Topics

    return fit(vectors, [None] * len(vectors), Topics())[1]["topic"].to_numpy()


def peer(vectors: np.ndarray) -> np.ndarray:
    """The best of ten settings tried on these very texts. An outlier joins its nearest neighbour."""
    from hdbscan import HDBSCAN
    from sklearn.neighbors import KNeighborsClassifier
    from umap import UMAP

    reducer = UMAP(n_neighbors=15, n_components=5, metric="cosine", min_dist=0, random_state=0)
    points = reducer.fit_transform(vectors - vectors.mean(axis=0))
    labels = HDBSCAN(min_cluster_size=5).fit_predict(points)
    return KNeighborsClassifier(1).fit(points[labels >= 0], labels[labels >= 0]).predict(points)


def banking(options: Namespace) -> list[dict[str, str]]:
    with (options.data / "banking77" / "test.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    random.Random(0).shuffle(rows)
    return rows


def run_on(options: Namespace, rows: list[dict[str, str]], name: str, is_fresh: bool = True) -> Path:
    (corpus := options.work / name).mkdir(exist_ok=True)
    # A rule after each keeps it from sharing a chunk with the next.
    (corpus / "queries.md").write_text("".join(f"- {' '.join(row['text'].split())}\n***\n" for row in rows))
    if is_fresh:
        shutil.rmtree(options.work / f"{name}-home", ignore_errors=True)
    memlens(options.work / f"{name}-home", "run", corpus)
    return options.work / f"{name}-home"


def quality(options: Namespace) -> None:
    from sklearn.metrics import normalized_mutual_info_score as nmi

    from memlens.query import Memory
    from memlens.store.warehouse.index import load_vectors

    rows = banking(options)
    memory = Memory(run_on(options, rows, "banking"))
    found = memory.sql(
        "select chunk_id, start_line, topic_id, text_hash from chunk_topics join chunks using (chunk_id) order by text_hash"
    )
    truth = [rows[line // 2]["category"] for line in found["start_line"]]
    report("pipeline", chunks=len(found), topics=found["topic_id"].n_unique(), nmi=nmi(truth, found["topic_id"]))
    np.save(options.work / "vectors.npy", load_vectors(reader_of(memory).view().index, found["chunk_id"].to_list()))
    # The second of each counts, so that UMAP's first compilation does not.
    runs = {name: python(__file__, "--fit", name, options.work / "vectors.npy") for name in ("ours", "peer") * 2}
    for name, run in runs.items():
        report(name, topics=len(set(run.json)), nmi=nmi(truth, run.json), seconds=run.seconds)
    report("time", share_of_peer=runs["ours"].seconds / runs["peer"].seconds)


def labels(options: Namespace) -> None:
    """Write each topic of the held-out workspaces with some members, for a reader to say whether its label is clear."""
    from real_memory import TODAY, WORKSPACES

    query = """select label, (list(left(context || ': ' || text, 170) order by hash(chunk_id)))[:8] as members
        from topics join chunk_topics using (topic_id) join chunks using (chunk_id) group by topic_id, label order by topic_id"""
    with (options.work / "unjudged-labels.jsonl").open("w", encoding="utf-8") as file:
        for workspace in (one for one in WORKSPACES if one.is_held_out):
            home, _ = TODAY.home(options.work, options.data / workspace.name, workspace)
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in TODAY.memlens(home, "sql", query))


def stability(options: Namespace) -> None:
    from memlens.query import Memory

    rows = banking(options)
    query = "select chunk_id, topic_id, x, y from chunk_topics"
    before = Memory(run_on(options, rows[:2800], "growing")).sql(query)
    after = Memory(run_on(options, rows, "growing", is_fresh=False)).sql(query)
    both, old = before.join(after, on="chunk_id"), set(before["topic_id"])
    moved = np.hypot(both["x"] - both["x_right"], both["y"] - both["y_right"]) / np.ptp(both["x"].to_numpy())
    report(
        "after 10% more",
        topics=len(old),
        ids_kept=len(old & set(after["topic_id"])) / len(old),
        chunks_in_same_topic=(both["topic_id"] == both["topic_id_right"]).mean(),
        median_move_on_map=float(np.median(moved)),
    )


def scale(options: Namespace) -> None:
    from sentence_notes import write_sentence_notes

    runs = {}
    for count in (10_000, 100_000):
        write_sentence_notes(options.data, options.work / f"notes-{count}", count)
        memlens(options.work / f"notes-{count}-home", "run", options.work / f"notes-{count}", "--job", "index")
        runs[count] = python(__file__, "--home", options.work / f"notes-{count}-home")
        report(f"{count} vectors", **runs[count].json, peak_gb=runs[count].peak_gb)
    report("ten times the vectors", times_the_time=runs[100_000].json["seconds"] / runs[10_000].json["seconds"])


def fit_home(home: str) -> None:
    """The real stage, and then the report, for its size."""
    from memlens.analysis.topics.stage import CLUSTER
    from memlens.operations.publication import publish
    from memlens.report.publishing import refresh_report
    from memlens.store.home import Home
    from memlens.store.stages import open_build

    with open_build(Home(Path(home)), refit_topics=True) as build:
        build.warehouse.execute("delete from topic_model")
        started = time.perf_counter()
        CLUSTER.run(build)
        figures = {
            "seconds": time.perf_counter() - started,
            "topics": build.warehouse.value("select count(distinct topic_id) from chunk_topics"),
        }
        publish(build)
    print(json.dumps(figures | {"report_mb": refresh_report(Home(Path(home)))["size_bytes"] / 1e6}))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--fit"]:
        print(json.dumps({"ours": ours, "peer": peer}[sys.argv[2]](np.load(sys.argv[3])).tolist()))
    elif sys.argv[1:2] == ["--home"]:
        fit_home(sys.argv[2])
    else:
        chosen = {part.__name__: part for part in (quality, labels, stability, scale)}
        options = arguments(__doc__, *chosen)
        for part in options.parts:
            chosen[part](options)
