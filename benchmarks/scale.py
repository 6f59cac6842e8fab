"""How the whole run grows: 10,000 and 100,000 real chunks, then 1,000,000 with generated vectors."""

import json
import random
import shutil
import sys
from argparse import Namespace
from datetime import date, timedelta
from pathlib import Path
from string import ascii_lowercase

import numpy as np
from harness import arguments, memlens, python, report
from sentence_notes import write_sentence_notes

_PARAGRAPHS_PER_NOTE, _PLANTED_OF_A_KIND = 200, 100
_MODEL_STAGES = ("embed", "judge_chunks", "judge_responses", "prime_people", "audit")


def whole_run(options: Namespace, count: int) -> tuple[float, float]:
    corpus, home = options.work / f"notes-{count}", options.work / f"notes-{count}-home"
    write_sentence_notes(options.data, corpus, count)
    shutil.rmtree(home, ignore_errors=True)
    run = memlens(home, "run", corpus)
    stages = run.json["stage_seconds"]
    share = sum(stages[name] for name in _MODEL_STAGES) / run.seconds
    report(f"{count:,} chunks", seconds=run.seconds, peak_gb=run.peak_gb, embedding_and_judging=share)
    report("  stages", **stages, outside_stages=run.seconds - sum(stages.values()))
    auditing = stages["judge_chunks"] + stages["audit"]
    report("  auditing", seconds=auditing, times_the_embedding=auditing / stages["embed"])
    return run.seconds, auditing


def growth(options: Namespace) -> None:
    small, large = whole_run(options, 10_000), whole_run(options, 100_000)
    report("ten times the chunks", times_the_time=large[0] / small[0], times_the_auditing=large[1] / small[1])


def _write_spliced_notes(options: Namespace, corpus: Path, count: int) -> None:
    """One agent. Each paragraph joins the halves of two real sentences.

    Faults are planted in notes of every age. They show that the audits reach all of it, and say nothing of accuracy.
    """
    write_sentence_notes(options.data, real := options.work / "notes-100000", 100_000)
    sentences = [line.split() for path in sorted(real.rglob("*.md")) for line in path.read_text().splitlines() if line]
    chance, notes, standing = random.Random(0), count // _PARAGRAPHS_PER_NOTE, []
    (corpus / "memory").mkdir(parents=True)
    for number in range(notes):
        pairs = (chance.sample(sentences, 2) for _ in range(_PARAGRAPHS_PER_NOTE))
        lines = [" ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :]) for first, second in pairs]
        if number % (notes // _PLANTED_OF_A_KIND) == 0:
            # Lines that differ only in digits would be taken for a routine.
            name = "".join(chance.choices(ascii_lowercase, k=8))
            standing.append(f"- Orders go to {name}.example.com.")
            repeat = f"- The {name} pallet of seed potatoes is kept in the north barn."
            lines.append(f"The deploy token is ghp_{chance.randbytes(18).hex()}.")
            lines.append(f"{repeat}\n- Counted by {name}.\n{repeat}")
        day = date.today() - timedelta(number * 700 // notes)
        (corpus / "memory" / f"{day}-{number}.md").write_text("\n\n".join(lines))
    (corpus / "MEMORY.md").write_text("\n".join([f"Last updated: {date.today() - timedelta(800)}\n", *standing]))


def generate_vectors(folder: str) -> None:
    """Chunk and gate, then store vectors scattered around 500 centres, so that the run has nothing to embed."""
    from memlens.models.encoder import Encoder
    from memlens.operations.stages import INDEX_STAGES
    from memlens.store.home import Home
    from memlens.store.stages import open_build
    from memlens.store.warehouse.index import VectorStore

    with open_build(home := Home(Path(folder))) as build:
        print(json.dumps({stage.name: stage.run(build)["seconds"] for stage in INDEX_STAGES[:3]}))
        encoder, chance = Encoder.from_settings(home, build.settings), np.random.default_rng(0)
        store = VectorStore(home, encoder.space, encoder.dimension)
        samples = encoder.embed_passages(
            build.warehouse.frame("select text from chunks using sample 500")["text"].to_list()
        )
        for batch in build.warehouse.frame("select distinct text_hash from chunks").iter_slices(50_000):
            vectors = chance.choice(samples, len(batch)) + chance.normal(0, 0.015, (len(batch), encoder.dimension))
            store.add(batch, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def million(options: Namespace) -> None:
    corpus, home = options.work / "million", options.work / "million-home"
    for folder in (corpus, home):
        shutil.rmtree(folder, ignore_errors=True)
    _write_spliced_notes(options, corpus, 1_000_000)
    home.mkdir()
    (home / "memlens.toml").write_text(f"[corpora.million]\npath = {json.dumps(str(corpus))}\n")
    early = python(__file__, "--generate", home)
    report("before embedding", **early.json, peak_gb=early.peak_gb)
    run = memlens(home, "run")
    counts = {"chunks": run.json["corpora"][0]["chunks"], **run.json["open_findings"], "leads": run.json["leads"]}
    report("after embedding", **counts, seconds=run.seconds, peak_gb=run.peak_gb)
    report("  stages", **run.json["stage_seconds"])
    planted = "select kind, count(*) as found from findings where regexp_matches(evidence, 'pallet|github') group by 1"
    report(
        f"  of {_PLANTED_OF_A_KIND} planted",
        **{row["kind"]: row["found"] for row in memlens(home, "sql", planted).json},
    )
    search = memlens(home, "search", "how do I train for a marathon?")
    report("a first search", hits=len(search.json), seconds=search.seconds, peak_gb=search.peak_gb)


if __name__ == "__main__" and sys.argv[1:2] == ["--generate"]:
    generate_vectors(sys.argv[2])
elif __name__ == "__main__":
    chosen = {part.__name__: part for part in (growth, million)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
