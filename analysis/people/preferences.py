"""What a person has said that they prefer, by category."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import polars as pl

from ...models.judges.instructions import instructions_in
from ...models.sameness import wording
from ...models.words import sentences
from ...store.access import literals
from ...store.hashing import digest
from ...store.journal.database import Journal
from ...store.journal.items import linked
from ..search.candidates import closeness
from ..search.hits import citation_of
from ..view import View
from .directory import Person
from .senders import message_senders

Row = dict[str, Any]
_STATES_A_PREFERENCE = re.compile(
    r"(?i)\bi(?: really| much| also| just| do)? (?:prefer|like|love|hate|dislike|enjoy|always|never|usually|can['’]?t stand"
    r"|(?:don['’]t|do not|can['’]?t|cannot) (?:like|eat|drink|drive|use|work|do \w+s\b))\b"
    r"(?! (?:it|that|this|you|them|said|told|had|knew)\b)"
    r"|\bi(?:['’]m| am) (?:an? )?(?:allergic|vegan|vegetarian|teetotal|not a fan)|\bi['’]d rather\b|\bmy favou?rite\b"
)
_CATEGORIES = {
    "food and drink": "what I eat and drink: meals, diet, allergies, coffee, restaurants",
    "communication": "how to talk to me: tone, short replies, language, messages, email, calls, what to call me",
    "time": "my schedule: mornings, evenings, weekdays, meetings, reminders",
    "travel": "how I travel: flights, seats, trains, hotels, driving, holidays",
    "work and tools": "how I work: software, code, editors, documents, suppliers, customers, invoices",
    "home and leisure": "my free time and home: music, books, films, sport, garden, pets, shopping",
}
_CLOSE_FROM, _MOST = 0.08, 200
COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("preference_id", "category", "text", "citation"), pl.String),
    "said_at": pl.Datetime("us", "UTC"),
    **dict.fromkeys(("card_id", "chunk_id", "scope"), pl.String),
}


def _said(view: View, person: Person) -> Iterator[Row]:
    sent = message_senders(view).filter(pl.col("identity_id").is_in(person.member_ids))
    own = set(sent.select("document_id", "position").rows())
    query = f"from chunks where role = 'user' and document_id in {literals(set(sent['document_id']))} order by event_time desc"
    for chunk in (chunk for chunk in view.rows(query) if (chunk["document_id"], chunk["message_position"]) in own):
        rules = [
            rule.text
            for rule in instructions_in(chunk["text"])
            if rule.kind in ("rule", "preference") and rule.statement
        ]
        stated = [one for one in sentences(chunk["text"]) if _STATES_A_PREFERENCE.search(one) and not one.endswith("?")]
        for text in dict.fromkeys(one for one in (*rules, *stated) if len(one) <= 300):
            place = {"citation": citation_of(chunk), "chunk_id": chunk["chunk_id"], "scope": chunk["scope"]}
            yield place | {
                "preference_id": "s" + digest(chunk["chunk_id"], text)[:9],
                "text": text,
                "said_at": chunk["event_time"],
            }


def _on_cards(view: View, person: Person, only_their_own: bool) -> Iterator[Row]:
    for card in linked(Journal(view.home), view.access, ["owner"], person.member_ids):
        senders = {quoted["sender_id"] for quoted in card.body["evidence"]} | {card.author}
        is_theirs = not senders.isdisjoint(person.member_ids)
        if card.status == "active" and card.body["category"] == "preference" and (is_theirs or not only_their_own):
            written_at = datetime.fromisoformat(card.body["written_at"])
            row = {
                "preference_id": card.item_id,
                "card_id": card.item_id,
                "citation": f"curated:cards/{card.item_id}:1",
            }
            yield row | {"text": card.body["text"], "said_at": written_at, "scope": card.scope}


def preferences_of(view: View, person: Person, only_their_own: bool = False) -> pl.DataFrame:
    """`only_their_own` leaves out the cards that others wrote about them."""
    latest: dict[object, Row] = {}
    for row in (*_on_cards(view, person, only_their_own), *_said(view, person)):
        latest.setdefault(wording(row["text"]).words, row)
    rows = list(latest.values())[:_MOST]
    if rows:
        encoder, threads = view.encoder, view.settings.embedding.threads
        categories = encoder.embed_passages(list(_CATEGORIES.values()), threads)
        for row, vector in zip(rows, encoder.embed_queries([row["text"] for row in rows], threads), strict=True):
            near = closeness(encoder, vector, categories @ vector)
            row["category"] = list(_CATEGORIES)[near.argmax()] if near.max() >= _CLOSE_FROM else "other"
    frame = pl.DataFrame([dict.fromkeys(COLUMNS) | row for row in rows], COLUMNS)
    return frame.sort("category", "said_at", descending=[False, True])
