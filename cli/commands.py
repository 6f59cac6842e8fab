"""Every command, under the heading that `--help` gives it, with the module that holds it."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

_SHOWN = {
    "Make an agent's memory true and short, in this order": {
        "check": "checking",
        "verify": "verifying",
        "tidy": "tidying",
        "apply": "patching",
    },
    "Audit all of it, and decide": {
        "demo": "running",
        "run": "running",
        "explore": "exploring",
        "findings": "reviewing",
        "patch": "patching",
    },
    "Search and analyse": {
        "search": "searching",
        "sql": "searching",
        "topics": "exploring",
        "responses": "responses",
        "people": "people",
        "report": "exploring",
        "lab": "exploring",
        "ui": "running",
    },
    "Serve it to an agent": {"connect": "hosting", "mcp": "serving"},
    "When something is off": {"doctor": "operating"},
}
_UNDER_HELP_ALL = {
    "More audits": {
        "rules": "checking",
        "review": "reviewing",
        "review-claim": "reviewing",
        "todos": "reviewing",
        "blame": "usage",
        "usage": "usage",
        "history": "analysing",
        "alerts": "alerting",
        "digest": "summaries",
        "mood": "summaries",
    },
    "More about search": {"get": "searching", "feedback": "searching", "eval": "searching", "hints": "serving"},
    "Curate": {
        "cards": "cards",
        "knowledge": "knowledge",
        "attachments": "attachments",
        "fetch": "fetching",
        "meetings": "meetings",
        "reports": "reports",
    },
    "Look after the home": {
        "status": "searching",
        "corpora": "corpora",
        "export": "analysing",
        "backup": "operating",
        "restore": "operating",
        "outbox": "reviewing",
        "serve": "hosting",
        "disconnect": "hosting",
    },
}
COMMANDS = {
    name: (heading, module) for heading, own in (_SHOWN | _UNDER_HELP_ALL).items() for name, module in own.items()
}


class InListedOrder(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or "--help" in args:
            _hide_python_types(self, ctx)
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for name in COMMANDS if name in self.commands]


def _hide_python_types(command: Any, context: Any) -> None:
    """Typer would print `<bool>` beside a flag, and `<list[str]>` beside an argument."""
    for parameter in command.get_params(context):
        if parameter.param_type_name == "argument" or getattr(parameter, "is_flag", False):
            parameter.display_type_rich = lambda ctx: None
        elif parameter.metavar is None and parameter.multiple:
            parameter.metavar = "TEXT"
    for inner in getattr(command, "commands", {}).values():
        _hide_python_types(inner, context)


def add_commands(app: typer.Typer, names: Sequence[str], shows_all: bool) -> None:
    for name in names:
        heading, module = COMMANDS[name]
        own: typer.Typer = import_module(f"{__package__}.{module}").app
        place: dict[str, Any] = {"rich_help_panel": heading, "hidden": heading not in _SHOWN and not shows_all}
        if own.registered_callback:
            app.add_typer(own, name=name, **place)
            continue
        for command in own.registered_commands:
            if command.callback and (command.name or command.callback.__name__.replace("_", "-")) == name:
                app.command(name, **place)(command.callback)
