"""Response audits: reactions, sentiment, memory gaps and cost, through the real stages."""

import re
import shutil
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

from harness import arguments, report, run_stages, score
from public_chats import Turn, json_lines, longmemeval, sessions, write_longmemeval, write_transcript
from public_reactions import eurtad, goemotions_labels
from sklearn.metrics import f1_score

from memlens.analysis.responses.exchanges import FIND_EXCHANGES
from memlens.analysis.responses.judging import JUDGE_RESPONSES
from memlens.analysis.usage.stage import TRACE_USAGE
from memlens.models.judges.interface import Case
from memlens.models.judges.local import LocalJudge
from memlens.models.judges.response_questions import ABOUT_SENTIMENT
from memlens.operations.stages import INDEX_STAGES
from memlens.quality.causes.stage import TRACE_GAPS
from memlens.sources.ingest import INGEST
from memlens.store.home import Home

START = datetime(2026, 1, 5, tzinfo=UTC)
AUDIT = (FIND_EXCHANGES, JUDGE_RESPONSES)
KEYWORDS = re.compile(
    r"(?i)^\W*no\b|\b(?:wrong|incorrect|mistake|error|not what|that'?s not|i said|i asked|i meant|already told|try again|"
    r"does ?n'?t work|did ?n'?t work|no sense|make sense|what do you mean|you didn'?t|you forgot)\b"
)


def audited(options: Namespace, name: str, chats: Sequence[Sequence[tuple[str, str]]]) -> list[list[dict[str, Any]]]:
    """For each chat, the audits of its exchanges that have a reaction."""
    for number, chat in enumerate(chats):
        write_transcript(
            options.work / name, "main", str(number), START, [Turn(f"m{n}", *turn) for n, turn in enumerate(chat)]
        )
    query = "from response_audits where feedback_message_id is not null"
    found: list[list[dict[str, Any]]] = [[] for _ in chats]
    for row in run_stages(options.work, name, (INGEST, *AUDIT), query)[1]:
        found[int(row["conversation_id"])].append(row)
    return found


def labelled(options: Namespace) -> None:
    for name in ("exchanges", "exchanges_held_out"):
        print(name)
        _score_labelled(options, name)


def _score_labelled(options: Namespace, file: str) -> None:
    rows = json_lines(Path(__file__).parent / "data" / f"{file}.jsonl")
    chats = [[("user", row["request"]), ("assistant", row["answer"]), ("user", row["reaction"])] for row in rows]
    found = [audits[0] for audits in audited(options, file, chats)]
    truth = [row["feedback"] == "correction" for row in rows]
    score("corrections", truth, [audit["feedback"] == "correction" for audit in found])
    score("corrections, keywords", truth, [bool(KEYWORDS.search(row["reaction"])) for row in rows])
    for name in ("dissatisfied", "repeated", "rework", "annoyed", "frustrated"):
        score(name, [row[name] for row in rows], [bool(audit[f"is_{name}"]) for audit in found])
    score(
        "intensity of 2 or more",
        [row["intensity"] >= 2 for row in rows],
        [(audit["intensity"] or 0) >= 2 for audit in found],
    )
    report(
        "accuracy",
        **{
            name: mean(row[name] == audit[name] for row, audit in zip(rows, found, strict=True))
            for name in ("feedback", "task")
        },
    )


def on_eurtad(options: Namespace) -> None:
    dialogues = eurtad(options.data)
    found = audited(options, "eurtad", [dialogue.turns for dialogue in dialogues])
    for part in ("random", "filtered"):
        chosen = [
            (dialogue, audits) for dialogue, audits in zip(dialogues, found, strict=True) if dialogue.part == part
        ]
        truth = [dialogue.points_out_error for dialogue, _ in chosen]
        score(f"EURTAD {part}", truth, [any(a["feedback"] == "correction" for a in audits) for _, audits in chosen])
        reactions = [[text for role, text in dialogue.turns[1:] if role == "user"] for dialogue, _ in chosen]
        score(f"EURTAD {part}, keywords", truth, [any(map(KEYWORDS.search, texts)) for texts in reactions])


def follow_ups(options: Namespace) -> None:
    """Every twelfth chat of the sample."""
    chats = [
        [(t["role"], t["content"]) for t in turns]
        for item in longmemeval(options.data)
        for _, _, turns in sessions(item)
    ]
    audits = [audit for found in audited(options, "follow-ups", chats[::12]) for audit in found]
    report(
        "LongMemEval follow-ups",
        rows=len(audits),
        flagged=mean(a["feedback"] == "correction" or bool(a["is_dissatisfied"]) for a in audits),
    )


def sentiment(options: Namespace) -> None:
    """One group is predicted. Comments with labels in several groups count for each, as in the paper."""
    rows = goemotions_labels(options.data, "dev")
    answers = LocalJudge(Home.locate()).ask(
        ABOUT_SENTIMENT, [Case({"answer": "", "reaction": text}) for text, _ in rows]
    )
    scores = {
        group: f1_score(
            [group in groups for _, groups in rows], [found["sentiment"].value == group for found in answers]
        )
        for group in ABOUT_SENTIMENT[0].options
    }
    report("GoEmotions dev", rows=len(rows), macro_f1=mean(scores.values()), **scores)


_COMPLAINTS = (
    "No, I already told you: {}.",
    "That's wrong. As I said before, it's {}.",
    "You forgot again. I told you, {}.",
)


