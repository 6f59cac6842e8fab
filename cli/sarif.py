"""Findings as a SARIF 2.1.0 log, which code scanning services and editors show beside the lines."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..quality.linter.registry import registry
from ..quality.linter.rule import Rule
from ..quality.notes.prompt_files import utf16_length
from .output import Rows


def sarif_log(findings: Rows) -> dict[str, Any]:
    raised = {finding["rule"] for finding in findings}
    rules = [_described(rule) for rule in registry().rules.values() if rule.id in raised]
    tool = {"driver": {"name": "memlens", "version": version("memlens"), "rules": rules}}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": tool, "results": list(map(_result, findings))}],
    }


def _described(rule: Rule) -> dict[str, Any]:
    explanation = "\n\n".join(" ".join(paragraph.split()) for paragraph in rule.explanation.split("\n\n"))
    return {
        "id": rule.id,
        "shortDescription": {"text": _literal(rule.summary)},
        "fullDescription": {"text": _literal(explanation)},
        "help": {"text": _literal(explanation)},
        "properties": {"tags": [rule.kind], "precision": "very-high" if rule.tier == "sure" else "medium"},
    }


def _result(finding: Mapping[str, Any]) -> dict[str, Any]:
    file, start = Path(finding["file"]), max(finding["start_line"], 1)
    end = max(finding["end_line"], start)
    place = {
        "artifactLocation": {"uri": file.as_uri() if file.is_absolute() else quote(file.as_posix())},
        "region": {"startLine": start, "startColumn": 1, "endLine": end, "endColumn": _end_column(file, end)},
    }
    return {
        "ruleId": finding["rule"],
        "level": "note" if finding["tier"] == "lead" else "error" if finding["kind"] == "secret" else "warning",
        "message": {"text": _literal(f"{finding['cause']}. {finding['evidence']} Fix: {finding['suggested_fix']}")},
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {
            "primaryLocationLineHash": f"{finding['finding_id']}:1",
            "memlensFinding/v1": finding["finding_id"],
        },
    }


def _end_column(file: Path, number: int) -> int:
    """It is one past the line's last character, in UTF-16 code units."""
    with suppress(OSError, IndexError):
        return utf16_length(_lines(file)[number - 1]) + 1
    return 1


@lru_cache(maxsize=8)
def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8-sig", "replace").split("\n")


def _literal(text: str) -> str:
    """In a SARIF message, square brackets make a link and braces a placeholder."""
    return text.translate(str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}))
