"""`prompt_files` against each host's real request, on layouts with a marker in every file."""

import json
import random
import re
import subprocess

import pytest
from openclaw_host import OpenClaw
from test_real_claude_code import ClaudeCode
from test_real_codex import Codex


def with_matter(fields):
    return f"---\n{fields}\n---\nThe steps.\n"


def skills(folder):
    """Codex lists a skill by its name, and the others by its description."""
    return {
        f"{folder}/plain/SKILL.md": with_matter("name: §\ndescription: §"),
        f"{folder}/colon/SKILL.md": with_matter("name: §\ndescription: § builds. Trigger words: tides"),
        f"{folder}/group/deep/SKILL.md": with_matter("name: §\ndescription: §"),
        f"{folder}/lower/skill.md": with_matter("name: §\ndescription: §"),
        f"{folder}/hidden/SKILL.md": with_matter("name: §\ndescription: §\ndisable-model-invocation: true"),
        f"{folder}/bare/SKILL.md": "§",
    }


IMPORTS = (
    "§\n\nSee @a.md: read it. Then @b.md. (@c.md) **@d.md** `@e.md` x@f.md @g.md#part\n\n<!-- @h.md -->\n\n"
    "@README @data.json @my\\ file.md @1.md\n"
)
PROJECT = {
    "CLAUDE.md": IMPORTS,
    "AGENTS.md": "§ @i.md",
    "AGENTS.override.md": "§",
    "CLAUDE.local.md": "§",
    ".claude/CLAUDE.md": "§ @docs/style.md",
    ".claude/AGENTS.md": "§",
    **dict.fromkeys(
        [*(f"{name}.md" for name in "abcdefghir5"), "README", "my file.md", "docs/style.md", "agent.md"], "§"
    ),
    **{f"{depth}.md": f"§ @{depth + 1}.md" for depth in range(1, 5)},
    "data.json": '"§"',
    **dict.fromkeys(
        ("pkg/CLAUDE.md", "pkg/AGENTS.md", "pkg/.claude/CLAUDE.md", "pkg/.claude/rules/r.md", "common/s.md"), "§"
    ),
    **dict.fromkeys((f".claude/rules/{name}" for name in ("a.md", "b.txt", "c.mdc", "sub/d.md", "excluded.md")), "§"),
    ".claude/rules/all.md": '---\npaths: ["**"]\n---\n§',
    ".claude/rules/some.md": "---\npaths: src/**, lib/**\n---\n§ @../../r.md",
    ".claude/rules/broken.md": "---\npaths:\n  - **/*.ts\n---\n§",
    ".claude/rules/linked": "->../../common",
    ".claude/settings.json": json.dumps({"claudeMdExcludes": ["**/rules/excluded.md"]}),
    ".claude/commands/ship.md": with_matter("description: §"),
    ".claude/agents/named.md": with_matter("name: named\ndescription: § Use when: asked"),
    ".claude/agents/nameless.md": with_matter("description: §"),
    **skills(".claude/skills"),
    **skills(".agents/skills"),
}
WORKSPACE = {
    **{
        f"{name}.md": "§"
        for name in ("AGENTS", "SOUL", "IDENTITY", "USER", "BOOTSTRAP", "MEMORY", "TOOLS", "HEARTBEAT")
    },
    "memory/2026-03-02.md": "§",
    **skills("skills"),
    ".agents/skills/other/SKILL.md": with_matter("name: §\ndescription: §"),
}


def chosen(files, seed):
    """Seed 0 is the whole layout, and an odd one has no CLAUDE.md."""
    chance = random.Random(seed)
    picked = {path: text for path, text in files.items() if not seed or chance.random() < 0.7}
    return {
        path: text for path, text in picked.items() if not (seed % 2 and re.fullmatch(r"(\.claude/)?CLAUDE.*", path))
    }


def compare(host, folder, files, name):
    paths = list(files)
    for at, (path, text) in enumerate(files.items()):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if text.startswith("->"):
            (folder / path).symlink_to(text[2:])
        else:
            (folder / path).write_text(text.replace("§", f"marker-{at}-x") + "\n")
    subprocess.run(["git", "init", "-q", folder], check=True)
    host.turn("Hello.")
    host.configure(corpora={"notes": {"path": str(folder)}})
    host.audit()
    listed = {path for (path,) in host.rows(f"select path from prompt_files where host = '{name}'")}
    assert listed == {paths[int(at)] for at in re.findall(r"marker-(\d+)-x", host.model.seen(0))} and listed


@pytest.mark.parametrize("seed", range(6))
def test_claude_code(tmp_path, model, seed):
    host = ClaudeCode(tmp_path, model)
    compare(host, host.project, chosen(PROJECT, seed), "claude_code")


@pytest.mark.parametrize("seed", range(4))
def test_codex(tmp_path, model, seed):
    host = Codex(tmp_path, model)
    compare(host, host.root, chosen(PROJECT, seed), "codex")


@pytest.mark.parametrize("seed", range(2))
def test_openclaw(tmp_path, model, seed):
    host = OpenClaw(tmp_path, model)
    compare(host, host.root / "workspace", chosen(WORKSPACE, seed), "openclaw")
