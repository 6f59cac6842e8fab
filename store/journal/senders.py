"""What makes two messages come from one sender, and which senders have been erased."""

import json
from collections.abc import Mapping
from typing import Any

from ..hashing import digest
from .database import Journal

SENDER_COLUMNS = ("corpus", "channel", "account", "speaker_id", "speaker")


def identity_id(sender: Mapping[str, Any]) -> str | None:
    """An id holds on its channel and account. Without a channel, and for a bare name, only within its corpus."""
    if sender["speaker_id"]:
        key = (sender["channel"] or ["corpus", sender["corpus"]], sender["account"], sender["speaker_id"])
    elif sender["speaker"]:
        key = (sender["corpus"], " ".join(sender["speaker"].casefold().split()))
    else:
        return None
    return "p" + digest(key)[:11]


def erased_identities(journal: Journal) -> set[str]:
    return {row["identity_id"] for row in journal.rows("select identity_id from erased_senders")}


def named_speakers(journal: Journal) -> dict[tuple[str, str], dict[str, str]]:
    """Return the names that the owner gave to the labels of recordings: by corpus and path, then by speaker id."""
    found: dict[tuple[str, str], dict[str, str]] = {}
    for row in journal.rows("select detail from person_events where event = 'speaker' order by id"):
        given = json.loads(row["detail"])
        own = found.setdefault((given["corpus"], given["path"]), {})
        own.pop(given["speaker_id"], None)
        if given["name"]:
            own[given["speaker_id"]] = given["name"]
    return found
