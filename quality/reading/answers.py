"""The form of a reader's answer."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StrictInt, ValidationError

LARGEST_ANSWER = 2_000_000
VERDICTS = ("outdated", "conflict", "repeat", "expired", "dead", "filler", "secret")
_FENCED = re.compile(r"```(?:json)?\s*(\{.*\})\s*```", re.DOTALL)


class Quotation(BaseModel):
    path: Annotated[str, Field(min_length=1, max_length=1000)]
    line: StrictInt
    end_line: StrictInt | None = None
    quote: Annotated[str, Field(max_length=20_000)]


class Claim(Quotation):
    """A verdict that has not been checked."""

    verdict: Literal["outdated", "conflict", "repeat", "expired", "dead", "filler", "secret"]
    confidence: Literal["high", "medium", "low"]
    evidence: Annotated[list[Quotation], Field(max_length=20)] | None = None
    why: str | None = None
    subject: str | None = None
    rewrite: Annotated[str, Field(max_length=10_000)] | None = None
    value: str | None = None


class Answer(BaseModel):
    reader: Annotated[str, Field(min_length=1, max_length=200)] = "an unnamed reader"
    complete: bool = True
    verdicts: Annotated[list[Any], Field(max_length=5000)]
    """Each is checked on its own, so that one bad verdict does not cost the others."""


def unfenced(text: str) -> str:
    """Chat models often put a fence around the JSON that they write."""
    fenced = None if text.lstrip().startswith("{") else _FENCED.search(text)
    return fenced[1] if fenced else text


def first_fault(error: ValidationError) -> str:
    """Without the input, which may hold a secret."""
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'it'}: {fault['msg']}"


def strict_object(**properties: object) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_TEXT, _NUMBER, _TEXT_OR_NONE = {"type": "string"}, {"type": "integer"}, {"type": ["string", "null"]}
STRICT_SCHEMA = strict_object(
    reader=_TEXT,
    verdicts={
        "type": "array",
        "items": strict_object(
            path=_TEXT,
            line=_NUMBER,
            end_line=_NUMBER,
            quote=_TEXT,
            evidence={"type": "array", "items": strict_object(path=_TEXT, line=_NUMBER, quote=_TEXT)},
            why=_TEXT,
            verdict={"type": "string", "enum": list(VERDICTS)},
            confidence={"type": "string", "enum": ["high", "medium"]},
            subject=_TEXT,
            rewrite=_TEXT_OR_NONE,
            value=_TEXT_OR_NONE,
        ),
    },
    complete={"type": "boolean"},
)
"""For services that hold a reply to a schema. They take no optional keys."""
