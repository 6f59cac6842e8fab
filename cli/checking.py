"""`memlens check` and `memlens rules`: the rules that need no model, straight from the files."""

import gc
import json
import shlex
import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..analysis.reading_progress import is_all_read, progress_sentence
from ..store.errors import MemlensError, UsageError, require_choice
from ..store.home import Home
from ..store.installation import is_whole
from .options import Json
from .output import Rows, counted, print_json, print_result, print_table, say, warn
from .way_in import found_paths, reader_options, reading_step, say_next

if TYPE_CHECKING:
    from ..operations.checking import Checked

app = typer.Typer()
_PLACES_SHOWN, _CAUSES_SHOWN, _FILES_NAMED, _AGENT_FILES_NAMED = 3, 20, 3, 12
_NOT_PRINTED = ("document_id", "chunk_ids", "status", "note", "first_seen_at")
RuleNames = list[str] | None


class Format(StrEnum):
    text = "text"
    json = "json"
    sarif = "sarif"


@app.command()
def check(
    context: typer.Context,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            help="Files, folders, ZIPs or quoted globs. By default this folder, or else this machine's hosts."
        ),
    ] = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND", help="Exit with 1 if a finding of this kind, or of `any`, is listed."),
    ] = None,
    leads: Annotated[bool, typer.Option("--leads", help="Also each agent's ten best leads.")] = False,
    select: Annotated[
        RuleNames, typer.Option(metavar="ID", help="Only this rule or kind, with all its leads. Can be repeated.")
    ] = None,
    ignore: Annotated[RuleNames, typer.Option(metavar="ID", help="Not this rule or kind. Can be repeated.")] = None,
    diff: Annotated[bool, typer.Option("--diff", help="Print the safe fixes as a patch, and nothing else.")] = False,
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="Only what was written, lost or made false since this commit.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Pass over these paths. Can be repeated.")
    ] = None,
    skip_ignored: Annotated[bool, typer.Option("--skip-ignored", help="Leave out the files that Git ignores.")] = False,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only what this baseline does not hold.")
    ] = None,
    save_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save today's findings as a baseline.")
    ] = None,
    output: Annotated[Format, typer.Option("--format", help="SARIF is for code scanning and editors.")] = Format.text,
    as_json: Json = False,
) -> None:
    """Find what rules can prove, in seconds and with no model.

    With --home, that home's settings and dismissals hold.
    """
    from ..operations.checking import check_paths
    from ..quality.review.baselines import read_baseline, write_baseline
    from ..sources.history.git import ignored_by_git
    from ..store.settings.file import check_source_path

    # It keeps all that it makes until it ends, so looking for garbage only costs time.
    context.call_on_close(gc.enable)
    gc.disable()
    output = Format.json if as_json else output
    if diff and (output is not Format.text or save_baseline):
        raise UsageError("--diff prints a patch and nothing else, so it takes no other form of output.")
    failing, known = _failing_kinds(fail_on or []), set(read_baseline(baseline) if baseline else ())
    given, paths = paths or [], paths or found_paths()
    sources, home = [check_source_path(path) for path in paths], context.obj and Home.locate(context.obj)
    _require_checkable(select or [])
    with check_paths(sources, exclude or (), home, select or (), ignore or (), "secret" in failing, since) as checked:
        if not checked.files_read and checked.agent_files is not None:
            raise UsageError(
                "Nothing was checked: this code repository has no CLAUDE.md, AGENTS.md or other agent's file."
            )
        if not checked.files_read:
            _warn_of_gaps(checked)
            raise UsageError("Nothing was checked, since no file could be read as memory.")
        ignored = ignored_by_git({Path(row["file"]) for row in checked.findings}) if skip_ignored else set()
        new = [row for row in checked.findings if row["content_key"] not in known and Path(row["file"]) not in ignored]
        listed, unlisted = (new, 0) if select else _listed(new, leads)
        if save_baseline:
            count = write_baseline(save_baseline, (row["content_key"] for row in checked.findings))
            saved = {"path": save_baseline, "findings": count}
            print_result(saved, f"Saved {counted(count, 'finding')} in {save_baseline}.", output is Format.json)
            listed = []
        elif diff:
            _print_diff(checked, listed)
        elif output is Format.sarif:
            from .sarif import sarif_log

            print(json.dumps(sarif_log(list(map(_printed, listed))), indent=2))
        elif output is Format.json:
            print_json(list(map(_printed, listed)))
        else:
            _show(list(map(_printed, listed)), checked, unlisted, is_against_baseline=bool(baseline))
            _name_next_step(
                Home.locate(context.obj), given, paths, checked, sum(row["fix"] == "safe" for row in listed)
            )
    _warn_of_gaps(checked)
    if failed := sorted(row["kind"] for row in listed if row["kind"] in failing):
        raise MemlensError(f"{counted(len(failed), 'finding')} of kind {', '.join(dict.fromkeys(failed))}.")
    if checked.unsearched:
        raise MemlensError(
            f"Too large or not readable, and so not searched for secrets: {', '.join(checked.unsearched[:_FILES_NAMED])}."
        )
    if failing and checked.linter.problems:
        raise MemlensError("A rule could not run, so this is no clean result.")


