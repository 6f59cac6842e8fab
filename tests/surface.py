"""What the user docs show, which programs may rely on, a line each. `python tests/surface.py` pins it again.

A name may leave the pinned list only when CHANGELOG.md has its upgrade step.
"""

import asyncio
import dataclasses
import importlib
import inspect
import re
import tempfile
import typing
from functools import cache, cached_property
from pathlib import Path

import typer
from helpers import EXAMPLE, Project
from pydantic import BaseModel
from tour import tour

from memlens.assets.resources import HomeResource
from memlens.cli.main import build_app as build_commands
from memlens.pipelines.assembly import build_definitions
from memlens.query import Memory
from memlens.serving.mcp_server import build_server
from memlens.serving.server.api import build_app
from memlens.serving.server.service import Service
from memlens.store import tables
from memlens.store.home import Home
from memlens.store.settings.declared import Settings

SOURCE_MEMBERS = "name suffix size modified_at head text lines open nearby corpus timezone"
PINNED = Path(__file__).with_name("surface.txt")


@cache
def documented_words():
    root = PINNED.parents[1]
    pages = [
        root / "README.md",
        *root.glob("docs/*.md"),
        *root.glob("notebooks/*.ipynb"),
        *root.glob("hosts/**/SKILL.md"),
    ]
    text = "\n".join(page.read_text() for page in pages)
    shown = re.findall(r"(?s)```.*?```|`[^`\n]+`|\n## [^\n]+", text) + [
        page.read_text() for page in root.glob("notebooks/*.ipynb")
    ]
    return set(re.findall(r"\w+", " ".join(shown)))


def names_in(line):
    """Return the names that a program would have to write, to use it."""
    kind, _, rest = line.partition(" ")
    rest = re.sub(r"#\d+| required$", "", rest)
    if kind == "python":
        rest = re.sub(r"^(?:query|sources|report\.notebook|quality\.rules)\.", "", rest)
    named = {"json": rest.partition(": ")[2], "table": rest.split()[0]}.get(kind, rest)
    return re.findall(r"\w+", named.split(maxsplit=1)[-1] if kind in ("route", "dagster") else named)


def is_documented(line):
    return documented_words().issuperset(names_in(line))


def commands(name, command):
    yield f"command {name}"
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        names = (
            [f"#{arguments.index(parameter)}"] if parameter in arguments else parameter.opts + parameter.secondary_opts
        )
        yield from (f"command {name} {one}{' required' * parameter.required}" for one in names)
    for child, inner in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {child}", inner)


def calls(name, function):
    yield f"python {name}"
    parameters = [
        parameter for parameter in inspect.signature(function).parameters.values() if parameter.name != "self"
    ]
    for place, parameter in enumerate(parameters):
        if parameter.kind is parameter.VAR_KEYWORD:
            for terms in typing.get_args(parameter.annotation):
                yield from (f"python {name}({key})" for key in terms.__annotations__)
        else:
            position = f" #{place}" * (parameter.kind is not parameter.KEYWORD_ONLY)
            yield f"python {name}({parameter.name}{position}){' required' * (parameter.default is parameter.empty)}"


def members(name, thing):
    if inspect.isfunction(thing):
        yield from calls(name, thing)
        return
    yield f"python {name}"
    for field in dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ():
        yield from [f"python {name}.{field.name}"] * (field.name[0] != "_")
    for member, value in inspect.getmembers(
        thing, lambda value: isinstance(value, property | cached_property) or inspect.isfunction(value)
    ):
        if member[0] != "_":
            yield from calls(f"{name}.{member}", value) if callable(value) else [f"python {name}.{member}"]


def settings(prefix, model):
    for name, field in model.model_fields.items():
        yield f"setting {prefix}{name}"
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from settings(f"{prefix}{name}.", kind)


def surface():
    lines = {
        *commands("memlens", typer.main.get_command(build_commands(shows_all=True))),
        *settings("", Settings),
        *calls("query.Memory", Memory),
    }
    for module in ("query", "sources", "report.notebook", "quality.rules"):
        loaded = importlib.import_module(f"memlens.{module}")
        for name in loaded.__all__:
            lines.update(members(f"{module}.{name}", thing := getattr(loaded, name)))
            if (
                module != "query"
                and name not in ("Source", "UnreadableError", "AgentNotes", "Line", "Note", "Section", "Rule")
                and inspect.isclass(thing)
            ):
                lines.update(calls(f"{module}.{name}", thing))  # Users make these themselves.
    # The rest of a Source is for the walk that makes it.
    of_source = {line: re.match(r"python sources\.Source\.(\w+)", line) for line in lines}
    lines -= {line for line, member in of_source.items() if member and member[1] not in SOURCE_MEMBERS.split()}
    with tempfile.TemporaryDirectory() as home:
        memory = Memory(home)
        for name in (name for name in vars(memory) if name[0] != "_"):
            lines.update(members(f"query.Memory.{name}", type(getattr(memory, name))))
        for tool in asyncio.run(build_server(memory, True, True).list_tools()):
            schema = tool.input_schema
            lines.add(f"tool {tool.name}")
            lines.update(
                f"tool {tool.name}({n}){' required' * (n in schema.get('required', ()))}" for n in schema["properties"]
            )
        api = build_app(Service(Home(Path(home)))).openapi()
        lines.update(f"route {method} {path}" for path, methods in api["paths"].items() for method in methods)
        for name in ("Search", "Turn"):
            lines.update(f"route field {name}.{field}" for field in api["components"]["schemas"][name]["properties"])
    for table in (table for table in tables.ALL.values() if not table.is_internal):
        lines.update(f"table {table.name}.{column.name} {column.type}" for column in table.public_columns)
    definitions = build_definitions(HomeResource())
    graph = definitions.resolve_asset_graph()
    lines.update(f"dagster asset {key.path[-1]}" for key in graph.get_all_asset_keys())
    lines.update(f"dagster check {key.asset_key.path[-1]} {key.name}" for key in graph.asset_check_keys)
    for kind in ("job", "schedule", "sensor"):
        lines.update(f"dagster {kind} {one.name}" for one in getattr(definitions, f"{kind}s"))
    return set(filter(is_documented, lines | {f"dagster resource home.{name}" for name in HomeResource.model_fields}))


def json_keys(printed):
    """For each command of the tour that printed an object or some rows, their keys. `Memory` returns the same."""
    firsts = {name: value[0] if isinstance(value, list) else value for name, value in printed.items() if value}
    return {
        name: set(filter(is_documented, (f"json {name}: {key}" for key in first))) for name, first in firsts.items()
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        example = Project(Path(folder), EXAMPLE)
        example.run()
        keys = json_keys(tour(example, as_json=True))
    now, changelog = surface().union(*keys.values()), (PINNED.parents[1] / "CHANGELOG.md").read_text()
    gone = [line for line in PINNED.read_text().splitlines() if line not in now and is_documented(line)]
    if unexplained := [line for line in gone if names_in(line)[-1] not in changelog]:
        raise SystemExit(f"These need an upgrade step in CHANGELOG.md: {unexplained}")
    PINNED.write_text("".join(f"{line}\n" for line in sorted(now)))
