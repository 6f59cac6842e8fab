"""Reasons to doubt a value that has a credential's label. It is still redacted, but is only a lead."""

import re

from .secret_spans import Span
from .secret_values import is_well_known

_CHARACTERS_AROUND = 60
_REFERENCE = re.compile(r"(?:env|file):|@[\w.~]*/")
_CODE_WITH_SPACES = re.compile(r"^[ ),;\]]| (?:--?[a-z]|[|<] |[~.$]|\S*/\w)|\w\(")
_IDENTIFIER = re.compile(r"(?:[a-z]+|[A-Z]{0,3})(?:[A-Z][a-z]{2,}){2,}")
_WORD_WITH_PUNCTUATION = re.compile(r"[A-Za-z][a-z]+[!?*]+")
_GIVES_A_VALUE = re.compile(r"""(?:[:=：|][ *]*|["'`]|-[A-Za-z] ?)$""")
_DEFAULT_OR_EXAMPLE = re.compile(r"(?i)\b(?:defaults?|factory|e\.g|for example)\b|默认|デフォルト|по умолчанию")


def is_in_doubt(text: str, span: Span) -> bool:
    value = text[span.start : span.end]
    before = text[max(0, span.start - _CHARACTERS_AROUND) : span.start].rpartition("\n")[2]
    after = text[span.end : span.end + _CHARACTERS_AROUND].partition("\n")[0]
    if span.kind in ("api_key", "cookie", "one_time_secret"):
        is_truncated = after.startswith(("...", "…"))
        return is_truncated or bool(_IDENTIFIER.fullmatch(value)) or is_well_known(value)
    if span.kind != "password":
        return False
    is_code = _REFERENCE.match(value) or (" " in value and _CODE_WITH_SPACES.search(value))
    is_program = not before.strip() and re.match(r" --?[a-z]", after)
    is_prose = _WORD_WITH_PUNCTUATION.fullmatch(value) and not _GIVES_A_VALUE.search(before)
    # A default with digits or signs may be the one printed on a single device.
    is_published = value.isalpha() and _DEFAULT_OR_EXAMPLE.search(f"{before} {after}")
    return bool(is_code or is_program or is_prose or is_published) or is_well_known(value)
