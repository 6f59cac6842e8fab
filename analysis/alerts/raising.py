"""Put into the queue what is new since the last look: personal facts, harmful findings, and topics that no note covers."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby

from ...sources.tools.memory_files import is_memory_file
from ...store.hashing import digest
from ...store.journal import alerts
from ...store.journal.alerts import Raised
from ...store.journal.database import Journal
from ...store.journal.items import items
from ...store.settings.declared import CURATED
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..people.directory import visible_people
from ..topics import trends
from ..view import View
from .subjects import subject_of

NEWS_FOR = timedelta(days=3)


def raise_alerts(view: View, now: datetime) -> int:
    """Return how many were added. `view` must see every agent."""
    journal = Journal(view.home)
    seen, looked_at = alerts.seen_keys(journal), set[str]()
    people = view.derived(visible_people).people.values()
    names = {
        part for person in people for name in person.names[:1] for part in (name, name.split()[0]) if len(part) > 2
    }
    found = [
        *_findings(view, seen, looked_at),
        *_cards(view, names, seen, looked_at, now),
        *_notes(view, names, seen, looked_at, now),
        *_nudges(view, now),
    ]
    return alerts.add(journal, found, looked_at - seen, now)


def _findings(view: View, seen: set[str], looked_at: set[str]) -> Iterator[Raised]:
    """One alert stands for all that is new in a group."""
    rows = view.rows(
        "select group_id, agent, content_key, kind from findings "
        "where status = 'open' and tier = 'sure' and harm >= ? order by max(harm) over (partition by group_id) desc, 1, harm desc",
        [view.settings.alerts.min_harm],
    )
    looked_at.update(row["content_key"] for row in rows)
    for _, group in groupby((row for row in rows if row["content_key"] not in seen), lambda row: row["group_id"]):
        first = next(group)
        yield Raised(first["content_key"], "finding", first["agent"], first["kind"], first["content_key"])


def _cards(view: View, names: set[str], seen: set[str], looked_at: set[str], now: datetime) -> Iterator[Raised]:
    for card in items(Journal(view.home), view.access, "kind = 'card' and status = 'active'"):
        looked_at.add(card.item_id)
        is_news = card.item_id not in seen and now - datetime.fromisoformat(card.body["written_at"]) < NEWS_FOR
        if is_news and (subject := subject_of(card.body["text"], names, bool(card.body["owner"]))):
            yield Raised(card.item_id, "fact", card.agent, subject, card.item_id)


def _notes(view: View, names: set[str], seen: set[str], looked_at: set[str], now: datetime) -> Iterator[Raised]:
    """Only the lines of the last few days are classified. An undated one is new if its corpus was looked at before."""
    rows = view.rows(
        f"""select corpus, agent, chunk_id, text, root || '/' || path as location,
            event_time >= $1 and event_time_basis not in ('mtime', 'front_matter', 'last_updated') as is_recent
        from {ACCEPTED_BLOCKS} join (select corpus, root from corpora) using (corpus)
        where kind = 'note' and corpus != '{CURATED}' and block in ('item', 'paragraph', 'record')
            and (event_time >= $1 or event_time_basis in ('mtime', 'front_matter', 'last_updated')) order by event_time desc, position""",
        [now - NEWS_FOR],
    )
    looked_at.update(digest("corpus", corpus) for corpus in view.corpora)
    for row in rows:
        key = digest(row["agent"], " ".join(row["text"].split()))
        if key in seen or key in looked_at or not is_memory_file(row["location"]):
            continue
        looked_at.add(key)
        is_news = digest("corpus", row["corpus"]) in seen or row["is_recent"]
        if is_news and (subject := subject_of(row["text"], names)):
            yield Raised(key, "fact", row["agent"], subject, row["chunk_id"])


def _nudges(view: View, now: datetime) -> Iterator[Raised]:
    settings = view.settings.alerts
    cooldown = timedelta(settings.nudge_cooldown_days)
    cooling = alerts.nudged_since(Journal(view.home), now - cooldown)
    for topic in trends.uncovered(view).iter_rows(named=True) if settings.daily_nudges else ():
        if str(topic["topic_id"]) not in cooling and now - topic["last_seen"] < cooldown:
            query = "select mode(agent) from chunk_topics join chunks using (chunk_id) where topic_id = ?"
            agent = view.frame(query, [topic["topic_id"]]).item()
            yield Raised(
                digest("nudge", topic["topic_id"], now.date()), "nudge", agent, "topic", str(topic["topic_id"])
            )
