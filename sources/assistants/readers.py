"""This package's readers, most specific first."""

from ..records import Reader
from . import chatgpt, claude_ai, claude_code, codex, companions, gemini, hermes, markdown_chats, plain

READERS: tuple[Reader, ...] = (
    companions.READER,
    claude_code.READER,
    codex.READER,
    gemini.READER,
    hermes.READER,
    markdown_chats.SPECSTORY,
    markdown_chats.AIDER,
    chatgpt.READER,
    claude_ai.READER,
    plain.READER,
)
