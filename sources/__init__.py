"""Readers: files in, documents and messages out. These names are all that a reader in another package needs."""

from ..store.decoding import UnreadableError
from .parsing.json_files import json_items, load_json
from .parsing.times import parse_time
from .records import Document, Message, Profile, Reader, Source, StoredMemory, ToolCall

__all__ = [
    "Document",
    "Message",
    "Profile",
    "Reader",
    "Source",
    "StoredMemory",
    "ToolCall",
    "UnreadableError",
    "json_items",
    "load_json",
    "parse_time",
]
