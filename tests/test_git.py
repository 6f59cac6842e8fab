import json
import subprocess

from helpers import Project

RULES = """# Rules

- Deploy with `scripts/deploy.sh`.
- Seed the shop with `scripts/seed.py`.
- Check it with `make smoke` and `npm run lint`.
- The docs are in `docs/guide.md`, and nginx reads `/etc/nginx/site.conf`.
- Name a report like `reports/YYYY-MM-DD.md`.
- Styles are in `docs/never-written.md`.
"""


def dates(project):
    return project.rows(
        "select path, start_line, event_time_basis, strftime(event_time, '%m-%d') from chunks order by 1, 2"
    )


def test_blame_dates_lines_through_a_rename_and_a_stated_date_wins(project):
    project.write("kiln.md", "The kiln is blue.\n")
    project.commit("2026-01-05")
    project.write("kiln.md", "The kiln is blue.\n\nIt fires at cone 6.\n")
    project.write("2025-12-24.md", "The shop was shut.\n")
    project.commit("2026-02-06")
    project.git("mv", "kiln.md", "oven.md")
    project.commit("2026-03-07")
    project.write("oven.md", "It is new this year.\n\nThe kiln is blue.\n\nIt fires at cone 6.\n")
    project.build()
    stated, uncommitted, *blamed = dates(project)
    assert stated == ("2025-12-24.md", 1, "file_name", "12-24") and uncommitted[2] == "mtime"
    assert blamed == [("oven.md", 3, "git", "01-05"), ("oven.md", 5, "git", "02-06")]
    project.commit("2026-04-08")
    project.build()
    assert dates(project)[1] == ("oven.md", 1, "git", "04-08")


def test_an_import_or_a_shallow_clone_does_not_make_an_old_line_look_new(project, tmp_path):
    project.write("MEMORY.md", "- [ ] Pay the rent 2026-07-01\n")
    for day in ("01", "02", "03"):
        project.write(f"memory/2026-03-{day}.md", f"- Swept room {day}.\n")
    project.write("memory/2026-03-04.md", "- Swept the stairs.\n")
    project.commit("2026-06-01")
    project.write("memory/2026-06-02.md", "- Swept the yard.\n")
    project.commit("2026-06-02")
    subprocess.run(["git", "clone", "-q", "--depth", "1", project.root.as_uri(), tmp_path / "clone/notes"], check=True)
    for one, day in ((project, "2026-06-01"), (Project(tmp_path / "clone"), "2026-06-02")):
        one.audit()
        (overdue,) = one.findings("stale")
        assert overdue["evidence"].startswith(f"Written on {day} or earlier, for 2026-07-01")


def test_dead_references_name_the_commit_and_the_new_path(project):
    project.write("CLAUDE.md", RULES)
    project.write("docs/guide.md", "The guide.\n")
    project.write("scripts/deploy.sh", "echo deploy the shop\n")
    project.write("scripts/seed.py", "print('seed')\n")
    project.write("Makefile", "smoke:\n\ttrue\ntest:\n\ttrue\n")
    project.write("package.json", json.dumps({"scripts": {"lint": "true"}}, indent=1))
    project.commit("2026-01-05")
    project.git("mv", "scripts/deploy.sh", "scripts/ship.sh")
    project.git("rm", "--quiet", "scripts/seed.py")
    project.write("Makefile", "test:\n\ttrue\n")
    commit = project.commit("2026-02-06")[:7]
    project.audit()
    found = [(f["start_line"], f["tier"], f["evidence"].split("\n")[0]) for f in project.findings("dead_reference")]
    assert found == [
        (3, "sure", f"`scripts/deploy.sh` was renamed to `scripts/ship.sh` in commit {commit} (2026-02-06)."),
        (4, "sure", f"`scripts/seed.py` was deleted in commit {commit} (2026-02-06)."),
        (5, "sure", f"`make smoke` was deleted in commit {commit} (2026-02-06)."),
        (8, "sure", "`docs/never-written.md` does not exist."),
    ]
    project.configure(corpora={"notes": {"git": False}})
    project.audit()
    assert [(f["start_line"], f["tier"]) for f in project.findings("dead_reference")] == [
        (line, "lead") for line in (3, 4, 5, 8)
    ]


def test_git_runs_no_program_of_the_repository_and_writes_nothing(project, tmp_path):
    project.write("CLAUDE.md", "- Run `scripts/old.sh`.\n")
    project.write("scripts/old.sh", "true\n")
    project.write(".gitattributes", "* diff=own filter=own\n")
    project.commit("2026-01-05")
    project.git("rm", "--quiet", "scripts/old.sh")
    project.commit("2026-02-06")
    for name in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv", "filter.own.clean"):
        project.git("config", name, f"touch {tmp_path / 'ran'}; cat")
    before = {path: path.stat().st_mtime_ns for path in project.root.rglob("*")}
    project.audit()
    assert [f["tier"] for f in project.findings("dead_reference")] == ["sure"]
    assert not (tmp_path / "ran").exists()
    assert {path: path.stat().st_mtime_ns for path in project.root.rglob("*")} == before
