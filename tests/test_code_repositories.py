"""`check` and `verify` in a code repository. Each rule's own cases are in `rule_cases`."""

import json

import pytest

from memlens.operations.verifying import find_due


@pytest.fixture
def shop(project):
    project.write("package.json", '{"scripts": {\n"lint": "eslint"\n}}\n')
    project.write("src/cart.js", "// The cart.\nexport function addItem(item) {\n  return save(item);\n}\n")
    project.write("src/till.js", "export const till = 1;\n")
    project.write("src/old.js", "export const was = 1;\n")
    return project


def found(project, *flags):
    return sorted((row["rule"], row["path"], row["start_line"]) for row in project.json("check", project.root, *flags))


def test_only_the_agents_files_are_checked_and_they_are_named(shop):
    shop.write("docs/guide.md", "- The shop router's password: Vq7#mrT29xLp\n")
    done = shop.cli("check", shop.root)
    assert done.returncode == 2 and "has no CLAUDE.md" in done.stderr
    shop.write("CLAUDE.md", "@docs/style.md\n")
    shop.write("docs/style.md", "Short lines.\n")
    shop.write("CLAUDE.local.md", "Mine.\n")
    shop.write(".gitignore", "CLAUDE.local.md\n")
    shop.commit("2026-01-05")
    shown = " ".join(shop.cli("check", shop.root).stdout.split())
    assert "0 findings in 3 files" in shown and "CLAUDE.md, docs/style.md, CLAUDE.local.md." in shown
    assert shop.json("check", shop.root / "docs")[0]["rule"] == "secret"


def test_every_hosts_files_are_read(shop):
    files = {
        "GEMINI.md": "",
        ".cursorrules": "",
        ".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\n",
        ".github/copilot-instructions.md": "",
        ".windsurf/rules/a.md": "---\ntrigger: always_on\n---\n",
        ".claude/agents/x.md": "---\nname: x\ndescription: Reviews.\n---\n",
        ".claude/skills/y/SKILL.md": "---\ndescription: Ships.\n---\n",
    }
    for at, (path, head) in enumerate(files.items()):
        shop.write(path, f"{head}Step {at} starts in `src/old.js`.\n")
    shop.commit("2026-01-05")
    (shop.root / "src/old.js").unlink()
    shop.commit("2026-01-06")
    assert [(rule, path) for rule, path, _ in found(shop)] == [("deleted_path", path) for path in sorted(files)]
    shop.audit()
    assert sorted(shop.rows("select host, loaded from prompt_files"), key=tuple) == [
        *[("claude_code", "description")] * 2,
        *((host, "every_turn") for host in ("copilot", "cursor", "cursor", "gemini", "windsurf")),
    ]


def test_a_path_that_never_was_is_sure_beside_its_siblings_and_not_in_an_example(shop):
    tree = "```\nshop/\n├── src/\n│   ├── cart.js\n│   ├── till.js\n│   └── tax.js  # rates\n└── package.json\n```\n"
    rest = "- Rates are in `src/rates.js`.\n- Run `npm run fmt`.\n\n## Adding a page\n\n- It goes in `src/page.js`.\n"
    shop.write("AGENTS.md", f"{tree}\n{rest}")
    shop.commit("2026-01-05")
    assert found(shop) == [("missing_path", "AGENTS.md", line) for line in (6, 10, 11)]


def test_a_change_is_told_what_it_made_false_and_no_more(shop):
    shop.write(
        "CLAUDE.md", "- Items go through `addItem`.\n- See `src/old.js`.\n- Run `npm run lint`.\n- See `src/till.js`.\n"
    )
    shop.commit("2026-01-05")
    (shop.root / "src/old.js").unlink()
    shop.commit("2026-01-06")
    shop.write("src/cart.js", "export const nothing = 0;\n")
    shop.write("package.json", '{"scripts": {}}\n')
    shop.git("mv", "src/till.js", "src/desk.js")
    assert [row[::2] for row in found(shop, "--since", "HEAD")] == [
        ("deleted_path", 3),
        ("removed_name", 1),
        ("renamed_path", 4),
    ]
    shop.commit("2026-01-07")
    assert [row[::2] for row in found(shop, "--since", "HEAD~1")] == [
        ("deleted_path", 3),
        ("removed_name", 1),
        ("renamed_path", 4),
    ]
    assert found(shop, "--since", "HEAD") == [] and len(found(shop)) == 4


