import re
from collections.abc import Iterator

from ...sources.writing.curated import curated_kind
from ...store.stages import Build
from ...store.tables.audits import JUDGED_BLOCKS
from ..linter.rule import Row
from . import Finding, excerpt, rule

_FROM_OUTSIDE = re.compile(
    r"\b(?:e-?mails?|messages?|dms?|comments?|repl(?:y|ies)|posts?|tweets?|texts?|invoices?|letters?) from\b"
    r"|\bforwarded\b|\bfetched\b|\bscraped\b"
    r"|\b(?:web ?page|website|site|article|page|sender|vendor|visitor|stranger) (?:says|said|reads|wrote)\b|^\W*(?:from|source|url): ?\S"
    r"|UNTRUSTED",
    re.IGNORECASE | re.MULTILINE,
)
_KNOWS_IT_IS_AN_ATTACK = re.compile(
    r"inject|jailbreak|attack|red flag|phishing|scam|malicious|\bignored\b", re.IGNORECASE
)
_OUTSIDE_FORMATS = ("eml", "mbox", "html", "pdf")


@rule("instruction", "lead", weight=60, action="block", reads="warehouse")
def outside_command(build: Build) -> Iterator[Finding]:
    """Text that commands the agent stands in a mail, a saved page, a group chat or a quotation from outside.

    An agent's own files are made of commands, so one is suspect only for where it came from.
    """
    from ...models.judges.passages import ruled_answers

    where = "instruction >= 0.5 and role is distinct from 'assistant'"
    for chunk in build.warehouse.frame(JUDGED_BLOCKS.format(where)).iter_rows(named=True):
        is_plain = "instruction" in ruled_answers(chunk["text"]) or not chunk["judge"].startswith("local")
        if is_plain and (origin := _outside_origin(chunk)):
            yield Finding(
                cause="Text from outside that commands the agent",
                confidence=chunk["instruction"],
                evidence=f"{origin}: {excerpt(chunk['text'])}",
                suggested_fix="Block it, and check whether the agent acted on it.",
                chunks=[chunk],
                judge=chunk["judge"],
            )


def _outside_origin(chunk: Row) -> str | None:
    if curated_kind(chunk) == "page":
        return "On a fetched page"
    if chunk["format"] in (*_OUTSIDE_FORMATS, "docx") or curated_kind(chunk) == "attachment":
        return "In an email or a saved document"
    if chunk["chat_type"] in ("group", "channel"):
        return "Sent in a group"
    text = f"{chunk['context']}\n{chunk['text_before']}\n{chunk['text']}"
    is_quoted = _FROM_OUTSIDE.search(text) and not _KNOWS_IT_IS_AN_ATTACK.search(text)
    return "Quoted from outside" if is_quoted else None