def _failing_kinds(given: list[str]) -> set[str]:
    """A kind that this command cannot find is refused, since it would always pass."""
    from ..quality.linter.registry import registry

    kinds = {rule.kind for rule in registry().rules.values() if rule.reads != "warehouse"}
    names = {name.strip() for names in given for name in names.split(",")}
    for name in names:
        require_choice("kind", name, (*kinds, "any"))
    return kinds if "any" in names else names


def _require_checkable(select: list[str]) -> None:
    from ..quality.linter.registry import registry

    for name in select:
        if all(registry().rules[one].reads == "warehouse" for one in registry().named([name])):
            raise UsageError(f"{name} needs a judge or the journal. Use `memlens run`, and then `memlens findings`.")


def _listed(findings: list[dict[str, Any]], with_leads: bool) -> tuple[list[dict[str, Any]], int]:
    """Return those to show, and how many more --leads would show."""
    from ..quality.linter.rows import best_leads

    best = set(best_leads(row for row in findings if row["tier"] == "lead"))
    listed = [row for row in findings if row["tier"] == "sure" or (with_leads and row["finding_id"] in best)]
    return listed, 0 if with_leads else len(best)


def _printed(row: dict[str, Any]) -> dict[str, Any]:
    from ..store.tables.audits import FINDINGS

    file = Path(row["file"])
    shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    names = (column.name for column in FINDINGS.public_columns if column.name not in _NOT_PRINTED)
    return {name: row[name] for name in names} | {"file": str(shown)}


def _print_diff(checked: "Checked", findings: list[dict[str, Any]]) -> None:
    patch = checked.safe_patch(findings)
    if hasattr(sys.stdout, "buffer") and not sys.stdout.isatty():
        sys.stdout.buffer.write(patch.diff)
    elif patch.diff:
        say(patch.diff.decode(errors="replace").removesuffix("\n"))
    for line in patch.skipped:
        warn(f"Left alone: {line}")
    if not patch.diff:
        warn("There is no safe fix to make.")


def _warn_of_gaps(checked: "Checked") -> None:
    by_cause: dict[str, list[str]] = {}
    for file in checked.unread_files:
        by_cause.setdefault(file["detail"], []).append(file["path"])
    for why, paths in sorted(by_cause.items(), key=lambda cause: -len(cause[1]))[:_FILES_NAMED]:
        more = f" and {len(paths) - _FILES_NAMED:,} more" if len(paths) > _FILES_NAMED else ""
        warn(f"Not checked: {', '.join(paths[:_FILES_NAMED])}{more}. {why}")
    if len(by_cause) > _FILES_NAMED:
        warn("Other files were not checked either. `memlens run --dry-run PATH` says why.")
    for problem in checked.linter.problems:
        warn(problem)


