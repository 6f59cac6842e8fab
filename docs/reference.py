"""Write the reference pages from the code: `python docs/reference.py`. A test fails when they are out of date."""

import ast
import inspect
import json
import typing
from collections.abc import Iterator
from enum import EnumType
from itertools import pairwise
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel

from memlens.cli.main import build_app
from memlens.quality.linter.registry import registry
from memlens.store import tables
from memlens.store.schema import TIME
from memlens.store.settings.corpus import Section
from memlens.store.settings.declared import Settings

_GENERATED = "This page is made from the code by `python docs/reference.py`."


def _table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def _command_sections(name: str, command: Any) -> Iterator[str]:
    shown = [parameter for parameter in command.params if not parameter.name.endswith("_completion")]
    arguments = [
        p.name.upper() if p.required else f"[{p.name.upper()}]" for p in shown if p.param_type_name == "argument"
    ]
    yield f"## {' '.join([name, *arguments])}\n\n{inspect.cleandoc(command.help)}"
    rows = []
    for parameter in shown:
        label = (
            parameter.name.upper()
            if parameter.param_type_name == "argument"
            else "/".join(parameter.opts + parameter.secondary_opts)
        )
        kind = parameter.type_descriptor.annotation
        choices = ", ".join(f"`{choice.value}`" for choice in kind) if isinstance(kind, EnumType) else ""
        default = getattr(parameter.default, "value", parameter.default)
        meaning = " ".join(filter(None, (parameter.help, choices and f"One of {choices}.")))
        rows.append((f"`{label}`", meaning, "required" if parameter.required else f"`{default}`" if default else ""))
    if rows:
        yield _table(("Parameter", "Meaning", "Default"), rows)
    for child, inner in getattr(command, "commands", {}).items():
        yield from _command_sections(f"{name} {child}", inner)


def commands() -> list[str]:
    exits = "Data goes to stdout and progress to stderr. "
    exits += "The exit code is 0 for success, 1 for a failed run or check, and 2 for wrong usage."
    return [
        "# Commands",
        f"{exits} {_GENERATED}",
        *_command_sections("memlens", typer.main.get_command(build_app(shows_all=True))),
    ]


def _meanings(model: type[BaseModel]) -> dict[str, str]:
    """Return the docstring under each field. Pydantic could, but would read the source at every start of memlens."""
    classes = (ast.parse(inspect.getsource(kind)).body[0] for kind in model.__mro__[::-1] if issubclass(kind, Section))
    return {
        field.target.id: inspect.cleandoc(text.value.value)
        for declared in classes
        for field, text in pairwise(declared.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


def _setting_sections(heading: str, model: type[BaseModel]) -> Iterator[str]:
    rows, inner = [], []
    for name, field in model.model_fields.items():
        kinds = [kind for kind in (field.annotation, *typing.get_args(field.annotation)) if isinstance(kind, type)]
        if section := next((kind for kind in kinds if issubclass(kind, BaseModel)), None):
            inner.append((f"`[{name}]`" if section is field.annotation else f"`[{name}.NAME]`", section))
        else:
            default = (
                "required"
                if field.is_required()
                else ""
                if field.default is None
                else f"`{json.dumps(field.default, default=str)}`"
            )
            rows.append((f"`{name}`", default, _meanings(model).get(name, "")))
    yield f"## {heading}\n\n{_table(('Key', 'Default', 'Meaning'), rows)}"
    for name, section in inner:
        yield from _setting_sections(name, section)


def settings() -> list[str]:
    about = "`memlens.toml` lies in the home. Every key is optional, and an unknown one is refused."
    return ["# Settings", f"{about} {_GENERATED}", *_setting_sections("Top level", Settings)]


def table_pages() -> list[str]:
    about = "`memlens sql` and `Memory.sql` read these. Each is also a Dagster asset. "
    about += "Times are in UTC. A table or column that is not listed is internal."
    sections = ["# Tables", f"{about} {_GENERATED}"]
    for table in (table for table in tables.ALL.values() if not table.is_internal):
        rows = [
            (
                f"`{column.name}`",
                ("timestamptz" if column.type == TIME else column.type.lower()) + ", or null" * column.optional,
                column.meaning
                + (f" One of {', '.join(f'`{choice}`' for choice in column.choices)}." if column.choices else ""),
            )
            for column in table.public_columns
        ]
        sections += [f"## {table.name}", table.meaning, _table(("Column", "Type", "Meaning"), rows)]
    return sections


def rules() -> list[str]:
    about = "A `sure` rule rests on structure, Git or tool calls. A `lead` needs a look. "
    about += "[Checking and fixing](audits.md) says how to choose and silence them."
    known = registry().rules.values()
    header = ("Rule", "Kind", "Tier", "Fix", "Weight", "In `check`")
    rows = [
        (
            f"[`{one.id}`](#{one.id})",
            f"`{one.kind}`",
            one.tier,
            one.fix or "",
            f"{one.weight:g}",
            "no" if one.reads == "warehouse" else "yes",
        )
        for one in known
    ]
    return [
        "# Rules",
        f"{about} {_GENERATED}",
        _table(header, rows),
        *(f"## {one.id}\n\n{one.explanation}" for one in known),
    ]


def pages() -> dict[Path, str]:
    built = {"commands": commands(), "settings": settings(), "tables": table_pages(), "rules": rules()}
    return {Path(__file__).with_name(f"{name}.md"): "\n\n".join(sections) + "\n" for name, sections in built.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
