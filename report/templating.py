"""The Jinja environment that the report and the explorer share."""

from functools import cache
from importlib.resources import files

import jinja2

from ..quality.notes.budget import WARN_FROM
from ..sources.finding.agent_files import HOST_NAMES


def shipped(name: str, package: str = "memlens.report") -> str:
    return (files(package) / "templates" / name).read_text(encoding="utf-8")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@cache
def environment(*packages: str) -> jinja2.Environment:
    """A template is looked for in `packages`, and then among the report's."""

    def load(name: str) -> str | None:
        holders = (
            package for package in (*packages, "memlens.report") if (files(package) / "templates" / name).is_file()
        )
        return next((shipped(name, package) for package in holders), None)

    made = jinja2.Environment(
        loader=jinja2.FunctionLoader(load),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"number": "{:,}".format, "words": lambda code: code.replace("_", " ")}
    made.globals |= {"plural": plural, "warn_from": WARN_FROM, "host_names": HOST_NAMES}  # pyright: ignore
    made.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return made
