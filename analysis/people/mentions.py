"""Find the chunks that could be about each person: what they said, what was said to them, and what names them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from ...models.judges.attribution import Setting
from ...models.words import STOP_WORDS
from ...store.access import literal, literals
from ...store.hashing import digest
from ...store.queries import Queries
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from ..borrowed import BORROWED_DOCUMENTS
from .directory import Directory, Person
from .senders import message_senders

# Blocks and not packs, so that a line does not take its subject from the bullet above it.
_CHUNKS = """select chunk_id, served_as, row_hash, document_id, message_position as position, role, text,
        if(kind = 'note', replace(replace(parse_filename(path, true), '-', ' '), '_', ' ') || ' > ' || context, '') as heading
    from {blocks} where agent = {agent} and kind != 'skill' and role is distinct from 'assistant' and {corpora}
        and block not in ('code', 'html') and status is distinct from 'superseded' and document_id not in ({borrowed})"""


@dataclass(frozen=True)
class Subject:
    """One person in one agent's memory."""

    person: Person
    agent: str
    agent_name: str
    chunks: pl.DataFrame
    records: Sequence[dict[str, Any]] = ()
    """Their rows of `person_records`."""

    @property
    def revision(self) -> str:
        voices = self.chunks.select("row_hash", "is_speaker", "addressee").sort("row_hash").rows()
        return digest(self.person.names, self.agent_name, voices, self.records)

    def setting(self, chunk: dict[str, Any]) -> Setting:
        speaker = "person" if chunk["is_speaker"] else "other" if chunk["role"] else "agent"
        addressee = (
            "person"
            if chunk["addressee"] == self.person.person_id
            else "agent"
            if chunk["addressee"] == "agent"
            else "other"
        )
        # A file's name is often in lower case.
        heading = " > ".join(part.title() if part.islower() else part for part in chunk["heading"].split(" > "))
        return Setting(self.person.names or [self.person.name], speaker, addressee, self.agent_name, heading)


def _name_words(person: Person) -> set[str]:
    parts = (re.findall(r"[^\W\d_]{2,}", name.lower()) for name in person.names)
    return {
        word
        for words in parts
        for word in (*words[:1], *words[-1:])
        if word not in STOP_WORDS or word in ("will", "don")
    }


def _voices(database: Queries, directory: Directory, agent: str) -> pl.DataFrame:
    """Each message's sender, and whom it is said to: the agent if it answers next, else the nearest other speaker."""
    where = f"agent = {literal(agent)}"
    roots = {
        identity: directory.root(identity) for person in directory.people.values() for identity in person.member_ids
    }
    messages = (
        database.frame(f"select document_id, position, role from messages where {where} and not is_machine")
        .join(message_senders(database, where), on=("document_id", "position"), how="left")
        .sort("document_id", "position")
        .with_columns(
            sender=pl.when(role="assistant").then(pl.lit("agent")).otherwise(pl.col("identity_id").replace(roots))
        )
        .with_columns(turn=pl.struct("document_id", "sender").rle_id())
    )
    before, after = (pl.col("sender").shift(step).over("document_id") for step in (1, -1))
    turns = messages.unique("turn", keep="first", maintain_order=True).select(
        "turn", addressee=pl.when(after == "agent").then(after).otherwise(pl.coalesce(before, after))
    )
    return messages.join(turns, on="turn").select("document_id", "position", "sender", "addressee")


def subjects(
    database: Queries, directory: Directory, agent: str, people: Sequence[Person], corpora: Sequence[str]
) -> Iterator[Subject]:
    approved = "true" if "*" in corpora else f"corpus in {literals(corpora)}"
    chunks = database.frame(
        _CHUNKS.format(blocks=ACCEPTED_BLOCKS, agent=literal(agent), corpora=approved, borrowed=BORROWED_DOCUMENTS)
    )
    # What a reader has read is in the records.
    chunks = chunks.filter(
        ~pl.col("chunk_id").is_in(database.frame("select block_id from read_passages")["block_id"].implode())
    )
    chunks = chunks.join(
        _voices(database, directory, agent), on=("document_id", "position"), how="left"
    ).with_row_index("row")
    query = """select speaker from messages where agent = ? and role = 'assistant' and speaker is not null
        group by 1 order by count(*) desc, 1"""
    agent_name = next(iter(database.frame(query, [agent])["speaker"]), agent.capitalize())

    wanted = {person.person_id: _name_words(person) for person in people}
    words = pl.Series(sorted({word for found in wanted.values() for word in found}), dtype=pl.String)
    in_text = pl.concat_str("heading", "text", separator=" ").str.to_lowercase().str.extract_all(r"\p{L}{2,}")
    rows: dict[str, list[int]] = defaultdict(list)
    for frame in (
        chunks.select("row", key=in_text).explode("key").filter(pl.col("key").is_in(words.implode())),
        chunks.select("row", key="sender"),
        chunks.filter(pl.col("text").str.contains(r"(?i)\byour?\b")).select("row", key="addressee"),
    ):
        for key, found in frame.drop_nulls().group_by("key").agg("row").rows():
            rows[key] += found

    records = defaultdict(list)
    query = f"from person_records where agent = ? and {approved} order by all"
    for record in database.frame(query, [agent]).iter_rows(named=True):
        records[directory.root(record["identity_id"])].append(record)

    for person in people:
        numbers = sorted({row for key in (person.person_id, *wanted[person.person_id]) for row in rows[key]})
        found = chunks[numbers].with_columns(is_speaker=pl.col("sender").eq_missing(person.person_id))
        yield Subject(person, agent, agent_name, found, records[person.person_id])