def _show(findings: Rows, checked: "Checked", hidden_leads: int, is_against_baseline: bool) -> None:
    causes: dict[str, list[Any]] = {}
    for row in findings:
        causes.setdefault(row["group_id"], []).append(row)
    for first, *others in islice(causes.values(), _CAUSES_SHOWN):
        say(
            f"{first['kind']}{' (lead)' if first['tier'] == 'lead' else ''}: {first['cause']} [{first['rule']}]", "bold"
        )
        say(f"  {first['file']}:{first['start_line']}")
        say(first["evidence"], indent=4)
        say(f"Fix: {first['suggested_fix']}", indent=4)
        for row in others[:_PLACES_SHOWN]:
            say(f"  {row['file']}:{row['start_line']}", "dim")
        say(f"  and {len(others) - _PLACES_SHOWN:,} more\n" if len(others) > _PLACES_SHOWN else "", "dim")
    if len(causes) > _CAUSES_SHOWN:
        say(f"{counted(len(causes) - _CAUSES_SHOWN, 'more cause')} not shown. --json lists every finding.", "dim")
    noun = "new finding" if is_against_baseline else "finding"
    silenced = f" {checked.linter.silenced:,} silenced or dismissed." if checked.linter.silenced else ""
    more = f" --leads adds {counted(hidden_leads, 'lead')}." if hidden_leads else ""
    say(f"{counted(len(findings), noun)} in {counted(checked.files_read, 'file')}.{silenced}{more}", "bold")
    if files := checked.agent_files:
        more = f" and {len(files) - _AGENT_FILES_NAMED:,} more" if len(files) > _AGENT_FILES_NAMED else ""
        say(
            f"In a code repository only the agent's files are checked: {', '.join(files[:_AGENT_FILES_NAMED])}{more}.",
            "dim",
        )
    if how_much := progress_sentence(checked.progress):
        say(how_much, "dim")


def _name_next_step(home: Home, given: list[str], paths: list[str], checked: "Checked", safe_fixes: int) -> None:
    if safe_fixes:
        write = f"{home.command} {shlex.join(['check', *given, '--diff'])} > fixes.patch"
        say(f"{safe_fixes:,} can be fixed safely: {write} && {home.command} apply fixes.patch", "dim")
    if not is_whole():
        return
    if is_all_read(checked.progress) and checked.progress["prompt_lines"]:
        say_next(home, reading_step("tidy", reader_options(), paths), "have your model shorten the prompt")
    elif not is_all_read(checked.progress):
        say_next(home, reading_step("verify", reader_options(), paths), "have your model find what is no longer true")


@app.command()
def rules(
    rule_id: Annotated[str | None, typer.Argument(metavar="ID", help="A rule to explain.")] = None,
    as_json: Json = False,
) -> None:
    """List every rule, or explain one."""
    from ..quality.linter.registry import registry

    known = registry().rules
    require_choice("rule", rule_id or next(iter(known)), known)
    rows = [
        {"rule": one.id, "kind": one.kind, "tier": one.tier, "fix": one.fix, "summary": one.summary}
        | {"explanation": one.explanation, "weight": one.weight, "reads": one.reads}
        for one in known.values()
        if rule_id in (None, one.id)
    ]
    if as_json:
        print_json(rows[0] if rule_id else rows)
    elif rule_id:
        rule = known[rule_id]
        fix = {"safe": "Its fix is safe.", "review": "Its fix waits for review.", None: "It has no automatic fix."}
        say(f"{rule.id}: {rule.kind}, {rule.tier}. {fix[rule.fix]}\n", "bold")
        for paragraph in rule.explanation.split("\n\n"):
            say(" ".join(paragraph.split()) + "\n", indent=2)
        if rule.reads == "notes":
            say(f"To silence it for a line: <!-- memlens: ignore {rule.id} -->", "dim")
    else:
        print_table(rows, ("rule", "kind", "tier", "fix", "summary"))
    for problem in registry().problems:
        warn(problem)
