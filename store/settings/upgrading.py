"""Read the settings that an earlier release stored in a home. The file itself is left as its owner wrote it."""

import re
from typing import Any

# They tuned what is now fixed, or no longer exists. `second_opinion_corpora` approved sending leads, and approves nothing else.
_RETIRED_KEYS = {
    "audit": (
        "min_contradiction",
        "max_compared",
        "episodic_days",
        "lasting_days",
        "transient_days",
        "second_opinion_corpora",
    ),
    "hints": ("gap_minutes", "min_skill_fit"),
    "topics": ("dimensions", "neighbours"),
    "schedule": ("watch_seconds",),
}
_RETIRED_KIND = "undated"
_JUDGED_SECTIONS = ("audit", "claims", "responses", "people")
# Each key of `[remote]`, with the section and the key that held it.
_MOVED_APPROVALS = {
    **{section: (section, "remote_corpora") for section in (*_JUDGED_SECTIONS, "topics")},
    "embedding": ("embedding", "approved_corpora"),
    "senders": ("responses", "remote_senders"),
}
_AGENT_PROGRAM = re.compile(r"(?:.*[/\\])?(claude|codex)(?:-code)?(?:@[\w.]+|\.exe|\.cmd)?")
_ONE_ANSWER_FLAGS = {"claude": {"-p", "--print"}, "codex": {"exec", "e"}}
# Dropping one of these could send the text to another provider than the owner chose.
_CHOOSES_PROVIDER = {
    "claude": re.compile(r"(?:^| )--setting"),
    "codex": re.compile(r"(?:^| )(?:-[cp]|--(?:config|profile|oss|local-provider|remote|ignore-user-config))"),
}


def upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    for name, keys in _RETIRED_KEYS.items():
        if isinstance(section := settings.get(name), dict):
            settings[name] = {key: value for key, value in section.items() if key not in keys}
    audit = settings.get("audit")
    has_off_kinds = isinstance(audit, dict) and isinstance(audit.get("off_kinds"), list)
    if has_off_kinds and isinstance(settings["audit"].setdefault("ignore", []), list):
        settings["audit"]["ignore"] += [kind for kind in settings["audit"].pop("off_kinds") if kind != _RETIRED_KIND]
    if isinstance(judge := settings.get("judge"), dict) and judge.get("kind") == "command":
        _use_preset(judge)
    _gather_approvals(settings)
    return settings


def _gather_approvals(settings: dict[str, Any]) -> None:
    """Move each feature's own approvals into `[remote]`.

    A key that `[remote]` already has is kept and never added to, so an old line cannot undo a narrower new one.
    """
    sections = {name: section for name, section in settings.items() if isinstance(section, dict)}
    moved = {
        new: sections[name].pop(old) for new, (name, old) in _MOVED_APPROVALS.items() if old in sections.get(name, {})
    }
    for name in _JUDGED_SECTIONS:
        # Any other value stays where it is, and is refused.
        if sections.get(name, {}).get("remote_cases") not in ("abstained", "all"):
            continue
        if sections[name].pop("remote_cases") == "all":
            moved.setdefault("every_case", []).append(name)
    if settings.get("claims") == {}:
        del settings["claims"]
    if moved and isinstance(settings.setdefault("remote", {}), dict):
        settings["remote"] = moved | settings["remote"]


def agent_run_by(command: list[str]) -> str | None:
    """Return `claude` or `codex` if a command asks that program for one answer, itself or through another."""
    words = [word.strip("\"'") for part in command for word in part.split()]
    for place, word in enumerate(words):
        if (program := _AGENT_PROGRAM.fullmatch(word)) and _ONE_ANSWER_FLAGS[program[1]] & set(words[place + 1 :]):
            return program[1]
    return None


def _use_preset(judge: dict[str, Any]) -> None:
    """Run as plain commands, Claude Code and Codex send the owner's own files along. Keep the program and the model.

    A command that the preset cannot stand for is left as it is, and is refused when it would be run.
    """
    command = judge.get("command")
    if not isinstance(command, list) or not all(isinstance(word, str) for word in command):
        return
    arguments = " ".join(command[1:])
    kind = agent_run_by(command)
    if kind and _AGENT_PROGRAM.fullmatch(command[0]) and not _CHOOSES_PROVIDER[kind].search(arguments):
        model = re.search(r"(?:^| )(?:--model|-m)[ =](\S+)", arguments)
        judge.update(kind=kind, command=command[:1], model=model and model[1])
