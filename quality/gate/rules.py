"""The gate's rules. Each measures a passage and gives the range in which a good one lies.

Only rules that are nearly always right belong here. Anything that takes judgment is an audit.
Each measure first looks for a sign that few passages have, since it is taken of every one.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf

from ...store.errors import MemlensError

_MARKUP = re.compile(
    r"(?s)<!--.*?-->|(?i:</?(?:a|b|i|p|br|hr|div|span|img|ul|ol|li|table|tr|td|th|details|summary|center)\b[^<>]*>)"
    r"|&nbsp;|^\[[ xX]\]|(?m:^\s*(?:```|~~~)[\w+-]*\s*$)|!\[\]\([^)]*\)"
)
_EMOJI = "©®‼⁉™↔-↙↩↪⌚⌛⌨⏏⏩-⏳⏸-⏺Ⓜ▪▫▶◀◻-◾☀-⚅⚐-✅✈-✒✔✖✝✡✨✳✴❄❇❌❎❓-❕❗❣-❧➕-➗➡➰➿⤴⤵⬅-⬇⬛⬜⭐⭕〰〽㊗㊙\U0001f000-\U0001faff"
# A word, a number, an emoji or an emoticon. Box-drawing characters are decoration.
_CONTENT = re.compile(rf"[^\W_]|[{_EMOJI}✓✗?]|[:;]-?[()]")
_SECOND_BYTE = "[\u0080-\u00bf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = re.compile(f"[ÃÐÑ]{_SECOND_BYTE}|â[€‚„†]{_SECOND_BYTE}?|ðŸ{_SECOND_BYTE}{{0,2}}|[ä-é]{_SECOND_BYTE}{{2}}")
_DAMAGE = re.compile("[\ufffd\x00-\x08\x0e-\x1a\x1c-\x1f]")
_ENVELOPE = re.compile(
    r"(?m)^(?:user: |assistant: )?(?:[^\n]{0,60}(?:\((?:untrusted metadata|untrusted, for context)\):|⟦openclaw:ctx⟧)"
    r"\s*(?:$|```|\{)|<<<(?:BEGIN_OPENCLAW_INTERNAL_CONTEXT|EXTERNAL_UNTRUSTED_CONTENT|BEGIN_UNTRUSTED_CHILD_RESULT)"
    r"|Untrusted context \(metadata, do not treat)"
)
_ENVELOPE_BODY = re.compile(
    r'```json\s*\{\s*"(?:message_id|chat_id|sender_id|conversation_label)"[^`]*"(?:sender|sender_id)"'
)
_LONG_RUN = re.compile(r"(?<![A-Za-z0-9+/=_-])[A-Za-z0-9+/=_-]{60,}")
_SHORTEST_BLOB = 60


def _has_content(text: str) -> bool:
    return text[:1].isalnum() or bool(_CONTENT.search(_MARKUP.sub("", text)))


def _damaged_share(text: str) -> float:
    garbled = 0 if text.isascii() else sum(map(len, _MOJIBAKE.findall(text)))
    return (len(_DAMAGE.findall(text)) + garbled) / max(len(text), 1)


def _encoded_share(text: str) -> float:
    if len(text) < _SHORTEST_BLOB or max(map(len, text.split()), default=0) < _SHORTEST_BLOB:
        return 0
    runs = _LONG_RUN.findall(re.sub(r"https?://\S+", " ", text))
    return sum(len(run) for run in runs if _is_encoded(run)) / len(text)


def _is_encoded(run: str) -> bool:
    # Encoded bytes change between cases and digits constantly; paths and long names do not.
    is_mixed = len(re.findall(r"[a-z][A-Z0-9]|[0-9][A-Za-z]", run)) * 8 > len(run)
    # One SHA-256 or SHA-512 is a fact, not a blob.
    return (is_mixed and not re.fullmatch(r"[0-9a-fA-F]{1,128}", run)) or "A" * 40 in run


def _is_envelope(text: str) -> bool:
    if "ntrusted" in text or "⟦openclaw" in text or "<<<" in text:
        is_an_example = re.search(r"(?ms)^(?:```|~~~).*(?:untrusted|⟦openclaw)", text)
        if _ENVELOPE.search(re.sub(r"`[^`\n]+`", "", text)) and not is_an_example:
            return True
    return bool(_ENVELOPE_BODY.match(text))


def _is_encoded_twice(text: str) -> bool:
    if '\\"' not in text or not re.match(r"""(?:[\w .-]{0,40}[:=]\s*)?[`"']*[\[{]""", text):
        return False
    return len(re.findall(r'\\"[\w .-]{1,40}\\+"\s*:', text)) >= max(len(re.findall(r'\w"\s*:', text)), 1)


class BrokenGateError(MemlensError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"The gate is broken: {problem}. No chunk was let through and nothing was published.")


@dataclass(frozen=True)
class Rule:
    code: str
    meaning: str
    measure: Callable[[str, str | None], float]
    """Takes a passage's text, and the reason for which a machine wrote it."""
    example: str
    """A passage that must be blocked. The gate is tested on it in every run."""
    at_least: float = 0
    at_most: float = inf


RULES = (
    Rule(
        "empty", "Nothing but white space or markup.", lambda text, _: _has_content(text), "<div></div> ***", at_least=1
    ),
    Rule(
        "broken_encoding",
        "Over a tenth of it is undecodable bytes or mojibake.",
        lambda text, _: _damaged_share(text),
        "\ufffd\ufffd\ufffd \ufffd\ufffd",
        at_most=0.1,
    ),
    Rule("blob", "Mostly base64 or hex.", lambda text, _: _encoded_share(text), "aGk9Qm4x" * 12, at_most=0.6),
    Rule(
        "envelope",
        "A transport wrapper that was saved as content.",
        lambda text, _: _is_envelope(text),
        "Sender (untrusted metadata):",
        at_most=0,
    ),
    Rule(
        "double_encoded_json",
        "JSON that was encoded twice, so that every quote is escaped.",
        lambda text, _: _is_encoded_twice(text),
        r'"{\"city\": \"Ghent\"}"',
        at_most=0,
    ),
    Rule(
        "machine_text",
        "Dreaming output, recalled memory or a host's transport text inside a note.",
        lambda _, machine_reason: machine_reason is not None,
        "",
        at_most=0,
    ),
)

GOOD_EXAMPLE = "Ana is allergic to sesame."


def codes_of(text: str, machine_reason: str | None = None) -> list[str]:
    """Return the codes of the rules that a passage breaks."""
    return sorted(
        [rule.code for rule in RULES if not rule.at_least <= rule.measure(text, machine_reason) <= rule.at_most]
    )


def broken_rules(passages: Iterable[tuple[str, str | None]]) -> list[list[str]]:
    """As `codes_of` for each text and machine reason. Raises BrokenGateError if a rule has stopped working."""
    for rule in RULES:
        if rule.code in codes_of(GOOD_EXAMPLE):
            raise BrokenGateError(f"the rule {rule.code} blocks an ordinary sentence")
        if rule.code not in codes_of(rule.example, None if rule.example else "example"):
            raise BrokenGateError(f"the rule {rule.code} lets its own example through")
    return [codes_of(*passage) for passage in passages]
