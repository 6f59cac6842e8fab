"""What the audits that compare lines share."""

import re

from ...models.terms import TermIndex
from .notes import Line

LineIndex = TermIndex[Line]
RULE_WORDS = re.compile(
    r"\b(?:always|never|must|should|do not|don['’]t|avoid|only|nunca|sempre|siempre|jamais|toujours|immer|nie)\b"
    r"|必须|必須|禁止|不要|不得|务必|永远|絶対",
    re.IGNORECASE,
)
