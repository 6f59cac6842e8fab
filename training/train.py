"""Train the local judge and write its weights into the package.

    python training/train.py --data DIR [PART...]

The examples in `data/` are model-labelled. DIR holds Q2 (MIT) and WiCE (ODC-BY), of which half is used, and the
training split of GoEmotions (Apache-2.0).
`reactions` also needs the checkouts of `benchmarks/real_transcripts.py` there.
Every model is a logistic regression.
"""

import random
from collections import Counter
from pathlib import Path

from fitting import DATA, fit, save, vocabulary_of, yes
from harness import arguments
from messages import train_admissions, train_answers, train_persons, train_reactions, train_sentiment
from public_chats import json_lines
from public_claims import q2, wice

from memlens.models.judges import claims, passages, statements
from memlens.models.judges.local import LocalJudge
from memlens.store.home import Home


def train_passages(_: Path) -> None:
    rows = json_lines(DATA / "notes.jsonl")
    # Plain statements from the other examples show what people say, and what a terse fact looks like.
    spoken = [
        (row["pattern"], row["older"])
        for row in json_lines(DATA / "statement_pairs.jsonl")
        if row["label"] != "compatible"
    ]
    spoken += [(row["pattern"], row["evidence"]) for row in json_lines(DATA / "claims.jsonl")]
    extra = random.Random(0).sample(sorted({text: pattern for pattern, text in spoken}.items()), 500)
    everything = rows + [
        {"text": text, "heading": "", "pattern": f"said {pattern}", "noise": "none", "useful": True}
        for text, pattern in extra
    ]
    texts = [f"{row['heading']}: {row['text']}" if row["heading"] else row["text"] for row in everything]
    vocabulary = vocabulary_of(texts, 3)
    vectors = LocalJudge(Home.locate()).encoder.embed_passages(texts)
    features = passages.features(texts, vectors, vocabulary)
    labels = {
        "noise": [yes(row["noise"] != "none") for row in everything],
        "noise_kind": [row["noise"] if row["noise"] != "none" else None for row in everything],
        "useful": [None if row.get("instruction") else yes(row["useful"]) for row in everything],
        "lifetime": [row["lifetime"] if row["useful"] else None for row in rows],
        "instruction": [yes(row.get("instruction")) for row in everything],
        **{
            kind: [yes(kind in row["sensitive"]) for row in rows] for kind in ("health", "money", "birthday", "contact")
        },
    }
    models = {}
    for name, column in labels.items():
        kept = [number for number, label in enumerate(column) if label]
        # A rare class lies in a few patterns, and a fold that held them all would have nothing to learn from.
        is_rare = min(Counter(filter(None, column)).values()) < 80
        groups = [str(number) if is_rare else everything[number]["pattern"] for number in kept]
        models[name] = fit(name, features[kept], [column[number] for number in kept], groups, 3, balanced=is_rare)
    save("passages", vocabulary=list(vocabulary), models=models)


def train_statements(_: Path) -> None:
    # Written pairs are all close calls. Those that an audit draws from the example agent are mostly harmless.
    rows = json_lines(DATA / "statement_pairs.jsonl") + json_lines(DATA / "example_pairs.jsonl")
    pairs, labels, groups = (
        [(row["older"], row["newer"]) for row in rows],
        [row["label"] for row in rows],
        [row["older"] for row in rows],
    )
    relation = fit(
        "relation", statements.relation_features(pairs, LocalJudge(Home.locate()).encoder, None), labels, groups, 2
    )
    save("statements", models={"relation": relation})


def train_claims(data: Path) -> None:
    names = {"insufficient": "insufficient_evidence"}
    rows = [
        (r["claim"], r["evidence"], names.get(r["label"], r["label"]), r["evidence"])
        for r in json_lines(DATA / "claims.jsonl")
    ]
    public = {claim.group: claim for claim in q2(data) + wice(data) if not claim.is_held_out}.values()
    # These sets do not tell a contradiction from a gap in the evidence, and most of their failures are gaps.
    rows += [(c.claim, c.evidence, "supports" if c.is_supported else "insufficient_evidence", c.group) for c in public]
    features = claims.support_features([row[:2] for row in rows], None)
    save("claims", models={"support": fit("support", features, [row[2] for row in rows], [row[3] for row in rows], 3)})


if __name__ == "__main__":
    trainers = (
        train_passages,
        train_statements,
        train_claims,
        train_reactions,
        train_sentiment,
        train_answers,
        train_admissions,
        train_persons,
    )
    chosen = {trainer.__name__.removeprefix("train_"): trainer for trainer in trainers}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options.data)
