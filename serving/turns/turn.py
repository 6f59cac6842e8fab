"""The moments of a turn: before it, around each tool call, and after it."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ...analysis.search.projects import auto_memory_folders, is_read_in
from ...analysis.usage.note_lines import SAVED_FROM, rule_terms
from ...models.judges.instructions import claimed_save, instructions_in
from ...quality.guards.changes import Change, planned_changes
from ...quality.guards.standing import StandingNotes
from ...quality.guards.writes import check_write
from ...quality.linter.rule import excerpt
from ...query.memory import reader_of
from ...sources.tools.outcomes import Result, outcome_of
from ...sources.tools.touches import SHELLS, Arguments, by_tool, path_in
from ...store.cleaning.redaction import redacted
from ...store.errors import MemlensError
from .refusal import secret_refusal
from .sessions import Caller, SearchFailures, Sessions
from .verdict import Verdict, framed

_FAILURES_FROM, _SECONDS_BETWEEN_TELLINGS = 2, 24 * 3600


def before_turn(
    sessions: Sessions, caller: Caller, message: str, history: Sequence[str], turn_id: str | None, is_resuming: bool
) -> Verdict:
    """For a turn that a person began, or with no message for the start of a session."""
    conversation = sessions.conversation_of(caller)
    is_compacted, conversation.is_compacted = conversation.is_compacted, False
    if message:
        begin_turn(sessions, caller, message)
    hints = sessions.memory_of(caller).hints(
        message,
        caller.conversation_id,
        history=history,
        turn_id=turn_id,
        compacted=is_compacted,
        sender_id=caller.sender_id,
        channel=caller.channel,
        account=caller.account,
        project=caller.project,
        resuming=is_resuming,
        host=caller.host.replace("-", "_"),
    )
    if caller.audience != "owner":
        return Verdict(hints.text)
    if message and sessions.settings.hosts.capture == "cards":
        sessions.owners_words.append((caller.agent, message))
    advice = framed(conversation.advice.pop(None, []))
    return Verdict("\n".join(filter(None, (hints.text, advice))), for_owner=_news_of_failures(sessions, caller))


def begin_turn(sessions: Sessions, caller: Caller, message: str) -> None:
    """`message` is empty for a turn that no person began."""
    conversation = sessions.conversation_of(caller)
    conversation.caller, conversation.message = caller, message
    conversation.has_written = conversation.was_reminded = False
    conversation.advice = {key: said for key, said in conversation.advice.items() if key is None}
    if sessions.settings.hosts.guards != "off":
        conversation.files.changes(_folders(caller))


def before_tool(sessions: Sessions, caller: Caller, tool: str, arguments: Arguments) -> Verdict:
    if refusal := secret_refusal(sessions.home, sessions.settings.hosts, tool, arguments, caller.folder):
        return refusal
    changes = planned_changes(tool, arguments, caller.folder) if caller.folder else ()
    return _judged(sessions, caller, changes)


def after_tool(sessions: Sessions, caller: Caller, tool: str, arguments: Arguments, result: Result) -> Verdict:
    conversation, name = sessions.conversation_of(caller), tool.lower()
    outcome, error = outcome_of(result, name in SHELLS)
    for touch in by_tool(name, arguments, path_in(arguments)):
        if touch.action in ("write", "edit"):
            conversation.has_written |= outcome == "ok"
        elif touch.action == "search" and touch.via == "memory_tool" and outcome in ("ok", "failed"):
            failures = sessions.failures.setdefault((caller.host, caller.agent), SearchFailures())
            failures.count, failures.error = (failures.count + 1, error) if error else (0, "")
    changes = conversation.files.changes(_folders(caller)) if sessions.settings.hosts.guards != "off" else []
    conversation.has_written |= bool(changes)
    # A file tool's write was checked before it was made.
    verdict = _judged(sessions, caller, changes if name in SHELLS else ())
    news = _news_of_failures(sessions, caller) if caller.audience == "owner" else ""
    return replace(verdict, blocks=False, for_owner=" ".join(filter(None, (verdict.for_owner, news))))


def after_turn(sessions: Sessions, caller: Caller, reply: str) -> Verdict:
    """Where guards only advise, the agent hears of it at the start of the owner's next turn."""
    conversation, hosts = sessions.conversation_of(caller), sessions.settings.hosts
    conversation.history.extend(filter(None, (conversation.message, reply)))
    # A stranger's "from now on" is no reason to write to the owner's memory.
    if hosts.guards == "off" or caller.audience != "owner" or not conversation.message or conversation.was_reminded:
        return Verdict()
    if conversation.has_written or conversation.files.changes(_folders(caller)):
        return Verdict()
    if not (reminder := _reminder(sessions, caller, conversation.message, reply)):
        return Verdict()
    conversation.was_reminded = True
    if hosts.blocks("unsaved_instruction"):
        return Verdict(framed([reminder]), blocks=True)
    conversation.advice.setdefault(None, []).append(reminder)
    return Verdict(
        for_owner="memlens: nothing was written to memory in this turn. The agent is told at your next message."
    )


