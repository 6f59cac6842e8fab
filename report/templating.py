"""The Jinja environment that the report and the explorer share."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup, escape

from ..quality.notes.budget import WARN_FROM
from ..sources.finding.agent_files import HOST_NAMES

# Of a script that puts spaces between its words.
_LETTER = r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"


def shipped(name: str, package: str = "memlens.report") -> str:
    return (files(package) / "templates" / name).read_text(encoding="utf-8")


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def linked(text: str, addresses: Mapping[str, str] | None = None) -> Markup:
    """Escape the text, and make a link of each of these phrases where it stands as whole words."""
    phrases = sorted((phrase for phrase in addresses or () if phrase in text), key=len, reverse=True)
    if not (addresses and phrases):
        return escape(text)
    parts = re.split(f"(?<!{_LETTER})({'|'.join(map(re.escape, phrases))})(?!{_LETTER})", text)
    link = Markup('<a href="{}">{}</a>')
    return Markup().join(link.format(addresses[part], part) if at % 2 else part for at, part in enumerate(parts))


def prose(text: str, addresses: Mapping[str, str] | None = None) -> Markup:
    """The same for a sentence of memlens's own, in which backticks mark code."""
    parts = (linked(part, addresses) for part in re.split(r"`([^`\n]+)`", text))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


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
    made.filters |= {
        "number": "{:,}".format,
        "words": lambda code: code.replace("_", " "),
        "linked": linked,
        "prose": prose,
    }
    made.globals |= {"plural": plural, "warn_from": WARN_FROM, "host_names": HOST_NAMES}  # pyright: ignore
    made.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return made
