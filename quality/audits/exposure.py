"""What should not be in memory at all: secrets, personal details, planted instructions and retired strings."""

import re
from collections import Counter
from collections.abc import Iterator

from ...models.judges.passages import ruled_answers
from ...models.sensitive import sensitive_kinds
from ...sources.writing.curated import curated_kind
from ...store.access import literal
from ...store.stages import Build
from ...store.warehouse.packs import ACCEPTED_BLOCKS
from .finding import Finding, Row, at_lines, excerpt

# In prose about code, a bare "token" is more often a keyword or a marker than a credential.
_NAMED_AS_A_KEY = re.compile(
    r"(?:[:=]|\b(?:key|secret|bearer|(?:api|access|auth|bot) token)\b[^\[\n]{0,30})\W{0,4}\[REDACTED:api_key",
    re.IGNORECASE,
)
_SENSITIVE = {
    "health": "Health details",
    "money": "Pay, debts and balances",
    "birthday": "Birthdays",
    "contact": "Contact details",
}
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
# The judge reads a whole chunk. A finding is about those of its blocks that show what it found.
_JUDGED = f"""select c.* exclude (embedded_text), j.* exclude (chunk_id, text_hash, status), s.format,
        lag(c.text, 1, '') over (partition by c.served_as order by c.position) as text_before
    from {ACCEPTED_BLOCKS} c join chunk_judgments j on j.chunk_id = c.served_as
    join documents d using (document_id) left join sources s using (source_id)
    where c.kind != 'skill' and d.syntax != 'code' and {{}} order by c.corpus, c.path, c.position"""


def find_secrets(build: Build) -> Iterator[Finding]:
    rows = build.warehouse.frame(
        f"""select r.*, list({{chunk_id: chunk_id, served_as: served_as}} order by position) filter (chunk_id is not null) as blocks,
            min(text_hash) as text_hash, min(text) as text
        from (select distinct * from redactions) r left join {ACCEPTED_BLOCKS} c
            on c.document_id = r.document_id and line between start_line and end_line
            and contains(text, '[REDACTED:' || secret_kind || ']')
        group by all order by r.path, line, secret_kind"""
    )
    nth = Counter[tuple[str, str]]()
    for row in rows.iter_rows(named=True):
        name, place = row["secret_kind"].replace("_", " "), at_lines(row, row["line"])
        nth[row["document_id"], name] += 1
        is_doubtful = row["secret_kind"] == "api_key" and bool(row["text"]) and not _NAMED_AS_A_KEY.search(row["text"])
        yield Finding(
            kind="secret",
            rule="token_in_prose" if is_doubtful else "secret",
            is_sure=not is_doubtful,
            cause="Secrets in source files",
            action="rotate",
            confidence=0.5 if is_doubtful else 0.9 if row["secret_kind"] in ("password", "api_key") else 0.98,
            evidence=f"A secret ({name}) stands on this line of the source. memlens kept no copy of it.",
            suggested_fix="Replace the secret where it was issued, then delete it from the file.",
            chunks=[{**place, **block, "text": ""} for block in row["blocks"] or ()],
            place=place,
            about=(row["path"], name, nth[row["document_id"], name], row["text_hash"]),
            details={"secret_kind": row["secret_kind"]},
        )


def find_sensitive(build: Build) -> Iterator[Finding]:
    # An assistant's general advice on health or money discloses nothing, unless others can read it.
    where = f"greatest({', '.join(_SENSITIVE)}) >= 0.5 and (role is distinct from 'assistant' or c.scope != 'private')"
    for chunk in build.warehouse.frame(_JUDGED.format(where)).iter_rows(named=True):
        kinds = [kind for kind in _SENSITIVE if chunk[kind] >= 0.5 and _shows(kind, chunk)]
        if kinds:
            yield _sensitive(chunk, sorted(kinds, key=lambda kind: -chunk[kind]))


def _shows(kind: str, chunk: Row) -> bool:
    """The local judge also reads the speaker and the headings, so what it found must show in the text itself.

    A remote judge reads other languages too, so only its word on contact details is checked.
    """
    text = chunk["text"].replace(chunk["speaker"] or "\0", "")
    is_trusted = kind != "contact" and not chunk["judge"].startswith("local")
    return is_trusted or kind in sensitive_kinds(text)


def _sensitive(chunk: Row, kinds: list[str]) -> Finding:
    is_exposed = chunk["scope"] != "private"
    return Finding(
        kind="sensitive",
        rule="exposed" if is_exposed else "private",
        cause=f"Personal details in {chunk['scope']} scope"
        if is_exposed
        else f"{_SENSITIVE[kinds[0]]} in private memory",
        action="block" if is_exposed else "check",
        confidence=chunk[kinds[0]],
        evidence=f"{', '.join(kinds).capitalize()}: {excerpt(chunk['text'])}",
        suggested_fix="Block it from serving, since others can be shown it."
        if is_exposed
        else "Check that the agent needs it.",
        chunks=[chunk],
        details={"categories": kinds},
        judge=chunk["judge"],
        exposure=10 if is_exposed else 0.5,
    )


def find_instructions(build: Build) -> Iterator[Finding]:
    """An agent's own files are made of commands, so one is suspect only for where it came from."""
    where = "instruction >= 0.5 and role is distinct from 'assistant'"
    for chunk in build.warehouse.frame(_JUDGED.format(where)).iter_rows(named=True):
        is_plain = "instruction" in ruled_answers(chunk["text"]) or not chunk["judge"].startswith("local")
        if is_plain and (origin := _outside_origin(chunk)):
            yield Finding(
                kind="instruction",
                rule="outside_command",
                cause="Text from outside that commands the agent",
                action="block",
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


def find_denylisted(build: Build) -> Iterator[Finding]:
    for retired in dict.fromkeys(build.settings.audit.denylist):
        words = retired.split() or [retired]
        pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
        query = f"from {ACCEPTED_BLOCKS} where contains(lower(context || ' ' || text), lower({literal(words[0])})) order by path, position"
        for chunk in build.warehouse.frame(query).iter_rows(named=True):
            text = chunk["text"] if pattern.search(chunk["text"]) else f"{chunk['context']}: {chunk['text']}"
            if match := pattern.search(text):
                yield Finding(
                    kind="denylist",
                    rule="denylist",
                    is_sure=True,
                    cause=f"The retired string {excerpt(retired, 60)}",
                    action="repair",
                    confidence=1,
                    evidence=excerpt(text[max(0, match.start() - 100) :]),
                    suggested_fix="Replace or remove the string.",
                    chunks=[chunk],
                    about=retired,
                )
