"""The user's own expectations, from `expectations.toml` in the home."""

import re
import tomllib
from dataclasses import dataclass
from typing import Any

from ...store import tables
from ...store.decoding import UnreadableError, decode
from ...store.errors import UsageError, require_choice
from ...store.home import Home
from ...store.tables.chunks import CANDIDATE_CHUNKS
from .rules import RULES

# Each of these judges a row by itself, so the result does not depend on which chunks share a batch.
_GATE_TYPES = (
    *(
        f"expect_column_values_to_{maybe}{test}"
        for maybe in ("", "not_")
        for test in ("match_regex", "match_regex_list", "be_in_set", "be_null")
    ),
    "expect_column_values_to_be_between",
    "expect_column_value_lengths_to_be_between",
    "expect_column_value_lengths_to_equal",
)


@dataclass(frozen=True)
class UserExpectation:
    code: str
    type: str
    is_blocking: bool
    arguments: dict[str, Any]
    table: str = CANDIDATE_CHUNKS.name

    @property
    def is_gate(self) -> bool:
        """Whether it sorts single chunks. Any other is about a whole table."""
        return self.table == CANDIDATE_CHUNKS.name and self.type in _GATE_TYPES and "mostly" not in self.arguments


def gate_expectations(home: Home) -> list[UserExpectation]:
    return [one for one in load_expectations(home) if one.is_gate]


def load_expectations(home: Home) -> list[UserExpectation]:
    if not home.expectations.exists():
        return []
    try:
        written = tomllib.loads(decode(home.expectations.read_bytes()).text)
        return [_expectation(code, table) for code, table in written.items()]
    except (OSError, UnreadableError, tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{home.expectations}: {error}") from None


def _expectation(code: str, table: object) -> UserExpectation:
    if not isinstance(table, dict) or not re.fullmatch(r"\w+", code) or code in [rule.code for rule in RULES]:
        raise UsageError(f"{code!r} must be a table such as [no_drafts], named by a reason code of your own.")
    arguments = dict(table)
    kind, is_blocking = arguments.pop("type", ""), arguments.pop("blocking", False)
    name = arguments.pop("table", CANDIDATE_CHUNKS.name)
    require_choice(f"table in [{code}]", name, (one.name for one in tables.ALL.values() if not one.is_internal))
    if not isinstance(kind, str) or not re.fullmatch(r"expect_\w+|[\w.]+:\w+", kind):
        raise UsageError(f"type in [{code}] must be such as expect_column_values_to_be_unique, or module:Class.")
    if kind in _GATE_TYPES:
        arguments.setdefault("column", "text")
    if "column" in arguments:
        require_choice(f"column in [{code}]", arguments["column"], tables.ALL[name].names)
    if not isinstance(is_blocking, bool):
        raise UsageError(f"blocking in [{code}] must be true or false.")
    for pattern in [arguments["regex"]] if "regex" in arguments else arguments.get("regex_list", ()):
        try:
            re.compile(pattern)
        except (re.error, TypeError) as error:
            raise UsageError(f"The regex in [{code}] is not valid: {error}.") from None
    return UserExpectation(code, kind, is_blocking, arguments, name)
