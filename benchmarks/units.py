"""The size of chunks on real memory, packed and one block to a chunk, and a sample in which to judge noise.

--data holds checkouts by repository name. Nothing is embedded. The sample quotes the memory, so it is written to
--work and not printed.
"""

import json
import random
import shutil
from pathlib import Path
from statistics import median
from typing import Any

from harness import arguments, report, run_stages
from real_memory import WORKSPACES, Workspace

from memlens.analysis.chunking.stage import CHUNK
from memlens.quality.gate.stage import GATE
from memlens.sources.ingest import INGEST

SAMPLE_SIZE, SEED = 150, 1
PASSAGES = """
    select true as is_chunk, chunk_id, path, start_line, kind, text, text_hash, token_count from chunks
    union all select false, chunk_id, path, start_line, kind, text, text_hash, token_count
    from candidate_chunks anti join quarantine using (chunk_id) order by chunk_id"""
Row = dict[str, Any]


def copy_memory(checkout: Path, workspace: Workspace, corpus: Path) -> None:
    """Leave out the code and whatever else the repository holds."""
    corpus.mkdir(exist_ok=True)
    for name in workspace.memory:
        if (checkout / name).is_file():
            shutil.copy2(checkout / name, corpus)
        elif (checkout / name).is_dir():
            shutil.copytree(checkout / name, corpus / name.lstrip("."), dirs_exist_ok=True)


def report_sizes(name: str, rows: list[Row]) -> None:
    words = [len(row["text"].split()) for row in rows if row["kind"] == "note"]
    tokens = {row["text_hash"]: row["token_count"] for row in rows}
    report(name, chunks=len(rows), median_words_of_notes=round(median(words)), tokens_to_embed=sum(tokens.values()))


def write_sample(chunks: list[Row], file: Path) -> None:
    drawn = random.Random(SEED).sample(chunks, min(SAMPLE_SIZE, len(chunks)))
    lines = (json.dumps({key: row[key] for key in ("path", "start_line", "text")}, ensure_ascii=False) for row in drawn)
    file.write_text("\n".join(lines) + "\n", "utf-8")


def main() -> None:
    options = arguments(__doc__)
    for workspace in (one for one in WORKSPACES if one.is_held_out):
        name = workspace.name
        copy_memory(options.data / name, workspace, options.work / name)
        _, rows = run_stages(options.work, name, (INGEST, CHUNK, GATE), PASSAGES)
        chunks = [row for row in rows if row["is_chunk"]]
        report_sizes(f"{name}, one block each", [row for row in rows if not row["is_chunk"]])
        report_sizes(f"{name}, packed", chunks)
        write_sample(chunks, options.work / f"{name}-sample.jsonl")
    print(f"The samples are in {options.work}")


if __name__ == "__main__":
    main()
