"""The labelled reactions of the real transcripts that are not held out, as the judge is given them."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from real_transcripts import TRANSCRIPTS, is_held_out, labelled_turns, write_settings

from memlens.analysis.responses.exchanges import conversations
from memlens.analysis.responses.judging import case_fields
from memlens.sources.ingest import INGEST
from memlens.store.home import Home
from memlens.store.stages import open_build


class Reaction(NamedTuple):
    fields: dict[str, str]
    is_correction: bool
    conversation_id: str


def real_reactions(data: Path) -> Iterator[Reaction]:
    for source in TRANSCRIPTS:
        turns = {t["message_id"]: t for t in labelled_turns(data, source) if not is_held_out(t["conversation_id"])}
        with (
            tempfile.TemporaryDirectory() as folder,
            open_build(Home(write_settings(Path(folder), data, source))) as build,
        ):
            INGEST.run(build)
            typed = build.warehouse.frame("select distinct document_id from messages where not is_machine")
            found = list(conversations(build.warehouse, typed["document_id"].to_list()))
        for exchange in (one for _, exchanges in found for one in exchanges if one.status == "ready"):
            labelled = [turns[m["message_id"]] for m in exchange.reaction if m["message_id"] in turns]
            labels = {label for turn in labelled for label in turn["labels"]}
            if labelled and ("correction" in labels or labels.isdisjoint(("unsure", "machine"))):
                yield Reaction(case_fields(exchange, ()), "correction" in labels, labelled[0]["conversation_id"])
