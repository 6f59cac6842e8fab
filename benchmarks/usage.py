"""Corrections, standing instructions, memory writes and their findings on real transcripts.

The labels are model-labelled. Findings and gaps that need a verdict are written to --work, since they quote the chats.
"""

import json
from argparse import Namespace
from typing import Any

from harness import arguments, report, score
from real_memory import LABELS, TODAY
from real_transcripts import TRANSCRIPTS, Transcripts, is_held_out, labelled_turns, write_settings
from responses import KEYWORDS

Row = dict[str, Any]
_KINDS = ("recall_failing", "unsaved_instruction", "ignored_rule", "repeated_failure", "lost_write", "untrusted_write")


def rows_of(options: Namespace, source: Transcripts, query: str) -> list[Row]:
    home = write_settings(options.work / f"{source.name}-chats", options.data, source)
    if not (home / "report.html").exists():
        TODAY.memlens(home, "run")
    return TODAY.memlens(home, "sql", query)


def held_out_turns(options: Namespace) -> list[Row]:
    """Those that a person typed, but for the ones that the labeller could not decide on."""
    turns = (turn for source in TRANSCRIPTS for turn in labelled_turns(options.data, source))
    return [turn for turn in turns if is_held_out(turn["conversation_id"]) and "machine" not in turn["labels"]]


def corrections(options: Namespace) -> None:
    turns = [turn for turn in held_out_turns(options) if "unsure" not in turn["labels"]]
    truth = ["correction" in turn["labels"] for turn in turns]
    query = "select feedback_message_id as id from response_audits where feedback = 'correction'"
    today = {row["id"] for source in TRANSCRIPTS for row in rows_of(options, source, query)}
    score("corrections", truth, [turn["message_id"] in today for turn in turns])
    score("corrections, keywords", truth, [bool(KEYWORDS.search(turn["text"])) for turn in turns])


def instructions(options: Namespace) -> None:
    turns = held_out_turns(options)
    truth = ["standing" in turn["labels"] for turn in turns]
    found = {row["message_id"] for one in TRANSCRIPTS for row in rows_of(options, one, "from standing_instructions")}
    score("standing instructions", truth, [turn["message_id"] in found for turn in turns])
    words = ("always", "never", "remember", "from now on")
    score(
        "standing instructions, keywords",
        truth,
        [any(word in turn["text"].lower() for word in words) for turn in turns],
    )


def writes(options: Namespace) -> None:
    """A call can stand in several overlapping files, so it is known by its time."""
    counted = list(map(json.loads, (LABELS / "real_writes.jsonl").read_text().splitlines()))
    query = "select distinct epoch_ms(happened_at) as ms from memory_events where action in ('write', 'edit')"
    for source in TRANSCRIPTS:
        found = {row["ms"] for row in rows_of(options, source, query)}
        truth = {row["epoch_ms"] for row in counted if row["repository"] == source.repository}
        report(f"writes in {source.name}", counted=len(truth), found=len(truth & found), others=len(found - truth))


def verdicts(options: Namespace) -> None:
    """Findings span conversations, so all of them count here."""
    known = {
        (row["repository"], row["key"]): row["label"]
        for row in map(json.loads, (LABELS / "real_usage.jsonl").read_text().splitlines())
    }
    queries = {
        "sure findings": f"""select kind || ' ' || path || ':' || start_line as key, cause, evidence, suggested_fix, citations
            from findings where tier = 'sure' and kind in {_KINDS}""",
        "gaps": """select kind || ' ' || path || ':' || end_line as key, request, answer, reaction, explanation,
                evidence, citations, suggestion
            from memory_gaps join exchanges using (exchange_id) where kind != 'unknown'""",
    }
    with (options.work / "unjudged-usage.jsonl").open("w", encoding="utf-8") as file:
        for name, query in queries.items():
            rows = [row | {"repository": one.repository} for one in TRANSCRIPTS for row in rows_of(options, one, query)]
            labels = [known.get((row["repository"], row["key"])) for row in rows]
            report(name, raised=len(rows), judged=len(labels) - labels.count(None), right=labels.count("right"))
            file.writelines(json.dumps(row) + "\n" for row, label in zip(rows, labels, strict=True) if not label)


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (corrections, instructions, writes, verdicts)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
