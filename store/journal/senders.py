"""What makes two messages come from one sender, and which senders have been erased."""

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
