"""A card's strength decays by its category's half-life, and grows with use."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from ...store.errors import MemlensError
from ...store.home import Home
from ...store.journal.database import Journal, timestamp
from ...store.journal.items import Item

HALF_LIFE_DAYS = {"fact": 600, "preference": 600, "procedure": 600, "decision": 180, "event": 180, "task": 60}
Use = tuple[int, datetime | None]


def strength(card: Item, use: Use, now: datetime | None = None) -> float:
    """Each use starts the decay afresh, slows it, and closes a little of the gap to full strength."""
    count, last_used = use
    since = max(filter(None, (datetime.fromisoformat(card.body["written_at"]), last_used)))
    days, growth = max(0, ((now or datetime.now(UTC)) - since).total_seconds() / 86_400), 1 + math.log1p(count)
    level = 1 - (1 - card.body["importance"]) / growth
    half_life = HALF_LIFE_DAYS[card.body["category"]] * growth * (1 + card.body.get("lasts_longer_by", 0))
    return round(level * 0.5 ** (days / half_life), 4)


def uses(journal: Journal, card_ids: Iterable[str]) -> dict[str, Use]:
    rows = journal.rows(
        "select * from card_uses where item_id in (select value from json_each(?))", json.dumps(list(card_ids))
    )
    return {row["item_id"]: (row["uses"], datetime.fromisoformat(row["at"])) for row in rows}


def record_uses(home: Home, item_ids: Iterable[str | None]) -> None:
    """Once a day at most, so that a loop of searches cannot inflate a card. A busy journal must not fail a search."""
    if used := [item_id for item_id in item_ids if item_id and item_id.startswith("c")]:
        with suppress(MemlensError), Journal(home, wait_seconds=0.2).writing() as connection:
            connection.executemany(
                """insert into card_uses select item_id, 1, ?2 from items where item_id = ?1
                on conflict do update set uses = uses + (substr(at, 1, 10) < substr(?2, 1, 10)), at = ?2""",
                [(card_id, timestamp()) for card_id in used],
            )
