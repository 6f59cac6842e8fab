"""Kill whole runs at random moments while another process writes cards."""

import random
import shutil
import subprocess
import sys
import time
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from harness import arguments, memlens, report

from memlens.query import Memory
from memlens.query.memory import reader_of
from memlens.store.home import Home
from memlens.store.warehouse.index import VectorStore

KILLS = 50
_COMPARED = ("chunks", "quarantine", "messages", "embeddings", "chunk_judgments", "response_audits", "person_evidence")
# Imports come first, so that the random delay is spent inside the run.
_RUN = """
import sys
import great_expectations, hdbscan, lancedb
import memlens.pipelines.runner
from memlens.cli.main import main
print(file=sys.stderr, flush=True)
main()
"""


def change(corpus: Path, number: int) -> None:
    folder = corpus / "workspace" / "memory"
    lines = (f"- Batch {number} put {count} crates of seed potatoes in store.\n" for count in range(40))
    (folder / f"2026-06-{number % 3 + 1:02}.md").write_text("".join(lines))


def start(home: Path) -> subprocess.Popen:
    command = [sys.executable, "-c", _RUN, "--home", home, "run"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    process.stderr.readline()
    return process


def stored_vectors(home: Path) -> set[str]:
    encoder = reader_of(Memory(home)).view().encoder
    return set(VectorStore(Home(home), encoder.space, encoder.dimension).keys()["text_hash"])


def kills(options: Namespace) -> None:
    """A killed run is followed by the next to be killed, so faults pile up. Each tenth is followed by a whole run."""
    corpus, home, clean = (options.work / name for name in ("killed", "killed-home", "killed-clean-home"))
    for folder in (corpus, home, clean):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(str(files("memlens.examples") / "openclaw"), corpus)
    memlens(home, "run", corpus)
    change(corpus, -1)
    process, started = start(home), time.perf_counter()
    process.communicate()
    span, chance, memory = time.perf_counter() - started, random.Random(0), Memory(home)
    killed = served = redone = number = 0
    while killed < KILLS:
        change(corpus, number)
        process = start(home)
        delay = time.perf_counter() + chance.uniform(0, span)
        memory.cards.remember(f"Pallet {number} was counted.")
        time.sleep(max(0, delay - time.perf_counter()))
        process.kill()
        errors = process.communicate()[1].decode()
        if process.returncode not in (0, -9) or "damaged" in errors:
            sys.exit(errors)
        number, killed = number + 1, killed + bool(process.returncode)
        served += bool(process.returncode and Memory(home).search("flood", rerank=False))
        if process.returncode and killed % 10 == 0:
            before = stored_vectors(home)
            redone += memlens(home, "run").json["embedded"] - len(stored_vectors(home) - before)
    Home(clean).create()
    for name in ("memlens.toml", "journal.sqlite"):
        shutil.copy(home / name, clean)
    memlens(clean, "run")
    differing = [
        table
        for table in _COMPARED
        if not memory.sql(query := f"from snapshot.{table} order by all").equals(Memory(clean).sql(query))
    ]
    kept = memory.sql("select count(distinct text) from snapshot.cards where text like 'Pallet%'").item()
    report("kills", kills=killed, run_seconds=span, still_serving=served, embeddings_redone=redone)
    report("after them", cards_acknowledged=number, cards_kept=kept, tables_unlike_a_clean_build=differing)


if __name__ == "__main__":
    kills(arguments(__doc__))
