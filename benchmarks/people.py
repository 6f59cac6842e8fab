"""Evidence about people: recall on DialogRE, excerpts about the wrong person, and cost."""

import json
import random
import re
import shutil
from argparse import Namespace
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

from harness import arguments, report, run_stages
from public_chats import Turn, json_lines, locomo, write_transcript

from memlens.analysis.people.senders import FIND_PEOPLE
from memlens.analysis.people.stage import PRIME_PEOPLE
from memlens.operations.publication import publish
from memlens.operations.stages import INDEX_STAGES
from memlens.query import Memory
from memlens.store.home import Home
from memlens.store.stages import open_build

START = datetime(2026, 1, 5, tzinfo=UTC)
PRIMING = (*INDEX_STAGES, FIND_PEOPLE, PRIME_PEOPLE)
QUESTION_OF = {
    **dict.fromkeys(("title", "employee_or_member_of", "place_of_work", "boss", "subordinate", "client"), "role"),
    **dict.fromkeys(("spouse", "siblings", "parents", "children", "other_family"), "background"),
}
PLAIN_QUERIES = {"role": "What is {}'s job, and who do they work for?", "background": "Who is in {}'s family?"}


def published(options: Namespace, name: str) -> Path:
    run_stages(options.work, name, PRIMING)
    with open_build(home := Home(options.work / f"{name}-home")) as build:
        publish(build)
    return home.root


def person_id(memory: Memory, name: str, aliases: list[str]) -> str:
    """Of a sender, or else of somebody who is added as only mentioned."""
    known = dict(memory.people.list().select("name", "person_id").rows())
    found = known.get(name) or memory.people.add(name)
    if aliases:
        memory.people.rename(found, name, aliases)
    return found


def _facts(turns: list[str], relations: list[dict[str, Any]]) -> set[tuple[str, str, frozenset[int]]]:
    """The subject, the question, and the turns that hold the labelled trigger, or else the title or employer itself."""
    facts = set()
    for relation in relations:
        for label, trigger in zip(relation["r"], relation["t"], strict=True):
            question = QUESTION_OF.get(label.removeprefix("per:"))
            cue = trigger or (relation["y"] if relation["y_type"] != "PER" else "")
            evidence = frozenset(
                n for n, turn in enumerate(turns) if cue and cue.lower() in turn.partition(": ")[2].lower()
            )
            if question and evidence and relation["x_type"] == "PER":
                facts.add((relation["x"], question, evidence))
    return facts


def dialogre(options: Namespace) -> None:
    """Each dialogue is an agent. A speaker has the name that the labels give them, as a sender in a real chat would."""
    asked = []
    for number, (turns, relations) in enumerate(json.loads((options.data / "dialogre" / "dev.json").read_text())):
        names: dict[str, list[str]] = {}
        for relation in relations:
            if (
                "per:alternate_names" in relation["r"]
                and relation["x"].startswith("Speaker")
                and relation["y"][0].isupper()
            ):
                names.setdefault(relation["x"], []).append(relation["y"])
        if facts := _facts(turns, relations):
            said = [(speaker.split(",")[0], text) for speaker, _, text in (turn.partition(": ") for turn in turns)]
            written = [
                Turn(str(n), "user", text, names.get(who, [who])[0], f"{number}-{who}")
                for n, (who, text) in enumerate(said)
            ]
            write_transcript(options.work / "dialogre", f"d{number}", "scene", START, written)
            asked += [(number, names.get(subject, [subject]), *fact) for subject, *fact in sorted(facts, key=str)]
    home, results = published(options, "dialogre"), []
    for number, names, question, evidence in asked:
        memory = Memory(home, agent=f"d{number}")
        primer = memory.people.prime(person_id(memory, names[0], names[1:]))
        selected, doubtful = (
            [row["message_id"] for row in primer[part] if row["question"] == question]
            for part in ("evidence", "doubts")
        )
        plain = [
            hit.message_ids[0] for hit in memory.search(PLAIN_QUERIES[question].format(names[0]), 3, mode="vector")
        ]
        rankings = {"selected": selected, "with_doubtful": selected + doubtful, "vector_search": plain}
        results.append((number, {way: not evidence.isdisjoint(map(int, ids[:3])) for way, ids in rankings.items()}))
    for name, parity in (("tuned on", 0), ("held out", 1)):
        chosen = [found for number, found in results if number % 2 == parity]
        report(
            f"DialogRE, {name}", facts=len(chosen), **{way: mean(found[way] for found in chosen) for way in chosen[0]}
        )


