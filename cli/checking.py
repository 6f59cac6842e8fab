"""`memlens check`: the audits that need no model, straight from the files."""

import json
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..store.errors import MemlensError, UsageError, require_choice
from .options import Json
from .output import Rows, counted, print_json, print_result, say, warn

if TYPE_CHECKING:
    from ..quality.checking import Checked

app = typer.Typer()
_PLACES_SHOWN, _CAUSES_SHOWN = 3, 20
_NOT_PRINTED = ("content_key", "document_id", "block_ids", "chunk_ids", "status", "note", "first_seen_at")
CHECKED_KINDS = (
    "secret",
    "over_budget",
    "contradiction",
    "dead_reference",
    "broken_link",
    "junk",
    "duplicate",
    "stale",
    "undated",
    "front_matter",
    "recall_failing",
    "unsaved_instruction",
    "ignored_rule",
    "repeated_failure",
    "lost_write",
    "untrusted_write",
)


class Format(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"


@app.command()
def check(
    paths: Annotated[list[str], typer.Argument(help="Files, folders, ZIPs or quoted globs.")],
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Exit with 1 if a finding of this kind, or of `any`, is listed."),
    ] = None,
    leads: Annotated[bool, typer.Option("--leads", help="Also the leads, which are less certain.")] = False,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Pass over these paths. Can be repeated.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only what this baseline does not hold.")
    ] = None,
    save_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save today's findings as a baseline.")
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="SARIF is for code scanning and editors.")] = Format.text,
    as_json: Json = False,
) -> None:
    """Audit files in seconds, with no home and no model."""
    from ..quality.checking import check_paths
    from ..quality.review.baselines import read_baseline, write_baseline
    from ..store.settings.file import check_source_path

    failing = _failing_kinds(fail_on or [])
    known = set(read_baseline(baseline) if baseline else ())
    checked = check_paths([check_source_path(path) for path in paths], exclude or ())
    for file in checked.failed_files:
        warn(f"Not checked: {file['path']}. {file['detail']}")
    if not checked.files_read:
        raise UsageError("Nothing was checked, since no file could be read as memory.")
    if save_baseline:
        count = write_baseline(save_baseline, checked.findings["content_key"])
        saved = {"path": save_baseline, "findings": count}
        print_result(saved, f"Saved {counted(count, 'finding')} in {save_baseline}.", as_json or output is Format.json)
        return
    new = [_printed(row) for row in checked.findings.to_dicts() if row["content_key"] not in known]
    listed = [row for row in new if leads or row["tier"] == "sure"]
    if output is Format.sarif:
        from .sarif import sarif_log

        print(json.dumps(sarif_log(listed), indent=2))
    elif as_json or output is Format.json:
        print_json(listed)
    else:
        _show(listed, checked, len(new) - len(listed), is_against_baseline=bool(baseline))
    if failed := sorted(row["kind"] for row in listed if row["kind"] in failing):
        raise MemlensError(f"{counted(len(failed), 'finding')} of kind {', '.join(dict.fromkeys(failed))}.")


def _failing_kinds(given: list[str]) -> set[str]:
    """A kind that this command cannot find is refused, since it would always pass."""
    names = {name.strip() for names in given for name in names.split(",")}
    for name in names:
        require_choice("kind", name, (*CHECKED_KINDS, "any"))
    return set(CHECKED_KINDS) if "any" in names else names


def _printed(row: dict[str, Any]) -> dict[str, Any]:
    file = Path(row["file"])
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return {name: value for name, value in row.items() if name not in _NOT_PRINTED} | {"file": str(shown)}


def _show(findings: Rows, checked: "Checked", hidden_leads: int, is_against_baseline: bool) -> None:
    causes: dict[str, list[Any]] = {}
    for row in findings:
        causes.setdefault(row["group_id"], []).append(row)
    for first, *others in islice(causes.values(), _CAUSES_SHOWN):
        say(f"{first['kind']}{' (lead)' if first['tier'] == 'lead' else ''}: {first['cause']}", "bold")
        say(f"  {first['file']}:{first['start_line']}")
        say(first["evidence"], indent=4)
        say(f"Fix: {first['suggested_fix']}", indent=4)
        for row in others[:_PLACES_SHOWN]:
            say(f"  {row['file']}:{row['start_line']}", "dim")
        say(f"  and {len(others) - _PLACES_SHOWN:,} more\n" if len(others) > _PLACES_SHOWN else "", "dim")
    if len(causes) > _CAUSES_SHOWN:
        say(f"{counted(len(causes) - _CAUSES_SHOWN, 'more cause')} not shown. --json lists every finding.", "dim")
    noun = "new finding" if is_against_baseline else "finding"
    more = f" --leads adds {counted(hidden_leads, 'lead')}." if hidden_leads else ""
    say(f"{counted(len(findings), noun)} in {counted(checked.files_read, 'file')}.{more}", "bold")
    if findings:
        say("After `memlens run PATH`, `memlens explore` turns these into a patch.", "dim")
