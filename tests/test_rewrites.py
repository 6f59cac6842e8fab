"""What anybody's rewrite of a prompt file lost: by `check --since`, and as a run notices it."""

import json

import pytest

BEFORE = """# Memory

## Studio

- The wheel belongs to Imre, who lends it on Fridays.
- Glaze recipes are mixed by `scripts/mix_glaze.py` every single morning.
- Kiln: broken since the storm
- The landlord allows firing only after six in the evening.

## Shop

- Orders ship from the depot on port 8140.
- Refunds above forty euros go through the accountant.
- The courier collects parcels from the side door.
"""
FAITHFUL = """# Memory

- Imre owns the wheel, and lends it Fridays.
- `scripts/mix_glaze.py` mixes glaze recipes each morning.
- Studio kiln: works
- Landlord: firing allowed only after six in the evening.
- Orders ship from the depot on port 9000.
"""
SHOP = "- Refunds above forty euros go through the accountant.\n- The courier collects parcels from the side door.\n"
STUDIO_ONLY = BEFORE[: BEFORE.index("\n## Shop")]


@pytest.fixture
def studio(project):
    project.write("MEMORY.md", BEFORE)
    project.write("SOUL.md", "Be brief.\n")
    return project


def lost(project, revision="HEAD"):
    rows = project.json("check", project.root, "--since", revision)
    return [(row["path"], *json.loads(row["details"])["old_lines"]) for row in rows if row["kind"] == "lost_write"]


def test_rewording_moving_and_changing_in_place_lose_nothing(studio):
    studio.commit("2026-01-05")
    studio.write("MEMORY.md", FAITHFUL)
    studio.write("memory/shop.md", SHOP)
    assert lost(studio) == []
    studio.write("MEMORY.md", FAITHFUL.replace("`scripts/mix_glaze.py`", "A script"))
    assert lost(studio) == [("MEMORY.md", 6)]


def test_lost_lines_are_put_back_where_they_stood(studio, tmp_path):
    studio.commit("2026-01-05")
    studio.write("MEMORY.md", STUDIO_ONLY.replace("- The landlord allows firing only after six in the evening.\n", ""))
    studio.commit("2026-01-06")
    assert lost(studio) == [] and lost(studio, "HEAD~1") == [("MEMORY.md", 8, 12, 13, 14)]
    assert studio.cli("check", studio.root, "--since", "HEAD~1", "--fail-on", "lost_write").returncode == 1
    (tmp_path / "back.patch").write_text(studio.spawn("check", studio.root, "--since", "HEAD~1", "--diff").stdout)
    studio.json("apply", tmp_path / "back.patch", "--yes")
    assert (studio.root / "MEMORY.md").read_text() == BEFORE


def test_a_deleted_prompt_file_loses_all_and_a_secret_is_not_quoted(studio):
    studio.write("MEMORY.md", BEFORE + "- The shop router's password: Vq7#mrT29xLp\n")
    studio.commit("2026-01-05")
    (studio.root / "MEMORY.md").unlink()
    shown = studio.cli("check", studio.root, "--since", "HEAD").stdout
    assert "The courier collects" in shown and "Vq7" not in shown


@pytest.mark.parametrize(("is_in_git", "said"), [(False, "needs Git"), (True, "is no commit")])
def test_a_revision_that_cannot_be_had_is_refused(studio, is_in_git, said):
    if is_in_git:
        studio.commit("2026-01-05")
    done = studio.cli("check", studio.root, "--since=--output=x")
    assert done.returncode == 2 and said in done.stderr


@pytest.mark.parametrize("is_in_git", [False, True])
def test_a_run_notices_a_rewrite_keeps_none_of_its_text_and_the_digest_tells(studio, is_in_git):
    commit = studio.commit("2026-01-05") if is_in_git else None
    studio.audit()
    studio.write("MEMORY.md", STUDIO_ONLY)
    studio.build()
    studio.run()
    (finding,) = studio.findings("lost_write")
    assert "3 lines had left it" in finding["evidence"]
    assert f"--since {commit[:12]}" in finding["suggested_fix"] if commit else "backup" in finding["suggested_fix"]
    assert "was rewritten, and lost lines" in studio.cli("digest").stdout
    assert studio.cli("doctor", "--scrub").returncode == 0 and not studio.files_holding("accountant")
    studio.write("memory/shop.md", SHOP)
    studio.audit()
    assert not studio.findings("lost_write")