def _reminder(sessions: Sessions, caller: Caller, message: str, reply: str) -> str | None:
    for instruction in instructions_in(message):
        if not _is_saved(sessions, caller, instruction.text):
            said = excerpt(redacted(instruction.text))
            return f"The person said {said}, and nothing was written to memory. If it is meant to last, save it now."
    if claim := claimed_save(reply):
        return f"You said {excerpt(redacted(claim))}, and nothing was written to memory. Save it now, or say that it is not saved."
    return None


def _is_saved(sessions: Sessions, caller: Caller, rule: str) -> bool:
    try:
        index = reader_of(sessions.memory_of(caller)).sources_view().derived(StandingNotes).index
    except MemlensError:
        return False
    wanted = rule_terms(rule)
    lines = [line for line in index.like(wanted, 20) if _is_in_scope(caller, line.note.location)]
    return any(index.share(wanted, index.terms[line]) >= SAVED_FROM for line in lines)


def _judged(sessions: Sessions, caller: Caller, changes: Iterable[Change]) -> Verdict:
    hosts = sessions.settings.hosts
    if hosts.guards == "off" or not (changes := list(changes)):
        return Verdict()
    try:
        # Objections quote notes, and the agent may repeat them to whoever is there.
        view = reader_of(sessions.memory_of(caller)).sources_view() if caller.audience == "owner" else None
    except MemlensError:
        view = None
    now = datetime.now(UTC)
    found = [
        objection
        for change in changes
        for objection in check_write(view, change, lambda path: _is_in_scope(caller, path), now, sessions.settings)
    ]
    return Verdict(framed([one.text for one in found]), any(hosts.blocks(one.kind) for one in found))


def _is_in_scope(caller: Caller, path: Path) -> bool:
    return not caller.project or is_read_in(path, caller.project)


def _folders(caller: Caller) -> list[Path]:
    if not caller.folder:
        return []
    return [caller.folder, *(auto_memory_folders(caller.folder) if caller.host == "claude-code" else ())]


def failing_search(sessions: Sessions, caller: Caller) -> str:
    failures = sessions.failures.get((caller.host, caller.agent))
    if not failures or failures.count < _FAILURES_FROM:
        return ""
    return f"memlens: the agent's last {failures.count} memory searches failed: {excerpt(failures.error)}"


def _news_of_failures(sessions: Sessions, caller: Caller) -> str:
    """Once a day."""
    if not (news := failing_search(sessions, caller)):
        return ""
    failures, now = sessions.failures[caller.host, caller.agent], time.monotonic()
    if failures.told_at is not None and now - failures.told_at < _SECONDS_BETWEEN_TELLINGS:
        return ""
    failures.told_at = now
    return news