def write_case(state: Path, number: int, case: dict[str, Any]) -> None:
    """Each line is a chat or a daily note of its own, a day after the one before."""
    workspace = state / f"workspace-c{number}"
    (workspace / "memory").mkdir(parents=True, exist_ok=True)
    (workspace / "IDENTITY.md").write_text("- **Name:** Wren\n")
    for at, line in enumerate(case["lines"]):
        if line["speaker"]:
            turns = [
                Turn("said", "user", line["text"], line["speaker"], f"{number}-{line['speaker']}"),
                Turn("reply", "assistant", "Noted.", "Wren"),
            ]
            write_transcript(state, f"c{number}", f"line-{at}", START + timedelta(at), turns)
        else:
            (workspace / "memory" / f"{START + timedelta(at):%Y-%m-%d}.md").write_text(f"- {line['text']}\n")


def wrong_person(options: Namespace) -> None:
    cases = json_lines(Path(__file__).parent / "data" / "people_held_out.jsonl")
    for number, case in enumerate(cases):
        write_case(options.work / "people", number, case)
    home, counts = published(options, "people"), Counter[str]()
    for number, case in enumerate(cases):
        memory = Memory(home, agent=f"c{number}")
        evidence = memory.people.prime(person_id(memory, case["person"], case["aliases"]))["evidence"]
        for at, line in enumerate(case["lines"]):
            selected = [row for row in evidence if (row["event_time"] - START).days == at]
            is_fact = line["about"] and line["question"] != "none"
            counts.update(
                selected=len(selected),
                wrong=len(selected) * (not line["about"]),
                left_out_kind=len(selected) * (line["about"] and not is_fact),
                facts=is_fact,
                found=is_fact and bool(selected),
            )
    shares = {key: counts[key] / counts["selected"] for key in ("wrong", "left_out_kind")}
    report("labelled cases", selected=counts["selected"], **shares, facts_found=counts["found"] / counts["facts"])


def cost(options: Namespace) -> None:
    """LoCoMo's turns are dealt out again among 200 senders, who name each other as its speakers do."""
    given = "Ana Ben Chen Dara Emil Fay Gus Hana Ivo Jun Kai Lena Milo Nia Omar Pia Quinn Rosa Sami Tova".split()  # noqa: SIM905
    names = [
        f"{first}{ending} {last}"
        for first in given
        for ending, last in zip(("", "la", "no", "ri", "sha", "to", "vi", "wen", "ya", "zo"), given, strict=False)
    ]
    chats = [
        (chat, {sample["conversation"][key] for key in ("speaker_a", "speaker_b")})
        for sample in locomo(options.data)
        for key, chat in sample["conversation"].items()
        if re.fullmatch(r"session_\d+", key)
    ]
    chance, count, number = random.Random(0), 0, 0
    while count < 20_000:
        chat, speakers = chats[number % len(chats)]
        cast = dict(zip(sorted(speakers), chance.sample(names, 2), strict=True))
        turns = [
            Turn(
                turn["dia_id"],
                "user",
                re.sub("|".join(cast), lambda match, cast=cast: cast[match[0]].split()[0], turn["text"]),
                cast[turn["speaker"]],
            )
            for turn in chat
        ]
        write_transcript(options.work / "crowd", "main", str(number), START + timedelta(hours=number), turns)
        count, number = count + len(turns), number + 1
    shutil.rmtree(options.work / "crowd-home", ignore_errors=True)
    metrics, (counts,) = run_stages(
        options.work, "crowd", PRIMING, "select (select count(*) from people) as people, count(*) as chunks from chunks"
    )
    seconds, embedding = metrics["people"]["seconds"] + metrics["prime_people"]["seconds"], metrics["embed"]["seconds"]
    report("priming", **counts, seconds=seconds, embedding_seconds=embedding, ratio=seconds / embedding)


if __name__ == "__main__":
    chosen = {part.__name__: part for part in (dialogre, wrong_person, cost)}
    options = arguments(__doc__, *chosen)
    for part in options.parts:
        chosen[part](options)
