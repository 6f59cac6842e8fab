"""The pipeline's speed and memory on real notes, beside sentence-transformers. Needs the `benchmarks` extra."""

import os
import shutil
import time
from argparse import Namespace
from pathlib import Path

from harness import arguments, memlens, python, report
from sentence_notes import write_sentence_notes
from waiting import notes_with_history

from memlens.query.memory import reader_of


def fresh(options: Namespace, name: str) -> Path:
    shutil.rmtree(options.work / name, ignore_errors=True)
    return options.work / name


def speed(options: Namespace) -> None:
    corpus, home = notes_with_history(options, "estuido-workspace"), fresh(options, "index-home")
    python("-c", "from memlens.models.onnx.preparation import prepare; prepare('intfloat/e5-small-v2')")
    first = memlens(home, "run", corpus, "--job", "index")

    os.environ["USE_HUB_KERNELS"] = "0"  # Or transformers wants a package that fetches code.
    from sentence_transformers import SentenceTransformer

    from memlens.query import Memory

    view = reader_of(Memory(home)).view()
    chunks = view.frame("select distinct embedded_text, token_count from chunks")
    texts, encoder = chunks["embedded_text"].to_list(), view.encoder
    peer = SentenceTransformer(encoder.name, device="cpu")
    started = time.perf_counter()
    ours = encoder.embed_passages(texts)
    middle = time.perf_counter()
    theirs = peer.encode([encoder.passage_prefix + text for text in texts], normalize_embeddings=True)
    our_seconds, peer_seconds = middle - started, time.perf_counter() - middle
    tokens = chunks["token_count"].sum()
    report("text", megabytes=sum(map(len, texts)) / 1e6, chunks=len(texts), tokens=tokens)
    report(
        "embedding",
        tokens_per_second=tokens / our_seconds,
        peer_tokens_per_second=tokens / peer_seconds,
        speed_up=peer_seconds / our_seconds,
        mean_cosine=float((ours * theirs).sum(axis=1).mean()),
    )
    report(
        "index job", seconds=first.seconds, peer_embedding_seconds=peer_seconds, speed_up=peer_seconds / first.seconds
    )


def memory(options: Namespace) -> None:
    write_sentence_notes(options.data, options.work / "notes-20000", 20_000)
    run = memlens(fresh(options, "notes-20000-home"), "run", options.work / "notes-20000")
    report(
        "whole run", chunks=sum(row["chunks"] for row in run.json["corpora"]), seconds=run.seconds, peak_gb=run.peak_gb
    )


if __name__ == "__main__":
    chosen = {"speed": speed, "memory": memory}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
