"""The gate's rules. Each measures a passage and gives the range in which a good one lies.

Only rules that are nearly always right belong here. Anything that takes judgment is an audit.
"""

from dataclasses import dataclass
from math import inf

import polars as pl

from ...store.errors import MemlensError

_TEXT = pl.col("text")
_LENGTH = _TEXT.str.len_chars().clip(lower_bound=1)
_MARKUP = (
    r"(?s)<!--.*?-->|(?i:</?(?:a|b|i|p|br|hr|div|span|img|ul|ol|li|table|tr|td|th|details|summary|center)\b[^<>]*>)"
    r"|&nbsp;|^\[[ xX]\]|(?m:^\s*(?:```|~~~)[\w+-]*\s*$)|!\[\]\([^)]*\)"
)
# A word, a number, an emoji or an emoticon. Box-drawing characters are decoration.
_CONTENT = r"[\p{L}\p{N}\p{Extended_Pictographic}\p{Regional_Indicator}✓✗?]|[:;]-?[()]"
_SECOND_BYTE = "[\u0080-\u00bf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MOJIBAKE = f"[ÃÐÑ]{_SECOND_BYTE}|â[€‚„†]{_SECOND_BYTE}?|ðŸ{_SECOND_BYTE}{{0,2}}|[ä-é]{_SECOND_BYTE}{{2}}"
_DAMAGE = r"[\u{FFFD}\x00-\x08\x0e-\x1a\x1c-\x1f]"
_OUTSIDE_CODE = _TEXT.str.replace_all(r"`[^`\n]+`", "")
_ENVELOPE = (
    r"(?m)^(?:user: |assistant: )?(?:[^\n]{0,60}(?:\((?:untrusted metadata|untrusted, for context)\):|⟦openclaw:ctx⟧)"
    r"\s*(?:$|```|\{)|<<<(?:BEGIN_OPENCLAW_INTERNAL_CONTEXT|EXTERNAL_UNTRUSTED_CONTENT|BEGIN_UNTRUSTED_CHILD_RESULT)"
    r"|Untrusted context \(metadata, do not treat)"
)
_ENVELOPE_BODY = r'^```json\s*\{\s*"(?:message_id|chat_id|sender_id|conversation_label)"[^`]*"(?:sender|sender_id)"'
_PIECES_OF_BLOB = (
    _TEXT.str.replace_all(r"https?://\S+", " ")
    .str.extract_all(r"[A-Za-z0-9+/=_-]{60,}")
    .list.eval(
        pl.element().filter(
            # Encoded bytes change between cases and digits constantly; paths and long names do not.
            (pl.element().str.count_matches(r"[a-z][A-Z0-9]|[0-9][A-Za-z]") * 8 > pl.element().str.len_chars())
            # One SHA-256 or SHA-512 is a fact, not a blob.
            & ~pl.element().str.contains(r"^[0-9a-fA-F]{1,128}$")
            | pl.element().str.contains(r"A{40}")
        )
    )
)


class BrokenGateError(MemlensError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"The gate is broken: {problem}. No chunk was let through and nothing was published.")


@dataclass(frozen=True)
class Rule:
    code: str
    meaning: str
    measure: pl.Expr
    example: str
    """A passage that must be blocked. The gate is tested on it in every run."""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_kept(self) -> pl.Expr:
        """Of the columns that `measure` gives."""
        return pl.col(self.code).is_between(self.at_least or 0, inf if self.at_most is None else self.at_most)


RULES = (
    Rule(
        "empty",
        "Nothing but white space or markup.",
        _TEXT.str.replace_all(_MARKUP, "").str.count_matches(_CONTENT),
        "<div></div> ***",
        at_least=1,
    ),
    Rule(
        "broken_encoding",
        "Over a tenth of it is undecodable bytes or mojibake.",
        (_TEXT.str.count_matches(_DAMAGE) + _TEXT.str.extract_all(_MOJIBAKE).list.join("").str.len_chars()) / _LENGTH,
        "\ufffd\ufffd\ufffd \ufffd\ufffd",
        at_most=0.1,
    ),
    Rule(
        "blob",
        "Mostly base64 or hex.",
        _PIECES_OF_BLOB.list.join("").str.len_chars() / _LENGTH,
        "aGk9Qm4x" * 12,
        at_most=0.6,
    ),
    Rule(
        "envelope",
        "A transport wrapper that was saved as content.",
        (_OUTSIDE_CODE.str.contains(_ENVELOPE) & ~_TEXT.str.contains(r"(?ms)^(?:```|~~~).*(?:untrusted|⟦openclaw)"))
        | _TEXT.str.contains(_ENVELOPE_BODY),
        "Sender (untrusted metadata):",
        at_most=0,
    ),
    Rule(
        "double_encoded_json",
        "JSON that was encoded twice, so that every quote is escaped.",
        _TEXT.str.contains(r"""^(?:[\w .-]{0,40}[:=]\s*)?[`"']*[\[{]""")
        & (_TEXT.str.count_matches(r'\\"[\w .-]{1,40}\\+"\s*:') >= _TEXT.str.count_matches(r'\w"\s*:').clip(1)),
        r'"{\"city\": \"Ghent\"}"',
        at_most=0,
    ),
    Rule(
        "machine_text",
        "Dreaming output, recalled memory or a host's transport text inside a note.",
        pl.col("machine_reason").is_not_null(),
        "",
        at_most=0,
    ),
)

GOOD_EXAMPLE = "Ana is allergic to sesame."


def measure(passages: pl.DataFrame) -> pl.DataFrame:
    """One column per rule, from the columns `text` and `machine_reason`. Raises BrokenGateError."""
    measures = passages.select(rule.measure.cast(pl.Float64).alias(rule.code) for rule in RULES)
    # A range check passes nulls.
    if unmeasured := [column.name for column in measures if column.has_nulls()]:
        raise BrokenGateError(f"the rule {unmeasured[0]} could not be evaluated")
    return measures


def broken_rules(passages: pl.DataFrame) -> pl.Series:
    """For each passage, the codes of the rules that it breaks. Raises BrokenGateError if a rule has stopped working."""
    examples = {
        "text": [GOOD_EXAMPLE, *(rule.example for rule in RULES)],
        "machine_reason": [None, *(None if rule.example else "example" for rule in RULES)],
    }
    of_good, *of_bad = _codes(pl.DataFrame(examples)).to_list()
    for rule, codes in zip(RULES, of_bad, strict=True):
        if rule.code in of_good:
            raise BrokenGateError(f"the rule {rule.code} blocks an ordinary sentence")
        if rule.code not in codes:
            raise BrokenGateError(f"the rule {rule.code} lets its own example through")
    return _codes(passages)


def _codes(passages: pl.DataFrame) -> pl.Series:
    codes = [pl.when(~rule.is_kept).then(pl.lit(rule.code)) for rule in RULES]
    return measure(passages).select(codes=pl.concat_list(codes).list.drop_nulls().list.sort())["codes"]
