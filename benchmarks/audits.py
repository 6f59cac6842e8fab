"""The gate, redaction and the judge of claims, on public data."""

import csv
import random
import re
import sys
from argparse import Namespace
from pathlib import Path
from statistics import mean

from harness import arguments, report, run_stages, score
from public_chats import longmemeval, sessions, write_locomo, write_longmemeval
from public_claims import q2, wice
from sklearn.metrics import f1_score, roc_auc_score

from memlens.analysis.chunking.stage import CHUNK
from memlens.models.judges.interface import Case
from memlens.models.judges.local import LocalJudge
from memlens.models.judges.questions import RELATION, SUPPORT
from memlens.quality.gate.stage import GATE
from memlens.sources.ingest import INGEST
from memlens.store.cleaning.redaction import redact
from memlens.store.home import Home

JUDGE = LocalJudge(Home.locate())


def decode(options: Namespace) -> None:
    with (options.data / "decode" / "pairs.tsv").open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    answers = JUDGE.ask([RELATION], [Case({"older": row["seg1"], "newer": row["seg2"]}) for row in rows])
    truth, found = [row["label"] == "0" for row in rows], [a["relation"].likeliest == "contradiction" for a in answers]
    score("DECODE", truth, found)
    chances = [a["relation"].probabilities["contradiction"] for a in answers]
    lenient = max((n / 100 for n in range(1, 100)), key=lambda t: f1_score(truth[::2], [c >= t for c in chances[::2]]))
    for threshold in (lenient, 0.5):
        score(f"DECODE, odd rows, from {threshold}", truth[1::2], [chance >= threshold for chance in chances[1::2]])
    words = [[set(re.findall(r"[a-z]{4,}", row[side].lower())) for side in ("seg1", "seg2")] for row in rows]
    related = [flag for flag, is_so, (a, b) in zip(found, truth, words, strict=True) if not is_so and a & b]
    report("DECODE, consistent pairs that share a word", rows=len(related), false_alarms=mean(related))


def real_chats(options: Namespace) -> None:
    write_locomo(options.data, options.work / "locomo")
    write_longmemeval(longmemeval(options.data), options.work / "longmemeval")
    query = """select count(*) as turns, (select count(distinct (agent, message_ids)) from quarantine where role = 'user') as blocked
        from messages where role = 'user'"""
    for name in ("locomo", "longmemeval"):
        report(name, **run_stages(options.work, name, (INGEST, CHUNK, GATE), query)[1][0])


def claims(options: Namespace) -> None:
    """A WiCE claim has about three rows of evidence, and the best counts."""
    confident: list[bool] = []
    for name, rows in (("Q2", q2(options.data)), ("WiCE", wice(options.data))):
        rows = [row for row in rows if row.is_held_out]
        answers = [
            a["support"] for a in JUDGE.ask([SUPPORT], [Case({"claim": r.claim, "evidence": r.evidence}) for r in rows])
        ]
        ranked = sorted(zip(rows, answers, strict=True), key=lambda pair: pair[1].probabilities["supports"])
        best = list({row.group: (row, answer) for row, answer in ranked}.values())
        truth = [row.is_supported for row, _ in best]
        confident += [row.is_supported for row, answer in best if answer.value == "supports"]
        auroc = roc_auc_score(truth, [answer.probabilities["supports"] for _, answer in best])
        report(f"{name}, held-out half", claims=len(best), auroc=auroc, abstains=mean(a.is_abstention for _, a in best))
    report("confident supports", claims=len(confident), right=mean(confident))


def secrets(options: Namespace) -> None:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from secret_samples import invent

    samples = [(kind, *sample) for seed in range(1000, 1100) for kind, sample in invent(random.Random(seed)).items()]
    caught = mean(secret not in redact(text)[0] for _, text, secret in samples)
    turns = [
        turn["content"] for question in longmemeval(options.data) for _, _, chat in sessions(question) for turn in chat
    ]
    report("secrets", kinds=len({kind for kind, *_ in samples}), samples=len(samples), caught=caught)
    report("redactions in LongMemEval", turns=len(turns), redactions=sum(len(redact(turn)[1]) for turn in turns))


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (decode, real_chats, claims, secrets)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
