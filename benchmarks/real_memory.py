"""The public repositories of real agent memory, and homes built from them by today's code or by an earlier commit.

--data names a folder with a checkout of each repository, under its name, at the commit given here.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

WORD_LISTS = "ca2170d"
"""The last commit whose audits read with word lists."""
LABELS = Path(__file__).parent / "data"
_OPENCLAW = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md", "TOOLS.md", "HEARTBEAT.md", "memory")


@dataclass(frozen=True)
class Workspace:
    repository: str
    commit: str
    memory: tuple[str, ...]
    """The files and folders that are the agent's memory."""
    is_held_out: bool = False
    language: str = "English"
    folder: str | None = None
    """The name of its checkout, where two repositories have the same name."""

    @property
    def name(self) -> str:
        return self.folder or self.repository.partition("/")[2]


WORKSPACES = (
    Workspace("Merit-Systems/CraigClaw", "e76e2d6fb24d", _OPENCLAW),
    Workspace(
        "SuperInstance/oracle1-workspace", "e0dcd733570f", (*_OPENCLAW, "TODO.md", "STATUS.md", "NEXT-ACTION.md"), True
    ),
    Workspace("CodexOperator/belam-codex", "e772fdce5381", _OPENCLAW),
    Workspace("KitTheFox123/workspace", "b89feca11b67", _OPENCLAW),
    Workspace("KCNyu/clawstock", "b94670219995", (*_OPENCLAW, "BOOTSTRAP.md", "CLAUDE.md"), True, "Chinese"),
    Workspace("SharebookBR/sharebook-agent", "e2a048d240ea", _OPENCLAW, language="Portuguese"),
    Workspace("Gavin0099/ai-governance-framework", "eb66464dbe34", ("AGENTS.md", "CLAUDE.md", "memory")),
    Workspace("AlexSergey/opensa", "578c3487e091", ("CLAUDE.md", ".claude/memory"), True),
    Workspace("erhardt-labs/paperless-ai-flow", "1071bedf5c13", ("memory-bank", ".clinerules")),
    Workspace("kamui00002/escape-nine-endless", "ffeb874f1f52", ("CLAUDE.md", ".serena/memories"), language="Japanese"),
    Workspace("slipstream-code-new/tidyup-tango", "539d6f339c16", ("CLAUDE.md", ".claude-sessions/memory"), True),
    Workspace("bulutyazgan/marketify", "74d01cffb1a2", ("CLAUDE.md",)),
)
SEALED = (
    Workspace("zer0daylabs/openclaw-workspace", "868850a5b89f", _OPENCLAW, folder="zer0daylabs"),
    Workspace("ETDESIGN/estuido-workspace", "e78cf495e9c3", _OPENCLAW),
    Workspace("jaccchina-ai/openclaw-workspace", "3491cffc4909", _OPENCLAW, language="Chinese", folder="jaccchina-ai"),
    Workspace("0WAQ/gsim-ops", "3f977ce75b87", ("CLAUDE.md", ".claude/memory"), language="Chinese"),
    Workspace("A-H-911/acmp", "111a0a9c2a49", ("CLAUDE.md", "AGENTS.md", ".claude/memory")),
    Workspace("Morrison-Lab/ai-config", "cdd317a3c58f", ("CLAUDE.md", "AGENTS.md", "memories")),
)
"""These have shaped no rule. Each feature is measured on them once."""


def write_settings(home: Path, checkout: Path, workspace: Workspace) -> None:
    """A hidden folder is a corpus of its own, so that only the listed ones are read."""
    hidden = [name for name in workspace.memory if name.startswith(".")]
    others = sorted({path.name for path in checkout.iterdir()} - (set(workspace.memory) - set(hidden)))
    excluded = [*(pattern for name in others for pattern in (name, f"{name}/*")), "*.json", "*.jsonl", "*.csv"]
    corpora = {"notes": {"path": str(checkout), "exclude": excluded}}
    corpora |= {f"hidden{number}": {"path": str(checkout / name)} for number, name in enumerate(hidden)}
    home.mkdir(parents=True, exist_ok=True)
    (home / "memlens.toml").write_text(tomlkit.dumps({"corpora": corpora}))


@dataclass(frozen=True)
class Version:
    """One version of memlens, run in processes of its own."""

    name: str
    source: Path | None = None

    @classmethod
    def at(cls, commit: str, work: Path) -> "Version":
        package = work / commit / "memlens"
        if not package.exists():
            package.mkdir(parents=True)
            archive = subprocess.check_output(["git", "-C", LABELS.parents[1], "archive", commit])
            subprocess.run(["tar", "x", "-C", package], input=archive, check=True)
        return cls(commit, package.parent)

    def python(self, program: str, *arguments: object) -> str:
        environment = os.environ | ({"PYTHONPATH": str(self.source)} if self.source else {})
        command = [sys.executable, "-c", program, *map(str, arguments)]
        return subprocess.check_output(command, env=environment, text=True)

    def memlens(self, home: Path, *command: object) -> Any:
        return json.loads(self.python("from memlens.cli.main import main; main()", "--home", home, *command, "--json"))

    def home(self, work: Path, checkout: Path, workspace: Workspace) -> tuple[Path, dict[str, Any]]:
        """Return the home after a full run, and the summary of its first run."""
        home = work / f"{workspace.name}-{self.name}"
        saved = home / "first-run.json"
        if not saved.exists():
            write_settings(home, checkout, workspace)
            saved.write_text(json.dumps(self.memlens(home, "run")))
        elif not self.source:
            self.memlens(home, "run")
        return home, json.loads(saved.read_text())


TODAY = Version("today")


def labels(name: str, workspace: Workspace) -> list[dict[str, Any]]:
    rows = map(json.loads, (LABELS / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [row for row in rows if row["repository"] == workspace.repository]
