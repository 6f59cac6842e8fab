"""Embedding and judging on a Ray cluster of two one-core nodes, beside the same two cores used directly."""

import os
import shutil
import sys
from pathlib import Path

from harness import arguments, memlens, report
from public_chats import longmemeval, write_longmemeval

from memlens.query import Memory
from memlens.query.memory import reader_of
from memlens.store.warehouse.index import load_vectors

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from ray_cluster import ENVIRONMENT, two_nodes

_STAGES = ("embed", "judge_responses", "trace_gaps", "audit")


def main() -> None:
    options = arguments(__doc__)
    write_longmemeval(longmemeval(options.data)[:5], corpus := options.work / "spread")
    local, spread = (options.work / f"spread-{name}-home" for name in ("local", "ray"))
    for home in (local, spread):
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
    runs = {"local": memlens(local, "run", corpus)}
    os.environ.update(ENVIRONMENT)
    with two_nodes() as (address, _):
        (spread / "memlens.toml").write_text(f'[ray]\naddress = "{address}"\n')
        runs["ray"] = memlens(spread, "run", corpus)
    seconds = {name: sum(run.json["stage_seconds"][stage] for stage in _STAGES) for name, run in runs.items()}
    for name, run in runs.items():
        report(name, whole_run=run.seconds, **{stage: run.json["stage_seconds"][stage] for stage in _STAGES})
    one, other = Memory(local), Memory(spread)
    ids = one.sql("select chunk_id from chunks")["chunk_id"].to_list()
    vectors = [load_vectors(reader_of(memory).view().index, ids) for memory in (one, other)]
    queries = [
        f"from {table} order by all"
        for table in ("chunk_judgments", "response_audits", "(select finding_id from findings)")
    ]
    is_equal = (vectors[0] == vectors[1]).all() and all(one.sql(query).equals(other.sql(query)) for query in queries)
    report("ray", chunks=len(ids), share_of_local_throughput=seconds["local"] / seconds["ray"], is_equal=is_equal)


if __name__ == "__main__":
    main()
