import re
import runpy
from pathlib import Path

import typer

from memlens.cli.main import build_app
from memlens.quality.gate.rules import RULES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_reference_pages_match_the_code():
    for path, text in runpy.run_path(str(ROOT / "docs/reference.py"))["pages"]().items():
        assert path.read_text() == text, "Run python docs/reference.py"


def test_links_lead_somewhere_and_every_page_is_listed():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
        assert page.name == "README.md" or f"docs/{page.name}" in PAGES[0].read_text()


def test_every_reason_code_is_explained():
    assert all(f"`{rule.code}`" in (ROOT / "docs/pipeline.md").read_text() for rule in RULES)


def test_every_command_that_a_page_or_a_message_names_exists():
    folders = (
        "analysis",
        "cli",
        "models",
        "quality",
        "query",
        "report",
        "sources",
        "store",
        "notebooks",
        "hosts",
        "serving",
        "examples",
    )
    files = [
        path
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".md", ".html", ".ipynb")
    ]
    pattern = re.compile(
        r"(?:`|<code>|^(?=memlens [a-z-]+(?:$| [^a-z]| [a-z-]+(?:$| [^a-z]))))memlens ([^`<#&|\n]+)", re.MULTILINE
    )
    named = [(path.name, line) for path in PAGES + files for line in pattern.findall(path.read_text())]
    assert len(named) > 150
    for place, line in named:
        command, words = typer.main.get_command(build_app(shows_all=True)), line.split()
        while words and re.fullmatch(r"[a-z][a-z-]*", words[0]) and getattr(command, "commands", None):
            command = command.commands.get(words.pop(0))
            assert command, f"{place}: memlens {line}"
        flags = {"--help", *(flag for one in command.params for flag in one.opts + one.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= flags, f"{place}: memlens {line}"
