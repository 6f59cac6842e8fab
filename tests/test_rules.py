"""Runs the cases in `rule_cases`, a file for each rule about notes.

A case has `files`, or `commits` that give the files of each day (null deletes one). `found` lists where the rule
speaks, `says` a piece of its first finding, and `fixed` the files after its edits. `is_safe: false` marks edits that wait for review.
"""

from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from memlens.operations.checking import check_paths
from memlens.quality.fixes.applying import apply_patch
from memlens.quality.fixes.edits import from_json
from memlens.quality.fixes.patching import Draft
from memlens.quality.linter.registry import registry

FOLDER = Path(__file__).with_name("rule_cases")
CASES = {file.stem: yaml.safe_load(file.read_text()) for file in sorted(FOLDER.glob("*.yaml"))}
HARMLESS = CASES.pop("no_rule")


def write_case(project, case):
    for day, files in case.get("commits", {None: case.get("files")}).items():
        for path, text in files.items():
            if text is None:
                (project.root / path).unlink()
                with suppress(OSError):
                    (project.root / path).parent.rmdir()
            else:
                project.write(path, text * case.get("times", {}).get(path, 1))
        if day:
            project.commit(str(day))


@pytest.mark.parametrize(("rule", "name"), [(rule, name) for rule, cases in CASES.items() for name in cases])
def test_case(project, rule, name):
    case = CASES[rule][name]
    write_case(project, case)
    with check_paths([project.root], select=[rule]) as checked:
        places = (f"{row['path']}:{row['start_line']}" for row in checked.findings if row["rule"] == rule)
        assert sorted(places) == case.get("found", [])
        assert case.get("says", "") in "".join(row["evidence"] for row in checked.findings[:1])
        edits = [edit for row in checked.findings for edit in from_json(row["edits"])]
        assert bool(edits) == ("fixed" in case)
        if edits:
            assert all(edit.is_safe for edit in edits) == case.get("is_safe", True)
            draft = Draft(checked.store.unread_notes, checked.store.settings, str)
            draft.add(edits)
            apply_patch(project.home, draft.patch().diff)
            assert {path: (project.root / path).read_text() for path in case["fixed"]} == case["fixed"]


@pytest.mark.parametrize("name", HARMLESS)
def test_no_rule_speaks(project, name):
    write_case(project, HARMLESS[name])
    with check_paths([project.root]) as checked:
        assert [(row["rule"], row["evidence"]) for row in checked.findings] == []


def test_every_rule_about_notes_has_cases_that_pass_fail_and_show_its_fix():
    # Those two need a note's earlier text, so their cases are in test_rewrites.py.
    untested = ("dropped_lines", "rewritten_away")
    rules = [rule for rule in registry().rules.values() if rule.reads == "notes" and rule.id not in untested]
    assert sorted(rule.id for rule in rules) == list(CASES)
    for rule in rules:
        cases = CASES[rule.id].values()
        assert {"found" in case for case in cases} == {True, False}, rule.id
        assert any("fixed" in case for case in cases) == bool(rule.fix), rule.id