def _gap_cases(data: Path) -> list[tuple[str, dict[str, Any], list[str], list[str]]]:
    """The right kind, the question, what the notes hold, and what the person had said."""
    items = {
        item["question_id"]: item for name in ("s_sample", "knowledge_updates") for item in longmemeval(data, name)
    }
    cases = []
    for key, item in sorted(items.items()):
        dated = sorted(sessions(item), key=lambda session: session[1])
        evidence = [t["content"] for _, _, turns in dated for t in turns if t.get("has_answer") and t["role"] == "user"]
        if (
            item["question_type"] in ("single-session-user", "knowledge-update")
            and evidence
            and not key.endswith("_abs")
        ):
            is_update = item["question_type"] == "knowledge-update" and len(evidence) > 1
            # A question about the earlier state cannot be outdated by keeping that state.
            if is_update and re.search(r"(?i)\b(?:previous|before|initial|first|earlier|used to)", item["question"]):
                continue
            cases += [
                ("unused", item, evidence[-1:], []),
                ("unsaved", item, [], evidence[-1:]),
                ("unknown", item, [], []),
            ]
            cases += [("stale", item, evidence[:1], [])] * is_update
    return cases


def gaps(options: Namespace) -> None:
    """Each case is an agent whose notes and chats hold the other things that person said. The answer gives nothing away."""
    cases, state = _gap_cases(options.data), options.work / "gaps"
    for number, (_, item, noted, said) in enumerate(cases):
        turns = [t for _, _, chat in sessions(item) for t in chat if t["role"] == "user"]
        gold = {
            t["content"]
            for key, chat in zip(item["haystack_session_ids"], item["haystack_sessions"], strict=True)
            if key in item["answer_session_ids"]
            for t in chat
        }
        # The rest of a gold chat often repeats its fact.
        others = [t["content"][:600] for t in turns if t["content"] not in gold][:16]
        others += [
            t["content"][:600]
            for _, other, *_ in cases[number % 7 :: 23]
            if other is not item
            for _, _, chat in list(sessions(other))[-1:]
            for t in chat[:3:2]
        ]
        (note := state / f"workspace-c{number}" / "memory" / "2026-01-01.md").parent.mkdir(parents=True, exist_ok=True)
        note.write_text("".join(f"- {' '.join(text.split())}\n" for text in others[::2] + noted))
        earlier = [Turn(f"e{n}", "user", text) for n, text in enumerate(others[1::2] + said)]
        write_transcript(state, f"c{number}", "earlier", START, earlier)
        reaction = _COMPLAINTS[number % len(_COMPLAINTS)].format(str(item["answer"]).rstrip("."))
        dispute = [
            Turn("q", "user", item["question"]),
            Turn("a", "assistant", "I don't have that on record."),
            Turn("r", "user", reaction),
        ]
        write_transcript(state, f"c{number}", "dispute", START + timedelta(30), dispute)
    rows = run_stages(options.work, "gaps", (*INDEX_STAGES, TRACE_USAGE, *AUDIT, TRACE_GAPS), "from memory_gaps")[1]
    found = {int(row["agent"][1:]): row["kind"] for row in rows}
    questions = sorted({item["question_id"] for _, item, *_ in cases})
    for name, chosen in (("tuned on", questions[::2]), ("held out", questions[1::2])):
        results = [(kind, found.get(n)) for n, (kind, item, *_) in enumerate(cases) if item["question_id"] in chosen]
        by_kind = {
            kind: mean(given == kind for right, given in results if right == kind)
            for kind, _ in sorted(set(results), key=str)
        }
        report(f"gaps, {name}", cases=len(results), right=mean(kind == given for kind, given in results), **by_kind)
        report(
            "  mistakes", **{f"{kind} as {given}": n for (kind, given), n in Counter(results).items() if kind != given}
        )


def cost(options: Namespace) -> None:
    """On long real chats with few corrections, and on short ones of which a third are corrections."""
    write_longmemeval(longmemeval(options.data, "knowledge_updates")[:16], options.work / "long-chats")
    for number, row in enumerate(json_lines(Path(__file__).parent / "data" / "exchanges.jsonl")):
        turns = [
            Turn(part, role, row[part])
            for part, role in (("request", "user"), ("answer", "assistant"), ("reaction", "user"))
        ]
        write_transcript(options.work / "short-chats", "main", str(number), START + timedelta(hours=number), turns)
    for name in ("long-chats", "short-chats"):
        shutil.rmtree(options.work / f"{name}-home", ignore_errors=True)
        metrics, _ = run_stages(options.work, name, (*INDEX_STAGES, TRACE_USAGE, *AUDIT, TRACE_GAPS))
        seconds, embedding = (
            sum(metrics[stage.name]["seconds"] for stage in (*AUDIT, TRACE_GAPS)),
            metrics["embed"]["seconds"],
        )
        counts = {"exchanges": metrics["judge_responses"]["judged"], "corrections": metrics["trace_gaps"]["traced"]}
        report(
            name,
            **counts,
            audit_seconds=seconds,
            gap_seconds=metrics["trace_gaps"]["seconds"],
            embedding_seconds=embedding,
            ratio=seconds / embedding,
        )


if __name__ == "__main__":
    chosen = {
        part.__name__.removeprefix("on_"): part for part in (labelled, on_eurtad, follow_ups, sentiment, gaps, cost)
    }
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
