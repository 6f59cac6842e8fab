import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from ...sources.tools.touches import SHELLS
from ..linter.rule import Row
from ..linter.transcripts import Transcripts, cited, file_name, how_often, place_of
from . import Finding, excerpt, rule

_TIMES_FROM, _TIMES_IN_ONE_CONVERSATION = 3, 5
_CALLS = """select c.*, c.corpus || ':' || d.path || ':' || line as citation, coalesce(called_at, d.event_time) as at
    from tool_calls c join documents d using (document_id)
    where c.agent = $agent and attempt is not null order by document_id, position"""
# These fail as a matter of course while work goes on.
_CHECKS_THE_WORK = re.compile(
    r"\b(?:\w*tests?|\w*lint\w*|build|check|vet|fmt|tsc|mypy|pyright|ruff|clippy|compile|jest|rspec|playwright|dialyzer|make|diff"
    r"|git (?:commit|merge|rebase|cherry-pick|stash|pull)|go run|cargo run)\b"
)
# The host says what to do, and the agent does so at once. No note would save the call.
_PASSING = re.compile(
    r"(?i)^Exit code|^No reason|has not been read yet|modified since read|to replace not found|matches of the string|EISDIR"
    r"|could not find the exact text|No changes (?:to make|made)|must be unique|No such tool available|merge failed|could not apply"
    r"|failed to find expected lines|^Script failed"
)
_ABOUT_ONE_FILE = re.compile(r"(?i)(?!.*spawn).*(?:does not exist|no such file|ENOENT|exceeds maximum)")
_MALFORMED = re.compile(
    r"(?i)validation ?error|validation failed for|missing required|required (?:parameter|property|field)|\b(?:is |are )?required$"
    r"|unexpected parameter|unknown (?:flag|option|command|action|parameter)|unrecognized|invalid (?:argument|option|parameter|choice)"
    r"|failed to parse function|must (?:be|have)"
)
_OF_THE_SET_UP = re.compile(
    r"(?i)command not found|not (?:installed|allowed|permitted|configured|supported)|permission denied|no module named|api key"
    r"|unauthori[sz]ed|exceeds maximum|Device .* not found"
)
_FORCES = re.compile(r"--force|--hard|--no-verify|--admin|--insecure| -[a-z]*f\b|\b(?:rm|sudo)\b")
_LONGEST_REMEDY = 150
_LAUNCHERS = re.compile(r"^(?:(?:cd \S+|export \S+|source \S+) *(?:&&|;) *|\w+=\S+ |sudo |timeout \S+ )+")


@rule("repeated_failure", "sure", weight=8, action="note", reads="transcripts")
def repeated_error(record: Transcripts) -> Iterator[Finding]:
    """One malformed call, or one obstacle of the set-up, fails again and again because no note warns of it.

    A failing test or build is work in progress, and is passed over. The finding gives the call that then worked.
    """
    calls = record.rows(_CALLS)
    by_cause: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for at, call in enumerate(calls):
        is_of_memory = call["details"] is not None  # Those have findings of their own.
        if call["outcome"] == "failed" and not is_of_memory and not _is_part_of_the_work(call):
            # A file can be too large in tokens and in bytes, and that is one fault.
            fault = "too large" if "exceeds maximum" in call["error"] else call["signature"]
            by_cause[call["name"], _subject(call), fault].append(at)
    for (_, subject, _), places in by_cause.items():
        failed = sorted((calls[at] for at in places), key=lambda call: call["at"])
        conversations = len({call["conversation_id"] for call in failed})
        error = failed[-1]["error"]
        is_avoidable = _MALFORMED.search(error) or (conversations > 1 and _OF_THE_SET_UP.search(error))
        if is_avoidable and len(failed) >= (_TIMES_FROM if conversations > 1 else _TIMES_IN_ONE_CONVERSATION):
            remedies = Counter(filter(None, (_what_then_worked(calls, at) for at in places)))
            yield _finding(subject, failed, conversations, next(iter(remedies.most_common(1)), (None,))[0])


def _is_a_command(call: Row) -> bool:
    return call["name"].lower() in SHELLS


def _program(call: Row) -> str:
    return next(iter(_LAUNCHERS.sub("", call["attempt"]).split()), "")


def _is_part_of_the_work(call: Row) -> bool:
    if _PASSING.search(call["error"]):
        return True
    return _is_a_command(call) and bool(_CHECKS_THE_WORK.search(call["attempt"])) and "not found" not in call["error"]


def _subject(call: Row) -> str:
    """Return what was called. Two files that are missing are two faults."""
    if _is_a_command(call):
        return f"`{call['name']}`" if "command not found" in call["error"] else f"`{_program(call)}`"
    is_about_its_file = call["path"] and _ABOUT_ONE_FILE.match(call["error"])
    return f"`{call['name']}`" + (f" of {file_name(call['path'])}" if is_about_its_file else "")


def _what_then_worked(calls: Sequence[Row], at: int) -> str | None:
    failed = calls[at]
    for call in calls[at + 1 : at + 6]:
        is_next = (call["document_id"], call["name"], call["outcome"]) == (failed["document_id"], failed["name"], "ok")
        if not is_next or call["attempt"] == failed["attempt"]:
            continue
        if remedy := (_other_command if _is_a_command(call) else _other_arguments)(failed, call):
            return remedy
    return None


def _other_command(failed: Row, worked: Row) -> str | None:
    """It must be the same command with other options, and never one that gets its way by force."""
    before, after = (_LAUNCHERS.sub("", call["attempt"]).split() for call in (failed, worked))
    verbs = list(takewhile(str.isalpha, before[:3]))
    is_same = after[: len(verbs)] == verbs or ("command not found" in failed["error"] and before[1:2] == after[1:2])
    is_whole = len(worked["attempt"]) < _LONGEST_REMEDY
    options = {word for word in after if word.startswith("-")} ^ {word for word in before if word.startswith("-")}
    differs = bool(options) or before[:1] != after[:1]
    return (
        f"run it like `{worked['attempt']}`"
        if is_same and differs and is_whole and not _FORCES.search(worked["attempt"])
        else None
    )


def _other_arguments(failed: Row, worked: Row) -> str | None:
    before, after = (set(call["attempt"].split(", ")) - {""} for call in (failed, worked))
    is_named = any(name in failed["error"] for name in before ^ after)
    if not is_named or len({failed["path"], worked["path"]} - {None}) > 1:
        return None
    changes = [f"pass `{name}`" for name in sorted(after - before)] + [
        f"leave out `{name}`" for name in sorted(before - after)
    ]
    return " and ".join(changes)


def _finding(subject: str, failed: Sequence[Row], conversations: int, remedy: str | None) -> Finding:
    latest = failed[-1]
    warning = f"{subject} can fail with {excerpt(latest['error'], 100)}"
    note = f"{warning}. To avoid that, {remedy}." if remedy else None
    tried = f"\nThe last try: `{latest['attempt']}`" if _is_a_command(latest) else ""
    return Finding(
        cause=f"{subject} fails again and again with {excerpt(latest['signature'], 70)}",
        evidence=f"It failed {how_often(failed, [call['at'] for call in failed])}.\n{excerpt(latest['error'])}{tried}",
        suggested_fix=f"Add this to the agent's notes on tools: {note}"
        if note
        else "Mend the cause, or tell the agent what to do instead.",
        place=place_of(latest),
        turns=cited(failed),
        about=(subject, latest["signature"]),
        details={"failures": len(failed), "conversations": conversations, "error": latest["error"], "note": note},
        exposure=min(len(failed), 81) ** 0.25,
    )
