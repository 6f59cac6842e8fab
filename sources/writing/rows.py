"""Turn a reader's document into table rows. Every string passes through redaction here or in `batches`."""

import json
from collections.abc import Container
from functools import lru_cache
from typing import Any

from ...store.cleaning.redaction import Secret, redacted
from ...store.decoding import tidy
from ...store.hashing import digest
from ...store.settings.declared import SKILLS_SUFFIX
from ..records import Document, Source

Row = dict[str, Any]
UNREDACTED = ("path", "title", "description", "conversation_id")


@lru_cache(maxsize=4096)
def label(text: str | None) -> str | None:
    """A name, title, id or path, made safe to store."""
    return None if text is None else redacted(tidy(text))


def document_id(source_id: str, part: str) -> str:
    return digest(source_id, part)


def document_row(source: Source, source_id: str, corpus: str, document: Document) -> Row:
    """`text` and UNREDACTED are still as the reader gave them: a batch of rows is searched at once."""
    return {
        "document_id": document_id(source_id, document.part),
        "source_id": source_id,
        "corpus": corpus,
        "agent": label(source.agent),
        "scope": document.scope,
        "path": tidy(f"{source.path}#{document.part}" if document.part else source.path),
        "kind": document.kind,
        "title": document.title and tidy(document.title),
        "text": document.text and tidy(document.text),
        "syntax": document.syntax,
        "body_line": document.body_line,
        "description": document.description and tidy(document.description),
        "keywords": list(map(label, source.corpus.keywords)),
        "conversation_id": document.conversation_id and tidy(document.conversation_id),
        "chat_type": document.chat_type,
        "channel": label(document.channel),
        "account": label(document.account),
        "working_folder": label(document.working_folder),
        "event_time": document.event_time or source.modified_at,
        "event_time_basis": document.event_time_basis,
        "is_workspace_file": source.is_workspace_file,
        "left_out": json.dumps(+document.left_out, sort_keys=True) if document.left_out else "{}",
        "fingerprint": document.fingerprint,
    }


def profile_rows(row: Row, document: Document) -> list[Row]:
    shared = {name: row[name] for name in ("document_id", "corpus", "agent", "channel", "account")}
    profiles = {label(profile.speaker_id): profile for profile in document.profiles}
    return [
        shared
        | vars(profile)
        | {"speaker_id": speaker_id, "name": label(profile.name), "handles": list(map(label, profile.handles))}
        for speaker_id, profile in profiles.items()
    ]


def source_id_of(corpus: str, source: Source, taken: Container[str]) -> str:
    """Two names can differ only in how an accent is encoded. The second gets a `~` after its path."""
    while (identifier := digest(corpus, source.path)) in taken:
        source.path += "~"
    return identifier


def source_row(corpus: str, source: Source, taken: set[str]) -> Row:
    return {
        "source_id": source_id_of(corpus, source, taken),
        "corpus": corpus + SKILLS_SUFFIX if source.is_skill else corpus,
        "configured_corpus": corpus,
        "agent": label(source.agent),
        "path": label(source.path),
    }


def secret_row(document: Row, secret: Secret) -> Row:
    """Return the row of `redactions` for a secret in a file's text."""
    place = {name: document[name] for name in ("document_id", "corpus", "agent", "scope", "path")}
    return place | {"line": 1 + secret.line_offset} | described(secret)


def described(secret: Secret) -> Row:
    return {"secret_kind": secret.kind, "is_sure": secret.is_sure, "tag": secret.tag}