def test_folders_in_bold_a_makefile_that_includes_and_a_name_that_lingers(shop):
    shop.write("Makefile", "include more.mk\nserve:\n\ttrue\nship:\n\ttrue\n")
    shop.write("more.mk", "lint:\n\ttrue\n")
    shop.write("src/tax/rates.js", "export const rate = 1;\n")
    lines = ("**src/tax/** - rates", "`PORT=1 make serve`", "`make ship`", "`addItem`", "`src/unit/`", "`make unknown`")
    shop.write("CLAUDE.md", "".join(f"- {line}\n" for line in lines))
    shop.commit("2026-01-05")
    shop.write("Makefile", "include more.mk\n")
    shop.write("more.mk", "ship:\n\ttrue\n")
    shop.git("mv", "src/tax", "src/duty")
    shop.write("src/cart.js", "export const cart = [];\n// This was addItem.\n")
    shop.commit("2026-01-06")
    assert [row[::2] for row in found(shop)] == [
        ("deleted_path", 2),
        ("missing_path", 5),
        ("removed_name", 4),
        ("renamed_path", 1),
    ]


def test_a_line_that_moved_to_the_docs_is_not_lost(shop):
    line = "- Refunds above forty euros go through the accountant.\n"
    shop.write("CLAUDE.md", f"Be brief.\n\n{line}")
    shop.commit("2026-01-05")
    shop.write("CLAUDE.md", "Be brief.\n")
    assert found(shop, "--since", "HEAD") == [("dropped_lines", "CLAUDE.md", 1)]
    shop.write("docs/refunds.md", line)
    assert found(shop, "--since", "HEAD") == []


def test_nested_files_share_codexs_limit_and_a_memory_file_makes_no_openclaw(shop):
    def lines(count, word):
        return "".join(f"- {word} {at:04} of the list is kept in order.\n" for at in range(count))

    shop.write("AGENTS.md", lines(580, "Rule"))
    shop.write("billing/AGENTS.md", lines(340, "Note"))
    shop.write("MEMORY.md", lines(580, "Fact"))
    shop.commit("2026-01-05")
    (finding,) = shop.json("check", shop.root, "--select", "over_budget")
    assert (finding["path"], json.loads(finding["details"])["host"], finding["end_line"]) == (
        "billing/AGENTS.md",
        "codex",
        340,
    )


def test_a_packet_has_the_code_that_a_line_names_and_the_commits_since(shop):
    shop.write("CLAUDE.md", "- `addItem` checks the stock.\n- Keys are in `.env.example`.\n")
    shop.write(".env.example", "COLOUR=teal\n")
    shop.commit("2026-01-05")
    shop.write("src/cart.js", "export function addItem(item) {\n  return queue(item);\n}\n")
    shop.commit("2026-01-06")
    shop.configure()
    (packet,) = find_due(shop.home, (), 60_000, None).packets.values()
    assert "2|  return queue(item);" in packet.text and "Commits since it was written: src/cart.js 1" in packet.text
    assert "teal" not in packet.text


def test_sarif_has_what_github_requires(shop):
    shop.write("CLAUDE.md", "- Run `npm run fmt` 🙂\n")
    shop.commit("2026-01-05")
    (run,) = json.loads(shop.cli("check", shop.root, "--format", "sarif").stdout)["runs"]
    (result,), (rule,) = run["results"], run["tool"]["driver"]["rules"]
    region = result["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 1, "startColumn": 1, "endLine": 1, "endColumn": 23}
    assert (
        result["partialFingerprints"]["primaryLocationLineHash"]
        and rule["fullDescription"]["text"]
        and rule["help"]["text"]
    )
