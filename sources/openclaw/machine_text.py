"""Tell the turns that the runtime injected from those a person typed."""

import re

_PROMPTS = {
    "heartbeat": (
        "[OpenClaw heartbeat poll]",
        "Follow the heartbeat monitor scratch context",
        "Read HEARTBEAT.md if it exists",
    ),
    "cron": ("[cron:", "[OpenClaw cron wake]", "A scheduled reminder has been triggered."),
    "system_event": (
        "[OpenClaw exec completion]",
        "[OpenClaw session event]",
        "An async command you ran earlier",
        "An async command did not run.",
        "Continue where you left off. The previous model attempt failed or timed out.",
        "Continue the OpenClaw runtime event.",
    ),
    "housekeeping": ("Pre-compaction memory flush", "A new session was started via /new or /reset"),
    "dreaming": ("Write a dream diary entry from these memory fragments",),
    "other_agent": (
        "[Inter-session message]",
        "[Subagent Context]",
        "[Subagent Task]",
        "OpenClaw runtime context (internal):",
        "[Internal task completion event]",
        "Agent-to-agent announce step.",
        "[Queued announce messages",
        "[System Message]",
    ),
}
_STARTS = tuple(start for starts in _PROMPTS.values() for start in starts)
_TASK_REPORT = re.compile(
    r'A (?:background task|subagent(?: task)?|cron job) ".{0,500}?" (?:just )?(?:completed|finished|failed|timed out)',
    re.DOTALL,
)
RUN_STATISTICS = re.compile(r"^\W{0,2}Stats: runtime \S+(?: • .*)?$", re.MULTILINE)
_EMPTY_REPLY = re.compile(r"(?:[\s*`_.!]*(?:(?i:NO_REPLY)|HEARTBEAT_OK|ANNOUNCE_SKIP|REPLY_SKIP))+[\s*`_.!]*")
_FAILED_REPLY = "[assistant turn failed before producing content]"


def prompt_reason(text: str, provenance: str | None, source_tool: str | None, has_sender: bool) -> str | None:
    """Why a `user` turn is machine text. What the runtime recorded outranks what the text says."""
    by_text = None
    if text.startswith(_STARTS):
        by_text = next(reason for reason, starts in _PROMPTS.items() if text.startswith(starts))
    elif _TASK_REPORT.match(text) or ("Stats: runtime" in text and RUN_STATISTICS.search(text)):
        by_text = "other_agent"
    if provenance == "inter_session":
        return "other_agent"
    if provenance == "internal_system":
        return source_tool if source_tool in _PROMPTS else by_text or "system_event"
    return None if provenance == "external_user" or has_sender else by_text


def opens_a_machine_prompt(line: str) -> bool:
    return line.startswith(_STARTS)


def reply_reason(text: str) -> str | None:
    if text == _FAILED_REPLY:
        return "failed_turn"
    return "empty_reply" if _EMPTY_REPLY.fullmatch(text) else None
