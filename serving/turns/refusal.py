"""Refuse a write of a secret to memory. The server asks this first, and a hook asks it alone while the server is down."""

from pathlib import Path

from ...quality.guards.secrets import refused_secrets
from ...sources.tools.touches import Arguments
from ...store.home import Home
from ...store.settings.declared import Hosts
from .verdict import Verdict, framed


def secret_refusal(home: Home, hosts: Hosts, tool: str, arguments: Arguments, folder: Path | None) -> Verdict | None:
    if hosts.guards == "off" or hosts.allow_secrets:
        return None
    found = {
        f"a secret ({secret.kind.replace('_', ' ')}) to {name}": None
        for name, secret in refused_secrets(tool, arguments, folder)
    }
    if not found:
        return None
    problem = f"would add {' and '.join(list(found)[:3])}"
    sentences = [
        f"This write was refused, since it {problem}. Memory is sent to the model, and often published.",
        "Write it again, saying where the secret is kept and not its value.",
        "Only the owner may allow such writes, with `hosts.allow_secrets = true` in memlens.toml.",
    ]
    for_owner = f"memlens refused a write that {problem}. To allow such writes, set `hosts.allow_secrets = true` in {home.settings}."
    return Verdict(framed(sentences), blocks=True, for_owner=for_owner)
