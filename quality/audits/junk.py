"""Junk: noise and useful content are judged apart, so a fact in a wrapper is repaired and not removed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from ...analysis.note_blocks import undated
from .finding import AUDITED, Audit, Finding, excerpt

_CAUSES = {
    "transient_status": "Passing status saved as memory",
    "heartbeat_log": "Routine heartbeat logs",
    "self_narration": "The agent narrating itself",
    "restated_prompt": "Restated prompts and templates",
    "recalled_memory": "Recalled memory saved again",
}
_PREVENTION = {
    "heartbeat_log": " Tell the agent, in HEARTBEAT.md, to write a note only when a check finds something.",
    "recalled_memory": " Check whether a recall or dreaming step writes back into memory.",
}
# What a person said is never junk, and only the briefest of an agent's replies can be.
_JUDGED = """noise is not null and not is_prompt and not is_code
    and (kind = 'note' or (role = 'assistant' and token_count <= 32 and noise >= 0.9 and noise_kind = 'self_narration'))"""
# A line that only leads to other notes says little, and is how an index is written.
_POINTER = re.compile(r"(?:\w+\W{1,3}){0,3}(?:(?:\[\[[^\]]+\]\]|\[[^\]]+\]\([^)]+\))(?:\W{1,3}(?:and )?)?)+")
_SECTIONS_IN_A_ROUTINE = 5
_SURE = 0.7
_CURATED_ODDS = 4


def find_junk(audit: Audit) -> Iterator[Finding]:
    routines = _routine_sections(audit)
    for chunk in audit.chunks(_JUDGED):
        if _POINTER.fullmatch(chunk["text"]):
            continue
        routine = routines.get(_heading(chunk["agent"], chunk["context"]))
        noise, kind = chunk["noise"], chunk["noise_kind"]
        if routine is not None and chunk["judge"].startswith("local"):
            # What stands under a heading that is nearly always noise is more likely noise itself.
            noise = max(noise, (noise + routine) / 2)
        if chunk["is_curated"] and chunk["judge"].startswith("local"):
            # Someone chose to keep it, and standing rules read much like a restated prompt.
            noise = noise / (noise + _CURATED_ODDS * (1 - noise))
        if noise < 0.5:
            continue
        kind = "heartbeat_log" if routine is not None or re.search(r"(?i)heartbeat", chunk["context"]) else kind
        has_fact = chunk["useful"] >= 0.5
        if chunk["kind"] != "note":
            action, fix = "block", "Block it from search. A transcript is not edited."
        elif has_fact:
            action, fix = "repair", "Keep the fact and drop the wording around it."
        else:
            action, fix = "remove", "Remove it." + _PREVENTION.get(kind, "")
        if noise >= _SURE and (not has_fact or routine is not None):
            audit.junk.add(chunk["chunk_id"])
        confidence = noise if has_fact else min(noise, 1 - chunk["useful"])
        details = {"noise_kind": kind, "useful": chunk["useful"]}
        yield Finding(
            "junk",
            _CAUSES[kind],
            action,
            confidence,
            excerpt(chunk["text"]),
            fix,
            [chunk],
            details=details,
            judge=chunk["judge"],
        )


@lru_cache(maxsize=4096)
def _heading(agent: str, context: str) -> tuple[str, str]:
    headings = filter(None, map(undated, context.split(" > ")))
    return agent, re.sub(r"[\d\W]+", " ", " ".join(headings)).strip().lower()


def _routine_sections(audit: Audit) -> dict[tuple[str, str], float]:
    """Headings that recur with nearly nothing but noise under them, with that mean."""
    under: dict[tuple[str, str], list[tuple[int, float, int]]] = defaultdict(list)
    for agent, context, *counts in audit.build.warehouse.rows(
        f"""select agent, context, count(distinct document_id), sum(noise::decimal(5, 4))::double, count(*)
        from ({AUDITED}) where {_JUDGED} and kind = 'note' group by all order by all"""
    ):
        if (heading := _heading(agent, context))[1]:
            under[heading].append(tuple(counts))
    totals = {heading: map(sum, zip(*rows, strict=True)) for heading, rows in under.items()}
    return {
        heading: noise / chunks
        for heading, (sections, noise, chunks) in totals.items()
        if sections >= _SECTIONS_IN_A_ROUTINE and noise >= 0.75 * chunks
    }
