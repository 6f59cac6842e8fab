"""What a day or a week did to the memory."""

from collections import Counter
from datetime import datetime
from typing import Any

from ...store.journal.database import Journal, timestamp
from ...store.journal.items import items
from ...store.settings.declared import CURATED
from ..reading_progress import PROGRESS_COLUMNS, progress_sentence, reading_progress
from ..view import View
from .messages import unless_secret

_MOST_NAMED = 5
_HELD = """select count(*) as passages, count(distinct document_id) filter (kind = 'note') as notes,
    count(distinct document_id) filter (kind = 'conversation') as conversations from chunks"""


def digest_of(view: View, since: datetime, until: datetime) -> dict[str, Any]:
    view.access.require_owner("read the digest")
    journal, period = Journal(view.home), [since, until]
    in_journal = (timestamp(since), timestamp(until), view.access.agent)
    dated = f"from chunks where corpus != '{CURATED}' and event_time_basis != 'mtime' and event_time between ? and ?"
    notes = view.rows(
        f"select path, count(*) as passages {dated} and kind = 'note' group by 1 order by 2 desc, 1", period
    )
    cards = items(
        journal,
        view.access,
        "kind = 'card' and status = 'active' and json_extract(body, '$.written_at') between ? and ?",
        *in_journal[:2],
    )
    gone = journal.rows(
        "select kind from findings_gone where at between ? and ? and agent = coalesce(?, agent)", *in_journal
    )
    ratings = journal.rows(
        "select rating from feedback where at between ? and ? and (?3 is null or agent = ?3)", *in_journal
    )
    rated = Counter(row["rating"] for row in ratings)
    found = {
        "since": since,
        "until": until,
        "gained": {
            "passages": sum(note["passages"] for note in notes),
            "notes": [note["path"] for note in notes],
            "cards": [unless_secret(card.body["text"], "(one about access)") for card in cards],
            "conversations": view.frame(
                f"select count(distinct document_id) {dated} and kind = 'conversation'", period
            ).item(),
        },
        "broke": {
            "findings": [
                row | {"cause": unless_secret(row["cause"], row["kind"].replace("_", " "))}
                for row in view.rows(
                    """select group_id, kind, cause, count(*) as findings from findings
                    where status = 'open' and tier = 'sure' and first_seen_at between ? and ? group by all order by max(harm) desc, 1""",
                    period,
                )
            ],
            "failed_memory_calls": view.frame(
                "select count(*) from memory_events where outcome = 'failed' and happened_at between ? and ?", period
            ).item(),
            "corrections": view.frame(
                "select count(*) from response_audits join exchanges using (exchange_id) "
                "where feedback = 'correction' and asked_at between ? and ?",
                period,
            ).item(),
        },
        "fixed": dict(Counter(row["kind"] for row in gone).most_common()),
        "recall": {name: rated[name] for name in ("good", "bad", "neutral")}
        | {"precision": rated["good"] / judged if (judged := rated["good"] + rated["bad"]) else None},
        "reading": reading_progress(view.frame(PROGRESS_COLUMNS)),
    }
    first_audit = journal.rows("select min(audited_at) as at from finding_counts")[0]["at"]
    found["is_first"] = not first_audit or first_audit >= in_journal[0]
    (held,) = view.rows(_HELD)
    return found | {"text": _worded(found, held)}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - _MOST_NAMED:,} more"] if len(lines) > _MOST_NAMED else []
    return [f"- {line}" for line in (*lines[:_MOST_NAMED], *more)]


def _worded(found: dict[str, Any], held: dict[str, int]) -> str:
    gained, broke, recall = found["gained"], found["broke"], found["recall"]
    fixed = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in found["fixed"].items())
    rated = recall["good"] + recall["bad"]
    lines = [
        f"Memory from {found['since']:%d %b %H:%M} to {found['until']:%d %b %H:%M %Z}",
        f"Gained: {_counted(gained['passages'], 'passage')} in {_counted(len(gained['notes']), 'note')}, "
        f"{_counted(len(gained['cards']), 'card')} and {_counted(gained['conversations'], 'conversation')}.",
        *_listed(gained["cards"]),
        f"Broke: {_counted(sum(row['findings'] for row in broke['findings']), 'new sure finding')}, "
        f"{_counted(broke['failed_memory_calls'], 'failed call')} to memory and {_counted(broke['corrections'], 'correction')}.",
        *_listed([row["cause"] for row in broke["findings"]]),
        f"Fixed: {fixed or 'no sure finding went away'}.",
        f"Recall: {recall['good']:,} of {_counted(rated, 'rated hit')} good." if rated else "Recall: no hit was rated.",
        progress_sentence(found["reading"]),
    ]
    if found["is_first"]:
        # What a first audit finds was there already.
        count = sum(row["findings"] for row in broke["findings"])
        read = f"{_counted(held['passages'], 'passage')} in {_counted(held['notes'], 'note')}"
        lines[1] = f"First read: {read} and {_counted(held['conversations'], 'conversation')}."
        lines = [f"Found: {_counted(count, 'sure finding')}." if line.startswith("Broke:") else line for line in lines]
    return "\n".join(filter(None, lines))
