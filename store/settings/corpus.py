"""The settings of one corpus: where it is, and how its files are to be read."""

import codecs
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Scope = Literal["private", "shared", "public"]
DateOrder = Literal["day_first", "month_first"]
_ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def _encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except LookupError:
        raise ValueError('expected an encoding such as "shift_jis"') from None
    return codecs.lookup(name).name


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Corpus(Section):
    path: str = Field(min_length=1)
    """A file, folder or glob. A relative path starts at the home."""
    agent: str | None = None
    """Whose memory this is. By default the agent that an OpenClaw folder names, else `main`."""
    scope: Annotated[Scope | None, _ANY_CASE] = None
    """Who may see its notes and group chats. Direct chats, `MEMORY.md` and `USER.md` stay private."""
    exclude: list[str] = []
    """Patterns of paths inside the corpus to leave out, such as `drafts/*`."""
    include_deleted: bool = False
    """Read what was deleted but is still on disk: transcripts, spam and trash, and chats marked not to be remembered."""
    follow_symlinks: bool = False
    """Follow links that lead out of the corpus."""
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    """The encoding of files that are not Unicode. By default Windows-1252 where that is plausible."""
    keywords: list[str] = []
    """Words that find its chunks in search, such as a project's name."""
    agent_speakers: list[str] = []
    """Names or ids of the senders that are the agent, in chats that do not say."""
    date_order: Annotated[DateOrder | None, _ANY_CASE] = None
    """How to read a date such as 01/02/2026, where the file's other dates do not tell."""
    git: bool = True
    """Where its notes are in a Git repository, read the history for their dates and for deleted files."""
    code: bool = False
    """Read source code too."""
    text_column: str | None = None
    """The column of a table that holds the text. By default found by its name."""
    date_column: str | None = None
    """The column that holds the date."""
    speaker_column: str | None = None
    """The column that holds the sender, in a table of messages."""
    conversation_column: str | None = None
    """The column that tells its conversations apart."""


class AgentFilesOnly(Corpus):
    """A code repository as `check` reads it. No settings file can ask for one."""
