"""What a project's manifests declare: its targets, its dependencies and the versions of its tools."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

ANY_TARGET = "%"
"""Among a file's targets, says that it includes another file or has a rule for any name."""
TARGET_FILES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "composer": ("composer.json",),
    "deno": ("deno.json",),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("package.json",)),
}
DEPENDENCY_FILES = re.compile(
    r"(?:^|/)(?:package\.json|pyproject\.toml|Cargo\.toml|go\.mod|Gemfile|requirements[\w-]*\.txt)$"
)
LOCK_FILES = (
    {
        "npm": ("package-lock.json",),
        "yarn": ("yarn.lock",),
        "pnpm": ("pnpm-lock.yaml",),
        "bun": ("bun.lock", "bun.lockb"),
    },
    {"uv": ("uv.lock",), "poetry": ("poetry.lock",), "pipenv": ("Pipfile.lock",), "pdm": ("pdm.lock",)},
)
"""The package managers of each language, with their lock files."""
_REQUIREMENT = re.compile(r"\s*([A-Za-z\d][\w.-]*)(?:\[[^\]]*\])?\s*([<>=~!][^;#]*)?")
_MALFORMED = (ValueError, AttributeError, TypeError, RecursionError, yaml.YAMLError)


class Toolchain(NamedTuple):
    pattern: str
    """How prose names it."""
    sources: tuple[tuple[str, str], ...]
    """Each file that gives its version, with a pattern for that."""


TOOLCHAINS = {
    "Go": Toolchain(r"Go(?:lang)?", (("go.mod", r"^go (\d+\.\d+)"), ("go.mod", r"^toolchain go(\d+\.\d+)"))),
    "Python": Toolchain(
        r"Python",
        (
            ("pyproject.toml", r"^(?:requires-python|python) *= *[\"'][>=~^ ]*(\d+\.\d+)"),
            (".python-version", r"^(\d+\.\d+)"),
        ),
    ),
    "Node": Toolchain(
        r"Node(?:\.js|JS)?",
        (("package.json", r'"node" *: *"[>=~^ ]*(\d+)'), (".nvmrc", r"^v?(\d+)"), (".node-version", r"^v?(\d+)")),
    ),
    "Rust": Toolchain(
        r"Rust|MSRV",
        (("Cargo.toml", r'^rust-version *= *"(\d+\.\d+)'), ("rust-toolchain.toml", r'^channel *= *"(\d+\.\d+)')),
    ),
    "Ruby": Toolchain(r"Ruby", ((".ruby-version", r"^(?:ruby-)?(\d+\.\d+)"),)),
}


def targets(name: str, text: str) -> set[str]:
    """Of the file with this name."""
    with suppress(*_MALFORMED):
        if name.endswith(".json"):
            return set(json.loads(text).get("tasks" if name == "deno.json" else "scripts", ()))
        if name.startswith("Taskfile"):
            declared = yaml.load(text, yaml.BaseLoader)
            aliases = (
                (
                    alias
                    for task in declared["tasks"].values()
                    if isinstance(task, dict)
                    for alias in task.get("aliases", ())
                )
                if "tasks" in declared
                else ()
            )
            return {*declared.get("tasks", ()), *aliases, *([ANY_TARGET] if "includes" in declared else [])}
        if "justfile" in name.lower():
            recipes = set(re.findall(r"(?m)^(?:@|alias +)?([A-Za-z_][\w-]*)[^\n]*:", text))
            return {ANY_TARGET, *recipes} if re.search(r"(?m)^(?:import|mod)\??\s", text) else recipes
        names = {name for rule in re.findall(r"(?m)^([^\s.#:=][^:=\n]*):(?!=)", text) for name in rule.split()}
        is_open = re.search(r"(?m)^-?include\s", text) or any(
            (name.startswith("$") and "/" not in name) or name.endswith("%") for name in names
        )
        return {ANY_TARGET, *names} if is_open else names
    return {ANY_TARGET}


def dependencies(name: str, text: str) -> dict[str, str]:
    """Return the version that is asked of each, by its name in lower case."""
    with suppress(*_MALFORMED):
        if name == "go.mod":
            return {
                module.lower(): version
                for module, version in re.findall(r"(?m)^(?:require)?\s+([\w./-]+) v(\S+)$", text)
            }
        if name == "Gemfile":
            return dict.fromkeys(re.findall(r"(?m)^\s*gem [\"']([\w-]+)", text), "")
        if name.endswith(".txt"):
            return dict(_requirements(text.split("\n")))
        return dict(_declared(json.loads(text) if name.endswith(".json") else tomllib.loads(text), is_inside=False))
    return {}


def _declared(value: Any, is_inside: bool) -> Iterator[tuple[str, str]]:
    """Every format keeps them under keys with `dependenc` in their names, as a table or as a list of requirements."""
    if isinstance(value, list) and is_inside:
        yield from _requirements([one for one in value if isinstance(one, str)])
    for key, inner in value.items() if isinstance(value, dict) else ():
        is_a_package = is_inside and not isinstance(inner, list)
        if is_a_package:
            yield key.lower(), str(inner.get("version", "") if isinstance(inner, dict) else inner)
        else:
            yield from _declared(inner, is_inside or "dependenc" in key.lower())


def _requirements(lines: list[str]) -> Iterator[tuple[str, str]]:
    yield from ((match[1].lower(), match[2] or "") for line in lines if (match := _REQUIREMENT.match(line)))
