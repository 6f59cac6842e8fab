"""Every rule: one from each file of `quality/rules`, and those of other packages."""

import importlib
import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import entry_points

from ...store.errors import require_choice
from .. import rules as built_in
from .rule import Rule

GROUP = "memlens.rules"


@dataclass
class Registry:
    rules: dict[str, Rule] = field(default_factory=dict)
    """By id: the sure ones first, and then the most harmful."""
    packages: dict[str, str] = field(default_factory=dict)
    """The package and version of each rule that is not built in."""
    problems: list[str] = field(default_factory=list)
    """A sentence for each rule of another package that cannot be used."""

    @property
    def kinds(self) -> tuple[str, ...]:
        by_weight = sorted(self.rules.values(), key=lambda rule: -rule.weight)
        return tuple(dict.fromkeys(rule.kind for rule in by_weight))

    def named(self, names: Iterable[str]) -> set[str]:
        """Return the ids of the rules with these ids or kinds. Raises UsageError for any other name."""
        given = [name.strip() for listed in names for name in listed.split(",")]
        for name in given:
            require_choice("rule", name, (*self.rules, *self.kinds))
        return {rule.id for rule in self.rules.values() if rule.id in given or rule.kind in given}


@cache
def registry() -> Registry:
    names = (module.name for module in pkgutil.iter_modules(built_in.__path__))
    found = Registry({name: getattr(importlib.import_module(f"{built_in.__name__}.{name}"), name) for name in names})
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: (entry.name, entry.value)):
        try:
            rule = entry.load()
        except (Exception, SystemExit) as error:
            fault = f"importing it raised {type(error).__name__}"
        else:
            if isinstance(rule, Rule) and rule.id not in found.rules:
                found.rules[rule.id] = rule
                found.packages[rule.id] = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value
                continue
            fault = "another rule has its id" if isinstance(rule, Rule) else "it was not made by `@rule`"
        found.problems.append(
            f"The rule {entry.name!r} ({entry.value}) is not used: {fault}. Update or uninstall its package."
        )
    found.rules = dict(sorted(found.rules.items(), key=lambda pair: (pair[1].tier != "sure", -pair[1].weight, pair[0])))
    return found
